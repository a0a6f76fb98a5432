// Package compose makes catalogs and changes their upgrade graphs.
//
// [Render] expands the basic, semver and substitutes templates. [Rerelease] puts
// one re-release into a catalog's files, and [Convert] gives freshmaker rebuilds
// the edges that their annotations only imply. The three rewire channels in one
// way, and then verify that no bundle is stranded: left without an upgrade
// path to the head of its channel.
package compose

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/text/suggest"
)

// The schemas of templates.
const (
	schemaBasic       = "olm.template.basic"
	schemaSemver      = "olm.semver"
	schemaSubstitutes = "olm.template.substitutes"
)

// Result is a catalog that was made or changed.
type Result struct {
	Blobs []catalog.Blob
	// Notes tell the user of choices made for them, and of what is left to do.
	Notes []string
}

// Render expands the template in r, which is called name in positions, taking
// the images that it names from bundles.
func Render(ctx context.Context, name string, r io.Reader, bundles *Bundles) (*Result, error) {
	var raw bytes.Buffer
	doc, err := document.One(name, io.TeeReader(r, &raw))
	if err != nil {
		return nil, err
	}
	data, err := fbc.DocumentJSON(doc)
	if err != nil {
		return nil, err
	}
	t := &template{data: data, locate: fbc.Locate(doc), bundles: bundles}
	head, _ := fbc.DecodeAs[struct {
		Schema string `json:"schema"`
	}](data)
	switch head.Schema {
	case schemaBasic:
		err = t.renderBasic(ctx)
	case schemaSemver:
		err = t.renderSemver(ctx)
	case schemaSubstitutes:
		err = t.renderSubstitutes(ctx)
	case "":
		err = diag.Errorf(doc.Pos, "the template has no schema; it must be %s, %s or %s",
			schemaBasic, schemaSemver, schemaSubstitutes)
	default:
		known := []string{schemaBasic, schemaSemver, schemaSubstitutes}
		err = &diag.PosError{Pos: t.locate("schema"), Err: suggest.Unknown("template schema", head.Schema, known)}
	}
	if err != nil {
		return nil, err
	}
	// opm reads the semver template with a parser that accepts all of this.
	if err := fbc.CheckFirstDocument(raw.Bytes()); err != nil && head.Schema != schemaSemver {
		t.Notes = append(t.Notes, fmt.Sprintf("%s: opm would reject this template: %v", name, err))
	}
	return &t.Result, nil
}

type template struct {
	Result
	data    []byte
	locate  fbc.Locator
	bundles *Bundles
}

// refuse returns the problems that are errors, and notes the unknown fields.
func (t *template) refuse(problems []fbc.Problem, locate fbc.Locator) error {
	var errs []error
	for _, f := range problems {
		switch f.Kind {
		case fbc.Malformed:
			errs = append(errs, diag.Errorf(locate(f.Path...), "%s; %s", f.Message, f.Remedy))
		case fbc.Unknown:
			t.Notes = append(t.Notes, fmt.Sprintf("%s: %s", locate(f.Path...), f.Message))
		}
	}
	return errors.Join(errs...)
}

func (t *template) renderBasic(ctx context.Context) error {
	spec, problems := fbc.DecodeAs[struct {
		Schema  string           `json:"schema"`
		Entries []jsontext.Value `json:"entries"`
	}](t.data)
	if err := t.refuse(problems, t.locate); err != nil {
		return err
	}
	blobs, images, err := t.readEntries(spec.Entries)
	if err != nil {
		return err
	}
	for _, b := range blobs {
		if b.Schema == fbc.SchemaBundle {
			return diag.Errorf(b.Pos,
				"a bundle in a basic template must have an image, and no package, properties or relatedImages")
		}
	}
	rendered, err := t.render(ctx, images)
	if err != nil {
		return err
	}
	t.Blobs = slices.Concat(blobs, rendered)
	// A basic template may be only part of a catalog, so its problems are not errors.
	if err := errors.Join(validationErrors(t.Blobs)...); err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		t.Notes = append(t.Notes, "the result is not a valid catalog by itself: "+first)
	}
	return nil
}

// readEntries returns the entries that are whole blobs, and the images of those
// that are only an image.
func (t *template) readEntries(entries []jsontext.Value) (blobs []catalog.Blob, images []imageRequest, err error) {
	var errs []error
	for i, entry := range entries {
		b := fbc.Decode(entry, t.locate.Under("entries", strconv.Itoa(i)))
		errs = append(errs, t.refuse(b.Problems, b.Locate))
		if bundle := b.Bundle; bundle != nil && bundle.Image != "" && bundle.Package == "" &&
			len(bundle.Properties)+len(bundle.RelatedImages) == 0 {
			images = append(images, imageRequest{bundle.Image, b.Locate()})
			continue
		}
		data, err := b.Canonical()
		errs = append(errs, err)
		blob := catalog.Blob{Pos: b.Locate(), Schema: b.Schema, Package: b.PackageName, Name: b.Name, JSON: data}
		blobs = append(blobs, blob)
	}
	return blobs, images, errors.Join(errs...)
}

func (t *template) render(ctx context.Context, images []imageRequest) ([]catalog.Blob, error) {
	blobs, notes, err := t.bundles.render(ctx, images)
	t.Notes = append(t.Notes, notes...)
	if err != nil || !t.bundles.Migrate {
		return blobs, err
	}
	return blobs, Migrate(blobs)
}

// validationErrors lists what opm would reject in blobs.
func validationErrors(blobs []catalog.Blob) []error {
	var errs []error
	for _, f := range catalog.Check(blobs) {
		if f.Severity == diag.Error {
			errs = append(errs, diag.Errorf(f.Pos, "%s; %s [%s]", f.Message, f.Remedy, f.Rule))
		}
	}
	return errs
}

func requireValid(blobs []catalog.Blob) error {
	if errs := validationErrors(blobs); len(errs) > 0 {
		return fmt.Errorf("the result would not be a valid catalog:\n%w", errors.Join(errs...))
	}
	return nil
}
