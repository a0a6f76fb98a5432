package catalog_test

import (
	"cmp"
	"io/fs"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/catalogtest"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/release"
)

var bothOLMs = []catalog.OLM{catalog.OLMv0, catalog.OLMv1}

func loadDemo(t *testing.T, fsys fs.FS) *catalog.Package {
	t.Helper()
	c, err := catalog.Load(fsys)
	if err != nil {
		t.Fatal(err)
	}
	return c.Package(catalogtest.Package)
}

// The graph's indexes must give what trying every entry in turn gives, for
// bundles in the channel and outside it.
func TestGraphAgreesWithTheLiteralRule(t *testing.T) {
	stranded := 0
	for seed := range uint64(500) {
		generated, _ := catalogtest.Random(rand.New(rand.NewPCG(seed, 0)), true)
		pkg := loadDemo(t, generated.FS("json"))
		for _, channel := range pkg.Channels {
			g := channel.Graph()
			for _, b := range pkg.Bundles {
				for _, olm := range bothOLMs {
					if got, want := cmp.Or(g.Next(olm, b), b), catalogtest.Next(olm, channel, b); got != want {
						t.Fatalf("seed %d, %s: %s takes %s to %s, want %s", seed, channel.Name, olm, b.Name, got.Name, want.Name)
					}
					if g.Stranded(olm, b) == catalogtest.Arrives(olm, channel, b) {
						t.Fatalf("seed %d, %s: %s under %s: stranded is %t", seed, channel.Name, b.Name, olm, g.Stranded(olm, b))
					}
					if g.Stranded(olm, b) {
						stranded++
					}
				}
			}
		}
	}
	if stranded < 100 {
		t.Errorf("the generator stranded only %d bundles", stranded)
	}
}

func TestMendFreesTheBundleAndStrandsNobody(t *testing.T) {
	for seed := range uint64(300) {
		deprecate := seed%2 == 0
		generated, _ := catalogtest.Random(rand.New(rand.NewPCG(seed, 1)), deprecate)
		pkg := loadDemo(t, generated.FS("json"))
		channel := pkg.Channels[0]
		g := channel.Graph()
		for _, b := range pkg.Bundles {
			for _, olm := range g.StrandedUnder(b) {
				edge, ok := g.Mend(olm, b)
				if !ok {
					if !deprecate {
						t.Fatalf("seed %d: no edge for %s under %s", seed, b.Name, olm)
					}
					continue
				}
				fixed := withEdge(channel, edge)
				if !catalogtest.Arrives(olm, fixed, b) {
					t.Fatalf("seed %d: %s is stranded under %s after: %s", seed, b.Name, olm, edge)
				}
				for _, e := range channel.Entries {
					for _, olm := range bothOLMs {
						if !g.Stranded(olm, e.Bundle) && !catalogtest.Arrives(olm, fixed, e.Bundle) {
							t.Fatalf("seed %d: %s is newly stranded under %s after: %s", seed, e.Name, olm, edge)
						}
					}
				}
			}
		}
	}
}

func withEdge(c *catalog.Channel, edge catalog.Edge) *catalog.Channel {
	fixed := &catalog.Channel{}
	for _, e := range c.Entries {
		copied := *e
		if e.Name == edge.Entry && edge.Skip != "" {
			copied.Skips = append(slices.Clone(e.Skips), edge.Skip)
		} else if e.Name == edge.Entry {
			copied.SkipRange = edge.SkipRange
		}
		fixed.Entries = append(fixed.Entries, &copied)
	}
	return fixed
}

func TestATieNeverMovesAnInstalledBundle(t *testing.T) {
	// Metadata with a leading zero is no release, so the two are equal.
	c := catalogtest.Catalog{
		Bundles:  []fbc.Bundle{catalogtest.Bundle("1.0.0", ""), catalogtest.Bundle("1.0.0+01", "")},
		Channels: []fbc.Channel{catalogtest.Channel("stable", fbc.Entry{Name: "demo.v1.0.0"}, fbc.Entry{Name: "demo.v1.0.0+01", Replaces: "demo.v1.0.0"})},
	}
	pkg := loadDemo(t, c.FS("yaml"))
	for _, b := range pkg.Bundles {
		if next := pkg.Channels[0].Graph().Next(catalog.OLMv1, b); next != nil {
			t.Errorf("%s moves to %s", b.Name, next.Name)
		}
	}
}

// FuzzSkipRange holds the index of ranges against trying the range itself.
func FuzzSkipRange(f *testing.F) {
	for _, seed := range []string{">=1.0.0 <1.2.0", "1.x || > 2.0.0-rc.1", "!=1.1.x", "1.0.0 || || <=2.0.0+b"} {
		f.Add(seed, "1.1.0")
	}
	f.Fuzz(func(t *testing.T, skipRange, version string) {
		head := &catalog.Entry{Name: "head", SkipRange: skipRange, Bundle: &catalog.Bundle{Name: "head"}}
		g := (&catalog.Channel{Entries: []*catalog.Entry{head}}).Graph()
		for _, version := range []string{version, "0.0.0-0", "1.0.0", "1.2.0-0", "2.0.0", "9.9.9"} {
			v, err := release.ParseVersion(version)
			if b := (&catalog.Bundle{Name: "old", Version: v}); err == nil && (g.Next(catalog.OLMv0, b) != nil) != head.Succeeds(b) {
				t.Fatalf("%q on %s: the range says %t", skipRange, version, head.Succeeds(b))
			}
		}
	})
}
