package request

import (
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	olmv1 "github.com/purser/purser/api/v1"
	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/manifest"
)

// IsFile reports whether path is a file of Kubernetes objects, which have a kind, and not a catalog in one file.
func IsFile(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	first, err := document.NewReader(path, file).Next()
	var head struct {
		Kind   string `json:"kind"`
		Schema string `json:"schema"`
	}
	if err == nil && first.Decode(&head) != nil {
		return strings.Contains(string(first.Text), "apiVersion") && !strings.Contains(string(first.Text), "schema")
	}
	return head.Kind != "" && head.Schema == ""
}

// Spec is a request as its author wrote it, before any catalog is read.
type Spec struct {
	catalog.Request
	// InstalledName is set where only the name of the installed bundle is known; see [FindInstalled].
	InstalledName string
	// HasSelector reports that a ClusterExtension selects its catalogs by label.
	HasSelector bool

	from *manifest.Manifest
}

// Overrides take precedence over a [Spec]. A nil or empty field overrides nothing.
type Overrides struct {
	OLM                             *catalog.OLM
	Package, StartingBundle         string
	Channels                        []string // if empty but not nil, clears the channels
	Version, Release, InstalledName *string
	SelfCertified                   *bool
}

// With returns s with the overrides applied, under the given gates.
func (s Spec) With(o Overrides, gates Gates) Spec {
	s.OLM = *cmp.Or(o.OLM, &s.OLM)
	s.Package = cmp.Or(o.Package, s.Package)
	s.StartingBundle = cmp.Or(o.StartingBundle, s.StartingBundle)
	s.SelfCertified = *cmp.Or(o.SelfCertified, &s.SelfCertified)
	s.ReleaseSupport = gates.BundleReleaseSupport
	if o.Channels != nil {
		s.Channels = o.Channels
	}
	if o.Version != nil {
		s.Version, s.Release = *o.Version, nil // the file's release belongs to the file's version
	}
	s.Release = cmp.Or(o.Release, s.Release)
	if o.InstalledName != nil {
		s.InstalledName, s.Installed = *o.InstalledName, nil
	}
	return s
}

// ErrSeveral is wrapped by the error of [Read] for a file with more than one request.
var ErrSeveral = errors.New("is a second request")

// Read returns the one ClusterExtension or Subscription in a file. Among several, o.Package picks one.
// The request is validated, unless o replaces its version; [Spec.With] applies o.
func Read(name string, in io.Reader, o Overrides, gates Gates) (Spec, error) {
	specs, err := readAll(name, in, gates)
	if err != nil {
		return Spec{}, err
	}
	if len(specs) > 1 && o.Package != "" {
		specs = slices.DeleteFunc(specs, func(s Spec) bool { return s.Package != o.Package })
	}
	file := diag.Pos{File: name}
	switch {
	case len(specs) == 0 && o.Package != "":
		return Spec{}, diag.Errorf(file, "no ClusterExtension or Subscription asks for package %q", o.Package)
	case len(specs) == 0:
		return Spec{}, diag.Errorf(file, "the file holds no ClusterExtension or Subscription")
	case len(specs) > 1:
		return Spec{}, diag.Errorf(specs[1].from.Pos, "%s %w, after %s", specs[1].from.ID, ErrSeveral, specs[0].from.ID)
	}
	s := specs[0]
	if err := Validate(s.Request); err != nil && o.Version == nil {
		return Spec{}, &diag.PosError{Pos: s.from.Locate("spec", "source", "catalog"), Err: err}
	}
	return s, nil
}

func readAll(name string, in io.Reader, gates Gates) ([]Spec, error) {
	objects, err := manifest.Read(name, in)
	if err != nil {
		return nil, err
	}
	var specs []Spec
	for _, m := range objects.Manifests {
		s := Spec{from: m}
		switch m.ID.Kind {
		case "ClusterExtension":
			err = s.readExtension(gates)
		case "Subscription":
			err = s.readSubscription()
		default:
			continue
		}
		if err != nil {
			return nil, err
		}
		specs = append(specs, s)
	}
	return specs, nil
}

// decodeSpec refuses unknown fields: a misspelled "release" would otherwise give an answer without the pin.
func decodeSpec(m *manifest.Manifest, spec any) error {
	var object struct {
		Spec jsontext.Value `json:"spec"`
	}
	if err := m.Decode(&object); err != nil || object.Spec == nil {
		return cmp.Or(err, diag.Errorf(m.Pos, "%s has no spec", m.ID))
	}
	inSpec := func(path ...string) diag.Pos { return m.Locate(append([]string{"spec"}, path...)...) }
	return document.Unmarshal(object.Spec, spec, inSpec, json.RejectUnknownMembers(true))
}

func (s *Spec) readExtension(gates Gates) error {
	var ext olmv1.ClusterExtension
	var known struct {
		olmv1.ClusterExtensionSpec
		Experimental int `json:"progressDeadlineMinutes"`
	}
	if err := cmp.Or(s.from.Decode(&ext), decodeSpec(s.from, &known)); err != nil {
		return err
	}
	req, err := FromExtension(&ext, gates)
	if err != nil {
		return &diag.PosError{Pos: s.from.Pos, Err: err}
	}
	s.Request = req
	s.HasSelector = ext.Spec.Source.Catalog.Selector != nil
	return nil
}

func (s *Spec) readSubscription() error {
	var spec struct {
		Package         string         `json:"name"`
		Channel         string         `json:"channel"`
		StartingCSV     string         `json:"startingCSV"`
		Source          string         `json:"source"`
		SourceNamespace string         `json:"sourceNamespace"`
		Approval        string         `json:"installPlanApproval"`
		Config          jsontext.Value `json:"config"`
	}
	var sub struct {
		Status struct {
			InstalledCSV string `json:"installedCSV"`
		} `json:"status"`
	}
	err := cmp.Or(decodeSpec(s.from, &spec), s.from.Decode(&sub))
	s.Request = catalog.Request{OLM: catalog.OLMv0, Package: spec.Package, StartingBundle: spec.StartingCSV}
	s.InstalledName = sub.Status.InstalledCSV
	if spec.Channel != "" {
		s.Channels = []string{spec.Channel}
	}
	return err
}
