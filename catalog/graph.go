package catalog

import (
	"cmp"
	"slices"
	"sync"
)

// Graph says where each OLM takes a bundle within one channel, along edges
// only. The installed bundle that its methods take need not be in the channel,
// or even in the catalog: only its name and version count. A nil bundle means
// that nothing is installed, so there is no upgrade and nothing is stranded.
//
// A Graph does not change once it is made, so goroutines may share it.
type Graph struct {
	written []*Entry // the channel's entries
	entries map[string]*Entry
	heads   []*Entry
	skipped map[string]bool
	// chain follows replaces from the only head, through skipped entries too.
	// live is the entries of chain that nothing skips, and selectable is what
	// OLMv0 upgrades to: those of live that lack the property olm.deprecated.
	chain, live, selectable []*Entry
	isLive                  map[string]bool
	belowCut                map[string]bool // the live entries below a skipped one of chain
	// ranked holds the entries that OLMv1 can install, best first.
	ranked     []*Entry
	byVersion  map[string]*Bundle // the best bundle of each version and release
	successors [2]successors      // by OLM
	fromTail   func() successors  // OLMv0's, in reverse order
	ends       [2]map[string]*Bundle
	targets    []*Entry // the entries that Mend may add an edge to
}

// Graph works out the channel's upgrades, in time close to linear.
func (c *Channel) Graph() *Graph {
	if c == nil {
		return &Graph{}
	}
	g := &Graph{
		written:   c.Entries,
		belowCut:  map[string]bool{},
		entries:   make(map[string]*Entry, len(c.Entries)),
		skipped:   map[string]bool{},
		isLive:    map[string]bool{},
		byVersion: map[string]*Bundle{},
	}
	g.findHeads(c.Entries)
	g.followChain()
	g.rank(c.Entries)
	g.successors = [2]successors{OLMv0: newSuccessors(g.selectable), OLMv1: newSuccessors(g.ranked)}
	g.fromTail = sync.OnceValue(func() successors {
		reversed := slices.Clone(g.selectable)
		slices.Reverse(reversed)
		return newSuccessors(reversed)
	})
	for _, olm := range []OLM{OLMv0, OLMv1} {
		g.findEnds(olm)
	}
	g.findTargets()
	return g
}

func (g *Graph) findHeads(entries []*Entry) {
	replaced := map[string]bool{}
	for _, e := range entries {
		if e.Replaces != "" {
			replaced[e.Replaces] = true
		}
		for _, name := range e.Skips {
			g.skipped[name] = true
		}
	}
	for _, e := range entries {
		if g.entries[e.Name] != nil {
			continue
		}
		g.entries[e.Name] = e
		if !replaced[e.Name] && !g.skipped[e.Name] {
			g.heads = append(g.heads, e)
		}
	}
}

func (g *Graph) followChain() {
	seen := map[*Entry]bool{}
	for e := g.Head(); e != nil && !seen[e]; e = g.replaced(e) {
		seen[e] = true
		g.chain = append(g.chain, e)
		if !g.skipped[e.Name] && e.Bundle != nil {
			g.live = append(g.live, e)
			g.isLive[e.Name] = true
			if len(g.live) < len(g.chain) {
				g.belowCut[e.Name] = true
			}
		}
	}
	g.selectable = slices.DeleteFunc(slices.Clone(g.live), func(e *Entry) bool { return e.Bundle.prohibited() })
}

// isOffChain reports whether opm refuses the named entry: nothing skips it, and following replaces from
// the head does not reach it before a skipped entry. Every entry must have a bundle.
func (g *Graph) isOffChain(name string) bool {
	return g.entries[name] != nil && !g.skipped[name] && (!g.isLive[name] || g.belowCut[name])
}

// replaced returns the entry that e replaces, or nil.
func (g *Graph) replaced(e *Entry) *Entry {
	if e.Replaces == "" {
		return nil
	}
	return g.entries[e.Replaces]
}

func (g *Graph) rank(entries []*Entry) {
	g.ranked = slices.DeleteFunc(slices.Clone(entries), func(e *Entry) bool { return !e.versioned() })
	slices.SortStableFunc(g.ranked, func(a, b *Entry) int {
		return cmp.Or(compareOLMv1(b.Bundle, a.Bundle), cmp.Compare(b.Name, a.Name))
	})
	for _, e := range slices.Backward(g.ranked) {
		g.byVersion[e.Bundle.Version.String()] = e.Bundle
	}
}

// versioned reports whether e has a bundle whose version is known.
func (e *Entry) versioned() bool { return e != nil && e.Bundle != nil && e.Bundle.Err == nil }

// findEnds records where every entry ends up, walking each edge once.
func (g *Graph) findEnds(olm OLM) {
	ends := make(map[string]*Bundle, len(g.entries))
	g.ends[olm] = ends
	head := g.Head()
	if olm == OLMv0 && head != nil {
		// An edge out of the head is a problem of its own, and strands nobody.
		ends[head.Name] = head.Bundle
	}
	for _, e := range g.ranked {
		var path []*Bundle
		at := e.Bundle
		for ends[at.Name] == nil {
			ends[at.Name] = at // so that a loop ends too
			path = append(path, at)
			if next := g.Next(olm, at); next != nil {
				at = next
			}
		}
		for _, b := range path {
			ends[b.Name] = ends[at.Name]
		}
	}
}

// Head returns the one entry that no entry replaces or skips. It returns nil if
// there are none or several, in which case OLMv0 cannot use the channel.
func (g *Graph) Head() *Entry {
	if g == nil || len(g.heads) != 1 {
		return nil
	}
	return g.heads[0]
}

// Candidates returns the entries that OLMv0 chooses among, in its order of preference: the replaces chain from the
// head, except for entries that are skipped or have the property olm.deprecated. It is empty without a single head.
func (g *Graph) Candidates() []*Entry {
	if g == nil {
		return nil
	}
	return slices.Clone(g.selectable)
}

// Successors returns those of [Graph.Candidates] that succeed the installed bundle, in the same order. OLMv0 takes
// the first whose requirements can be met. It may be the installed bundle itself, if its skipRange contains it.
func (g *Graph) Successors(installed *Bundle) []*Entry {
	if g == nil || installed == nil {
		return nil
	}
	first := g.successors[OLMv0].index(installed)
	if first < 0 {
		return nil
	}
	end := len(g.selectable) - g.fromTail().index(installed)
	return slices.DeleteFunc(slices.Clone(g.selectable[first:end]), func(e *Entry) bool { return !e.Succeeds(installed) })
}

// Next returns the bundle that olm upgrades the installed one to, or nil if it
// stays. Under OLMv1 a tie never moves an installed bundle.
func (g *Graph) Next(olm OLM, installed *Bundle) *Bundle {
	if g == nil || installed == nil {
		return nil
	}
	olm = olm.known()
	var next *Bundle
	if e := g.successors[olm].first(installed); e != nil {
		next = e.Bundle
	}
	if olm == OLMv1 && installed.Err == nil {
		// Whatever has the installed version and release competes without an edge.
		if same := g.byVersion[installed.Version.String()]; same != nil && (next == nil || compareOLMv1(same, next) >= 0) {
			next = same
		}
		if e := g.entries[installed.Name]; next != nil && e.versioned() &&
			e.Bundle.Version.Compare(installed.Version) == 0 && compareOLMv1(e.Bundle, next) >= 0 {
			return nil
		}
	}
	if next == nil || next.Name == installed.Name {
		return nil
	}
	return next
}

// End returns the bundle on which upgrading hop by hop ends: installed itself,
// if it has nowhere to go. Under OLMv0, reaching the head is the end.
func (g *Graph) End(olm OLM, installed *Bundle) *Bundle {
	if head := g.Head(); olm == OLMv0 && head != nil && installed != nil && head.Name == installed.Name {
		return installed
	}
	next := g.Next(olm, installed)
	if next == nil {
		return installed
	}
	return cmp.Or(g.ends[olm.known()][next.Name], next)
}

// Stranded reports whether upgrading from the installed bundle ends below the
// head: under OLMv0 anywhere but on it, and under OLMv1 on a lower version or
// release. Without a single head, OLMv0 strands every bundle and OLMv1 is held
// to the bundle that it would choose for a fresh install. So is OLMv0, if the
// head has the property olm.deprecated.
func (g *Graph) Stranded(olm OLM, installed *Bundle) bool {
	head, end := g.Head(), g.End(olm, installed)
	switch {
	case installed == nil:
		return false
	case olm == OLMv0:
		return head == nil || end.Name != head.Name && end.Name != g.top().Name
	case head.versioned():
		return end.Version.Compare(head.Bundle.Version) < 0
	default:
		return g == nil || len(g.ranked) == 0 || end.Version.Compare(g.ranked[0].Bundle.Version) < 0
	}
}

// top is the head or, if OLMv0 never selects that, the entry that it installs instead.
func (g *Graph) top() *Entry {
	if len(g.selectable) > 0 {
		return g.selectable[0]
	}
	return g.Head()
}

// StrandedUnder lists the OLMs under which the installed bundle is stranded.
func (g *Graph) StrandedUnder(installed *Bundle) []OLM {
	return slices.DeleteFunc([]OLM{OLMv0, OLMv1}, func(olm OLM) bool { return !g.Stranded(olm, installed) })
}
