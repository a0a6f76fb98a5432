package catalog

import (
	"slices"
	"sort"

	"github.com/purser/purser/internal/olm/fbc"
)

// Edge is one addition to a channel entry. Either Skip or SkipRange is set.
type Edge struct {
	Entry     string // the name of the entry to change
	Skip      string // a name to add to its skips
	SkipRange string // its new skipRange, which contains the old one
}

// String gives the change as an instruction.
func (e Edge) String() string { return fbc.DescribeEdges([]Edge{e}) }

// findTargets lists, in ascending order of version, the entries that both OLMs
// upgrade to and then carry on from to the head.
func (g *Graph) findTargets() {
	for _, e := range slices.Backward(g.selectable) {
		if e.versioned() && !g.Stranded(OLMv0, e.Bundle) && !g.Stranded(OLMv1, e.Bundle) {
			g.targets = append(g.targets, e)
		}
	}
	slices.SortStableFunc(g.targets, func(a, b *Entry) int { return a.Bundle.Version.Compare(b.Bundle.Version) })
}

// Mend returns the smallest edge that lets the installed bundle, stranded
// under olm, reach the head: one from the bundle it ends on to the nearest
// higher entry that gets there. It reports false if no edge would help, as when
// there is no single head, or every higher entry is deprecated and OLMv1 declines it.
func (g *Graph) Mend(olm OLM, installed *Bundle) (Edge, bool) {
	if g == nil || installed == nil {
		return Edge{}, false
	}
	end := g.End(olm, installed)
	to := g.nearestTarget(olm, end)
	if to == nil || end.Err != nil {
		return Edge{}, false
	}
	if !g.isLive[end.Name] {
		return Edge{Entry: to.Name, Skip: end.Name}, true
	}
	// Skipping an entry of the replaces chain would cut the chain there.
	skipRange := end.Version.Base().String()
	if to.skipRange() != nil {
		skipRange = to.SkipRange + " || " + skipRange
	}
	return Edge{Entry: to.Name, SkipRange: skipRange}, true
}

func (g *Graph) targetsAbove(b *Bundle) []*Entry {
	return g.targets[sort.Search(len(g.targets), func(i int) bool { return g.targets[i].Bundle.Version.Compare(b.Version) > 0 }):]
}

func (g *Graph) nearestTarget(olm OLM, end *Bundle) *Entry {
	above := g.targetsAbove(end)
	if e := g.entries[end.Name]; e.versioned() {
		end = e.Bundle // it is this catalog's deprecation that counts
	}
	for _, e := range above {
		if olm == OLMv0 || g.entries[end.Name] == nil || compareOLMv1(e.Bundle, end) > 0 {
			return e
		}
	}
	if olm == OLMv0 && len(g.selectable) > 0 {
		return g.top() // nothing is higher, and OLMv0 does not compare versions
	}
	return nil
}
