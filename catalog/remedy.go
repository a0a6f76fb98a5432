package catalog

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/purser/purser/internal/text/phrase"
)

// Edge is one addition to a channel entry. Either Skip or SkipRange is set.
type Edge struct {
	Entry     string // the name of the entry to change
	Skip      string // a name to add to its skips
	SkipRange string // its new skipRange, which contains the old one
}

// String gives the change as an instruction.
func (e Edge) String() string {
	if e.Skip != "" {
		return fmt.Sprintf("add %q to the skips of %q", e.Skip, e.Entry)
	}
	return fmt.Sprintf("set the skipRange of %q to %q", e.Entry, e.SkipRange)
}

// Edges is several additions, as [Graph.Mend] gives them for one graph.
type Edges []Edge

// String gives the changes as one instruction, with a step for each entry.
func (edges Edges) String() string {
	var entries []string
	skips, ranges, seen := map[string][]string{}, map[string][]string{}, map[Edge]bool{}
	for _, e := range edges {
		if skips[e.Entry] == nil && ranges[e.Entry] == nil {
			entries = append(entries, e.Entry)
		}
		switch {
		case seen[e]:
		case e.Skip != "":
			skips[e.Entry] = append(skips[e.Entry], e.Skip)
		case ranges[e.Entry] == nil:
			ranges[e.Entry] = []string{e.SkipRange}
		default: // each starts with the entry's present range
			ranges[e.Entry] = append(ranges[e.Entry], e.SkipRange[strings.LastIndexByte(e.SkipRange, ' ')+1:])
		}
		seen[e] = true
	}
	var steps []string
	for _, entry := range entries {
		if names := skips[entry]; names != nil {
			steps = append(steps, fmt.Sprintf("add %s to the skips of %q", strings.Join(phrase.Quoted(names), ", "), entry))
		}
		if alternatives := ranges[entry]; alternatives != nil {
			steps = append(steps, Edge{Entry: entry, SkipRange: strings.Join(alternatives, " || ")}.String())
		}
	}
	return strings.Join(steps, ", and ")
}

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
