package diff_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/catalogtest"
	"github.com/purser/purser/internal/olm/diff"
)

var olms = []catalog.OLM{catalog.OLMv0, catalog.OLMv1}

func sketch(text string) *catalog.Catalog {
	if text == "" {
		return &catalog.Catalog{}
	}
	return catalogtest.Sketch(strings.Split(text, " / ")...).Model()
}

func TestRules(t *testing.T) {
	const chain = "stable: 1.0.0; 1.1.0 replaces=1.0.0; 1.2.0 replaces=1.1.0"
	first := func(c *catalog.Catalog) *catalog.Bundle { return c.Packages[0].Bundles[0] }
	for _, tc := range []struct {
		name, before, after string
		edit                func(before, after *catalog.Catalog)
		rule                string
		want                []string // for each finding of the rule, its severity and a part of its message and remedy
	}{
		{name: "a version left out of the chain", before: chain, after: "stable: 1.0.0; 1.2.0 replaces=1.0.0", rule: "stranded",
			want: []string{`error "demo.v1.1.0" can no longer upgrade to the head "demo.v1.2.0" of channel "stable" under OLMv0 and OLMv1; add "demo.v1.1.0" to the skips of "demo.v1.2.0"`}},
		{name: "left out, and skipped", before: chain, after: "stable: 1.0.0; 1.2.0 replaces=1.0.0 skips=1.1.0", rule: "stranded"},
		{name: "pruned to the head", before: chain, after: "stable: 1.2.0", rule: "stranded",
			want: []string{`error add "demo.v1.0.0", "demo.v1.1.0" to the skips of "demo.v1.2.0"`}},
		{name: "pruned, with a covering range", before: chain, after: "stable: 1.2.0 range=<1.2.0", rule: "stranded"},
		{name: "the old head has no way to the new", before: "stable: 1.0.0", after: "stable: 2.0.0", rule: "stranded", want: []string{`error "demo.v1.0.0" can no longer`}},
		{name: "stranded under OLMv0 alone", before: "stable: 1.1.0; 1.2.0 skips=1.1.0", after: "stable: 1.1.0; 1.1.0+1 skips=1.1.0; 1.2.0 skips=1.1.0+1", rule: "stranded",
			want: []string{`error under OLMv0; add "demo.v1.1.0" to the skips`}},
		{name: "a re-release is reached by edges only", before: "stable: 1.0.0", after: "stable: 1.0.0+1", rule: "stranded", want: []string{"error under OLMv0 and OLMv1"}},
		{name: "stranded already", before: "stable: 1.1.0; 1.1.0+1 skips=1.1.0; 1.2.0 skips=1.1.0+1", after: "stable: 1.1.0; 1.1.0+1 skips=1.1.0; 1.2.0 skips=1.1.0+1", rule: "stranded",
			want: []string{`note "demo.v1.1.0" still cannot`}},
		{name: "two heads", before: "stable: 1.0.0", after: "stable: 1.0.0; 1.0.1 range=<1.0.1", rule: "stranded", want: []string{"error exactly one head"}},
		{name: "an upgrade above the new head is lost", before: chain, after: "stable: 1.0.0", rule: "stranded", want: []string{`error "demo.v1.1.0" can no longer`}},
		{name: "a withdrawn head strands nobody", before: chain, after: "stable: 1.0.0; 1.1.0 replaces=1.0.0", rule: "stranded"},

		{name: "a skip cuts the chain", before: chain, after: chain + " skips=1.1.0", rule: "stranded", want: []string{`error remove "demo.v1.1.0" from the skips`}},

		{name: "the way in is removed", before: "v1: 1.0.0 / v2: 2.0.0 range=<2.0.0", after: "v1: 1.0.0 / v2: 2.0.0", rule: "channel-unreachable", want: []string{`warning cannot enter channel "v2"`}},
		{name: "a patch has no way in", before: "v1: 1.0.0 / v2: 2.0.0 replaces=1.0.0", after: "v1: 1.0.0; 1.0.1 replaces=1.0.0 / v2: 2.0.0 replaces=1.0.0", rule: "channel-unreachable", want: []string{`warning add "demo.v1.0.1" to the skips`}},
		{name: "there never was a way in", before: "v1: 1.0.0 / v2: 2.0.0", after: "v1: 1.0.0; 1.0.1 replaces=1.0.0 / v2: 2.0.0", rule: "channel-unreachable"},
		{name: "a new package has no way in", after: "v1: 1.0.0 / v2: 2.0.0", rule: "channel-unreachable", want: []string{"warning cannot enter"}},
		{name: "the only channel is exchanged", before: "v1: 1.0.0", after: "v2: 2.0.0", rule: "channel-unreachable", want: []string{`warning add "demo.v1.0.0" to the skips`}},
		{name: "exchanged, with a way in", before: "v0: 0.1.0 / v1: 1.0.0", after: "v2: 2.0.0 replaces=1.0.0", rule: "channel-unreachable"},
		{name: "a renamed channel", before: "v1: 1.0.0", after: "stable: 1.0.0; 1.1.0 replaces=1.0.0", rule: "channel-unreachable"},
		{name: "a new loop", before: "stable: 1.0.0 range=<2.0.0", after: "stable: 1.0.0 range=<2.0.0; 1.1.0 replaces=1.0.0", rule: "upgrade-loop", want: []string{`warning leave 1.1.0 out of the skipRange of "demo.v1.0.0"`}},
		{name: "an old loop", before: "stable: 1.0.0 range=<2.0.0; 1.1.0 replaces=1.0.0", after: "stable: 1.0.0 range=<2.0.0; 1.1.0 replaces=1.0.0", rule: "upgrade-loop"},
		{name: "a range that holds its own version", before: chain, after: chain + " range=<=1.2.0", rule: "upgrade-loop"},
		{name: "a new preview", before: "v1: 1.0.0", after: "v1: 1.0.0 / candidate-v2: 2.0.0", rule: "channel-unreachable"},
		{name: "a way in after its own upgrades", before: chain + " / v2: 2.0.0 range=<2.0.0", after: chain + " / v2: 2.0.0 replaces=1.2.0", rule: "channel-unreachable"},
		{name: "a channel further up is lost", before: "v1: 1.0.0 / v2: 2.0.0 range=<2.0.0 / v3: 3.0.0 range=<3.0.0", after: "v1: 1.0.0 / v2: 2.0.0 range=<2.0.0 / v3: 3.0.0 replaces=2.0.0",
			rule: "channel-unreachable", want: []string{`warning "demo.v1.0.0" can no longer upgrade to the head "demo.v3.0.0"`}},
		{name: "its own channel moves past another", before: chain + " / z: 1.2.0", after: chain + "; 1.3.0 replaces=1.2.0 / z: 1.2.0", rule: "channel-unreachable"},

		{name: "a head withdrawn", before: chain, after: "stable: 1.0.0; 1.1.0 replaces=1.0.0", rule: "head-moved-down", want: []string{`warning from "demo.v1.2.0" to "demo.v1.1.0"`}},
		{name: "a release withdrawn", before: "stable: 1.0.0; 1.0.0+1 skips=1.0.0", after: "stable: 1.0.0", rule: "head-moved-down", want: []string{"warning moves down"}},
		{name: "a head superseded", before: chain, after: chain + "; 1.2.0+1 replaces=1.2.0", rule: "head-moved-down"},

		{name: "another image", before: chain, after: chain, rule: "bundle-changed", want: []string{"error re-release"},
			edit: func(_, after *catalog.Catalog) { first(after).Image += "-fixed" }},
		{name: "another version", before: chain, after: chain, rule: "bundle-changed", want: []string{"error from 1.0.0 to 1.0.1"},
			edit: func(_, after *catalog.Catalog) { first(after).Version.Semver.Patch++ }},
		{name: "other build metadata, which is no release", before: chain, after: chain, rule: "bundle-changed", want: []string{"error from 1.0.0 to 1.0.0+2025.01.24"},
			edit: func(_, after *catalog.Catalog) { first(after).Version.Semver.Build = []string{"2025", "01", "24"} }},
		{name: "the same digest elsewhere", before: chain, after: chain, rule: "bundle-changed", want: []string{"note the content is the same"},
			edit: func(before, after *catalog.Catalog) {
				first(before).Image, first(after).Image = "a/b@sha256:1", "c/d@sha256:1"
			}},
		{name: "the same bundles", before: chain, after: chain, rule: "bundle-changed"},

		{name: "a package removed", before: chain, rule: "package-removed", want: []string{"warning its 3 bundles"}},
		{name: "a package added", after: chain, rule: "package-removed"},
		{name: "a channel removed", before: chain + " / fast: 1.2.0", after: chain, rule: "channel-removed", want: []string{`warning channel "fast"`}},
		{name: "a channel added", before: chain, after: chain + " / fast: 1.2.0", rule: "channel-removed"},
		{name: "another default", before: chain, after: "fast: 1.2.0 / " + chain, rule: "default-channel-changed", want: []string{`warning from "stable" to "fast"`}},
		{name: "the same default", before: chain, after: chain + " / fast: 1.2.0", rule: "default-channel-changed"},

		{name: "versions gone", before: chain, after: "stable: 1.2.0 range=<1.2.0", rule: "pin-broken", want: []string{"warning 2 versions, on which a pin stops resolving: 1.0.0, 1.1.0"}},
		{name: "releases gone", before: "stable: 1.0.0; 1.0.0+1 skips=1.0.0", after: "stable: 1.0.0+2 skips=1.0.0,1.0.0+1", rule: "pin-broken", want: []string{"warning the original 1.0.0, 1.0.0+1"}},
		{name: "gone from one channel", before: chain + " / fast: 1.1.0", after: chain + " / fast: 1.2.0 skips=1.1.0", rule: "pin-broken", want: []string{`warning channel "fast" of "demo" loses 1 version`}},
		{name: "kept as skipped entries", before: chain, after: "stable: 1.0.0; 1.1.0; 1.2.0 skips=1.0.0,1.1.0", rule: "pin-broken"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			before, after := sketch(tc.before), sketch(tc.after)
			if tc.edit != nil {
				tc.edit(before, after)
			}
			_, found := diff.Compare(before, after)
			found = slices.DeleteFunc(found, func(f diag.Finding) bool { return f.Rule != tc.rule })
			if !slices.EqualFunc(found, tc.want, func(f diag.Finding, want string) bool {
				severity, text, _ := strings.Cut(want, " ")
				return string(f.Severity) == severity && strings.Contains(f.Message+"; "+f.Remedy, text)
			}) {
				t.Errorf("got %+v, want %q", found, tc.want)
			}
		})
	}
}

func TestACatalogAgreesWithItself(t *testing.T) {
	for seed := range uint64(300) {
		generated, _ := catalogtest.Random(rand.New(rand.NewPCG(seed, 0)), true)
		summary, found := diff.Compare(generated.Model(), generated.Model())
		if len(summary.Packages) > 0 || diag.Count(found, diag.Note) != len(found) {
			t.Fatalf("seed %d: %+v, %+v", seed, summary.Packages, found)
		}
	}
}

// Whoever reached the head by the literal rule, and no longer does, is named in an error.
func TestNobodyIsStrandedInSilence(t *testing.T) {
	victims := 0
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 1))
		a, _ := catalogtest.Random(r, false)
		b, _ := catalogtest.Random(r, false)
		before, after := a.Model(), b.Model()
		_, found := diff.Compare(before, after)
		was, now := before.Packages[0].Channels[0], after.Packages[0].Channels[0]
		for _, e := range was.Entries {
			installed := after.Packages[0].Bundle(e.Name)
			for _, olm := range olms {
				if installed == nil || installed.Version.Compare(catalogtest.Head(now).Bundle.Version) > 0 ||
					catalogtest.Head(was).Bundle.Version.Compare(catalogtest.Head(now).Bundle.Version) > 0 ||
					!catalogtest.Arrives(olm, was, e.Bundle) || catalogtest.Arrives(olm, now, installed) {
					continue
				}
				if victims++; !slices.ContainsFunc(found, func(f diag.Finding) bool {
					parts := strings.Split(f.Object, "/")
					return f.Severity == diag.Error && parts[1] == now.Name && strings.Contains(parts[2], olm.String()) && slices.Contains(strings.Split(parts[3], ","), e.Name)
				}) {
					t.Fatalf("seed %d: %s under %s is not in %+v", seed, e.Name, olm, found)
				}
			}
		}
	}
	if victims < 20 {
		t.Errorf("only %d victims", victims)
	}
}

func BenchmarkCompare(b *testing.B) {
	for _, n := range []int{500, 5000} {
		before, after := catalogtest.Chain(n).Model(), catalogtest.Chain(n+1).Model()
		b.Run(fmt.Sprint(n, " bundles"), func(b *testing.B) {
			for b.Loop() {
				diff.Compare(before, after)
			}
		})
	}
}
