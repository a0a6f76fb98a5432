package mirror

import (
	"fmt"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/resolution"
)

// OLMv0 upgrades the operators of a namespace together. So a path of edges is not enough where one requires another:
// the shortest paths may have no two bundles that fit each other along the way.

// resolve runs OLMv0 on a namespace that has one catalog.
func resolve(ns resolution.Namespace, from *resolution.Catalog) *resolution.Outcome {
	ns.Catalogs, ns.Subscriptions = []*resolution.Catalog{from}, slices.Clone(ns.Subscriptions)
	for i := range ns.Subscriptions {
		ns.Subscriptions[i].Source = from.Name
	}
	return resolution.Resolve(ns)
}

// blocked returns the Subscriptions that the source takes as far as the mirror's head, and that stop short of it
// in the mirror because of a requirement. If only the mirror fails the namespace, it is all that do not get there.
// If there are any, it also returns what happens with the source.
func (p *planner) blocked(ns resolution.Namespace, mirror *resolution.Catalog) ([]resolution.Subscription, *resolution.Outcome) {
	got := resolve(ns, mirror)
	if len(got.Held)+len(got.Failures) == 0 {
		return nil, nil
	}
	source := resolve(ns, p.source)
	breaks := len(got.Failures) > 0 && len(source.Failures) == 0 && source.Unknown == nil
	var blocked []resolution.Subscription
	for _, sub := range ns.Subscriptions {
		channel := sub.Channel
		if path := source.Path(sub.Name); len(path) > 0 {
			channel = path[len(path)-1].Channel
		}
		head := mirror.Content.Graph(sub.Package, channel).Head()
		if head != nil && (breaks || reaches(source, sub, head.Bundle)) && !reaches(got, sub, head.Bundle) {
			blocked = append(blocked, sub)
		}
	}
	return blocked, source
}

func reaches(o *resolution.Outcome, sub resolution.Subscription, head *catalog.Bundle) bool {
	end := o.Start.Operator(sub.Installed)
	if path := o.Path(sub.Name); len(path) > 0 {
		end = path[len(path)-1].Operator
	}
	return end != nil && (end.Name == head.Name || end.Version.Compare(head.Version) >= 0)
}

// blockedNamespaces counts the blocked Subscriptions of all namespaces.
func (p *planner) blockedNamespaces() (count int) {
	mirror := p.asMirror(p.catalog())
	for _, ns := range p.installed.namespaces {
		blocked, _ := p.blocked(ns, mirror)
		count += len(blocked)
	}
	return count
}

// unblockNamespaces keeps, for a namespace that is blocked, the steps that it takes in the source, and then drops
// each that it can do without.
func (p *planner) unblockNamespaces() error {
	mirror := p.asMirror(p.catalog())
	for _, ns := range p.installed.namespaces {
		blocked, source := p.blocked(ns, mirror)
		if len(blocked) == 0 {
			continue
		}
		var added []*want
		for _, step := range slices.Concat(source.Plans...) {
			if plan := p.plan(step.Package); plan.allows(step.Channel, step.Bundle) && !plan.links(step.Channel, step.Bundle) {
				reason := fmt.Sprintf("without it, requirements hold back %s", subscriptionName(ns, blocked[0]))
				added = append(added, plan.want(wantStep, step.Channel, step.Bundle, reason))
			}
		}
		if err := p.dropSpareSteps(ns, added); err != nil {
			return err
		}
		if err := p.addProviders(); err != nil {
			return err
		}
		mirror = p.asMirror(p.catalog())
	}
	return nil
}

func (p *planner) dropSpareSteps(ns resolution.Namespace, added []*want) error {
	count := func() (int, error) {
		if err := p.solve(); err != nil {
			return 0, err
		}
		blocked, _ := p.blocked(ns, p.asMirror(p.catalog()))
		return len(blocked), nil
	}
	least, err := count()
	for i := 0; err == nil && i < len(added); i++ {
		plan := p.plan(added[i].bundle.Package)
		before := *plan
		plan.unwant(added[i])
		var blocked int
		if blocked, err = count(); blocked > least {
			*plan = before
		}
	}
	return err
}

func subscriptionName(ns resolution.Namespace, sub resolution.Subscription) string {
	if ns.Name == "" {
		return sub.Installed
	}
	return "Subscription " + ns.Name + "/" + sub.Name
}

// reportBlocked warns of the Subscriptions that stay blocked, at the location that at gives for their package.
func (p *planner) reportBlocked(mirror *resolution.Catalog, at func(pkg string) diag.Pos, skip func(pkg string) bool) {
	for _, ns := range p.installed.namespaces {
		blocked, _ := p.blocked(ns, mirror)
		if len(blocked) == 0 || slices.ContainsFunc(ns.Subscriptions, func(sub resolution.Subscription) bool { return skip(sub.Package) }) {
			continue
		}
		var causes []resolution.Failure
		got := resolve(ns, mirror)
		for _, hold := range got.Held {
			if hold.Subscription == blocked[0].Name {
				causes = append(causes, hold.Failure)
			}
		}
		if causes = append(causes, got.Failures...); len(causes) > 0 {
			name := subscriptionName(ns, blocked[0])
			p.found.Add(strandedInstall, at(blocked[0].Package), name,
				fmt.Sprintf("%s gets further with the source than with the mirror: %s", name, causes[0].Message),
				"widen the version ranges of the operators that it requires, or that require it").Severity = diag.Warning
		}
	}
}
