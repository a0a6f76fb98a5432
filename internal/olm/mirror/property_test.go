package mirror

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/catalogtest"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/testenv/seeded"
)

// resident is a bundle that is installed from a channel.
type resident struct {
	channel  string
	bundle   *catalog.Bundle
	previous bool
}

// world is a source of one package, and what is installed from it.
type world struct {
	fixture
	pkg       *catalog.Package
	residents []resident
}

func randomOf(t *rapid.T) *rand.Rand {
	return rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), rapid.Uint64().Draw(t, "stream")))
}

// tidyCatalog has channels that share one history, as real ones do, and some re-releases.
func tidyCatalog(r *rand.Rand) *catalogtest.Catalog {
	var entries []string
	for i := range 8 {
		version, edges := fmt.Sprintf("1.%d.0", i), ""
		if i > 0 {
			edges = " replaces=" + strings.Fields(entries[len(entries)-1])[0]
		}
		if i > 1 && r.IntN(2) == 0 {
			edges += fmt.Sprintf(" range=>=1.%d.0~<%s", r.IntN(i), version)
		}
		if len(entries)-i < 2 && r.IntN(5) == 0 {
			entries = append(entries, version+edges)
			version, edges = version+"+1", edges+" skips="+version
		}
		entries = append(entries, version+edges)
	}
	var channels []string
	for i := range 1 + r.IntN(3) {
		from := r.IntN(3)
		to := len(entries) - r.IntN(4)
		channels = append(channels, fmt.Sprintf("channel-%d: %s", i, strings.Join(entries[from:to], ";")))
	}
	c := catalogtest.Sketch(channels...)
	for _, channel := range c.Channels {
		for i := range channel.Entries {
			channel.Entries[i].SkipRange = strings.ReplaceAll(channel.Entries[i].SkipRange, "~", " ")
		}
	}
	return c
}

func randomWorld(r *rand.Rand) world {
	c := tidyCatalog(r)
	if r.IntN(2) == 0 {
		c, _ = catalogtest.Random(r, r.IntN(3) == 0)
	}
	w := world{fixture: load(c.FS("json"))}
	w.pkg = w.Packages[0]
	for range 1 + r.IntN(4) {
		channel := w.pkg.Channels[r.IntN(len(w.pkg.Channels))]
		one := resident{channel.Name, channel.Entries[r.IntN(len(channel.Entries))].Bundle, r.IntN(3) == 0}
		if r.IntN(8) == 0 { // it has been pruned from the source
			one.bundle = NewInstallations(w.Catalog).named(w.pkg.Name, catalogtest.Name(fmt.Sprintf("1.%d.7", r.IntN(3)), ""))
		}
		w.residents = append(w.residents, one)
	}
	return w
}

func (w world) installations() *Installations {
	in := NewInstallations(w.Catalog)
	for _, r := range w.residents {
		in.install(w.pkg.Name, r.channel, r.bundle.Name, r.previous)
	}
	return in
}

func (w world) describe(result *catalog.Catalog) string {
	text := "source:\n" + sketch(w.Catalog) + "\nresult:\n" + sketch(result)
	for _, r := range w.residents {
		text += fmt.Sprintf("\ninstalled: %s in %s, previous %t", r.bundle.Name, r.channel, r.previous)
	}
	return text
}

func entryOf(c *catalog.Channel, name string) *catalog.Entry {
	if i := slices.IndexFunc(c.Entries, func(e *catalog.Entry) bool { return e.Name == name }); i >= 0 {
		return c.Entries[i]
	}
	return nil
}

// arrives is the literal model's answer, which knows bundles by their address.
func arrives(olm catalog.OLM, c *catalog.Channel, b *catalog.Bundle) bool {
	if e := entryOf(c, b.Name); e != nil {
		b = e.Bundle
	}
	return catalogtest.Arrives(olm, c, b)
}

// broken returns the first guarantee that a channel of a mirror breaks, or nothing.
func (w world) broken(c *catalog.Channel) string {
	source := w.pkg.Channel(c.Name)
	for _, r := range w.residents {
		if r.channel != c.Name {
			continue
		}
		if !r.previous && entryOf(source, r.bundle.Name) != nil && entryOf(c, r.bundle.Name) == nil {
			return r.bundle.Name + " is not kept"
		}
		for _, olm := range bothOLMs {
			if arrives(olm, source, r.bundle) && !arrives(olm, c, r.bundle) {
				return fmt.Sprintf("%s is stranded under %s", r.bundle.Name, olm)
			}
		}
	}
	for _, e := range c.Entries {
		for _, other := range w.pkg.Releases(e.Bundle.Version) {
			if other.Version.Compare(e.Bundle.Version) > 0 && entryOf(source, other.Name) != nil && entryOf(c, other.Name) == nil {
				return e.Name + " lacks its highest release"
			}
		}
	}
	return ""
}

func (w world) checkGuarantees(t *rapid.T, got outcome) {
	pkg := got.Packages[0]
	for _, r := range w.residents {
		if pkg.Channel(r.channel) == nil {
			t.Fatalf("channel %s is gone\n%s", r.channel, w.describe(got.Catalog))
		}
	}
	for _, c := range pkg.Channels {
		if problem := w.broken(c); problem != "" {
			t.Fatalf("in %s, %s\n%s", c.Name, problem, w.describe(got.Catalog))
		}
		for _, e := range c.Entries {
			was := entryOf(w.pkg.Channel(c.Name), e.Name)
			for _, b := range w.pkg.Bundles {
				if was == nil || e.Succeeds(b) != was.Succeeds(b) {
					t.Fatalf("in %s, the edge from %s to %s is invented or lost\n%s", c.Name, b.Name, e.Name, w.describe(got.Catalog))
				}
			}
		}
	}
}

// serves tries every replaces chain for a channel of just these entries, the first of which is the source's head.
func (w world) serves(source *catalog.Channel, entries []*catalog.Entry) bool {
	for reached := entries[:1:1]; len(reached) < len(entries); {
		i := slices.IndexFunc(entries, func(e *catalog.Entry) bool {
			return !slices.Contains(reached, e) && slices.ContainsFunc(reached, func(by *catalog.Entry) bool { return usable(source, e.Bundle, by) })
		})
		if i < 0 {
			return false
		}
		reached = append(reached, entries[i])
	}
	live := slices.DeleteFunc(source.Graph().Candidates(), func(e *catalog.Entry) bool { return !slices.Contains(entries, e) })
	var try func(chain, rest []*catalog.Entry) bool
	try = func(chain, rest []*catalog.Entry) bool {
		if c := w.wire(source.Name, entries, chain); w.broken(c) == "" && !w.downgrades(c) {
			return true
		}
		for i, e := range rest {
			if chain[len(chain)-1].Succeeds(e.Bundle) && try(append(slices.Clip(chain), e), rest[i+1:]) {
				return true
			}
		}
		return false
	}
	return try(live[:1], live[1:])
}

// usable reports whether a mirror may rely on an edge: any of the source's, except a way down a skipRange that no OLM takes.
func usable(source *catalog.Channel, from *catalog.Bundle, to *catalog.Entry) bool {
	return to.Succeeds(from) && (to.Bundle.Version.Compare(from.Version) > 0 || to.Replaces == from.Name || slices.Contains(to.Skips, from.Name) ||
		slices.ContainsFunc(bothOLMs, func(olm catalog.OLM) bool { return catalogtest.Next(olm, source, from) == to.Bundle }))
}

// downgrades reports whether an OLM takes an installed bundle down a skipRange, where it does not in the source.
func (w world) downgrades(c *catalog.Channel) bool {
	source := w.pkg.Channel(c.Name)
	for _, r := range w.residents {
		for _, olm := range bothOLMs {
			for from, hops := r.bundle, 0; r.channel == c.Name && hops < len(c.Entries) && arrives(olm, source, r.bundle); hops++ {
				to := catalogtest.Next(olm, c, from)
				if from == catalogtest.Head(c).Bundle || to == from {
					break
				}
				if !usable(source, from, entryOf(source, to.Name)) {
					return true
				}
				from = to
			}
		}
	}
	return false
}

// wire makes a channel with that chain, in which every other edge from an entry off the chain is a skip.
func (w world) wire(name string, entries, chain []*catalog.Entry) *catalog.Channel {
	c := &catalog.Channel{Name: name}
	for _, e := range entries {
		wired := &catalog.Entry{Name: e.Name, Bundle: e.Bundle, SkipRange: e.SkipRange}
		if i := slices.Index(chain, e); i >= 0 && i+1 < len(chain) {
			wired.Replaces = chain[i+1].Name
		} else if i < 0 {
			wired.Replaces = e.Replaces
		}
		for _, b := range w.pkg.Bundles {
			if b != e.Bundle && e.Succeeds(b) && !slices.ContainsFunc(chain, func(link *catalog.Entry) bool { return link.Bundle == b }) {
				wired.Skips = append(wired.Skips, b.Name)
			}
		}
		c.Entries = append(c.Entries, wired)
	}
	return c
}

// sufficient returns, for each subset of the package's bundles, whether some mirror of no others keeps the guarantees.
func (w world) sufficient() []bool {
	all := slices.Repeat([]bool{true}, 1<<len(w.pkg.Bundles))
	for _, c := range w.pkg.Channels {
		if !slices.ContainsFunc(w.residents, func(r resident) bool { return r.channel == c.Name }) {
			continue
		}
		head, enough := catalogtest.Head(c), make([]bool, len(all))
		for subset := range enough {
			entries, exact := []*catalog.Entry{head}, false
			for i, b := range w.pkg.Bundles {
				if subset&(1<<i) == 0 {
					continue
				}
				enough[subset] = enough[subset] || enough[subset&^(1<<i)]
				if e := entryOf(c, b.Name); e == head {
					exact = true
				} else if e != nil {
					entries = append(entries, e)
				}
			}
			exact = exact && len(entries) == bits.OnesCount(uint(subset))
			enough[subset] = enough[subset] || exact && w.serves(c, entries)
			all[subset] = all[subset] && enough[subset]
		}
	}
	return all
}

func TestInstalledBundlesKeepTheirPathsWithNoBundleToSpare(t *testing.T) {
	seeded.Check(t, 150, func(t *rapid.T) {
		w := randomWorld(randomOf(t))
		got := w.filter(t, Request{Installed: w.installations()})
		w.checkGuarantees(t, got)
		kept, sufficient := 0, w.sufficient()
		for i, b := range w.pkg.Bundles {
			if got.Packages[0].Bundle(b.Name) != nil {
				kept |= 1 << i
			}
		}
		if !sufficient[kept] {
			t.Fatalf("the search by brute force does not find our answer\n%s", w.describe(got.Catalog))
		}
		for i, b := range w.pkg.Bundles {
			if kept&(1<<i) != 0 && sufficient[kept&^(1<<i)] {
				t.Fatalf("%s can be left out\n%s", b.Name, w.describe(got.Catalog))
			}
		}
		for subset, enough := range sufficient {
			if enough && bits.OnesCount(uint(subset)) < bits.OnesCount(uint(kept)) {
				t.Fatalf("the bundles %b would do, and are fewer\n%s", subset, w.describe(got.Catalog))
			}
		}
	})
}

func TestARangeKeepsItsVersionsAndTheGuarantees(t *testing.T) {
	seeded.Check(t, 200, func(t *rapid.T) {
		r := randomOf(t)
		w := randomWorld(r)
		w.residents = w.residents[:r.IntN(len(w.residents))]
		from := r.IntN(len(w.pkg.Bundles))
		low, high := w.pkg.Bundles[from].Version.Base(), w.pkg.Bundles[from+r.IntN(len(w.pkg.Bundles)-from)].Version.Base()
		bounds := fmt.Sprintf("minVersion: %s, maxVersion: %s", low, high)
		got := w.filter(t, Request{Operators: configOf("packages: [{name: demo, " + bounds + "}]").Operators[0], Installed: w.installations()})
		w.checkGuarantees(t, got)
		above := false
		for _, c := range w.pkg.Channels {
			for _, e := range c.Entries {
				version, kept := e.Bundle.Version.Base(), got.Packages[0].Channel(c.Name)
				same := func(other *catalog.Entry) bool { return other.Bundle.Version.Semver.EQ(version.Semver) }
				if version.Compare(low) >= 0 && version.Compare(high) <= 0 && (kept == nil || !slices.ContainsFunc(kept.Entries, same)) {
					t.Fatalf("%s: channel %s lacks %s\n%s", bounds, c.Name, version, w.describe(got.Catalog))
				}
			}
		}
		for _, c := range got.Packages[0].Channels {
			above = above || catalogtest.Head(c).Bundle.Version.Base().Compare(high) > 0
		}
		if above != strings.Contains(got.rules(), aboveRange.ID) {
			t.Fatalf("%s: a head is above the range: %t; findings: %s\n%s", bounds, above, got.rules(), w.describe(got.Catalog))
		}
	})
}

func TestBundlesThatOLMv0NeverSelectsStrandNobody(t *testing.T) {
	seeded.Check(t, 200, func(t *rapid.T) {
		r := randomOf(t)
		c := tidyCatalog(r)
		for range 2 {
			b := &c.Bundles[r.IntN(len(c.Bundles))]
			b.Properties = append(b.Properties, fbc.Property{Type: fbc.TypeDeprecated, Value: []byte("{}")})
		}
		source := load(c.FS("json"))
		channel := source.Packages[0].Channels[0]
		b, in := channel.Entries[r.IntN(len(channel.Entries))].Bundle, NewInstallations(source.Catalog)
		in.install("demo", channel.Name, b.Name, false)
		got := source.filter(t, Request{Installed: in})
		for _, olm := range got.Packages[0].Channels[0].Graph().StrandedUnder(b) {
			if !channel.Graph().Stranded(olm, b) {
				t.Fatalf("%s is stranded under %s:\n%s\nof\n%s", b.Name, olm, sketch(got.Catalog), sketch(source.Catalog))
			}
		}
	})
}
