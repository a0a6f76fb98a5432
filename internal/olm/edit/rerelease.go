package edit

import (
	"context"
	"fmt"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/compose"
)

// Rerelease plans adding the bundle in image to each target that has its version. In each channel
// with that version it supersedes the highest release. In a catalog it gets bundles.Form, or else
// the form of its base.
func Rerelease(ctx context.Context, image string, bundles *compose.Bundles, targets []Target) (*Plan, error) {
	p := newPlanner(bundles)
	b, err := p.lookUp(ctx, image)
	if err != nil {
		return nil, err
	}
	return p.run(ctx, targets, rerelease{b})
}

type rerelease struct{ *newBundle }

func (r rerelease) change(_ Target, blobs []catalog.Blob) (*compose.Change, error) {
	return compose.Rerelease(blobs, r.blob)
}

// editSemver lists the image in each tier whose highest release of the version it supersedes.
func (r rerelease) editSemver(f *templateFile) error {
	change, err := r.change(f.Target, ofPackage(f.Blobs, f.pkg))
	if err != nil {
		return err
	}
	tiers := slices.DeleteFunc(slices.Clone(f.Template.Tiers), func(tier compose.Tier) bool {
		names := f.Template.ChannelNames(tier.Name, r.version)
		return !slices.ContainsFunc(change.Steps, func(s compose.Step) bool { return slices.Contains(names, s.Channel) })
	})
	err = f.list(r.newBundle, tiers)
	f.Steps = change.Steps
	return err
}

// editSubstitutes appends a substitution whose base is in all the channels that are to get the re-release.
func (r rerelease) editSubstitutes(f *templateFile) error {
	if hasBundle(f.Entries, f.pkg, r.blob.Name) {
		return f.editEntries(r, f.Target)
	}
	change, err := r.change(f.Target, ofPackage(f.Blobs, f.pkg))
	if err != nil || len(change.Steps) == 0 {
		return err
	}
	channels := channelsWith(change.Blobs, f.pkg, r.blob.Name)
	i := slices.IndexFunc(change.Steps, func(s compose.Step) bool {
		return f.substitutionFor(s.Base) < 0 && slices.Equal(channelsWith(f.Blobs, f.pkg, s.Base), channels)
	})
	if i < 0 || f.substitutionOf(r.blob.Name) >= 0 {
		return fmt.Errorf("a substitutes template cannot express this, since a substitution has one base, "+
			"and no release of %s can be the base in all of its channels", r.version.Base())
	}
	f.Steps = change.Steps
	f.verify = func(after *compose.Expansion) bool { return differenceOf(f.Entries, after.Entries).empty() }
	order := append(f.doc.Keys(item(substitutionsPath, 0)), "name")
	spec := compose.SubstitutionSpec{Image: r.image, Base: change.Steps[i].Base}
	return f.doc.Insert(substitutionsPath, len(f.Template.Substitutions), spec, order...)
}
