package edit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/release"
)

// newBundle is the bundle that an edit brings.
type newBundle struct {
	image   string
	blob    catalog.Blob
	version release.Version
}

func (p *planner) lookUp(ctx context.Context, image string) (*newBundle, error) {
	bundles := p.bundles
	bundles.Form = compose.AnyForm
	blobs, notes, err := bundles.Render(ctx, []compose.ImageRef{{Image: image, Pos: diag.Pos{File: image}}})
	if err != nil {
		return nil, err
	}
	model, err := compose.ModelOf(blobs[0])
	if err != nil {
		return nil, err
	}
	p.remember(image, blobs[0])
	p.plan.Bundle, p.plan.Notes = model.Name, notes
	return &newBundle{image, blobs[0], model.Version}, nil
}

// packageIn accepts an empty template, in which the package is created.
func (b *newBundle) packageIn(blobs []catalog.Blob) (string, error) {
	if len(blobs) > 0 && !slices.ContainsFunc(blobs, func(other catalog.Blob) bool { return other.Package == b.blob.Package }) {
		return "", &compose.AbsentError{Message: fmt.Sprintf("the catalog has no package %q", b.blob.Package)}
	}
	return b.blob.Package, nil
}

// Add plans putting the bundle in image into the channels that each target's Placement names.
// The targets may depend on the bundle's version, as they do with a release-config.yaml.
// In a catalog the bundle gets bundles.Form, or else the form of the version below it.
func Add(ctx context.Context, image string, bundles *compose.Bundles,
	targets func(release.Version) ([]Target, error)) (*Plan, error) {
	p := newPlanner(bundles)
	b, err := p.lookUp(ctx, image)
	if err != nil {
		return nil, err
	}
	list, err := targets(b.version)
	if err != nil {
		return nil, err
	}
	list = slices.Clone(list)
	for i, t := range list {
		if !t.Placement.Literal && !t.keeps(b.version) {
			list[i].unwanted = &compose.AbsentError{Message: fmt.Sprintf("no catalog of %s keeps version %s", t, b.version)}
		}
		if len(t.Placement.Channels) == 0 || slices.Contains(t.Placement.Channels, "") {
			return nil, errors.New("adding a bundle requires the name of a channel")
		}
	}
	return p.run(ctx, list, addition{b})
}

type addition struct{ *newBundle }

func (a addition) change(t Target, blobs []catalog.Blob) (*compose.Change, error) {
	return compose.Add(blobs, a.blob, t.Placement)
}

func (a addition) editSemver(f *templateFile) error {
	p := f.Target.Placement
	hasEdges := func(p compose.Placement) bool { return p.Replaces != "" || len(p.Skips) > 0 || p.SkipRange != "" }
	if slices.ContainsFunc(p.Parts(), hasEdges) {
		if !p.Literal {
			return errors.New("a semver template cannot express replaces, skips or a skipRange; it makes its own edges")
		}
		f.Notes = append(f.Notes, "a semver template makes its own edges, so those that are given are ignored")
	}
	tiers, err := f.tiersNamed(p.AllChannels(), a.newBundle)
	if err != nil {
		return err
	}
	return f.list(a.newBundle, tiers)
}

// editSubstitutes adds to the entries, which lack the re-releases that edges may have to come from.
func (a addition) editSubstitutes(f *templateFile) error {
	if _, err := compose.Published(f.Blobs, a.blob); err != nil {
		return err
	}
	t := f.Target
	if original := f.originalOf(a.blob.Name); original != a.blob.Name {
		in := channelsWith(f.Blobs, f.pkg, a.blob.Name)
		if slices.ContainsFunc(t.Placement.AllChannels(), func(name string) bool { return !slices.Contains(in, name) }) {
			return fmt.Errorf("a substitutes template cannot express this, since %q is in exactly the channels of %q; "+
				"add that bundle instead", a.blob.Name, original)
		}
		return nil
	}
	rendered, err := catalog.New(ofPackage(f.Blobs, f.pkg))
	if err != nil {
		return err
	}
	var parts []compose.Placement
	for _, part := range t.Placement.Parts() {
		for _, channel := range part.Channels {
			part.Channels, part.Others = []string{channel}, nil
			parts = append(parts, f.fromOriginals(part.WithWayIn(rendered.Package(f.pkg), a.version)))
		}
	}
	t.Placement, t.Placement.Others = parts[0], parts[1:]
	return f.editEntries(a, t)
}

// fromOriginals makes the edges of a placement in one channel name originals in place of their re-releases.
// Rendering turns them back, but only in a channel that has the original.
func (f *templateFile) fromOriginals(given compose.Placement) compose.Placement {
	written := func(name string) string {
		if original := f.originalOf(name); slices.Contains(channelsWith(f.Entries, f.pkg, original), given.Channels[0]) {
			return original
		}
		return name
	}
	p := given
	p.Replaces, p.Skips = written(given.Replaces), nil
	for _, name := range given.Skips {
		if name = written(name); name != p.Replaces && !slices.Contains(p.Skips, name) {
			p.Skips = append(p.Skips, name)
		}
	}
	return p
}
