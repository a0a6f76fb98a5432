package compose

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
)

type substitutesSpec struct {
	Schema        string           `json:"schema"`
	Entries       []jsontext.Value `json:"entries"`
	Substitutions []substitution   `json:"substitutions"`
}

type substitution struct {
	Image string `json:"name"`
	Base  string `json:"base"`
}

func (t *template) renderSubstitutes(ctx context.Context) error {
	spec, problems := fbc.DecodeAs[substitutesSpec](t.data)
	if err := t.refuse(problems, t.locate); err != nil {
		return err
	}
	blobs, images, entriesErr := t.readEntries(spec.Entries)
	substitutes, err := t.readSubstitutions(spec.Substitutions)
	if err := errors.Join(entriesErr, err); err != nil {
		return err
	}
	rendered, err := t.render(ctx, append(images, substitutes...))
	if err != nil {
		return err
	}
	d, err := newDraft(append(blobs, rendered...))
	if err != nil {
		return err
	}
	for i, blob := range rendered[len(images):] {
		if err := d.applySubstitution(blob, spec.Substitutions[i].Base); err != nil {
			return &diag.PosError{Pos: blob.Pos, Err: err}
		}
	}
	t.Notes = append(t.Notes, d.notes...)
	t.Blobs, err = d.finish()
	return err
}

func (t *template) readSubstitutions(list []substitution) ([]imageRequest, error) {
	var images []imageRequest
	var errs []error
	seenBase, seenImage := map[string]bool{}, map[string]bool{}
	for i, s := range list {
		pos := t.locate("substitutions", strconv.Itoa(i))
		switch {
		case s.Image == "" || s.Base == "":
			errs = append(errs, diag.Errorf(pos,
				"a substitution needs both name (the new bundle's image) and base (the old bundle's name)"))
		case seenBase[s.Base]:
			errs = append(errs, diag.Errorf(pos,
				"base %q is substituted twice; use the first re-release as the base of the second", s.Base))
		case seenImage[s.Image]:
			errs = append(errs, diag.Errorf(pos, "image %s is substituted twice", s.Image))
		}
		seenBase[s.Base], seenImage[s.Image] = true, true
		images = append(images, imageRequest{s.Image, pos})
	}
	return images, errors.Join(errs...)
}

func (d *draft) applySubstitution(blob catalog.Blob, baseName string) error {
	pkg := d.model.Package(blob.Package)
	next, base := pkg.Bundle(blob.Name), pkg.Bundle(baseName)
	if base == nil || !listed(pkg, base) {
		return fmt.Errorf("base %q is not in any channel of package %q", baseName, pkg.Name)
	}
	if listed(pkg, next) {
		return fmt.Errorf("bundle %q is already in the catalog", next.Name)
	}
	if err := checkSupersedes(next, base); err != nil {
		return err
	}
	return d.substitute(pkg, next, func(c *catalog.Channel) *catalog.Entry {
		entry := entryOf(c, base)
		if entry == nil {
			return nil
		}
		// A release between the two has the base's edges, and would end up skipping next.
		for _, e := range slices.Backward(family(pkg.Releases(base.Version)).in(c)) {
			if e.Bundle.Version.Compare(base.Version) > 0 && e.Bundle.Version.Compare(next.Version) < 0 {
				d.notef("channel %q: %q supersedes %q, which is a higher release than its base %q",
					c.Name, next.Name, e.Name, base.Name)
				return e
			}
		}
		return entry
	})
}

// checkSupersedes refuses next unless it is a higher release of base's version.
func checkSupersedes(next, base *catalog.Bundle) error {
	for _, b := range []*catalog.Bundle{next, base} {
		if b.Err != nil {
			return fmt.Errorf("bundle %q: %w", b.Name, b.Err)
		}
	}
	if next.Version.Semver.NE(base.Version.Semver) {
		return fmt.Errorf("%q has version %s and its base %q has %s; a re-release must keep its base's version, "+
			"so add a new version as a separate channel entry",
			next.Name, next.Version.Base(), base.Name, base.Version.Base())
	}
	// Build metadata that is not a valid release has no order, so the annotation decides.
	unordered := next.Version.Release.IsZero() && next.SubstitutesFor == base.Name
	if next.Version.Compare(base.Version) <= 0 && !unordered {
		return fmt.Errorf("%q (%s) is not a higher release than its base %q (%s)",
			next.Name, next.Version, base.Name, base.Version)
	}
	return nil
}

func listed(pkg *catalog.Package, b *catalog.Bundle) bool {
	return slices.ContainsFunc(pkg.Channels, func(c *catalog.Channel) bool { return entryOf(c, b) != nil })
}

// entryOf returns nil if b is not in the channel.
func entryOf(c *catalog.Channel, b *catalog.Bundle) *catalog.Entry {
	for _, e := range c.Entries {
		if e.Bundle == b {
			return e
		}
	}
	return nil
}
