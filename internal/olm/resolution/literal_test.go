package resolution_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/requirement"
	"github.com/purser/purser/internal/olm/resolution"
)

// literal is OLM's search with no shortcut, for one catalog whose packages have one channel each.
type literal struct {
	catalog   *catalog.Catalog
	installed []candidate
}

type candidate struct {
	*catalog.Bundle
	installed bool
}

func (c candidate) properties() *requirement.Bundle { return requirement.Parse(c.Properties()) }

func (l literal) entries(p *catalog.Package, keep func(*catalog.Entry) bool) (list []candidate) {
	for _, e := range p.Channels[0].Graph().Candidates() {
		if keep(e) {
			list = append(list, candidate{Bundle: e.Bundle})
		}
	}
	return list
}

func (l literal) needs(c candidate) (choices [][]candidate) {
	for _, r := range c.properties().Requires {
		all := slices.Clone(l.installed)
		for _, p := range l.catalog.Packages {
			all = append(all, l.entries(p, func(*catalog.Entry) bool { return true })...)
		}
		choices = append(choices, slices.DeleteFunc(all, func(c candidate) bool { return r.MetBy(c.properties()) != requirement.Met }))
	}
	return choices
}

func (l literal) search(queue [][]candidate, selected []candidate) ([]candidate, bool) {
	if len(queue) == 0 {
		return selected, true
	}
	if slices.ContainsFunc(queue[0], func(c candidate) bool { return slices.Contains(selected, c) }) {
		return l.search(queue[1:], selected)
	}
	for _, c := range queue[0] {
		conflicts := slices.ContainsFunc(selected, func(other candidate) bool {
			theirs := other.properties().APIs
			return other.Package == c.Package || len(theirs) > 0 && slices.Contains(c.properties().APIs, theirs[0])
		})
		if conflicts {
			continue
		}
		if answer, ok := l.search(slices.Concat(queue[1:], l.needs(c)), append(slices.Clip(selected), c)); ok {
			return answer, true
		}
	}
	return nil, false
}

func randomMarket(r *rand.Rand) (channels []string, words string) {
	const packages, versions = 5, 4
	for p := range packages {
		var entries []string
		for v := range versions {
			entry := fmt.Sprintf("%d.0.0", v+1)
			if r.IntN(3) == 0 {
				entry += fmt.Sprintf(" range=<%d.0.0", v+1)
			}
			if r.IntN(3) == 0 {
				entry += fmt.Sprintf(" api=K%d", r.IntN(3))
			}
			for r.IntN(5) < 2 {
				entry += []string{fmt.Sprintf(" needs-api=K%d", r.IntN(3)),
					fmt.Sprintf(" needs=p%d@%s%d.0.0", r.IntN(packages), []string{"<=", ">="}[r.IntN(2)], 1+r.IntN(versions))}[r.IntN(2)]
			}
			entries = append(entries, entry)
		}
		channels = append(channels, fmt.Sprintf("p%d/s: %s", p, strings.Join(entries, ";")))
		words += []string{"", fmt.Sprintf("p%d/s ", p), fmt.Sprintf("p%d/s@%d.0.0 ", p, 1+r.IntN(versions))}[r.IntN(3)]
	}
	return channels, words
}

func TestShortcutsDoNotChangeTheAnswerOfPlainBacktracking(t *testing.T) {
	failures := 0
	const runs = 600
	for seed := range uint64(runs) {
		channels, words := randomMarket(rand.New(rand.NewPCG(seed, 1)))
		ns := namespace(words, market(t, "main", channels...))
		l := literal{catalog: ns.Catalogs[0].Content.Catalog}
		for _, o := range ns.Installed {
			l.installed = append(l.installed, candidate{o.Bundle, true})
		}
		var queue [][]candidate
		for _, sub := range ns.Subscriptions {
			current := ns.Operator(sub.Installed)
			list := l.entries(l.catalog.Package(sub.Package), func(e *catalog.Entry) bool { return current == nil || e.Succeeds(current.Bundle) })
			if current != nil {
				list = append(list, candidate{current.Bundle, true})
			}
			queue = append(queue, list)
		}
		answer, resolves := l.search(queue, nil)
		var want []string
		for _, c := range answer {
			want = append(want, c.Name)
		}
		o := resolution.Resolve(ns)
		got := o.Selected()
		if len(o.Plans) == 0 {
			for _, step := range o.Missing {
				got = append(got, step.Name)
			}
		}
		slices.Sort(got)
		slices.Sort(want)
		if *o.Resolves() != resolves || resolves && !slices.Equal(got, want) {
			t.Fatalf("seed %d: %s in %q:\ngot  %v (%s)\nwant %v", seed, words, channels, got, story(o), want)
		}
		if !resolves {
			failures++
		}
	}
	if failures < runs/20 || failures > runs/2 {
		t.Errorf("%d of %d namespaces fail, which tests too little of one side", failures, runs)
	}
}
