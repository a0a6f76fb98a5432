package compose

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
)

// ErrNeedsRelease says that a bundle has no release, or one that is already published.
var ErrNeedsRelease = errors.New("give the bundle a new release")

// Plan is what it takes to put a re-release into a catalog.
type Plan struct {
	Bundle string
	// Steps is empty if the catalog has the re-release already.
	Steps []Step
	// Files are to be written in order. If that is interrupted, planning again
	// gives the rest.
	Files []FileChange
	Notes []string
}

// Step says that the new bundle supersedes Base in Channel.
type Step struct{ Channel, Base string }

// Rerelease plans adding the bundle in image to the catalog at the root of
// fsys. In each channel that has its version it supersedes the highest release.
// The plan leaves the package valid, and strands no bundle that was not already stranded.
func Rerelease(ctx context.Context, fsys fs.FS, image string, bundles *Bundles, form Form) (*Plan, error) {
	rendered, notes, err := bundles.Render(ctx, []ImageRef{{image, diag.Pos{File: image}}})
	if err != nil {
		return nil, err
	}
	blob := rendered[0]
	next, err := ModelOf(blob)
	if err != nil {
		return nil, err
	}
	blobs, _, err := catalog.Read(fsys)
	if err != nil {
		return nil, err
	}
	blobs = slices.DeleteFunc(blobs, func(b catalog.Blob) bool { return b.Package != blob.Package })
	base, present, err := findBase(blobs, next)
	if err != nil {
		return nil, err
	}
	if !present {
		if form == Objects && !bundleOf(blob).Has(fbc.TypeObject) {
			return nil, fmt.Errorf("the reused bundle %q does not contain its manifests", blob.Name)
		}
		if form == CSVMetadata || form == AnyForm && bundleOf(base).Has(fbc.TypeCSVMetadata) {
			if err := migrate(&blob); err != nil {
				return nil, err
			}
		}
		blobs = append(blobs, blob)
	}
	plan := &Plan{Bundle: blob.Name}
	d, err := plan.rewire(blobs, next)
	if err != nil {
		return nil, err
	}
	files := newFileEditor(fsys)
	if !present {
		if err := files.addBundle(blob, base, blobs); err != nil {
			return nil, err
		}
	}
	for _, b := range d.blobs {
		if d.changedChannel(b) != nil {
			if err := files.setChannel(b); err != nil {
				return nil, err
			}
		}
	}
	plan.Notes = slices.Concat(notes, d.notes, files.notes)
	plan.Files, err = files.changes()
	return plan, err
}

// findBase returns the blob of the highest release below next, and whether next
// itself is among the blobs already.
func findBase(blobs []catalog.Blob, next *catalog.Bundle) (base catalog.Blob, present bool, err error) {
	model, err := catalog.New(blobs)
	if err != nil {
		return base, false, err
	}
	pkg := model.Package(next.Package)
	if pkg == nil {
		return base, false, fmt.Errorf("the catalog has no package %q", next.Package)
	}
	same := pkg.Bundle(next.Name)
	if same != nil && same.Image != next.Image {
		return base, false, diag.Errorf(same.Pos, "%q is already published as %s, and must not change; %w",
			same.Name, same.Image, ErrNeedsRelease)
	}
	releases := slices.DeleteFunc(slices.Clone(pkg.Releases(next.Version)), func(b *catalog.Bundle) bool {
		return b == same || same != nil && b.Version.Compare(next.Version) > 0
	})
	switch {
	case next.Version.Release.IsZero() && next.SubstitutesFor == "":
		return base, false, fmt.Errorf("%q has no spec.release; %w", next.Name, ErrNeedsRelease)
	case len(releases) == 0:
		return base, false, fmt.Errorf("package %q has no bundle of version %s for %q to supersede; "+
			"add a new version as a separate channel entry", pkg.Name, next.Version.Base(), next.Name)
	}
	highest := releases[len(releases)-1]
	if err := checkSupersedes(next, highest); err != nil {
		return base, false, err
	}
	return bundleNamed(blobs, highest.Name), same != nil, nil
}

func (p *Plan) rewire(blobs []catalog.Blob, next *catalog.Bundle) (*draft, error) {
	d, err := newDraft(blobs)
	if err != nil {
		return nil, err
	}
	pkg := d.model.Package(next.Package)
	next = pkg.Bundle(next.Name)
	r := d.rewire(pkg)
	for _, c := range pkg.Channels {
		entries := family(pkg.Releases(next.Version)).in(c)
		if len(entries) == 0 || entryOf(c, next) != nil {
			continue
		}
		// Otherwise the channel has a later release.
		if base := entries[len(entries)-1].Bundle; checkSupersedes(next, base) == nil {
			p.Steps = append(p.Steps, Step{Channel: c.Name, Base: base.Name})
			r.substitute(c, base, next)
		}
	}
	if _, err := r.verify(); err != nil {
		return nil, err
	}
	_, err = d.finish()
	return d, err
}
