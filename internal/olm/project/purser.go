package project

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/openshift"
	"github.com/purser/purser/internal/text/suggest"
)

type purserSpec struct {
	Version  int          `json:"version"`
	Defaults targetSpec   `json:"defaults"`
	Targets  []targetSpec `json:"targets"`
}

// targetSpec keeps as raw values the fields that YAML may take for numbers.
type targetSpec struct {
	Template       string         `json:"template"`
	OpenShift      jsontext.Value `json:"openshift"`
	Directory      jsontext.Value `json:"directory"`
	Layout         Layout         `json:"layout"`
	Format         catalog.Format `json:"format"`
	MinVersion     jsontext.Value `json:"minVersion"`
	MaxVersion     jsontext.Value `json:"maxVersion"`
	DefaultChannel jsontext.Value `json:"defaultChannel"`
	Images         Rewrites       `json:"images"`
}

func readPurser(file string, doc document.Document) (*Project, error) {
	if err := cmp.Or(doc.RequireVersion("project", 1), refuseRepeats(doc)); err != nil {
		return nil, err
	}
	data, err := doc.JSON()
	if err != nil {
		return nil, err
	}
	r := purserReader{doc: doc, locate: fbc.Locate(doc), dir: filepath.Dir(file)}
	spec, problems := fbc.DecodeAs[purserSpec](data)
	if err := refuse(problems, r.locate); err != nil {
		return nil, err
	}
	if len(spec.Targets) == 0 {
		return nil, diag.Errorf(r.locate("targets"), "targets must list at least one catalog")
	}
	p := &Project{File: file, Root: r.dir}
	defaults := r.overlay(Target{Layout: OneFile, Format: catalog.YAML}, spec.Defaults, "defaults")
	for i, item := range spec.Targets {
		p.Targets = append(p.Targets, r.overlay(defaults, item, "targets", strconv.Itoa(i)))
	}
	if len(r.errs) == 0 {
		for i := range p.Targets {
			r.errs = append(r.errs, checkTarget(p.Targets, i))
		}
	}
	if err := errors.Join(r.errs...); err != nil {
		return nil, err
	}
	return p, nil
}

type purserReader struct {
	doc    document.Document
	locate fbc.Locator
	dir    string
	errs   []error
}

// overlay returns t with the fields that the spec at path sets.
func (r *purserReader) overlay(t Target, spec targetSpec, path ...string) Target {
	at := r.locate.Under(path...)
	check := func(err error, field ...string) {
		if err != nil {
			r.errs = append(r.errs, &diag.PosError{Pos: at(field...), Err: err})
		}
	}
	set := func(field string, value jsontext.Value, parse func(text string) error) {
		text, err := r.asWritten(value, append(slices.Clip(path), field))
		if text != "" {
			err = parse(text)
		}
		check(err, field)
	}
	t.Pos = at()
	if spec.Template != "" {
		t.Template = filepath.Join(r.dir, spec.Template)
	}
	if filepath.IsAbs(spec.Template) {
		check(errors.New("template must be relative to this file"), "template")
	}
	set("openshift", spec.OpenShift, func(text string) (err error) {
		t.OpenShift, err = openshift.ParseVersion(text)
		return err
	})
	set("directory", spec.Directory, func(text string) error {
		if t.Directory = filepath.Join(r.dir, text); !filepath.IsLocal(text) || filepath.Clean(text) == "." {
			return errors.New("directory must be a relative path below the directory of this file")
		}
		return nil
	})
	set("minVersion", spec.MinVersion, t.Keep.min.parse)
	set("maxVersion", spec.MaxVersion, t.Keep.max.parse)
	set("defaultChannel", spec.DefaultChannel, func(text string) error {
		t.DefaultChannel = text
		return nil
	})
	check(choose(&t.Layout, spec.Layout, "layout", OneFile, Split), "layout")
	check(choose(&t.Format, spec.Format, "format", catalog.YAML, catalog.JSON), "format")
	if spec.Images != nil {
		t.Images = spec.Images
	}
	for i := range spec.Images {
		check(spec.Images.check(i), "images", strconv.Itoa(i))
	}
	return t
}

// asWritten returns a string, or the text of a number, so that 4.20 does not become 4.2.
func (r *purserReader) asWritten(value jsontext.Value, path []string) (text string, err error) {
	if len(value) == 0 || json.Unmarshal(value, &text) == nil {
		return text, nil
	}
	if text, ok := r.doc.Literal(path...); ok {
		return text, nil
	}
	return "", errors.New(path[len(path)-1] + " must be one value, in quotes")
}

func choose[T ~string](into *T, value T, what string, choices ...T) error {
	if value == "" || slices.Contains(choices, value) {
		*into = cmp.Or(value, *into)
		return nil
	}
	var names []string
	for _, choice := range choices {
		names = append(names, string(choice))
	}
	return suggest.Unknown(what, string(value), names)
}

func checkTarget(all []Target, i int) error {
	t := all[i]
	switch {
	case t.Template == "":
		return diag.Errorf(t.Pos, "the target needs a template, here or under defaults")
	case t.OpenShift == openshift.Version{}:
		return diag.Errorf(t.Pos, "the target needs an openshift version, such as 4.21")
	case t.Directory == "":
		return diag.Errorf(t.Pos, "the target needs a directory for its catalog")
	case t.Keep.isEmpty():
		return diag.Errorf(t.Pos, "minVersion %s is above maxVersion %s", t.Keep.min, t.Keep.max)
	}
	for j, other := range all {
		if j < i && (within(other.Directory, t.Directory) || within(t.Directory, other.Directory)) {
			return diag.Errorf(t.Pos, "directory %s overlaps that of the target at line %d", t.Directory, other.Pos.Line)
		}
		if within(t.Directory, other.Template) {
			return diag.Errorf(t.Pos, "directory %s holds the template %s, which is not part of a catalog; move one of them",
				t.Directory, other.Template)
		}
	}
	return nil
}

// within reports whether path is dir, or is below it.
func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}
