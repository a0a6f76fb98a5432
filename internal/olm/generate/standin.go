package generate

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/release"
)

// standInForPruned makes a stand-in for each bundle that is known to be outside the range. Without one, a bundle that
// no catalog keeps, or keeps in the target's form, would be pulled on every run only to be dropped.
func (r *rendering) standInForPruned(ctx context.Context, images []compose.ImageRef) error {
	notLocal := func(ref compose.ImageRef) bool { return r.dirs[ref.Image] == nil && !r.Pull }
	if err := r.fetch(ctx, slices.DeleteFunc(slices.Clone(images), notLocal)); err != nil {
		return err
	}
	wanted := r.namedBundles()
	var unknown []compose.ImageRef
	for _, ref := range images {
		if _, ok := r.find(ref.Image, compose.AnyForm); !ok {
			unknown = append(unknown, ref)
			continue
		}
		b, err := r.modelOf(ref)
		if err != nil {
			return err
		}
		delete(wanted, b.Name)
		if r.job.Keep.Place(b.Version) != 0 {
			r.standIns[ref.Image] = standIn(b.Package, b.Name, ref.Image, b.Version)
		}
	}
	for image, name := range r.guessNames(unknown, wanted) {
		if v, _, ok := compose.VersionInName(name); ok && r.job.Keep.Place(v) != 0 {
			r.standIns[image] = standIn(wanted[name], name, image, v)
			r.record(image, unread)
		}
	}
	return nil
}

// namedBundles returns the names of the bundles that the template's images may hold, each with its package.
// A semver template has no names, but the catalogs made from it keep edges from what they pruned.
func (r *rendering) namedBundles() map[string]string {
	names := map[string]string{}
	for _, j := range r.jobs {
		if r.template.Schema == fbc.SchemaSemver && j.Template == r.job.Template {
			maps.Copy(names, j.committed.edges)
		}
	}
	for _, e := range r.template.Entries {
		if e.Schema == fbc.SchemaChannel {
			channel, _ := fbc.DecodeAs[fbc.Channel](e.JSON)
			for _, entry := range channel.Entries {
				names[entry.Name] = e.Package
			}
		}
	}
	for _, e := range r.template.Entries {
		if e.Schema == fbc.SchemaBundle && e.Image == "" {
			delete(names, e.Name)
		}
	}
	return names
}

// guessNames says which of the wanted names each image has: the one written beside it, or the one whose version is
// its tag. If as many images as names are then left, and all those names are pruned, it does not matter which is which.
func (r *rendering) guessNames(images []compose.ImageRef, wanted map[string]string) map[string]string {
	beside, byVersion := map[string]string{}, map[string][]string{}
	for _, e := range r.template.Entries {
		beside[e.Image] = e.Name
	}
	for name := range wanted {
		if _, text, ok := compose.VersionInName(name); ok {
			byVersion[text] = append(byVersion[text], name)
		}
	}
	guessed, left := map[string]string{}, maps.Clone(wanted)
	var rest []string
	for _, ref := range images {
		name := beside[ref.Image]
		if tagged := byVersion[strings.TrimPrefix(tagOf(ref.Image), "v")]; name == "" && len(tagged) == 1 {
			name = tagged[0]
		}
		if left[name] != "" {
			guessed[ref.Image] = name
			delete(left, name)
		} else if guessed[ref.Image] == "" {
			rest = append(rest, ref.Image)
		}
	}
	names := slices.Sorted(maps.Keys(left))
	mayBeKept := func(name string) bool {
		v, _, ok := compose.VersionInName(name)
		return !ok || r.job.Keep.Place(v) == 0
	}
	if r.template.Schema != fbc.SchemaSemver && len(rest) == len(names) && !slices.ContainsFunc(names, mayBeKept) {
		for i, image := range rest {
			guessed[image] = names[i]
		}
	}
	return guessed
}

func tagOf(image string) string {
	name, _, _ := strings.Cut(path.Base(image), "@")
	_, tag, _ := strings.Cut(name, ":")
	return tag
}

// standIn returns a bundle that has only a name and a version.
func standIn(pkg, name, image string, v release.Version) catalog.Blob {
	// Plain strings can always be encoded.
	identity, _ := fbc.NewProperty(fbc.TypePackage, fbc.Identity{PackageName: pkg, Version: v.String()})
	data, _ := fbc.Marshal(fbc.Bundle{
		Schema: fbc.SchemaBundle, Name: name, Package: pkg, Image: image, Properties: []fbc.Property{identity},
	})
	return catalog.Blob{Schema: fbc.SchemaBundle, Package: pkg, Name: name, JSON: data}
}
