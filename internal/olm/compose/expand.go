package compose

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
)

// Result is a catalog that was made or changed.
type Result struct {
	Blobs []catalog.Blob
	// Notes tell the user of choices made for them, and of what is left to do.
	Notes []string
}

// Expansion is the catalog that a template describes. Its blobs are located in the template.
type Expansion struct {
	Result
	Template *Template
	// Entries has a blob for each of the template's entries, before any substitution.
	Entries []catalog.Blob
	// ByImage has the bundle of each image that the template names.
	ByImage map[string]catalog.Blob

	bundles *Bundles
}

// Expand makes the template's catalog, taking the images that it names from bundles.
// The catalog need not be valid.
func (t *Template) Expand(ctx context.Context, bundles *Bundles) (*Expansion, error) {
	x := &Expansion{Template: t, ByImage: map[string]catalog.Blob{}, bundles: bundles}
	images := t.Images()
	render := bundles.Render
	if t.Schema == fbc.SchemaSemver {
		render = bundles.lookUp
	}
	blobs, notes, err := render(ctx, images)
	if err != nil {
		return nil, err
	}
	x.Notes = slices.Concat(t.notes, notes)
	for i, ref := range images {
		x.ByImage[ref.Image] = blobs[i]
	}
	if t.Schema == fbc.SchemaSemver {
		return x, x.expandSemver()
	}
	for _, e := range t.Entries {
		x.Entries = append(x.Entries, x.resolve(e))
	}
	x.Blobs = slices.Clone(x.Entries)
	if t.Schema == fbc.SchemaSubstitutes {
		return x, x.expandSubstitutes()
	}
	return x, nil
}

// Images lists the images that the template names, in its order and with any repeats.
func (t *Template) Images() []ImageRef {
	var images []ImageRef
	for _, e := range t.Entries {
		if e.Image != "" {
			images = append(images, ImageRef{e.Image, e.Pos})
		}
	}
	for _, s := range t.Substitutions {
		images = append(images, s.ImageRef)
	}
	for _, tier := range t.Tiers {
		images = append(images, tier.Images...)
	}
	return images
}

func (x *Expansion) resolve(e Entry) catalog.Blob {
	if e.Image == "" {
		return e.Blob
	}
	blob := x.bundleAt(ImageRef{e.Image, e.Pos})
	if e.Name != "" && e.Name != blob.Name {
		x.Notes = append(x.Notes, fmt.Sprintf("%s: the image holds %q, so the name %q is ignored", e.Pos, blob.Name, e.Name))
	}
	return blob
}

func (x *Expansion) bundleAt(ref ImageRef) catalog.Blob {
	blob := x.ByImage[ref.Image]
	blob.Pos = ref.Pos
	return blob
}

// Findings validates the template and its catalog with the rules of [catalog.Rules].
func (x *Expansion) Findings() []diag.Finding { return x.FindingsWith(catalog.InspectOptions{}) }

// FindingsWith is [Expansion.Findings] with options.
func (x *Expansion) FindingsWith(options catalog.InspectOptions) []diag.Finding {
	found := slices.Concat(x.Template.found, options.Check(x.Blobs))
	diag.Sort(found)
	return found
}

// Accept decides whether the catalog may be printed, and returns its findings. A semver or
// substitutes template must give a valid catalog. A basic one may describe only part of a
// catalog, so its errors become warnings, and a note says so.
func (x *Expansion) Accept() ([]diag.Finding, error) {
	found := x.Findings()
	errs := asErrors(found)
	if len(errs) == 0 {
		return found, nil
	}
	if x.Template.Schema != fbc.SchemaBasic {
		return found, invalid(errs)
	}
	first, _, _ := strings.Cut(errs[0].Error(), "\n")
	x.Notes = append(x.Notes, "the result is not a valid catalog by itself: "+first)
	for i := range found {
		if found[i].Severity == diag.Error {
			found[i].Severity = diag.Warning
		}
	}
	return found, nil
}

// Render is [Parse], [Template.Expand] and [Expansion.Accept], with a note for each field that is dropped.
func Render(ctx context.Context, name string, r io.Reader, bundles *Bundles) (*Result, error) {
	t, err := Parse(name, r)
	if err != nil {
		return nil, err
	}
	x, err := t.Expand(ctx, bundles)
	if err != nil {
		return nil, err
	}
	x.Notes = append(x.Notes, t.Dropped()...)
	if _, err := x.Accept(); err != nil {
		return nil, err
	}
	for i := range x.Blobs {
		x.Blobs[i].Locate = nil // so that the blobs do not keep the template in memory
	}
	return &x.Result, nil
}

// Dropped describes what the template says and its catalog loses, for a caller that reports no findings.
func (t *Template) Dropped() []string {
	var notes []string
	for _, f := range t.found {
		if f.Severity != diag.Note {
			notes = append(notes, fmt.Sprintf("%s: %s", f.Pos, f.Message))
		}
	}
	return notes
}

func asErrors(found []diag.Finding) []error {
	var errs []error
	for _, f := range found {
		if f.Severity == diag.Error {
			errs = append(errs, diag.Errorf(f.Pos, "%s; %s [%s]", f.Message, f.Remedy, f.Rule))
		}
	}
	return errs
}

func invalid(errs []error) error {
	return fmt.Errorf("the result would not be a valid catalog:\n%w", errors.Join(errs...))
}

// RequireValid lists what opm would reject in blobs.
func RequireValid(blobs []catalog.Blob) error {
	if errs := asErrors(catalog.Check(blobs)); len(errs) > 0 {
		return invalid(errs)
	}
	return nil
}
