// Package catalogtest makes catalogs and bundles for tests, and holds a slow,
// literal statement of how each OLM upgrades, to hold the real one against.
package catalogtest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing/fstest"

	"github.com/purser/purser/internal/olm/fbc"
)

// Package is the name of every package made here.
const Package = "demo"

// Catalog is one package, open to change.
type Catalog struct {
	Channels     []fbc.Channel
	Bundles      []fbc.Bundle
	Deprecations []fbc.Deprecation
}

// Name returns the name of a bundle; release may be empty.
func Name(version, release string) string {
	if release == "" {
		return Package + ".v" + version
	}
	return Package + "-v" + version + "-" + release
}

// Image returns the image of the bundle of that name.
func Image(name string) string { return "registry.example/demo:" + name }

// Bundle returns the blob of a bundle; release may be empty.
func Bundle(version, release string) fbc.Bundle {
	identity := fbc.Identity{PackageName: Package, Version: version}
	if release != "" {
		identity.Release = &release
	}
	name := Name(version, release)
	return fbc.Bundle{
		Schema: fbc.SchemaBundle, Name: name, Package: Package, Image: Image(name),
		Properties: []fbc.Property{must(fbc.NewProperty(fbc.TypePackage, identity))},
	}
}

// BundleDir returns the smallest registry+v1 bundle that renders to [Bundle].
func BundleDir(version, release string) fstest.MapFS {
	csv := fmt.Sprintf("apiVersion: operators.coreos.com/v1alpha1\nkind: ClusterServiceVersion\nmetadata:\n  name: %s\nspec:\n  version: %s\n", Name(version, release), version)
	if release != "" {
		csv += fmt.Sprintf("  release: %q\n", release)
	}
	return fstest.MapFS{
		"manifests/csv.yaml":        {Data: []byte(csv)},
		"metadata/annotations.yaml": {Data: []byte("annotations:\n  operators.operatorframework.io.bundle.package.v1: " + Package + "\n")},
	}
}

// Channel returns the blob of a channel.
func Channel(name string, entries ...fbc.Entry) fbc.Channel {
	return fbc.Channel{Schema: fbc.SchemaChannel, Name: name, Package: Package, Entries: entries}
}

// Blobs returns the JSON of each blob. The first channel is the default.
func (c *Catalog) Blobs() [][]byte {
	blobs := [][]byte{must(fbc.Marshal(fbc.Package{Schema: fbc.SchemaPackage, Name: Package, DefaultChannel: c.Channels[0].Name}))}
	for _, channel := range c.Channels {
		blobs = append(blobs, must(fbc.Marshal(channel)))
	}
	for _, b := range c.Bundles {
		blobs = append(blobs, must(fbc.Marshal(b)))
	}
	if len(c.Deprecations) > 0 {
		blobs = append(blobs, must(fbc.Marshal(fbc.Deprecations{Schema: fbc.SchemaDeprecations, Package: Package, Entries: c.Deprecations})))
	}
	return blobs
}

// FS returns the catalog as one file, in the format "json" or "yaml".
func (c *Catalog) FS(format string) fstest.MapFS {
	var text bytes.Buffer
	for _, blob := range c.Blobs() {
		if format == "json" {
			text.Write(must(fbc.Indent(blob, "    ")))
		} else {
			text.WriteString("---\n")
			text.Write(must(fbc.YAML(blob)))
		}
	}
	return fstest.MapFS{"catalog." + format: {Data: text.Bytes()}}
}

// Chain returns one channel of n bundles, each of which replaces the one before
// and has a skipRange of the few before that.
func Chain(n int) *Catalog {
	c := &Catalog{Channels: []fbc.Channel{Channel("stable")}}
	version := func(i int) string { return fmt.Sprintf("1.%d.%d", i/10, i%10) }
	for i := range n {
		entry := fbc.Entry{Name: Name(version(i), "")}
		if i > 0 {
			entry.Replaces, entry.SkipRange = Name(version(i-1), ""), fmt.Sprintf(">=%s <%s", version(max(i-3, 0)), version(i))
		}
		c.Channels[0].Entries, c.Bundles = append(c.Channels[0].Entries, entry), append(c.Bundles, Bundle(version(i), ""))
	}
	return c
}

// Random returns a catalog that opm accepts, and the versions in it. Its graphs
// are as wild as opm allows: edges lead down, and entries may be stranded.
func Random(r *rand.Rand, deprecate bool) (c *Catalog, versions []string) {
	pool := []string{"0.9.0", "1.0.0-rc.1", "1.0.0", "1.0.1", "1.1.0", "1.1.1", "1.2.0", "1.10.0", "2.0.0", "2.1.0"}
	c = &Catalog{}
	for i := range 1 + r.IntN(3) {
		members := slices.DeleteFunc(slices.Clone(pool), func(string) bool { return r.IntN(5) < 2 })
		if len(members) == 0 {
			members = pool[:1]
		}
		c.Channels = append(c.Channels, Channel(fmt.Sprintf("channel-%d", i), randomEntries(r, slices.Clone(members), pool)...))
		versions = append(versions, members...)
	}
	slices.Sort(versions)
	versions = slices.Compact(versions)
	for _, version := range versions {
		c.Bundles = append(c.Bundles, Bundle(version, ""))
		if deprecate && r.IntN(4) == 0 {
			c.Deprecations = append(c.Deprecations, fbc.Deprecation{Reference: fbc.Reference{Schema: fbc.SchemaBundle, Name: Name(version, "")}, Message: "old"})
		}
	}
	return c, versions
}

// randomEntries makes the last version the head. Each other one is on the
// replaces chain, or is skipped by a later entry.
func randomEntries(r *rand.Rand, versions, pool []string) []fbc.Entry {
	if i, j := r.IntN(len(versions)), r.IntN(len(versions)); r.IntN(4) == 0 {
		versions[i], versions[j] = versions[j], versions[i]
	}
	entries := make([]fbc.Entry, len(versions))
	tail := len(entries) - 1
	for i, version := range slices.Backward(versions) {
		e := &entries[i]
		e.Name = Name(version, "")
		if r.IntN(3) == 0 {
			e.SkipRange = RandomRange(r, pool)
		}
		switch {
		case i == tail:
		case r.IntN(3) > 0:
			entries[tail].Replaces, tail = e.Name, i
		default:
			later := &entries[i+1+r.IntN(len(entries)-i-1)]
			later.Skips = append(later.Skips, e.Name)
			if i > 0 && r.IntN(2) == 0 {
				e.Replaces = Name(versions[r.IntN(i)], "")
			}
		}
	}
	// The chain may end at a skipped entry, or outside the channel.
	if last := pool[r.IntN(len(pool))]; !slices.Contains(versions, last) {
		entries[tail].Replaces = Name(last, "")
	} else if tail > 0 {
		entries[tail].Replaces = entries[r.IntN(tail)].Name
	}
	r.Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
	return entries
}

// RandomRange returns a skipRange around some of the versions.
func RandomRange(r *rand.Rand, versions []string) string {
	term := func() string {
		version := versions[r.IntN(len(versions))]
		if r.IntN(5) == 0 {
			version = []string{"1.x", "1.0.x", "1.1.x", "1.x.x"}[r.IntN(4)]
		}
		return []string{"<", "<", "<=", ">", ">=", ">= ", "", "=", "!="}[r.IntN(9)] + version
	}
	return []string{term(), term() + " " + term(), term() + " || " + term() + " " + term()}[r.IntN(3)]
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
