package catalog_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/catalogtest"
)

func validate(t *testing.T, c *catalogtest.Catalog) []diag.Finding {
	t.Helper()
	found, err := catalog.Validate(c.FS("json"))
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestOneFindingForEachCause(t *testing.T) {
	for _, tc := range []struct {
		name, sketch string
		want         []string // for each finding, its severity, its rule, and parts of its text separated by "..."
	}{
		{"replaced and skipped", "stable: 1.0.0; 1.0.1 replaces=1.0.0; 1.1.0 replaces=1.0.1; 1.2.0 replaces=1.1.0 skips=1.1.0",
			[]string{`error stranded "v1.0.0", "v1.0.1" are...both replaces and skips...; remove "v1.1.0" from the skips of "v1.2.0"; if`}},
		{"a harmless skip below is kept", "stable: 1.0.0; 1.0.1; 1.1.0 replaces=1.0.1 skips=1.0.0,1.0.1; 1.2.0 replaces=1.1.0 skips=1.1.0",
			[]string{`warning stranded ; remove "v1.1.0" from the skips of "v1.2.0"; if`}},
		{"two cuts", "stable: 1.0.0; 1.1.0 replaces=1.0.0; 1.2.0 replaces=1.1.0 skips=1.1.0; 1.3.0 replaces=1.2.0; 1.4.0 replaces=1.3.0 skips=1.3.0",
			[]string{`error stranded "v1.0.0" is...remove "v1.1.0"`, `error stranded "v1.2.0" are...remove "v1.3.0"`}},
		{"skipped where it should be replaced", "stable: 1.0.0; 1.1.0 replaces=1.0.0; 1.2.0 replaces=1.1.0; 1.3.0 skips=1.2.0",
			[]string{`error stranded replaces no entry...; set the replaces of "v1.3.0" to "v1.1.0"`}},
		{"edges of a skipped entry", "stable: 0.9.0; 1.0.0; 1.0.1; 1.1.0 skips=1.0.0,1.0.1; 1.2.0 replaces=0.9.0 skips=1.1.0",
			[]string{`warning stranded through "v1.1.0"...; add "v1.0.0", "v1.0.1" to the skips of "v1.2.0"`}},
		{"olm.deprecated on the chain", "stable: 1.0.0; 1.1.0 replaces=1.0.0 olm.deprecated; 1.2.0 replaces=1.1.0",
			[]string{`warning stranded "v1.1.0", which has the property olm.deprecated...skipRange of "v1.2.0" to "1.0.0"`}},
		{"olm.deprecated on the head", "stable: 1.0.0; 1.1.0 replaces=1.0.0; 1.2.0 replaces=1.1.0 olm.deprecated", nil},
		{"bundles left out", "all: 1.0.0; 1.1.0 replaces=1.0.2 / z: 1.0.1 replaces=1.0.0; 1.0.2 replaces=1.0.1",
			[]string{`error channel-head "v1.0.2", which is in the package but not in this channel..."v1.0.2", replacing "v1.0.1", and "v1.0.1", replacing "v1.0.0"`}},
		{"a way in from another channel", "new: 2.0.0 replaces=1.0.0 / old: 1.0.0", nil},
		{"no way in", "new: 2.0.0 / old: 1.0.0 / same: 1.0.0", []string{`warning channel-unreachable also the head of "same"; add "v1.0.0" to the skips`}},
		{"a way in for OLMv1 only", "new: 2.0.0 replaces=1.0.0; 2.0.1 skips=2.0.0 / old: 1.0.0", []string{`warning channel-unreachable under OLMv0`}},
		{"previews do not count", "new: 2.0.0 replaces=1.0.0 / Tech-Preview: 1.5.0 / v1alpha1: 1.6.0 / candidates: 1.7.0 / old: 1.0.0", nil},
		{"a name that only starts like a preview", "new: 2.0.0 / alphabet: 1.0.0", []string{"warning channel-unreachable alphabet"}},
		{"a bound closes the way in", "new: 4.7.0 range=>=4.6.0 / old: 4.6.0-2020",
			[]string{`warning channel-unreachable narrowly misses...to ">=4.6.0-0"`, "warning skiprange-above 4.7.0"}},
		{"a wildcard misses a build", "old: 4.6.0-2020 / new: 4.7.0 range=4.6.x", []string{`warning skiprange-near-miss to ">=4.6.0-0 <4.7.0"`}},
		{"an exclusive bound closes the way in", "new: 4.7.0 range=<4.6.0 / old: 4.6.0", []string{`warning channel-unreachable to "<=4.6.0"`}},
		{"a release candidate is not missed", "stable: 4.6.0-rc.1; 4.6.0 replaces=4.6.0-rc.1; 4.7.0 replaces=4.6.0 range=4.6.x", nil},
		{"an empty range closes the way in", "new: 2.0.0 range=<0.0.0-0 / old: 1.0.0",
			[]string{`warning channel-unreachable no version can meet...to ">=1.0.0 <2.0.0"`}},
		{"the newest replaces itself", "stable: 1.0.0; 1.1.0 replaces=1.0.0; 1.2.0 replaces=1.2.0",
			[]string{`error stranded "v1.2.0" replaces itself; set the replaces of "v1.2.0" to "v1.1.0"`}},
		{"an older entry replaces itself", "stable: 1.0.0; 1.1.0 replaces=1.1.0; 1.2.0 replaces=1.1.0",
			[]string{`error channel-head "v1.1.0" replaces itself...; set the replaces of "v1.1.0" to "v1.0.0"`}},
		{"the head skips itself", "stable: 1.0.0; 1.1.0 replaces=1.0.0 skips=1.1.0",
			[]string{`error channel-head "v1.1.0" skips itself; remove "v1.1.0" from its own skips`}},
		{"no edge leads to a prohibited bundle", "new: 2.0.0 replaces=1.0.0 olm.deprecated / old: 1.0.0",
			[]string{`warning channel-unreachable ; add an entry that is not deprecated`}},
		{"a pruned bundle keeps its edge", "stable: 1.0.0; 1.1.0 replaces=1.0.0; 1.3.0 replaces=1.2.0",
			[]string{`error misspelt-edge ; write "v1.1.0"; if "v1.2.0" was ever published, also list it in the skips`}},
		{"a range above loops", "stable: 1.0.0 range=<2.0.0; 1.1.0 replaces=1.0.0",
			[]string{"warning skiprange-above loop forever: v1.0.0 -> v1.1.0 -> v1.0.0"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			found := validate(t, catalogtest.Sketch(strings.Split(tc.sketch, " / ")...))
			if !slices.EqualFunc(found, tc.want, func(f diag.Finding, want string) bool {
				text := strings.ReplaceAll(f.Message+"; "+f.Remedy, "demo.", "")
				parts, ok := strings.CutPrefix(want, string(f.Severity)+" "+f.Rule+" ")
				return ok && !slices.ContainsFunc(strings.Split(parts, "..."), func(part string) bool { return !strings.Contains(text, part) })
			}) {
				_, text := brief(found)
				t.Errorf("got %v\n%swant %q", found, text, tc.want)
			}
		})
	}
}

// However they are grouped, the findings name the entries that do not arrive by the literal rule. Baselines depend on it.
func TestGroupedFindingsKeepEveryVictim(t *testing.T) {
	grouped := 0
	for seed := range uint64(500) {
		generated, _ := catalogtest.Random(rand.New(rand.NewPCG(seed, 2)), true)
		var got, want []string
		for _, f := range validate(t, generated) {
			if f.Rule == "stranded" {
				got = append(append(got, f.Object), f.Objects...)
				grouped += min(len(f.Objects), 1)
			}
		}
		for _, c := range generated.Model().Packages[0].Channels {
			for _, e := range c.Entries {
				if !catalogtest.Arrives(catalog.OLMv0, c, e.Bundle) || !catalogtest.Arrives(catalog.OLMv1, c, e.Bundle) {
					want = append(want, "demo/olm.channel/"+c.Name+"/"+e.Name)
				}
			}
		}
		slices.Sort(got)
		slices.Sort(want)
		if got = slices.Compact(got); !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %q, want %q", seed, got, want)
		}
	}
	if grouped < 20 {
		t.Errorf("only %d findings have several victims", grouped)
	}
}
