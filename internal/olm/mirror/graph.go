package mirror

import (
	"slices"
	"sort"

	"github.com/blang/semver/v4"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/requirement"
	"github.com/purser/purser/release"
)

// graph has the upgrades of one channel of the source, which are the only ones that a mirror may have.
// Its nodes are numbered in release order.
type graph struct {
	channel *catalog.Channel
	source  *catalog.Graph
	nodes   []node
	byName  map[string]int
	head    int
	entries set // the nodes that are not outsiders
	// from has, for each node, those that may upgrade to it. rising has those of them for which OLMv1 would do so.
	from, rising []set
	falls        bool // the two differ
}

// node is an entry of the channel, or an outsider: an installed bundle that the channel does not hold.
type node struct {
	*catalog.Bundle
	entry *catalog.Entry // nil for an outsider
	// newest is the highest release of the entry's version in the channel.
	newest int
	// prohibited is set by the property olm.deprecated.
	prohibited bool
}

// newGraph takes a channel that has a single head, and a versioned bundle for each entry.
func newGraph(channel *catalog.Channel, source *catalog.Graph, installed []*catalog.Bundle) *graph {
	g := &graph{channel: channel, source: source, byName: map[string]int{}}
	add := func(n node) {
		if _, known := g.byName[n.Name]; !known {
			g.byName[n.Name], g.nodes = 0, append(g.nodes, n)
		}
	}
	for _, e := range channel.Entries {
		add(node{Bundle: e.Bundle, entry: e, prohibited: requirement.Parse(e.Bundle.Properties()).Deprecated})
	}
	for _, b := range installed {
		add(node{Bundle: b})
	}
	release.Sort(g.nodes, func(n node) (release.Version, string) { return n.Version, n.Name })
	g.entries = g.newSet()
	newest := -1
	for i, n := range slices.Backward(g.nodes) {
		g.byName[n.Name] = i
		if n.entry == nil {
			continue
		}
		if newest < 0 || !g.nodes[newest].Version.Semver.EQ(n.Version.Semver) {
			newest = i
		}
		g.entries.add(i)
		g.nodes[i].newest = newest
		if g.nodes[newest].Version.Compare(n.Version) == 0 { // build metadata that is no release has no order
			g.nodes[i].newest = i
		}
	}
	g.head = g.byName[g.source.Head().Name]
	g.findEdges()
	g.findRising()
	return g
}

func (g *graph) newSet() set { return newSet(len(g.nodes)) }

// findEdges leaves out a skipRange's way down, except where an OLM takes it in the source too.
func (g *graph) findEdges() {
	versioned := g.newSet()
	for i, n := range g.nodes {
		if n.Err == nil {
			versioned.add(i)
		}
	}
	g.from = make([]set, len(g.nodes))
	for i, n := range g.nodes {
		g.from[i] = g.newSet()
		if n.entry == nil {
			continue
		}
		g.from[i] = g.inSkipRange(i).and(versioned)
		for _, named := range g.named(i) {
			g.from[i].add(named)
		}
	}
	for i, n := range g.nodes {
		for _, olm := range bothOLMs {
			if next := g.source.Next(olm, n.Bundle); next != nil {
				if to := g.byName[next.Name]; !g.from[to].has(i) && g.nodes[to].entry.Succeeds(n.Bundle) {
					g.from[to].add(i)
				}
			}
		}
	}
}

var bothOLMs = []catalog.OLM{catalog.OLMv0, catalog.OLMv1}

// named returns the other nodes that an entry replaces or skips.
func (g *graph) named(n int) []int {
	var nodes []int
	for _, name := range append([]string{g.nodes[n].entry.Replaces}, g.nodes[n].entry.Skips...) {
		if i, ok := g.byName[name]; ok && i != n {
			nodes = append(nodes, i)
		}
	}
	return nodes
}

// inSkipRange returns the nodes below n that its skipRange contains, without trying each.
func (g *graph) inSkipRange(n int) set {
	found, text := g.newSet(), g.nodes[n].entry.SkipRange
	if text == "" {
		return found
	}
	contains, _ := fbc.ParseRange(text)
	position := func(v semver.Version) int {
		return sort.Search(n, func(i int) bool { return g.nodes[i].Version.Semver.GTE(v) })
	}
	end := n
	for _, cut := range slices.Backward(fbc.RangeCuts(text)) {
		start := position(cut)
		if contains != nil && contains(cut) {
			found.addRange(start, end)
		}
		end = start
	}
	return found
}

// findRising keeps the edges to a bundle that OLMv1 prefers: not deprecated first, and then the higher.
func (g *graph) findRising() {
	deprecated := g.newSet()
	for i := range g.entries.all() {
		if g.nodes[i].Deprecation != "" {
			deprecated.add(i)
		}
	}
	g.rising = make([]set, len(g.nodes))
	for i, from := range g.from {
		worse := g.newSet()
		worse.addRange(0, i)
		if deprecated.has(i) {
			worse = worse.and(deprecated)
		} else {
			worse = worse.or(deprecated)
		}
		g.rising[i] = from
		if falling := from.and(g.entries).without(worse); !falling.empty() {
			g.rising[i], g.falls = from.without(falling), true
		}
	}
}

// below returns top and the nodes from which some edges lead to it, by way of the given nodes only.
func (g *graph) below(top int, through set) set {
	found := g.newSet()
	found.add(top)
	for queue := []int{top}; len(queue) > 0; queue = queue[1:] {
		for n := range g.from[queue[0]].without(found).all() {
			found.add(n)
			if through.has(n) {
				queue = append(queue, n)
			}
		}
	}
	return found
}

// ladder returns the entries that may form the replaces chain under top, in order. They are those that OLMv0
// follows in a channel that ends at top, and then those that it follows in the source. So a bundle that its
// publisher skips is never made a step of an upgrade.
func (g *graph) ladder(top int) []int {
	history, skipped := g.newSet(), g.newSet()
	history.add(top)
	for queue := []int{top}; len(queue) > 0; queue = queue[1:] {
		for _, n := range g.named(queue[0]) {
			if slices.Contains(g.nodes[queue[0]].entry.Skips, g.nodes[n].Name) {
				skipped.add(n)
			}
			if g.entries.has(n) && !history.has(n) {
				history.add(n)
				queue = append(queue, n)
			}
		}
	}
	var ladder []int
	taken := g.newSet()
	for n, ok := top, true; ok && g.entries.has(n) && !taken.has(n) && (n == top || !skipped.has(n)); {
		ladder = append(ladder, n)
		taken.add(n)
		n, ok = g.byName[g.nodes[n].entry.Replaces]
	}
	if live := g.source.Candidates(); !slices.Contains(live, g.nodes[top].entry) {
		for _, e := range live {
			if n := g.byName[e.Name]; n < top && !taken.has(n) && !skipped.has(n) {
				ladder = append(ladder, n)
			}
		}
	}
	return ladder
}

// standIn returns the entry that OLMv0 installs in place of a head that has the property olm.deprecated.
func (g *graph) standIn() (n int, ok bool) {
	if !g.nodes[g.head].prohibited || len(g.source.Candidates()) == 0 {
		return 0, false
	}
	return g.byName[g.source.Candidates()[0].Name], true
}

// sourcePath returns the hops that olm makes from a node in the source.
func (g *graph) sourcePath(olm catalog.OLM, from int) []int {
	var path []int
	for b := g.source.Next(olm, g.nodes[from].Bundle); b != nil && len(path) < len(g.nodes); b = g.source.Next(olm, b) {
		path = append(path, g.byName[b.Name])
	}
	return path
}
