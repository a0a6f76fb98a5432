package forecast

import (
	"slices"
	"strings"

	"github.com/purser/purser/internal/olm/resolution"
)

// convoy is a namespace at one point of a route, in its independent parts. A search for one operator's route resolves
// only its own part. As one InstallPlan serves the whole namespace, the others then make up the rounds that it took.
type convoy struct {
	parts  []*subscriptionAt
	partOf map[string]int // by Subscription
	rounds int
}

func (s *scenario) convoy(ns *namespace, state resolution.Namespace) *convoy {
	catalogs := s.today.visibleFrom(ns)
	if s.next != nil {
		catalogs = slices.Concat(catalogs, s.next.visibleFrom(ns))
	}
	c := &convoy{partOf: map[string]int{}}
	for i, part := range resolution.Split(state, catalogs) {
		c.parts = append(c.parts, &subscriptionAt{scenario: s, namespace: ns, state: part})
		for _, sub := range part.Subscriptions {
			c.partOf[sub.Name] = i
		}
	}
	return c
}

// at returns the position of a Subscription.
func (c *convoy) at(name string) *subscriptionAt {
	own := *c.catchUp(c.partOf[name])
	own.name = name
	return &own
}

// follow takes the convoy to a position that was reached from [convoy.at].
func (c *convoy) follow(p position) {
	to := p.(*subscriptionAt)
	c.parts[c.partOf[to.name]], c.rounds = to, to.rounds
}

func (c *convoy) catchUp(i int) *subscriptionAt {
	part := c.parts[i]
	for part.rounds < c.rounds {
		outcome := resolution.Resolve(part.state)
		plans := outcome.Plans
		if len(outcome.Missing) > 0 { // it comes with the plan of another part
			plans = append(plans, outcome.Missing)
		}
		if stops := part.after(plans[:min(len(plans), c.rounds-part.rounds)]); len(stops) > 0 {
			part = stops[len(stops)-1]
		} else {
			part = part.with(part.state)
			part.rounds = c.rounds
		}
	}
	c.parts[i] = part
	return part
}

func (c *convoy) enter(s *scenario) {
	for i := range c.parts {
		c.parts[i] = c.catchUp(i).in(s).(*subscriptionAt)
	}
}

// whole puts the parts together, and returns the upgrades that led there too.
func (c *convoy) whole() (state resolution.Namespace, passed []passage) {
	for i := range c.parts {
		part := c.catchUp(i)
		state.Name, state.Catalogs = part.state.Name, part.state.Catalogs
		state.Subscriptions = append(state.Subscriptions, part.state.Subscriptions...)
		state.Installed = append(state.Installed, part.state.Installed...)
		passed = append(passed, part.passed...)
	}
	slices.SortFunc(state.Installed, func(a, b *resolution.Operator) int { return strings.Compare(a.Name, b.Name) })
	return state, passed
}
