package catalog_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/catalogtest"
)

func TestGapsAgreeWithTheResolver(t *testing.T) {
	gaps, reported := 0, 0
	for seed := range uint64(600) {
		generated := catalogtest.RandomChannels(rand.New(rand.NewPCG(seed, 3)))
		c := generated.Model()
		p := c.Packages[0]
		var got, want, gotDefault, wantDefault []string
		for _, gap := range p.Gaps() {
			for _, olm := range gap.Under {
				got = append(got, fmt.Sprint(gap.From.Name, " ", gap.To.Name, " ", olm))
			}
		}
		for _, gap := range catalogtest.Gaps(c) {
			want = append(want, fmt.Sprint(gap.From.Name, " ", gap.To.Name, " ", gap.Under[0]))
			member := slices.ContainsFunc(gap.To.Entries, func(e *catalog.Entry) bool { return e.Bundle == gap.Head })
			if gap.To.Name == p.DefaultChannel && !member {
				wantDefault = append(wantDefault, gap.Head.Name)
			}
		}
		for _, f := range validate(t, generated) {
			if f.Rule == "channel-unreachable" {
				gotDefault = append(gotDefault, f.Object[strings.LastIndexByte(f.Object, '/')+1:])
			}
		}
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) || !slices.Equal(gotDefault, slices.Compact(wantDefault)) {
			t.Fatalf("seed %d: got %q and %q, want %q and %q", seed, got, gotDefault, want, wantDefault)
		}
		gaps, reported = gaps+len(got), reported+len(gotDefault)
	}
	if gaps < 100 || reported < 20 {
		t.Errorf("only %d gaps, of which %d are reported", gaps, reported)
	}
}

func TestLoopsAgreeWithTheResolver(t *testing.T) {
	loops := 0
	for seed := range uint64(400) {
		generated, _ := catalogtest.Random(rand.New(rand.NewPCG(seed, 4)), false)
		c := generated.Model()
		want := false
		for _, channel := range c.Packages[0].Channels {
			for _, e := range channel.Entries {
				req := catalog.Request{Package: "demo", Channels: []string{channel.Name}, Installed: e.Bundle}
				res, err := catalog.Resolve(req, catalog.Source{Catalog: c})
				want = want || err == nil && res.Blocked != nil
			}
		}
		if _, text := brief(validate(t, generated)); strings.Contains(text, "loop forever") != want {
			t.Fatalf("seed %d: the resolver loops: %v; findings:\n%s", seed, want, text)
		}
		if want {
			loops++
		}
	}
	if loops < 20 {
		t.Errorf("only %d loops", loops)
	}
}
