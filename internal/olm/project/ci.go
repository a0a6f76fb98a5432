package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/openshift"
	"github.com/purser/purser/internal/text/suggest"
)

// ciSpec is the fbc key of a ci.yaml. The other keys belong to the pipeline.
type ciSpec struct {
	Enabled   *bool       `json:"enabled"`
	Promotion string      `json:"version_promotion_strategy"`
	Mapping   []ciMapping `json:"catalog_mapping"`
}

type ciMapping struct {
	Template string   `json:"template_name"`
	Type     string   `json:"type"`
	Catalogs []string `json:"catalog_names"`
}

var versionedCatalog = regexp.MustCompile(`^v\d+\.\d+$`)

func readCI(file string, doc document.Document) (*Project, error) {
	locate := fbc.Locate(doc).Under("fbc")
	mapping, err := decodeMapping(doc, locate)
	if err != nil {
		return nil, err
	}
	dir := filepath.Dir(file)
	catalogs, operator := findCatalogs(dir)
	p := &Project{File: file, Root: catalogs}
	var errs []error
	named, types := map[string]diag.Pos{}, map[string]string{}
	for i, item := range mapping {
		at := locate.Under("catalog_mapping", strconv.Itoa(i))
		errs = append(errs, item.check(at, types))
		for j, name := range item.Catalogs {
			t := Target{
				Pos: at("catalog_names", strconv.Itoa(j)), Layout: OneFile, Format: catalog.YAML,
				Template: filepath.Join(dir, "catalog-templates", item.Template), Schema: item.Type,
			}
			if first, repeated := named[name]; repeated {
				errs = append(errs, diag.Errorf(t.Pos, "catalog %q is already mapped at line %d", name, first.Line))
			} else if !isFileName(name) {
				errs = append(errs, diag.Errorf(t.Pos, "%q is not the name of a directory in catalogs/", name))
			}
			named[name] = t.Pos
			if versionedCatalog.MatchString(name) {
				t.OpenShift, _ = openshift.ParseVersion(name) // one that is too old stays zero
			}
			if catalogs != "" {
				t.Directory = filepath.Join(catalogs, name, operator)
			}
			p.Targets = append(p.Targets, t)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return p, nil
}

func decodeMapping(doc document.Document, locate fbc.Locator) ([]ciMapping, error) {
	var top struct {
		FBC jsontext.Value `json:"fbc"`
	}
	if err := errors.Join(doc.Decode(&top), refuseRepeats(doc)); err != nil {
		return nil, err
	}
	if len(top.FBC) == 0 {
		return nil, diag.Errorf(doc.Pos, "there is no fbc key, so this operator has no file-based catalogs")
	}
	spec, problems := fbc.DecodeAs[ciSpec](top.FBC, "fbc")
	switch {
	case len(problems) > 0:
		return nil, refuse(problems, fbc.Locate(doc))
	case spec.Enabled != nil && !*spec.Enabled:
		return nil, diag.Errorf(locate("enabled"), "fbc.enabled is false, so this operator has no file-based catalogs")
	case len(spec.Mapping) == 0:
		return nil, diag.Errorf(locate("catalog_mapping"), "fbc.catalog_mapping must list at least one template")
	}
	return spec.Mapping, nil
}

// check records the item's type in types, by template.
func (m ciMapping) check(at fbc.Locator, types map[string]string) error {
	known := []string{fbc.SchemaBasic, fbc.SchemaSemver}
	switch {
	case m.Template == "" || m.Type == "" || len(m.Catalogs) == 0:
		return diag.Errorf(at(), "an item needs a template_name, a type and at least one of catalog_names")
	case !filepath.IsLocal(m.Template):
		return diag.Errorf(at("template_name"), "%q is not a file in catalog-templates/", m.Template)
	case !slices.Contains(known, m.Type):
		return &diag.PosError{Pos: at("type"), Err: suggest.Unknown("template type", m.Type, known)}
	case types[m.Template] != "" && types[m.Template] != m.Type:
		return diag.Errorf(at("type"), "template %q is also mapped with the type %s", m.Template, types[m.Template])
	}
	types[m.Template] = m.Type
	return nil
}

func isFileName(name string) bool {
	return name != "." && filepath.IsLocal(name) && filepath.Base(name) == name
}

// findCatalogs returns the catalogs directory of the repository in which dir is operators/NAME, and NAME.
func findCatalogs(dir string) (catalogs, operator string) {
	abs, err := filepath.Abs(dir)
	if err == nil {
		abs, err = filepath.EvalSymlinks(abs)
	}
	if err != nil || filepath.Base(filepath.Dir(abs)) != "operators" {
		return "", ""
	}
	// The path as the user gave it reads better, but a link may make it lead elsewhere.
	repository, resolved := filepath.Join(dir, "..", ".."), filepath.Dir(filepath.Dir(abs))
	if !sameFile(repository, resolved) {
		repository = resolved
	}
	return filepath.Join(repository, "catalogs"), filepath.Base(abs)
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// RequireDirectories fails if the targets have no Directory.
func (p *Project) RequireDirectories() error {
	if p.Root == "" {
		return fmt.Errorf("%s must be in operators/NAME, so that its catalogs are in catalogs/VERSION/NAME", p.File)
	}
	return nil
}

// Unmapped lists the operator's directories in the catalogs of a repository that its ci.yaml does not map.
func (p *Project) Unmapped() []string {
	if filepath.Base(p.File) != CIFile || p.Root == "" {
		return nil
	}
	var unmapped []string
	entries, _ := os.ReadDir(p.Root) // a repository may have no catalogs yet
	for _, entry := range entries {
		dir := filepath.Join(p.Root, entry.Name(), filepath.Base(p.Targets[0].Directory))
		files, _ := os.ReadDir(dir)
		if len(files) > 0 && !slices.ContainsFunc(p.Targets, func(t Target) bool { return t.Directory == dir }) {
			unmapped = append(unmapped, dir)
		}
	}
	return unmapped
}

// Committed lists the directories of the catalogs that exist, mapped or not, and the targets that have none yet.
func (p *Project) Committed() (dirs []string, missing []Target) {
	for _, t := range p.Targets {
		if _, err := os.Stat(t.Directory); errors.Is(err, fs.ErrNotExist) {
			missing = append(missing, t)
		} else {
			dirs = append(dirs, t.Directory)
		}
	}
	return append(dirs, p.Unmapped()...), missing
}
