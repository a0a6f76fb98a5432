package resolution

import (
	"iter"
	"maps"
	"slices"
)

// solution is the result of one search. It has picks, a clash or a doubt.
type solution struct {
	order []*choice
	picks []pick
	clash *clash
	doubt *Doubt
}

// pick is a selected candidate.
type pick struct {
	*node
	choice *choice
	// depth counts the choices that lead to this one.
	depth int
	// passedOver says what was wrong with the choice's first candidate, if this is another.
	passedOver *clash
}

// deadEnd says that no answer contains all of the nodes to blame.
type deadEnd struct {
	blame map[*node]bool
	clash *clash
}

// search is OLM's: a queue of choices, first in, first out, each of which takes its first candidate that leads to an
// answer. When it goes back it skips the selections that had no part in the dead end. That finds the same answer,
// and keeps the work for one operator that cannot be satisfied from doubling with each bystander.
type search struct {
	*problem
	queue []*choice
	picks []pick
	doubt *Doubt
}

// solve searches with the mandatory choices in the given order.
func (p *problem) solve(order []*choice) *solution {
	s := &search{problem: p}
	result := &solution{order: order}
	// A CSV with no Subscription is selected before any choice is made, and its requirements take its turn.
	for _, c := range order {
		if c.subscription != nil {
			s.queue = append(s.queue, c)
		} else if result.clash == nil {
			result.clash = s.trySelect(c, c.candidates[0])
		}
	}
	if result.clash == nil {
		switch end := s.continueAt(0); {
		case s.doubt != nil:
			result.doubt = s.doubt
		case end != nil:
			result.clash = end.clash
		default:
			result.picks = slices.Clone(s.picks)
		}
	}
	for len(s.picks) > 0 {
		s.unselect()
	}
	return result
}

// continueAt makes the choices from the ith on. It returns nil when they are made, or when it has set s.doubt.
func (s *search) continueAt(i int) *deadEnd {
	for i < len(s.queue) && s.isMet(s.queue[i]) {
		i++
	}
	if i == len(s.queue) {
		return nil
	}
	c := s.queue[i]
	end := &deadEnd{blame: map[*node]bool{c.owner: true}}
	var first *clash
	for _, n := range c.candidates {
		if s.exhausted() {
			s.doubt = limitDoubt()
			return nil
		}
		why := s.trySelect(c, n)
		if why != nil {
			end.blame[why.holder] = true
		} else {
			s.picks[len(s.picks)-1].passedOver = first
			if n.doubt != nil {
				s.doubt = n.doubt
				return nil
			}
			later := s.continueAt(i + 1)
			if later == nil {
				return nil
			}
			s.unselect()
			if !later.blame[n] {
				return later
			}
			delete(later.blame, n)
			maps.Copy(end.blame, later.blame)
			s.steps += len(later.blame)
			why = later.clash
		}
		if first == nil {
			first = why
		}
		// What keeps a Subscription from staying as it is says more than what keeps it from upgrading.
		if end.clash == nil || c.subscription != nil && n.installed {
			end.clash = why
		}
	}
	if end.clash == nil {
		end.clash = &clash{problem: s.problem, choice: c, ownerFor: c.owner.selectedFor}
	}
	return end
}

func (s *search) isMet(c *choice) bool {
	s.steps += len(c.candidates)
	return slices.ContainsFunc(c.candidates, func(n *node) bool { return n.selectedFor != nil })
}

// trySelect selects n and queues its requirements, or says why it cannot.
func (s *search) trySelect(c *choice, n *node) *clash {
	s.steps++
	if n.Properties.Deprecated {
		return s.clashAt(c, n, nil)
	}
	for i, slot := range n.slots {
		if slot.holder != nil {
			why := s.clashAt(c, n, slot)
			release(n.slots[:i])
			return why
		}
		slot.holder = n
	}
	n.selectedFor = c
	depth := 0
	if c.owner != nil {
		depth = c.owner.level
	}
	if n.level = depth + 1; c.keepsCSV() {
		n.level = 0
	}
	s.picks = append(s.picks, pick{node: n, choice: c, depth: depth})
	s.queue = append(s.queue, n.needs...)
	return nil
}

func (s *search) clashAt(c *choice, n *node, over *slot) *clash {
	why := &clash{problem: s.problem, choice: c, candidate: n, slot: over}
	if c.owner != nil {
		why.ownerFor = c.owner.selectedFor
	}
	if over != nil {
		why.holder, why.holderFor = over.holder, over.holder.selectedFor
	}
	return why
}

// unselect takes back the latest selection.
func (s *search) unselect() {
	n := s.picks[len(s.picks)-1].node
	s.picks, s.queue = s.picks[:len(s.picks)-1], s.queue[:len(s.queue)-len(n.needs)]
	n.selectedFor = nil
	release(n.slots)
}

func release(slots []*slot) {
	for _, slot := range slots {
		slot.holder = nil
	}
}

// otherAnswer looks for an order of the mandatory choices that selects other bundles. OLM takes them in the order of
// a Go map, so either may happen.
func (p *problem) otherAnswer(s *solution, all []*solution) (*Chance, *Doubt) {
	ours, stray := s.names(), p.strayAnswer(s, all)
	for order := range s.otherOrders() {
		other := p.solve(order)
		if p.exhausted() {
			break // the answer at hand is still one of OLM's
		}
		if other.doubt != nil {
			return nil, other.doubt
		}
		if theirs := other.names(); !slices.Equal(ours, theirs) {
			return &Chance{Either: without(ours, theirs), Or: without(theirs, ours)}, nil
		}
		if stray == nil {
			stray = p.strayAnswer(other, all)
		}
	}
	return stray, nil
}

// otherOrders yields all orders of a few choices. Of many it yields the reverse, which swaps every pair, and
// puts first each choice that did not get its first candidate.
func (s *solution) otherOrders() iter.Seq[[]*choice] {
	const few = 4
	return func(yield func([]*choice) bool) {
		if len(s.order) <= few {
			for _, order := range permutations(s.order)[1:] {
				if !yield(order) {
					return
				}
			}
			return
		}
		reversed := slices.Clone(s.order)
		slices.Reverse(reversed)
		if !yield(reversed) {
			return
		}
		selected := map[*node]bool{}
		for _, pick := range s.picks {
			selected[pick.node] = true
		}
		for i, c := range s.order {
			if i > 0 && !selected[c.candidates[0]] && !yield(moveToFront(s.order, i)) {
				return
			}
		}
	}
}

// permutations starts with the order given.
func permutations(order []*choice) [][]*choice {
	if len(order) <= 1 {
		return [][]*choice{order}
	}
	var all [][]*choice
	for i := range order {
		moved := moveToFront(order, i)
		for _, rest := range permutations(moved[1:]) {
			all = append(all, slices.Concat(moved[:1], rest))
		}
	}
	return all
}

func moveToFront(order []*choice, i int) []*choice {
	return slices.Concat(order[i:i+1], order[:i], order[i+1:])
}

func (s *solution) names() []string {
	names := make([]string, len(s.picks))
	for i, pick := range s.picks {
		names[i] = pick.Name
	}
	slices.Sort(names)
	return names
}

// without takes sorted lists.
func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, found := slices.BinarySearch(others, name)
		return found
	})
}
