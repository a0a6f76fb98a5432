package compose

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/lookup"
)

type substitutesSpec struct {
	Schema        string             `json:"schema"`
	Entries       []jsontext.Value   `json:"entries"`
	Substitutions []SubstitutionSpec `json:"substitutions"`
}

// SubstitutionSpec is a [Substitution] as a template writes it.
type SubstitutionSpec struct {
	Image string `json:"name"`
	Base  string `json:"base"`
}

// Substitution says that the bundle in an image supersedes the one named Base.
type Substitution struct {
	ImageRef
	Base string
}

func (t *Template) readSubstitutes(data []byte) error {
	spec, problems := fbc.DecodeAs[substitutesSpec](data)
	if err := t.checkFields(problems); err != nil {
		return err
	}
	errs := []error{t.readEntries(spec.Entries)}
	seenBase, seenImage := map[string]bool{}, map[string]bool{}
	for i, s := range spec.Substitutions {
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
		t.Substitutions = append(t.Substitutions, Substitution{ImageRef{s.Image, pos}, s.Base})
	}
	return errors.Join(errs...)
}

func (x *Expansion) expandSubstitutes() error {
	for _, s := range x.Template.Substitutions {
		x.Blobs = append(x.Blobs, x.bundleAt(s.ImageRef))
	}
	d, err := newDraft(x.Blobs)
	if err != nil {
		return err
	}
	byPackage := map[string]*rewiring{}
	for _, s := range x.Template.Substitutions {
		blob := x.ByImage[s.Image]
		if byPackage[blob.Package] == nil {
			pkg := d.model.Package(blob.Package)
			if pkg == nil {
				return diag.Errorf(s.Pos, "bundle %q has no package", blob.Name)
			}
			byPackage[blob.Package] = d.rewire(pkg)
		}
		if err := byPackage[blob.Package].applySubstitution(blob.Name, s.Base); err != nil {
			return &diag.PosError{Pos: s.Pos, Err: err}
		}
	}
	for _, pkg := range d.model.Packages {
		if r := byPackage[pkg.Name]; r != nil {
			if culprit, err := r.verify(); err != nil {
				return &diag.PosError{Pos: culprit.Pos, Err: err}
			}
		}
	}
	err = d.store()
	x.Blobs, x.Notes = d.blobs, append(x.Notes, d.notes...)
	return err
}

func (r *rewiring) applySubstitution(name, baseName string) error {
	if len(r.channelsOf[baseName]) == 0 || r.bundle(baseName) == nil {
		return fmt.Errorf("base %q is not in any channel of package %q", baseName, r.pkg.Name)
	}
	if len(r.channelsOf[name]) > 0 {
		return fmt.Errorf("bundle %q is already in the catalog", name)
	}
	next, base := r.bundle(name), r.bundle(baseName)
	if err := checkSupersedes(next, base); err != nil {
		return err
	}
	from := r.rank[baseName] + 1
	between := r.pkg.Bundles[from:max(from, r.rank[name])]
	for _, c := range r.channelsOf[baseName] {
		old := base
		// A release between the two has the base's edges, and would end up skipping next.
		for _, b := range slices.Backward(between) {
			if r.wiringOf(c).has(b) && b.Version.Compare(base.Version) > 0 && b.Version.Compare(next.Version) < 0 {
				r.notef("channel %q: %q supersedes %q, which is a higher release than its base %q",
					c.Name, next.Name, b.Name, base.Name)
				old = b
				break
			}
		}
		r.substitute(c, old, next)
	}
	return nil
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
	return slices.ContainsFunc(pkg.Channels, func(c *catalog.Channel) bool { return lookup.Entry(c, b) != nil })
}
