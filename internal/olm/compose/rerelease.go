package compose

import (
	"fmt"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/lookup"
)

// Rerelease adds the bundle in blob to the blobs of its package. In each channel that has its
// version it supersedes the highest release. No bundle is stranded that was not already.
func Rerelease(blobs []catalog.Blob, blob catalog.Blob) (*Change, error) {
	if len(blobs) == 0 {
		return nil, absentf("the catalog has no package %q", blob.Package)
	}
	all, err := withBundle(blobs, blob)
	if err != nil {
		return nil, err
	}
	d, err := newDraft(all)
	if err != nil {
		return nil, err
	}
	pkg := d.model.Package(blob.Package)
	next := pkg.Bundle(blob.Name)
	if err := checkRerelease(pkg, next, len(all) == len(blobs)); err != nil {
		return nil, err
	}
	r := d.rewire(pkg)
	for _, c := range pkg.Channels {
		entries := family(pkg.Releases(next.Version)).in(c)
		if len(entries) == 0 || lookup.Entry(c, next) != nil {
			continue
		}
		// Otherwise the channel has a later release.
		if base := entries[len(entries)-1].Bundle; checkSupersedes(next, base) == nil {
			r.substitute(c, base, next)
			d.steps = append(d.steps, Step{c.Name, base.Name, next.Name + " supersedes " + base.Name})
		}
	}
	if _, err := r.verify(); err != nil {
		return nil, err
	}
	return d.change()
}

// checkRerelease refuses next unless it is the highest release of a version that pkg had.
// One that is published already may have been overtaken since.
func checkRerelease(pkg *catalog.Package, next *catalog.Bundle, published bool) error {
	releases := slices.DeleteFunc(slices.Clone(pkg.Releases(next.Version)), func(b *catalog.Bundle) bool {
		return b == next || published && b.Version.Compare(next.Version) > 0
	})
	switch {
	case next.Version.Release.IsZero() && next.SubstitutesFor == "":
		return fmt.Errorf("%q has no spec.release; %w", next.Name, ErrNeedsRelease)
	case len(releases) == 0:
		return absentf("package %q has no bundle of version %s for %q to supersede; "+
			"add a new version as a separate channel entry", pkg.Name, next.Version.Base(), next.Name)
	}
	return checkSupersedes(next, releases[len(releases)-1])
}
