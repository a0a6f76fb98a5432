package mirror

import (
	"cmp"
	"container/heap"
	"slices"
)

// chainSearch finds the replaces chain that adds the fewest bundles. OLMv0 reaches the head from every bundle that
// is on the chain or that a link of it succeeds, and from no other. We say that the chain covers those.
type chainSearch struct {
	*graph
	ladder []int // what the chain may be made of, in order; it starts with the first
	edges  []set
	// targets must be covered, and links must be on the chain itself.
	targets, links set
	cost           func(n int) int
}

// partial is the start of a chain.
type partial struct {
	rung      int // its last link, as an index of the ladder
	previous  *partial
	cost      int
	uncovered set
	left      int // the size of uncovered
}

// maxPartials bounds the starts of chains that are followed from one link. With skipRanges that end at their own
// bundle a few suffice; arbitrary skips make the problem a set cover.
const maxPartials = 64

// run returns nil if no chain covers the targets.
func (s *chainSearch) run() []int {
	covers, coverable := make([]set, len(s.ladder)), make([]set, len(s.ladder)+1)
	rungs, onLadder := make([]int, len(s.nodes)), s.newSet()
	coverable[len(s.ladder)] = s.newSet()
	for rung, n := range slices.Backward(s.ladder) {
		covers[rung] = s.edges[n].without(s.links)
		if s.nodes[n].prohibited {
			clear(covers[rung])
		}
		covers[rung].add(n)
		coverable[rung], rungs[n] = coverable[rung+1].or(covers[rung]), rung
		onLadder.add(n)
	}
	var queue partials
	best := make([][]*partial, len(s.ladder))
	offer := func(previous *partial, rung, cost int, uncovered set) {
		if !uncovered.within(coverable[rung]) {
			return
		}
		p := &partial{rung: rung, previous: previous, cost: cost, uncovered: uncovered.without(covers[rung])}
		asGood := func(other *partial) bool { return other.cost <= p.cost && other.uncovered.within(p.uncovered) }
		if len(best[rung]) < maxPartials && !slices.ContainsFunc(best[rung], asGood) {
			p.left, best[rung] = p.uncovered.size(), append(best[rung], p)
			heap.Push(&queue, p)
		}
	}
	offer(nil, 0, 0, s.targets.or(s.links))
	for len(queue) > 0 {
		p := heap.Pop(&queue).(*partial)
		if p.left == 0 {
			return s.chainOf(p)
		}
		for n := range s.edges[s.ladder[p.rung]].and(onLadder).all() {
			if rungs[n] > p.rung {
				offer(p, rungs[n], p.cost+s.cost(n), p.uncovered)
			}
		}
	}
	return nil
}

func (s *chainSearch) chainOf(p *partial) []int {
	var chain []int
	for ; p != nil; p = p.previous {
		chain = append(chain, s.ladder[p.rung])
	}
	slices.Reverse(chain)
	return chain
}

// partials is a heap. Of equally short chains, the one with the newer bundles comes first, as it does for OLM.
type partials []*partial

func (h partials) Len() int      { return len(h) }
func (h partials) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *partials) Push(p any)   { *h = append(*h, p.(*partial)) }

func (h partials) Less(i, j int) bool {
	a, b := h[i], h[j]
	return cmp.Or(cmp.Compare(a.cost, b.cost), cmp.Compare(a.left, b.left), cmp.Compare(a.rung, b.rung)) < 0
}

func (h *partials) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// route returns the cheapest way along edges from one of the goals up to one of the starts, by way of
// the allowed nodes. It leaves out the start, and is nil if there is no way.
func (g *graph) route(edges []set, starts, goals, allowed set, cost func(n int) int) []int {
	above, seen := map[int]int{}, slices.Clone(starts)
	byCost := [][]int{slices.Collect(starts.all())}
	for total := 0; total < len(byCost); total++ {
		for i := 0; i < len(byCost[total]); i++ {
			at := byCost[total][i]
			for _, n := range slices.Backward(slices.Collect(edges[at].without(seen).all())) {
				seen.add(n)
				above[n] = at
				if goals.has(n) {
					var way []int
					for ; !starts.has(n); n = above[n] {
						way = append(way, n)
					}
					return way
				}
				if allowed.has(n) {
					next := total + cost(n)
					byCost = append(byCost, make([][]int, max(next+1-len(byCost), 0))...)
					byCost[next] = append(byCost[next], n)
				}
			}
		}
	}
	return nil
}
