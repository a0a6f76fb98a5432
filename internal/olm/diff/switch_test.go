package diff_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/catalogtest"
	"github.com/purser/purser/internal/olm/diff"
)

func lists(channel *catalog.Channel, name string) bool {
	return slices.ContainsFunc(channel.Entries, func(e *catalog.Entry) bool { return e.Name == name })
}

// switchesTo asks the resolver whether b is the head of a channel, or is below it and gets there.
func switchesTo(c *catalog.Catalog, olm catalog.OLM, channel string, b *catalog.Bundle) bool {
	head := catalogtest.Head(c.Packages[0].Channel(channel)).Bundle
	if b.Version.Compare(head.Version) >= 0 {
		return b.Name == head.Name
	}
	if olm == catalog.OLMv1 {
		return endIn(c, olm, channel, b).Version.Compare(head.Version) >= 0
	}
	return slices.Contains(catalogtest.Follow(c, olm, channel, b), head)
}

func endIn(c *catalog.Catalog, olm catalog.OLM, channel string, b *catalog.Bundle) *catalog.Bundle {
	path := append([]*catalog.Bundle{b}, catalogtest.Follow(c, olm, channel, b)...)
	return path[len(path)-1]
}

// loopFree returns a random catalog in which upgrades have an end.
func loopFree(r *rand.Rand) *catalogtest.Catalog {
	for {
		generated := catalogtest.RandomChannels(r)
		p, ends := generated.Model().Packages[0], true
		for _, channel := range p.Channels {
			g := channel.Graph()
			for _, e := range channel.Entries {
				ends = ends && g.Next(catalog.OLMv0, g.End(catalog.OLMv0, e.Bundle)) == nil
			}
		}
		if ends {
			return generated
		}
	}
}

func unreachableByBruteForce(before, after *catalog.Catalog) map[string]bool {
	want := map[string]bool{}
	was, now := before.Packages[0], after.Packages[0]
	known := catalogtest.Gaps(before)
	for _, gap := range catalogtest.Gaps(after) {
		if !lists(was.Channel(gap.To.Name), gap.Head.Name) && !slices.ContainsFunc(known, func(old catalog.Gap) bool {
			return old.From.Name == gap.From.Name && old.To.Name == gap.To.Name && old.Under[0] == gap.Under[0]
		}) {
			want["demo/"+gap.To.Name+"/"+gap.Head.Name] = true
		}
	}
	for _, from := range was.Channels {
		for _, to := range was.Channels {
			head := catalogtest.Head(now.Channel(to.Name)).Bundle
			for _, e := range from.Entries {
				b := e.Bundle
				if from.Name == catalogtest.Preview || to.Name == catalogtest.Preview || lists(to, b.Name) || b.Version.Compare(head.Version) >= 0 {
					continue
				}
				for _, olm := range olms {
					end := endIn(after, olm, from.Name, b)
					could := switchesTo(before, olm, to.Name, b) ||
						end.Version.Compare(head.Version) < 0 && switchesTo(before, olm, to.Name, endIn(before, olm, from.Name, b))
					if could && !switchesTo(after, olm, to.Name, b) && !switchesTo(after, olm, to.Name, end) {
						want["demo/"+to.Name+"/"+b.Name] = true
					}
				}
			}
		}
	}
	return want
}

func TestUnreachableChannelsAgreeWithTheResolver(t *testing.T) {
	victims := 0
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 2))
		a, b := loopFree(r), loopFree(r)
		b.Deprecations = a.Deprecations
		for i := range b.Channels {
			if r.IntN(2) == 0 {
				b.Channels[i] = a.Channels[i]
			}
		}
		before, after := a.Model(), b.Model()
		_, found := diff.Compare(before, after)
		got := map[string]bool{}
		for _, f := range found {
			for _, object := range f.Objects {
				if f.Rule == "channel-unreachable" {
					got[object] = true
				}
			}
		}
		if want := unreachableByBruteForce(before, after); !maps.Equal(got, want) {
			t.Fatalf("seed %d: got %v, want %v", seed, got, want)
		}
		victims += len(got)
	}
	if victims < 100 {
		t.Errorf("only %d victims", victims)
	}
}
