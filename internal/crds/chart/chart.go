// Package chart makes a Helm chart that adopts CRDs. Start with [Chart.Files].
//
// Helm itself cannot dry-run, signal or wait, and would delete what it owns on
// uninstall. So the chart holds only hooks: a Job that runs "purser crds adopt",
// with its permissions and its input. The templates are the same for every input,
// which reaches them as data, so nothing in it is ever taken for template code.
package chart

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/purser/purser/internal/safefile"
)

//go:embed all:skeleton
var skeleton embed.FS

// Chart describes a chart.
type Chart struct {
	// Name must be a DNS label, and Version a semantic version.
	Name, Version string
	// Objects are the CRDs and webhook configurations.
	Objects []*unstructured.Unstructured
	Values  Values
}

// Values are the defaults in values.yaml. Except for Image, each is an option of "purser crds adopt".
type Values struct {
	Image                                           string
	Manager, BundleVersion                          string
	Force, Strict                                   bool
	CCAPIO                                          string
	AlsoUnmanage                                    []string
	AdoptIPAM, KeepCompatible, DropConversion       bool
	Timeout, Settle                                 string
	ConversionService                               string
	WebhookNamespaceSelector, WebhookObjectSelector string
	Contract                                        string
	ContractLabels                                  map[string]string
}

// Files returns the chart's files by their slash-separated paths. The same chart gives the same bytes.
func (c Chart) Files() (map[string][]byte, error) {
	c.Values.AlsoUnmanage = append([]string{}, c.Values.AlsoUnmanage...)
	if c.Values.ContractLabels == nil {
		c.Values.ContractLabels = map[string]string{}
	}
	input, err := pack(c.Objects)
	if err != nil {
		return nil, err
	}
	names, err := json.MarshalIndent(indexOf(c.Objects), "", "  ")
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{"files/input.json.gz": input, "files/names.json": append(names, '\n')}
	err = fs.WalkDir(skeleton, "skeleton", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name, isTemplate := strings.CutSuffix(strings.TrimPrefix(path, "skeleton/"), ".in")
		files[name], err = skeleton.ReadFile(path)
		if isTemplate && err == nil {
			files[name], err = c.fill(string(files[name]))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return files, checkSize(input, names)
}

// fill renders one of our own files. Each value goes in as JSON, which YAML reads as that value alone.
func (c Chart) fill(text string) ([]byte, error) {
	t, err := template.New("").Funcs(template.FuncMap{"json": func(value any) (string, error) {
		data, err := json.Marshal(value)
		return string(data), err
	}}).Parse(text)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = t.Execute(&out, c)
	return out.Bytes(), err
}

// pack returns the objects as gzipped JSON, one to a line.
func pack(objects []*unstructured.Unstructured) ([]byte, error) {
	var plain bytes.Buffer
	for _, object := range objects {
		if err := json.NewEncoder(&plain).Encode(object.Object); err != nil {
			return nil, fmt.Errorf("encode %s: %w", object.GetName(), err)
		}
	}
	if plain.Len() > MaxInput {
		return nil, fmt.Errorf("the input takes %d MiB as JSON, and the Job reads at most %d MiB; %s", plain.Len()>>20,
			MaxInput>>20, remedySplit)
	}
	return compress(plain.Bytes())
}

func compress(data []byte) ([]byte, error) {
	var packed bytes.Buffer
	w, err := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	if err != nil {
		return nil, err
	}
	_, err = w.Write(data)
	err = cmp.Or(err, w.Close())
	return packed.Bytes(), err
}

const (
	// MaxInput is the most that a gzipped input may unpack to.
	MaxInput = 64 << 20

	secretLimit = 1 << 20
	// headroom is for the templates, the values and Helm's own bookkeeping.
	headroom    = 24 << 10
	remedySplit = "make several charts, such as one for each provider, or run 'purser crds adopt' on the files directly"
)

// checkSize repeats what Helm does to store a release: the chart's files and the
// rendered hooks, each with the input in base64, are gzipped and encoded again.
func checkSize(input, names []byte) error {
	once, err := compress(slices.Concat(base64.StdEncoding.AppendEncode(nil, input),
		base64.StdEncoding.AppendEncode(nil, names)))
	if err != nil {
		return err
	}
	if size := base64.StdEncoding.EncodedLen(2*len(once)) + headroom; size > secretLimit {
		return fmt.Errorf("the input is too large: Helm would store about %d KiB in the release's Secret, whose "+
			"limit is %d KiB; %s",
			size>>10, secretLimit>>10, remedySplit)
	}
	return nil
}

// index holds the names to which the Job's permissions are limited.
type index struct {
	// Resources lists the objects by their resource.
	Resources map[string][]string `json:"resources"`
	// Plurals lists the resources that the CRDs define, by their group.
	Plurals map[string][]string `json:"plurals"`
	// Services are those that the CRDs name for conversion.
	Services []string `json:"services"`
}

func indexOf(objects []*unstructured.Unstructured) index {
	x := index{Resources: map[string][]string{}, Plurals: map[string][]string{}, Services: []string{}}
	for _, object := range objects {
		resource := strings.ToLower(object.GetKind()) + "s"
		x.Resources[resource] = append(x.Resources[resource], object.GetName())
		if object.GetKind() == "CustomResourceDefinition" {
			plural, group, _ := strings.Cut(object.GetName(), ".")
			x.Plurals[group] = append(x.Plurals[group], plural)
		}
		service, _, _ := unstructured.NestedString(object.Object, "spec", "conversion", "webhook", "clientConfig",
			"service", "name")
		if service != "" && !slices.Contains(x.Services, service) {
			x.Services = append(x.Services, service)
		}
	}
	return x
}

// mark is in the Chart.yaml of every chart that this package makes.
const mark = "adopt.purser.dev/chart-format:"

// Write puts files into dir, which must be absent, empty, or hold a chart that purser wrote.
func Write(dir string, files map[string][]byte) error {
	if earlier, err := os.ReadFile(filepath.Join(dir, "Chart.yaml")); err != nil || !bytes.Contains(earlier, []byte(mark)) {
		return safefile.WriteDir(dir, files)
	}
	for name, data := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := safefile.Write(path, data); err != nil {
			return err
		}
	}
	return nil
}
