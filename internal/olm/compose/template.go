// Package compose makes catalogs and changes their upgrade graphs.
//
// [Parse] reads a basic, semver or substitutes template, and [Template.Expand] makes
// its catalog. [Add], [Remove] and [Rerelease] change the blobs of a package, and
// [Convert] gives freshmaker rebuilds the edges that their annotations only imply.
// All of them verify that no bundle is stranded: left without an upgrade path to
// the head of its channel. Package edit carries such changes over to files.
package compose

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/text/suggest"
)

// Template is a template as written. Its lists are in the order of the file, and a
// caller may change them before [Template.Expand].
type Template struct {
	Schema string // one of [fbc.TemplateSchemas]
	// Entries are those of a basic or substitutes template.
	Entries       []Entry
	Substitutions []Substitution
	// Tiers are candidate, fast and stable for a semver template, even if they are empty.
	Tiers []Tier

	semver *semverSpec
	locate fbc.Locator
	found  []diag.Finding // what reading showed
	notes  []string
}

// Entry is a blob of a template. For a bundle that is only an image, Image is set,
// and the blob has no JSON or package, and perhaps no name.
type Entry struct {
	catalog.Blob
	Image string
}

// isTemplate reports whether the file's first document has the schema of a template.
func isTemplate(fsys fs.FS, name string) bool {
	f, err := document.Open(fsys, name)
	if err != nil {
		return false
	}
	defer f.Close()
	doc, err := document.NewReader(name, f).Next()
	mentioned := func(schema string) bool { return bytes.Contains(doc.Text, []byte(schema)) }
	if err != nil || !slices.ContainsFunc(fbc.TemplateSchemas, mentioned) {
		return false
	}
	data, err := doc.JSON()
	return err == nil && fbc.IsTemplateSchema(schemaOf(data))
}

func schemaOf(data []byte) string {
	head, _ := fbc.DecodeAs[struct {
		Schema string `json:"schema"`
	}](data)
	return head.Schema
}

// Parse reads the template in r, which is called name in positions.
func Parse(name string, r io.Reader) (*Template, error) {
	var raw bytes.Buffer
	doc, err := document.One(name, io.TeeReader(r, &raw))
	if err != nil {
		return nil, err
	}
	data, err := fbc.DocumentJSON(doc)
	if err != nil {
		return nil, err
	}
	t := &Template{Schema: schemaOf(data), locate: fbc.Locate(doc)}
	switch t.Schema {
	case fbc.SchemaBasic:
		err = t.readBasic(data)
	case fbc.SchemaSemver:
		err = t.readSemver(data)
	case fbc.SchemaSubstitutes:
		err = t.readSubstitutes(data)
	case "":
		err = diag.Errorf(doc.Pos, "the template has no schema; it must be %s, %s or %s",
			fbc.SchemaBasic, fbc.SchemaSemver, fbc.SchemaSubstitutes)
	default:
		unknown := suggest.Unknown("template schema", t.Schema, fbc.TemplateSchemas)
		err = &diag.PosError{Pos: t.locate("schema"), Err: unknown}
	}
	if err != nil {
		return nil, err
	}
	for _, repeat := range doc.Repeats() {
		t.found = append(t.found, repeat.Finding(nil))
	}
	// opm reads the semver template with a parser that accepts all of this.
	if err := fbc.CheckFirstDocument(raw.Bytes()); err != nil && t.Schema != fbc.SchemaSemver {
		t.notes = append(t.notes, fmt.Sprintf("%s: opm would reject this template: %v", name, err))
	}
	return t, nil
}

// The ids of the rules of [catalog.Rules] that need no bundles.
const (
	ruleMisspeltField = "misspelt-field"
	ruleChannelHead   = "channel-head"
)

// checkFields takes the problems of the template's own fields, outside its entries.
func (t *Template) checkFields(problems []fbc.Problem) error {
	for _, p := range problems {
		if p.Kind == fbc.Unknown {
			t.found = append(t.found, diag.Finding{
				Rule: ruleMisspeltField, Severity: diag.Warning, Pos: t.locate(p.Path...),
				Object: t.Schema + "#" + p.Path[len(p.Path)-1], Message: p.Message, Remedy: p.Remedy,
			})
		}
	}
	return errors.Join(fbc.Refusals(problems, t.locate)...)
}

type basicSpec struct {
	Schema  string           `json:"schema"`
	Entries []jsontext.Value `json:"entries"`
}

func (t *Template) readBasic(data []byte) error {
	spec, problems := fbc.DecodeAs[basicSpec](data)
	if err := errors.Join(t.checkFields(problems), t.readEntries(spec.Entries)); err != nil {
		return err
	}
	for _, e := range t.Entries {
		if e.Schema == fbc.SchemaBundle && e.Image == "" {
			return diag.Errorf(e.Pos,
				"a bundle in a basic template must have an image, and no package, properties or relatedImages")
		}
	}
	return nil
}

func (t *Template) readEntries(entries []jsontext.Value) error {
	var errs []error
	for i, data := range entries {
		b := fbc.Decode(data, t.locate.Under("entries", strconv.Itoa(i)))
		errs = append(errs, fbc.Refusals(b.Problems, b.Locate)...)
		e := Entry{Blob: catalog.Blob{
			Pos: b.Locate(), Locate: b.Locate, Schema: b.Schema, Package: b.PackageName, Name: b.Name, JSON: data,
		}}
		// Rendering drops unknown fields, so they must be reported now.
		if len(b.Problems) > 0 {
			t.found = append(t.found, findingsOf(ruleMisspeltField, e.Blob)...)
		}
		if bundle := b.Bundle; bundle != nil && bundle.Image != "" && bundle.Package == "" &&
			len(bundle.Properties)+len(bundle.RelatedImages) == 0 {
			e.Image, e.JSON = bundle.Image, nil
		} else {
			var err error
			e.JSON, err = b.Canonical()
			errs = append(errs, err)
		}
		t.Entries = append(t.Entries, e)
	}
	return errors.Join(errs...)
}

func findingsOf(rule string, blobs ...catalog.Blob) []diag.Finding {
	return slices.DeleteFunc(catalog.Check(blobs), func(f diag.Finding) bool { return f.Rule != rule })
}

// FindingsWithoutBundles returns the few of [Expansion.Findings] that the text alone shows.
func (t *Template) FindingsWithoutBundles() []diag.Finding {
	var written []catalog.Blob
	for _, e := range t.Entries {
		if e.Image == "" {
			written = append(written, e.Blob)
		}
	}
	return slices.Concat(t.found, findingsOf(ruleChannelHead, written...))
}

// FieldFindings returns what is wrong with the fields that expanding drops, which its catalog cannot show.
func (t *Template) FieldFindings() []diag.Finding { return slices.Clone(t.found) }

// TemplatesIn returns the files of fsys if all of them are templates.
func TemplatesIn(fsys fs.FS) []string {
	listing, err := fbc.List(fsys)
	if err != nil || slices.ContainsFunc(listing.Files, func(name string) bool { return !isTemplate(fsys, name) }) {
		return nil
	}
	return listing.Files
}
