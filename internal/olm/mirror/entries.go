package mirror

import (
	"slices"

	"github.com/purser/purser/catalog"
)

// lengthen puts as many kept entries on the chain as fit between and below its links. So entries are rewritten only
// where they must be, and OLMv0 can choose among the same ones as in the source.
func (g *graph) lengthen(chain, ladder []int, kept set) []int {
	ladder = slices.DeleteFunc(slices.Clone(ladder), func(n int) bool { return !kept.has(n) })
	// leads has the entries from which the next link below can be reached.
	leads, next := g.newSet(), g.newSet()
	links := len(chain)
	for _, n := range slices.Backward(ladder) {
		switch {
		case links > 0 && chain[links-1] == n:
			links--
			clear(next)
		case links < len(chain) && !g.from[n].meets(next):
			continue
		}
		leads.add(n)
		next.add(n)
	}
	longer := []int{ladder[0]}
	for _, n := range ladder[1:] {
		if leads.has(n) && g.from[longer[len(longer)-1]].has(n) {
			longer = append(longer, n)
		}
	}
	return longer
}

// rewire returns the channel of the kept entries, in their order. Each link of the chain replaces the next, and every
// other entry is skipped by one that succeeds it in the source. No edge is lost: a replaces that has to give way
// becomes a skip. Entries that need no change are the source's own.
func (g *graph) rewire(chain []int, kept set) *catalog.Channel {
	edited := map[int]*catalog.Entry{}
	edit := func(n int) *catalog.Entry {
		if edited[n] == nil {
			e := *g.nodes[n].entry
			e.Skips = slices.Clone(e.Skips)
			edited[n] = &e
		}
		return edited[n]
	}
	placed := g.newSet()
	for i, n := range chain {
		placed.add(n)
		if i+1 == len(chain) || g.nodes[n].entry.Replaces == g.nodes[chain[i+1]].Name {
			continue
		}
		e := edit(n)
		if e.Replaces != "" && !slices.Contains(e.Skips, e.Replaces) {
			e.Skips = append(e.Skips, e.Replaces)
		}
		e.Replaces = g.nodes[chain[i+1]].Name
	}
	skipped := map[string]bool{}
	for n := range kept.all() {
		e := g.nodes[n].entry
		if edited[n] != nil {
			e = edited[n]
		}
		for _, name := range e.Skips {
			skipped[name] = true
		}
	}
	for queue := slices.Clone(chain); len(queue) > 0; queue = queue[1:] {
		for n := range g.from[queue[0]].and(kept).without(placed).all() {
			placed.add(n)
			queue = append(queue, n)
			if name := g.nodes[n].Name; !skipped[name] {
				e := edit(queue[0])
				e.Skips = append(e.Skips, name)
			}
		}
	}
	return g.channelOf(kept, edited)
}

func (g *graph) channelOf(kept set, edited map[int]*catalog.Entry) *catalog.Channel {
	channel := &catalog.Channel{Name: g.channel.Name, Deprecation: g.channel.Deprecation, Pos: g.channel.Pos}
	for _, e := range g.channel.Entries {
		switch n := g.byName[e.Name]; {
		case edited[n] != nil:
			channel.Entries = append(channel.Entries, edited[n])
		case kept.has(n):
			channel.Entries = append(channel.Entries, e)
		}
	}
	return channel
}

// wellFormed reports whether opm accepts the edges of a channel whose head is known: every entry is skipped, or is
// reached by following replaces before a skipped one is, and none is reached twice.
func wellFormed(channel *catalog.Channel, head *catalog.Entry) bool {
	unplaced := map[string]*catalog.Entry{}
	for _, e := range channel.Entries {
		unplaced[e.Name] = e
	}
	for _, e := range channel.Entries {
		for _, name := range e.Skips {
			delete(unplaced, name)
		}
	}
	chain := map[string]bool{}
	for e := head; e != nil; e = unplaced[e.Replaces] {
		delete(unplaced, e.Name)
		if chain[e.Name] = true; chain[e.Replaces] {
			return false
		}
	}
	return len(unplaced) == 0
}
