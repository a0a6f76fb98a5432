package resolution

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/requirement"
)

// problem is the input of one round: every candidate that can be reached from the Subscriptions and the installed CSVs.
type problem struct {
	ns        Namespace
	installed map[string]*node
	providers requirement.Index[*node] // the installed CSVs
	nodes     []*node
	known     map[nodeKey]*node
	lists     map[listKey][]*node
	slots     map[slotKey]*slot
	// mandatory has a choice for each Subscription, and for each CSV that has none.
	mandatory []*choice
	// failures are those that need no search.
	failures []Failure
	steps    int

	straySteps int
	byGroup    map[*node][]*node // by root; see groupOf
}

// node is a candidate.
type node struct {
	*Operator
	installed bool
	succeeds  *node // the installed CSV, for a Subscription's candidate
	slots     []*slot
	needs     []*choice
	// doubt is set on a stand-in for the candidates that cannot be known.
	doubt *Doubt

	selectedFor *choice // during a search
	level       int     // during a search: the depth of its requirements
	link        *node   // towards the node that stands for its group
}

// choice asks for one of its candidates, the earlier the better.
type choice struct {
	candidates []*node
	// It is a Subscription's, or a requirement of owner's, or else it keeps a CSV that has no Subscription.
	subscription *Subscription
	owner        *node
	requirement  *requirement.Requirement
}

// slot is something that at most one selected candidate may have.
type slot struct {
	slotKey
	first  *node
	holder *node // during a search
}

// slotKey is a package, an API, or the position of an installed CSV, which its successor takes.
type slotKey struct {
	pkg, csv string
	api      fbc.GVK
}

type nodeKey struct {
	catalog *Catalog
	entry   *catalog.Entry
}

type listKey struct {
	own         *Catalog
	requirement string
}

// nodeCost is what making a node counts for, in steps.
const nodeCost = 10

func (p *problem) exhausted() bool { return p.steps > MaxSteps }

func newProblem(ns Namespace) *problem {
	p := &problem{ns: ns, installed: map[string]*node{}, known: map[nodeKey]*node{}, lists: map[listKey][]*node{},
		slots: map[slotKey]*slot{}}
	for _, o := range slices.SortedFunc(slices.Values(ns.Installed), func(a, b *Operator) int {
		return cmp.Or(cmp.Compare(a.Properties.Package, b.Properties.Package), cmp.Compare(a.Name, b.Name))
	}) {
		n := p.addNode(o)
		n.installed = true
		p.claim(n, slotKey{csv: o.Name})
		p.installed[o.Name] = n
		p.providers.Add(n, o.Properties)
	}
	subscribed := map[string]bool{}
	for i := range ns.Subscriptions {
		sub := &ns.Subscriptions[i]
		subscribed[sub.Installed] = true
		p.addSubscription(sub)
	}
	for _, n := range p.nodes[:len(ns.Installed)] {
		if !subscribed[n.Name] {
			p.mandatory = append(p.mandatory, &choice{candidates: []*node{n}})
		}
	}
	for i := 0; i < len(p.nodes) && !p.exhausted(); i++ {
		p.addNeeds(p.nodes[i])
	}
	return p
}

func (p *problem) addNode(o *Operator) *node {
	n := &node{Operator: o}
	p.nodes = append(p.nodes, n)
	p.steps += nodeCost
	if o.Properties.Package != "" {
		p.claim(n, slotKey{pkg: o.Properties.Package})
	}
	for _, api := range o.Properties.APIs {
		p.claim(n, slotKey{api: api})
	}
	return n
}

// claim may give a node one slot twice. It then conflicts with itself, as in OLM.
func (p *problem) claim(n *node, key slotKey) {
	s := p.slots[key]
	if s == nil {
		s = &slot{slotKey: key, first: n}
		p.slots[key] = s
	}
	n.slots = append(n.slots, s)
	join(n, s.first)
}

func (p *problem) nodeOf(c *Catalog, e entry) *node {
	key := nodeKey{c, e.Entry}
	if p.known[key] == nil {
		p.known[key] = p.addNode(c.operator(e))
	}
	return p.known[key]
}

// standIn has the package or API that whatever meets r must have, so that it is passed over where they all would be.
func (p *problem) standIn(r *requirement.Requirement, doubt *Doubt) *node {
	properties := &requirement.Bundle{}
	switch {
	case r == nil:
	case r.Kind == requirement.Package:
		properties.Package = r.Package
	case r.Kind == requirement.API:
		properties.APIs = []fbc.GVK{r.API}
	}
	n := p.addNode(&Operator{Bundle: &catalog.Bundle{}, Properties: properties})
	n.doubt = doubt
	return n
}

func (p *problem) fail(f Failure) {
	if !slices.ContainsFunc(p.failures, func(other Failure) bool { return other.Message == f.Message }) {
		p.failures = append(p.failures, f)
	}
}

func (p *problem) addSubscription(sub *Subscription) {
	c := &choice{subscription: sub}
	from, current := p.ns.CatalogOf(sub), p.installed[sub.Installed]
	if from != nil && from.Content == nil {
		c.candidates = []*node{p.standIn(nil, &Doubt{Catalog: from,
			Message: fmt.Sprintf("Subscription %s uses catalog %s, which was not given", sub.Name, from)})}
		p.mandatory = append(p.mandatory, c)
		return
	}
	var installed *catalog.Bundle
	if current != nil {
		installed = current.Bundle
	}
	entries, failure := subscriptionCandidates(sub, from, installed)
	if failure != nil {
		failure.Subscription = sub.Name
		p.fail(*failure)
		return
	}
	for _, e := range entries {
		n := p.nodeOf(from, e)
		if current != nil && n.succeeds != current {
			n.succeeds = current
			p.claim(n, slotKey{csv: current.Name})
		}
		c.candidates = append(c.candidates, n)
	}
	if current != nil {
		c.candidates = append(c.candidates, current)
	}
	for _, n := range c.candidates {
		join(n, c.candidates[0])
	}
	p.mandatory = append(p.mandatory, c)
}

func (p *problem) addNeeds(n *node) {
	if len(n.Properties.Invalid) > 0 {
		p.fail(invalidRequirement(n))
	}
	for i := range n.Properties.Requires {
		c := &choice{owner: n, requirement: &n.Properties.Requires[i]}
		c.candidates = p.candidatesFor(c)
		if len(c.candidates) > 0 {
			join(n, c.candidates[0])
		}
		n.needs = append(n.needs, c)
	}
}

// candidatesFor lists what meets a requirement, in OLM's order of preference.
func (p *problem) candidatesFor(c *choice) []*node {
	key := listKey{requirement: c.requirement.String()}
	if !c.owner.installed { // an installed CSV has forgotten its catalog
		key.own = c.owner.Catalog
	}
	if list, ok := p.lists[key]; ok {
		return list
	}
	var list []*node
	evaluated := true
	for n, verdict := range p.providers.Candidates(*c.requirement) {
		evaluated = evaluated && verdict == requirement.Met
		if verdict == requirement.Met {
			list = append(list, n)
		}
	}
	for _, from := range byPreference(p.ns.Catalogs, key.own, p.ns.Name) {
		if from.Content == nil {
			list = append(list, p.standIn(c.requirement, &Doubt{Catalog: from, Message: fmt.Sprintf(
				"%s requires %s, for which OLM would look in catalog %s, which was not given", c.owner.Name, c.requirement, from)}))
			continue
		}
		found := from.Content.providers(*c.requirement)
		evaluated = evaluated && found.evaluated
		if found.broken != nil { // the stand-in keeps the requirement from being blamed too
			p.fail(found.broken.failure(from))
			list = append(list, p.standIn(nil, &Doubt{}))
		}
		for _, e := range found.entries {
			list = append(list, p.nodeOf(from, e))
		}
	}
	if !evaluated { // first, because a CSV that is selected anyway may pass the rule
		list = slices.Insert(list, 0, p.standIn(nil, &Doubt{CEL: true,
			Message: fmt.Sprintf("%s requires %s, and purser does not evaluate CEL", c.owner.Name, c.requirement)}))
	}
	for _, n := range list {
		join(n, list[0])
	}
	p.steps += len(list)
	p.lists[key] = list
	return list
}

// groups splits the mandatory choices into those that cannot affect each other, and keeps their order.
func (p *problem) groups() [][]*choice {
	var groups [][]*choice
	index := map[*node]int{}
	for _, c := range p.mandatory {
		root := c.candidates[0].root()
		if _, ok := index[root]; !ok {
			index[root] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[root]] = append(groups[index[root]], c)
	}
	return groups
}

func (n *node) root() *node {
	for n.link != nil {
		n.link = cmp.Or(n.link.link, n.link)
		n = n.link
	}
	return n
}

func join(a, b *node) {
	if a, b := a.root(), b.root(); a != b {
		a.link = b
	}
}
