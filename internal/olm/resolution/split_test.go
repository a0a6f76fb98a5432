package resolution_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/purser/purser/internal/olm/resolution"
)

func TestSplitLooksAtEveryChannelAndCatalog(t *testing.T) {
	today := market(t, "main", "a/s: 1.0.0", "a/new: 2.0.0 needs-label=hot", "between/s: 1.0.0 label=hot needs=b@1.0.0", "b/s: 1.0.0",
		"c/s: 1.0.0 api=F", "d/s: 1.0.0", "e/s: 1.0.0 api=G")
	next := market(t, "main", "d/s: 2.0.0 api=F")
	var got []string
	ns := namespace("a/s@1.0.0 b@1.0.0 c/s@1.0.0 d/s@1.0.0 e/s@1.0.0", today)
	for _, part := range resolution.Split(ns, []*resolution.Catalog{today, next}) {
		got = append(got, strings.Join(part.Names(), " "))
	}
	if want := []string{"a.v1.0.0 b.v1.0.0", "c.v1.0.0 d.v1.0.0", "e.v1.0.0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestThePartsSelectWhatTheWholeDoes(t *testing.T) {
	selection := func(ns resolution.Namespace) (names []string, fails bool) {
		o := resolution.Resolve(ns)
		for _, step := range append(o.Plans, o.Missing)[0] {
			names = append(names, step.Name)
		}
		return names, !*o.Resolves()
	}
	compared := 0
	for seed := range uint64(250) {
		r := rand.New(rand.NewPCG(seed, 2))
		channels, words := randomMarket(r)
		for i, channel := range channels { // with fewer ties
			channels[i] = strings.Join(slices.DeleteFunc(strings.Fields(strings.ReplaceAll(channel, ";", " ; ")), func(word string) bool {
				return strings.Contains(word, "=") && r.IntN(3) > 0
			}), " ")
		}
		ns := namespace(words, market(t, "main", channels...))
		parts := resolution.Split(ns, ns.Catalogs)
		want, wantFailure := selection(ns)
		var got []string
		failure := false
		for _, part := range parts {
			names, fails := selection(part)
			got, failure = append(got, names...), failure || fails
		}
		slices.Sort(got)
		slices.Sort(want)
		if failure != wantFailure || !failure && !slices.Equal(got, want) {
			t.Fatalf("seed %d: %s in %q: got %v, want %v", seed, words, channels, got, want)
		}
		if len(parts) > 1 {
			compared++
		}
	}
	if compared < 50 {
		t.Errorf("only %d namespaces had several parts", compared)
	}
}
