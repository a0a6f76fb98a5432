package mirror

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/catalogtest"
	"github.com/purser/purser/internal/olm/requirement"
	"github.com/purser/purser/internal/olm/resolution"
	"github.com/purser/purser/internal/testenv/seeded"
)

// randomMarket has packages p0 to p3, which require versions and APIs of later ones. Every entry has an edge from
// all older ones, so any bundle but a head can be taken out.
func randomMarket(r *rand.Rand) fixture {
	var channels []string
	for p := range 4 {
		var entries []string
		for v := 1; v <= 4; v++ {
			entry := fmt.Sprintf("%d.0.0 range=<%d.0.0", v, v)
			if r.IntN(3) > 0 {
				entry += fmt.Sprintf(" api=K%d", p)
			}
			for other := p + 1; other < 4; other++ {
				switch r.IntN(7) {
				case 0:
					entry += fmt.Sprintf(" needs=p%d@%s%d.0.0", other, []string{"<", "<=", ">=", "="}[r.IntN(4)], 1+r.IntN(4))
				case 1:
					entry += fmt.Sprintf(" needs-api=K%d", other)
				}
			}
			entries = append(entries, entry)
		}
		channels = append(channels, fmt.Sprintf("p%d/stable: %s", p, strings.Join(entries, ";")))
	}
	return load(catalogtest.Market(channels...))
}

func installs(c *catalog.Catalog, b *catalog.Bundle) bool {
	ns := resolution.Namespace{Subscriptions: []resolution.Subscription{{Name: "s", Package: b.Package, StartingCSV: b.Name}}}
	return *resolve(ns, asCatalog(c)).Resolves()
}

// subcatalog has the named bundles of a market.
func subcatalog(source *catalog.Catalog, names []string) *catalog.Catalog {
	c := &catalog.Catalog{}
	for _, p := range source.Packages {
		kept, last := &catalog.Package{Name: p.Name, DefaultChannel: "stable", Channels: []*catalog.Channel{{Name: "stable"}}}, ""
		for _, b := range p.Bundles {
			if slices.Contains(names, b.Name) {
				kept.Bundles = append(kept.Bundles, b)
				kept.Channels[0].Entries = append(kept.Channels[0].Entries, &catalog.Entry{Name: b.Name, Replaces: last, Bundle: b})
				last = b.Name
			}
		}
		if last != "" {
			c.Packages = append(c.Packages, kept)
		}
	}
	return c
}

// underserved returns a bundle of the mirror that the source can install or provide for, and the mirror cannot.
func underserved(source, mirror *catalog.Catalog) string {
	meets := func(c *catalog.Catalog, r requirement.Requirement) bool {
		providers, _ := resolution.Providers(r, nil, []*resolution.Catalog{asCatalog(c)})
		return len(providers) > 0
	}
	for _, p := range mirror.Packages {
		for _, b := range p.Bundles {
			lacks := func(r requirement.Requirement) bool { return meets(source, r) && !meets(mirror, r) }
			if installs(source, b) && !installs(mirror, b) || slices.ContainsFunc(requirement.Parse(b.Properties()).Requires, lacks) {
				return b.Name
			}
		}
	}
	return ""
}

func TestWhatIsKeptCanBeInstalledWithNoProviderToSpare(t *testing.T) {
	seeded.Check(t, 100, func(t *rapid.T) {
		r := randomOf(t)
		source := randomMarket(r)
		request := fmt.Sprintf("packages: [{name: p0, minVersion: %d.0.0}]", 1+r.IntN(4))
		got := source.filter(t, Request{Operators: configOf(request).Operators[0]})
		if name := underserved(source.Catalog, got.Catalog); name != "" {
			t.Fatalf("%s lacks a provider:\n%s", name, sketch(got.Catalog))
		}
		var names []string
		complete := true
		for _, kept := range got.summary.Bundles {
			names = append(names, kept.Name)
			complete = complete && installs(got.Catalog, got.Package(kept.Package).Bundle(kept.Name))
		}
		if reported := strings.Contains(got.rules(), missingDependency.ID); reported == complete {
			t.Fatalf("everything installs: %t; findings: %v", complete, got.found)
		}
		for i, name := range names {
			fewer := subcatalog(source.Catalog, slices.Delete(slices.Clone(names), i, i+1))
			if complete && !strings.HasPrefix(name, "p0") && underserved(source.Catalog, fewer) == "" {
				t.Fatalf("%s can be left out:\n%s", name, sketch(got.Catalog))
			}
		}
	})
}
