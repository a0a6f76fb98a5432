package edit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/internal/olm/compose"
)

// spell returns a key of a semver template in the letter case that the template uses.
func (f *templateFile) spell(key string) string {
	if slices.Contains(f.doc.Keys(nil), "schema") {
		return key
	}
	return strings.ToUpper(key[:1]) + key[1:]
}

// indexIn returns where a tier lists the named bundle, or -1.
func (f *templateFile) indexIn(tier compose.Tier, name string) int {
	return slices.IndexFunc(tier.Images, func(ref compose.ImageRef) bool { return f.ByImage[ref.Image].Name == name })
}

// list appends a bundle's image to the tiers that lack it.
func (f *templateFile) list(b *newBundle, tiers []compose.Tier) error {
	image := b.image
	if published, err := compose.Published(f.Blobs, b.blob); err != nil {
		return err
	} else if published != nil {
		image = published.Image
	}
	tiers = slices.DeleteFunc(tiers, func(tier compose.Tier) bool { return f.indexIn(tier, b.blob.Name) >= 0 })
	growth := map[string]int{}
	for _, tier := range tiers {
		path, key := []string{tier.Name, "bundles"}, f.spell("image")
		if keys := f.doc.Keys(item(path, 0)); len(keys) == 1 && strings.EqualFold(keys[0], key) {
			key = keys[0]
		}
		var err error
		if listed := map[string]string{key: image}; len(f.doc.Keys(path[:1])) > 0 {
			err = f.doc.Append(path, listed)
		} else {
			err = f.doc.Set(nil, f.spell(tier.Name), map[string][]map[string]string{f.spell("bundles"): {listed}})
		}
		if err != nil {
			return err
		}
		growth[tier.Name] = 1
		f.Steps = append(f.Steps, compose.Step{Channel: f.spell(tier.Name), Text: b.blob.Name + " is added"})
	}
	f.expectGrowth(growth)
	return nil
}

// expectGrowth guards against tiers that share a list through an anchor.
func (f *templateFile) expectGrowth(growth map[string]int) {
	f.verify = func(after *compose.Expansion) bool {
		return slices.EqualFunc(f.Template.Tiers, after.Template.Tiers, func(was, now compose.Tier) bool {
			return len(now.Images) == len(was.Images)+growth[was.Name]
		})
	}
}

// tiersNamed takes the names of tiers, or of the channels that they give the bundle.
func (f *templateFile) tiersNamed(names []string, b *newBundle) ([]compose.Tier, error) {
	wanted := map[string]bool{}
	for _, name := range names {
		i := slices.IndexFunc(f.Template.Tiers, func(tier compose.Tier) bool {
			return strings.EqualFold(name, tier.Name) || slices.Contains(f.Template.ChannelNames(tier.Name, b.version), name)
		})
		if i < 0 {
			return nil, fmt.Errorf("a semver template cannot put %q in channel %q; its channels are Candidate, Fast and Stable",
				b.blob.Name, name)
		}
		wanted[f.Template.Tiers[i].Name] = true
	}
	return slices.DeleteFunc(slices.Clone(f.Template.Tiers), func(tier compose.Tier) bool { return !wanted[tier.Name] }), nil
}
