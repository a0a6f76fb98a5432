package compose

import (
	"context"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/fbc"
)

// LiveSubstitutions returns, in order, the substitutions whose base is one of names or the result of another that is
// live. It goes in rounds, so that lookUp, which names the bundles in images, never sees the images of the rest.
func LiveSubstitutions(all []Substitution, names []string,
	lookUp func([]ImageRef) ([]string, error),
) ([]Substitution, error) {
	byBase := map[string]Substitution{}
	for _, s := range all {
		byBase[s.Base] = s
	}
	live := map[string]bool{} // by base
	for len(names) > 0 {
		var images []ImageRef
		for _, name := range names {
			if s, ok := byBase[name]; ok && !live[name] {
				live[name], images = true, append(images, s.ImageRef)
			}
		}
		var err error
		if names, err = lookUp(images); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(s Substitution) bool { return !live[s.Base] }), nil
}

// ExpandLive is [Template.Expand] that skips the substitutions whose base the template lacks.
// They stay in the expansion's Template, and ByImage does not have their images.
func (t *Template) ExpandLive(ctx context.Context, given *Bundles) (*Expansion, error) {
	if len(t.Substitutions) == 0 {
		return t.Expand(ctx, given)
	}
	bundles, live := *given, *t
	lookUp := func(images []ImageRef) ([]string, error) {
		blobs, _, err := bundles.Render(ctx, images)
		bundles.Reuse = slices.Concat(bundles.Reuse, blobs)
		return bundleNames(blobs), err
	}
	live.Substitutions = nil
	names, err := lookUp(live.Images())
	if err != nil {
		return nil, err
	}
	for _, e := range t.Entries {
		if e.Image == "" && e.Schema == fbc.SchemaBundle {
			names = append(names, e.Name)
		}
	}
	if live.Substitutions, err = LiveSubstitutions(t.Substitutions, names, lookUp); err != nil {
		return nil, err
	}
	x, err := live.Expand(ctx, &bundles)
	if err != nil {
		return nil, err
	}
	x.Template = t
	return x, nil
}

func bundleNames(blobs []catalog.Blob) []string {
	names := make([]string, len(blobs))
	for i, b := range blobs {
		names[i] = b.Name
	}
	return names
}
