// Package catalog reads, checks and writes file-based operator catalogs, and
// says where OLM takes a cluster that subscribes to one.
//
// A catalog is a set of blobs. They describe packages; a package has bundles,
// which are what gets installed, and channels, whose entries say which bundle
// may follow which. [Load] gives that model, [Channel.Graph] follows its edges
// as OLMv0 and OLMv1 do, and [Validate] reports what is wrong with it. To
// rewrite a catalog, take its blobs from [Read] and give them to [Write] or [Files].
// For objects in memory, use [NewBlob] and [New]. [Resolve] says what a cluster installs.
//
// A nil *Catalog, *Package, *Channel, *Entry or *Graph behaves as an empty one.
// The lists inside them must be in the documented order, and hold no nil.
package catalog

import (
	"iter"
	"slices"
	"strings"
	"unique"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/release"
)

// Catalog is the part of a catalog that decides upgrades. It holds no
// manifests, icons or descriptions, so it stays small. It need not be valid.
// Nothing changes it once it is loaded, so goroutines may share it.
type Catalog struct {
	Packages []*Package // by name
}

// Package is an operator and all its published bundles.
type Package struct {
	Name           string
	DefaultChannel string
	Channels       []*Channel // by name
	Bundles        []*Bundle  // in ascending release order, then by name
	Deprecation    string     // the catalog's message; empty if not deprecated
	Pos            diag.Pos   // of the olm.package blob, or else of the first blob that names the package
}

// Channel is a stream of upgrades that a cluster can subscribe to.
type Channel struct {
	Name        string
	Entries     []*Entry // as written
	Deprecation string   // the catalog's message; empty if not deprecated
	Pos         diag.Pos
}

// Entry puts a bundle in a channel and says which bundles may upgrade to it.
// The names in Replaces and Skips need not exist.
type Entry struct {
	Name      string
	Replaces  string
	Skips     []string
	SkipRange string
	Bundle    *Bundle // nil if the package has no bundle of this name
}

// Bundle is one installable release of one version of a package.
type Bundle struct {
	Name    string
	Package string
	Image   string
	Version release.Version
	// Err says why the bundle's version or release could not be read. Version
	// is then meaningless, and the bundle is never an upgrade under OLMv1.
	Err error
	// Requires lists the types of the bundle's dependency properties, once
	// each: olm.package.required, olm.gvk.required and olm.constraint.
	Requires []string
	// SubstitutesFor names the bundle that this freshmaker rebuild substitutes for.
	SubstitutesFor string
	MinKubeVersion string // as in the bundle's CSV; empty if the catalog does not show one
	Deprecation    string // the catalog's message; empty if not deprecated
	Pos            diag.Pos

	properties []unique.Handle[property]
}

// property is kept once however many bundles have it, as most of a package's do.
type property struct{ typ, value string }

// Properties yields the type and JSON value of each of the bundle's properties, in the order written. It leaves out
// olm.bundle.object and olm.csv.metadata, which a Catalog does not hold. The values must not be changed.
func (b *Bundle) Properties() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		if b == nil {
			return
		}
		for _, p := range b.properties {
			if !yield(p.Value().typ, []byte(p.Value().value)) {
				return
			}
		}
	}
}

// prohibited reports whether b has the property olm.deprecated, which keeps OLMv0 from selecting it.
// That is not [Bundle.Deprecation], which only OLMv1 looks at.
func (b *Bundle) prohibited() bool {
	return b != nil && slices.ContainsFunc(b.properties, func(p unique.Handle[property]) bool { return p.Value().typ == fbc.TypeDeprecated })
}

// Package returns the package of that name, or nil.
func (c *Catalog) Package(name string) *Package {
	if c == nil {
		return nil
	}
	i, ok := slices.BinarySearchFunc(c.Packages, name, func(p *Package, name string) int {
		return strings.Compare(p.Name, name)
	})
	if !ok {
		return nil
	}
	return c.Packages[i]
}

// Channel returns the channel of that name, or nil.
func (p *Package) Channel(name string) *Channel {
	if p == nil {
		return nil
	}
	i, ok := slices.BinarySearchFunc(p.Channels, name, func(c *Channel, name string) int {
		return strings.Compare(c.Name, name)
	})
	if !ok {
		return nil
	}
	return p.Channels[i]
}

// Bundle returns the bundle of that name, or nil. It searches the whole list;
// to go from a channel to its bundles, use [Entry.Bundle].
func (p *Package) Bundle(name string) *Bundle {
	if p == nil {
		return nil
	}
	return firstWhere(p.Bundles, func(b *Bundle) bool { return b.Name == name })
}

// Releases returns the bundles that have the version of v, whatever their
// release, in ascending order. The result is part of p.Bundles.
func (p *Package) Releases(v release.Version) []*Bundle {
	if p == nil {
		return nil
	}
	from, _ := slices.BinarySearchFunc(p.Bundles, v, func(b *Bundle, v release.Version) int {
		return b.Version.Semver.Compare(v.Semver)
	})
	to := from
	for to < len(p.Bundles) && p.Bundles[to].Version.Semver.EQ(v.Semver) {
		to++
	}
	return p.Bundles[from:to:to]
}

// Ascending returns the channel's entries in release order. Those whose version
// is not known come first.
func (c *Channel) Ascending() []*Entry {
	if c == nil {
		return nil
	}
	return sortEntries(c.Entries)
}

func sortEntries(entries []*Entry) []*Entry {
	entries = slices.Clone(entries)
	release.Sort(entries, func(e *Entry) (release.Version, string) {
		if !e.versioned() {
			return release.Version{}, e.Name
		}
		return e.Bundle.Version, e.Name
	})
	return entries
}

func sortBundles(bundles []*Bundle) {
	release.Sort(bundles, func(b *Bundle) (release.Version, string) { return b.Version, b.Name })
}

func namesOf[T any](items []T, name func(T) string) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return names
}

func entryNames(entries []*Entry) []string {
	return namesOf(entries, func(e *Entry) string { return e.Name })
}
func (p *Package) channelNames() []string {
	return namesOf(p.Channels, func(c *Channel) string { return c.Name })
}
func (p *Package) bundleNames() []string {
	return namesOf(p.Bundles, func(b *Bundle) string { return b.Name })
}
