package compose

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
)

// AsTemplate is [Convert] with a substitutes template as its one resulting blob.
// The template's entries are the catalog without its rebuilds, whose images are
// its substitutions.
func AsTemplate(blobs []catalog.Blob) (*Result, error) {
	d, families, err := convert(blobs)
	if err != nil {
		return nil, err
	}
	spec := substitutesSpec{Schema: fbc.SchemaSubstitutes, Entries: []jsontext.Value{}, Substitutions: []SubstitutionSpec{}}
	substituted := map[[2]string]bool{} // by package and name
	for _, pkg := range d.model.Packages {
		for _, f := range families[pkg] {
			for i, b := range f[1:] {
				if b.Image == "" {
					return nil, diag.Errorf(b.Pos, "bundle %q has no image, so a template cannot refer to it", b.Name)
				}
				spec.Substitutions = append(spec.Substitutions, SubstitutionSpec{Image: b.Image, Base: f[i].Name})
				substituted[[2]string{pkg.Name, b.Name}] = true
			}
			for _, c := range pkg.Channels {
				d.fold(c, f)
			}
		}
	}
	if err := d.store(); err != nil {
		return nil, err
	}
	for _, b := range d.blobs {
		if b.Schema != fbc.SchemaBundle || !substituted[[2]string{b.Package, b.Name}] {
			spec.Entries = append(spec.Entries, b.JSON)
		}
	}
	data, err := fbc.Marshal(spec)
	if err != nil {
		return nil, err
	}
	return &Result{Blobs: []catalog.Blob{{Schema: spec.Schema, JSON: data}}, Notes: d.notes}, nil
}

// fold undoes the substitutions of a family in one channel: the original takes
// the edges of the newest member, and the others are removed.
func (d *draft) fold(c *catalog.Channel, f family) {
	entries := f.in(c)
	if len(entries) == 0 {
		return
	}
	if len(entries) < len(f) {
		d.notef("channel %q has only some releases of %s; rendering the template adds the others",
			c.Name, f[0].Version.Base())
	}
	kept, newest, original := entries[0], *entries[len(entries)-1], f[0]
	c.Entries = slices.DeleteFunc(c.Entries, func(e *catalog.Entry) bool { return e != kept && f.has(e.Name) })
	*kept = catalog.Entry{
		Name: original.Name, Replaces: newest.Replaces,
		Skips: newest.Skips, SkipRange: newest.SkipRange, Bundle: original,
	}
	for _, e := range c.Entries {
		skipsNewest := slices.Contains(e.Skips, newest.Name)
		e.Skips = slices.DeleteFunc(slices.Clone(e.Skips), f.has)
		if f.has(e.Replaces) {
			e.Replaces = original.Name
		}
		// A skip of an older member alone is not kept: it would cut the replaces chain.
		if skipsNewest {
			skip(e, original.Name)
		}
	}
	d.changed[c] = true
}
