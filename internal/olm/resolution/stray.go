package resolution

import "slices"

// maxStraySteps bounds the look for a stray answer in one round. Without one, the answer at hand is still one of OLM's.
const maxStraySteps = 100_000

// strayAnswer looks for a bundle that OLM may pass over for no fault of its own.
//
// OLM tries a candidate unless its direct consequences contradict each other. If it fails only later, OLM takes back
// the choices made in between too, and each of those resumes at its next candidate. Which they are depends on chance.
// all has a solution for each group, and s is one of them or stands in for one.
func (p *problem) strayAnswer(s *solution, all []*solution) *Chance {
	for i, late := range s.picks {
		if late.passedOver == nil || p.straySteps > maxStraySteps {
			continue
		}
		passed := late.choice.candidates[:slices.Index(late.choice.candidates, late.node)]
		if !slices.ContainsFunc(passed, func(n *node) bool { return p.plausible(s, s.picks[:i], n) }) {
			continue
		}
		for _, other := range all {
			var before []pick
			if other.picks[0].root() == late.root() {
				other, before = s, s.picks[:i]
			}
			if chance := p.bystander(other, before, late); chance != nil {
				return chance
			}
		}
	}
	return nil
}

// bystander finds a choice of s that can be made while OLM is trying another's, and that has a further candidate.
func (p *problem) bystander(s *solution, before []pick, late pick) *Chance {
	for _, k := range s.picks {
		if k.choice == late.choice || k.depth < late.depth || k.depth > late.depth+1 {
			continue
		}
		for _, n := range k.choice.candidates[slices.Index(k.choice.candidates, k.node)+1:] {
			if n.doubt == nil && n.Name != k.Name && p.plausible(s, before, n) {
				return &Chance{Either: []string{k.Name}, Or: []string{n.Name}}
			}
		}
	}
	return nil
}

// plausible reports whether the direct consequences of adding n to some picks of s agree with each other.
func (p *problem) plausible(s *solution, picks []pick, n *node) bool {
	f := &forced{in: map[*node]bool{}, out: map[*node]bool{}, holders: map[*slot]*node{}}
	for _, k := range picks {
		f.take(k.node)
	}
	f.take(n)
	nodes := p.groupOf(n)
	for f.changed && !f.conflict {
		if p.straySteps += len(nodes); p.straySteps > maxStraySteps {
			return false
		}
		f.changed = false
		f.demand(s.order)
		for _, each := range nodes {
			f.examine(each)
		}
	}
	return !f.conflict
}

func (p *problem) groupOf(n *node) []*node {
	if p.byGroup == nil {
		p.byGroup = map[*node][]*node{}
		for _, each := range p.nodes {
			p.byGroup[each.root()] = append(p.byGroup[each.root()], each)
		}
	}
	return p.byGroup[n.root()]
}

// forced is what follows from some selections without a further choice.
type forced struct {
	in, out           map[*node]bool
	holders           map[*slot]*node
	changed, conflict bool
}

func (f *forced) take(n *node) {
	if f.in[n] {
		return
	}
	f.in[n], f.changed = true, true
	for _, s := range n.slots {
		f.conflict = f.conflict || f.holders[s] != nil
		f.holders[s] = n
	}
}

func (f *forced) examine(n *node) {
	taken := func(s *slot) bool { return f.holders[s] != nil && f.holders[s] != n }
	unmet := func(c *choice) bool { return !slices.ContainsFunc(c.candidates, f.open) }
	if f.open(n) && (n.Properties.Deprecated || slices.ContainsFunc(n.slots, taken) || slices.ContainsFunc(n.needs, unmet)) {
		f.out[n], f.changed = true, true
	}
	if f.in[n] {
		f.conflict = f.conflict || f.out[n]
		f.demand(n.needs)
	}
}

func (f *forced) open(n *node) bool { return !f.out[n] }

// demand takes the candidate of each choice that has only one left.
func (f *forced) demand(choices []*choice) {
	for _, c := range choices {
		switch i := slices.IndexFunc(c.candidates, f.open); {
		case i < 0:
			f.conflict = true
		case !slices.ContainsFunc(c.candidates[i+1:], f.open):
			f.take(c.candidates[i])
		}
	}
}
