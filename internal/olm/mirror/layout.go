package mirror

import (
	"slices"

	"github.com/purser/purser/catalog"
)

// demand is what one channel of the mirror must have.
type demand struct {
	*graph
	// members must be entries. Those that are links must also be on the replaces chain, where OLMv0 looks for providers.
	members, links set
	// installed need a path to the head, and need not be entries.
	installed set
}

// goal is a head for a demand, and the paths to it that are owed.
type goal struct {
	*demand
	top  int
	owed [2]set // by OLM
}

// layout is a channel that meets a goal.
type layout struct {
	*goal
	kept    set
	channel *catalog.Channel
	result  *catalog.Graph
}

// solve finds a layout with the lowest head that serves, and among those one with few bundles beside the free ones.
// Where it can, it gives every member the paths that an installed bundle gets. It returns nil only for a channel
// that is invalid in the source.
func (d *demand) solve(free set) *layout {
	for _, top := range d.tops() {
		strict, loose := d.goal(top, d.installed.or(d.members)), d.goal(top, d.installed)
		if top != d.head && !loose.owed[catalog.OLMv0].or(d.members).within(d.below(top, d.entries)) {
			continue
		}
		for _, g := range []*goal{strict, loose} {
			if l := g.meet(d.entries, free); l != nil {
				return l
			}
		}
	}
	return nil
}

// tops lists the possible heads: in release order from the highest bundle that is asked for, and last the source's.
func (d *demand) tops() []int {
	highest := -1
	for n := range d.members.or(d.installed).all() {
		if d.members.has(n) || len(d.source.StrandedUnder(d.nodes[n].Bundle)) < len(bothOLMs) {
			highest = n
		}
	}
	if d.members.has(d.head) || highest < 0 {
		return []int{d.head}
	}
	var tops, lower []int
	for n := range d.entries.all() {
		switch {
		case n == d.head:
		case n < highest && d.from[n].has(highest): // an edge that leads down
			lower = append(lower, n)
		case n >= highest:
			tops = append(tops, n)
		}
	}
	if i := slices.IndexFunc(tops, func(n int) bool { return n > d.head && n > highest }); i >= 0 {
		tops = tops[:i]
	}
	first := min(len(tops), 1)
	return slices.Concat(tops[:first], lower, tops[first:], []int{d.head})
}

// goal owes a path to those of the bundles that have one in the source.
func (d *demand) goal(top int, bundles set) *goal {
	g := &goal{demand: d, top: top, owed: [2]set{d.newSet(), d.newSet()}}
	for n := range bundles.all() {
		b := d.nodes[n].Bundle
		if !d.source.Stranded(catalog.OLMv0, b) {
			g.owed[catalog.OLMv0].add(n)
		}
		if d.source.End(catalog.OLMv1, b).Version.Compare(d.nodes[top].Version) >= 0 {
			g.owed[catalog.OLMv1].add(n)
		}
	}
	return g
}

// meet returns a layout of allowed entries, or nil.
func (g *goal) meet(allowed, free set) *layout {
	allowed = slices.Clone(allowed)
	for n := range allowed.all() {
		if !allowed.has(g.nodes[n].newest) {
			allowed.remove(n)
		}
	}
	if !allowed.has(g.top) || !g.members.within(allowed) {
		return nil
	}
	if g.entries.within(g.members) {
		return g.verify(g.entries, g.channelOf(g.entries, nil))
	}
	best := g.build(g.from, allowed, free)
	if g.falls { // a chain that OLMv1 can follow too may be longer, and still need less in all
		if l := g.build(g.rising, allowed, free); l != nil && (best == nil || l.beside(free) <= best.beside(free)) {
			best = l
		}
	}
	if best == nil {
		return g.verify(allowed, g.channelOf(allowed, nil))
	}
	return best
}

// beside counts the kept entries that are not free.
func (l *layout) beside(free set) int { return l.kept.without(free).size() }

// build makes a chain of the given edges for OLMv0, and adds what else is needed until nothing is.
func (g *goal) build(edges []set, allowed, free set) *layout {
	members := slices.Clone(g.members)
	members.add(g.top)
	cost := func(n int) (added int) {
		for _, needed := range slices.Compact([]int{n, g.nodes[n].newest}) {
			if !members.has(needed) && !free.has(needed) {
				added++
			}
		}
		return added
	}
	ladder := slices.DeleteFunc(g.ladder(g.top), func(n int) bool { return !allowed.has(n) })
	search := chainSearch{graph: g.graph, edges: edges, targets: g.owed[catalog.OLMv0], links: g.links, cost: cost}
	search.ladder = g.selectable(ladder)
	if search.ladder == nil {
		return nil
	}
	// OLMv0 passes over a head that has the property olm.deprecated, so the search starts below it.
	passedOver := ladder[:slices.Index(ladder, search.ladder[0])]
	for _, n := range passedOver {
		search.targets = slices.Clone(search.targets)
		search.targets.remove(n)
	}
	for {
		chain := search.run()
		if chain == nil {
			return nil
		}
		chain = slices.Concat(passedOver, chain)
		kept := slices.Clone(members)
		for _, n := range chain {
			kept.add(n)
		}
		more, ok := g.complete(kept, allowed, cost)
		if ok && len(more) == 0 {
			channel := g.rewire(g.lengthen(chain, ladder, kept), kept)
			if l := g.verify(kept, channel); l != nil {
				return l
			}
			more = g.forOLMv1(channel.Graph(), kept, allowed, cost)
		}
		if len(more) == 0 {
			return nil
		}
		for _, n := range more {
			members.add(n)
		}
	}
}

func (g *goal) selectable(ladder []int) []int {
	var selectable []int
	for _, n := range ladder {
		if !g.nodes[n].prohibited {
			selectable = append(selectable, n)
		}
	}
	if len(selectable) == 0 {
		return ladder
	}
	return selectable
}

// complete returns the entries that kept lacks: the highest release of a version, or those through which an entry is
// joined to the head. It fails if one cannot be joined.
func (g *goal) complete(kept, allowed set, cost func(int) int) (more []int, ok bool) {
	for n := range kept.all() {
		if newest := g.nodes[n].newest; !kept.has(newest) {
			more = append(more, newest)
		}
	}
	if len(more) > 0 {
		return more, true
	}
	for grown := slices.Clone(kept); ; {
		joined := g.below(g.top, grown).and(grown)
		if grown.within(joined) {
			return slices.Collect(grown.without(kept).all()), true
		}
		way := g.route(g.from, joined, grown.without(joined), allowed, cost)
		if way == nil {
			return nil, false
		}
		for _, n := range way {
			grown.add(n)
		}
	}
}

// forOLMv1 returns entries that help a bundle which OLMv1 does not take to the head: the shortest way on from where
// it stops, or else the way that it takes in the source.
func (g *goal) forOLMv1(result *catalog.Graph, kept, allowed set, cost func(int) int) []int {
	top, stuck := g.newSet(), g.newSet()
	top.add(g.top)
	lacking := func(way []int) []int {
		return slices.DeleteFunc(way, func(n int) bool { return kept.has(n) || !allowed.has(n) || stuck.has(n) })
	}
	for n := range g.owed[catalog.OLMv1].all() {
		if !result.Stranded(catalog.OLMv1, g.nodes[n].Bundle) {
			continue
		}
		stuck.add(g.byName[result.End(catalog.OLMv1, g.nodes[n].Bundle).Name])
		if more := lacking(g.route(g.rising, top, stuck, allowed, cost)); len(more) > 0 {
			return more
		}
		clear(stuck)
		more := lacking(g.sourcePath(catalog.OLMv1, n))
		return more[:min(len(more), 1)]
	}
	return nil
}

// verify asks the resolver's own graph whether the channel meets the goal, and returns nil if it does not.
func (g *goal) verify(kept set, channel *catalog.Channel) *layout {
	result := channel.Graph()
	if head := result.Head(); head == nil || head.Name != g.nodes[g.top].Name || !wellFormed(channel, head) {
		return nil
	}
	for _, olm := range bothOLMs {
		for n := range g.owed[olm].all() {
			if result.Stranded(olm, g.nodes[n].Bundle) {
				return nil
			}
		}
	}
	unlinked := slices.Clone(g.links)
	for _, e := range result.Candidates() {
		unlinked.remove(g.byName[e.Name])
	}
	if !unlinked.empty() {
		return nil
	}
	return &layout{goal: g, kept: kept, channel: channel, result: result}
}

// indispensable returns entries that every layout of the allowed ones has. It spares the search for one without them.
func (g *goal) indispensable(allowed set) set {
	once, twice, successor := g.newSet(), g.newSet(), map[int]int{}
	for n := range allowed.all() {
		for from := range g.from[n].without(once).all() {
			successor[from] = n
		}
		twice, once = twice.or(once.and(g.from[n])), once.or(g.from[n])
	}
	found := slices.Clone(g.members)
	found.add(g.top)
	for n := range g.members.or(g.owed[catalog.OLMv0]).all() {
		for n != g.top && once.has(n) && !twice.has(n) && !found.has(successor[n]) {
			n = successor[n]
			found.add(n)
		}
	}
	return found
}
