package forecast

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/cluster"
	"github.com/purser/purser/internal/olm/edge"
	"github.com/purser/purser/internal/olm/openshift"
	"github.com/purser/purser/internal/olm/resolution"
)

// installModes returns those that the namespace's operators are used in, or nil if that is not known.
func (ns *namespace) installModes() []string {
	if ns.group == nil || len(ns.group.Targets()) == 0 {
		return nil
	}
	return edge.InstallModes(ns.name, ns.group.Targets())
}

func (s *scenario) hops(steps []resolution.Step) []hop {
	hops := make([]hop, len(steps))
	for i, step := range steps {
		hops[i] = s.hop(step.Bundle, s.sourceOf(step.Catalog))
	}
	return hops
}

func (s *scenario) subscribed(r *resolved, sub *cluster.Subscription, start *subscriptionAt) *operator {
	input := start.subscription()
	op := &operator{object: &sub.Object, olm: catalog.OLMv0, pkg: input.Package, modes: r.installModes(),
		path: s.hops(r.Path(sub.Name)), endless: r.Unknown != nil, start: start}
	if input.Channel != "" {
		op.channels = []string{input.Channel}
	}
	if r.group != nil && len(r.group.Targets()) == 1 {
		op.watched = r.group.Targets()[0]
	}
	if installed := start.state.Operator(input.Installed); installed != nil {
		op.installed, op.csv = installed.Bundle, s.state.CSV(r.name, installed.Name)
	} else if r.unread && input.Installed != "" {
		op.installed = &catalog.Bundle{Name: input.Installed, Err: errNotRead}
	}
	if source := s.sourceOf(r.Start.CatalogOf(input)); source != nil && op.installed != nil {
		op.listed = s.hop(source.content.Package(op.pkg).Bundle(op.installed.Name), source)
	}
	return op
}

func (s *scenario) checkSubscription(r *resolved, op *operator) {
	start := op.start.(*subscriptionAt)
	if p := start.pkg(); p != nil {
		s.checkDeprecations(op, p)
		s.checkReleases(op, p)
	}
	if slices.ContainsFunc(op.path, func(h hop) bool { return slices.Contains(r.Loop, h.bundle.Name) }) {
		op.endless = true
		op.judge(NeverSettles)
		return
	}
	for _, hold := range r.Held {
		if hold.Subscription == op.object.Name {
			op.judge(HeldBack)
			s.findings.Report(heldBack, about(op.object, "",
				fmt.Sprintf("%s is held back at %s, and OLM shows no error: it skips the upgrade to %s because %s", op.object,
					op.end().Name, hold.Wanted.Name, hold.Message), cmp.Or(wayPast(r.end.at(start.name), hold), r.remedy(hold.Failure))))
			return
		}
	}
	if !r.unread {
		s.reportStranded(op, r.end.at(start.name))
	}
}

// wayPast words a route to the bundle that is skipped, or to a later one. It may be empty.
func wayPast(from position, hold resolution.Hold) string {
	way := findRoute(from, func(p position) bool {
		return p.bundle() != nil && p.bundle().Version.Compare(hold.Wanted.Version) >= 0
	})
	if way == nil {
		return ""
	}
	return way.String()
}

// subscriptionAt is a Subscription at one point of a route, with the rest of its part of the namespace.
type subscriptionAt struct {
	scenario  *scenario
	namespace *namespace
	state     resolution.Namespace
	name      string
	passed    []passage
	rounds    int // that led here
}

func (p *subscriptionAt) with(state resolution.Namespace) *subscriptionAt {
	moved := *p
	moved.state = state
	return &moved
}

func (p *subscriptionAt) subscription() *resolution.Subscription {
	i := slices.IndexFunc(p.state.Subscriptions, func(sub resolution.Subscription) bool { return sub.Name == p.name })
	return &p.state.Subscriptions[i]
}

func (p *subscriptionAt) content() *resolution.Content {
	if from := p.state.CatalogOf(p.subscription()); from != nil {
		return from.Content
	}
	return nil
}

func (p *subscriptionAt) pkg() *catalog.Package {
	if content := p.content(); content != nil {
		return content.Package(p.subscription().Package)
	}
	return nil
}

func (p *subscriptionAt) bundle() *catalog.Bundle {
	if o := p.state.Operator(p.subscription().Installed); o != nil {
		return o.Bundle
	}
	return nil
}

func (p *subscriptionAt) trail() []passage { return p.passed }

func (p *subscriptionAt) key() string {
	parts := []string{p.subscription().Installed}
	for _, sub := range p.state.Subscriptions {
		parts = append(parts, sub.Channel)
	}
	return strings.Join(parts, "\x00")
}

func (p *subscriptionAt) limit() openshift.Max {
	o := p.state.Operator(p.subscription().Installed)
	switch {
	case o == nil:
		return openshift.Max{}
	case o.Catalog != nil:
		return openshift.MaxVersion(o.Bundle.Properties())
	}
	return limitOfCSV(p.scenario.state.CSV(p.namespace.name, o.Name))
}

func (p *subscriptionAt) setting() string {
	if channel := p.subscription().Channel; channel != "" {
		return "channel " + channel
	}
	return "package " + p.subscription().Package
}

func (p *subscriptionAt) automatic() bool { return p.namespace.manual == nil }

func (p *subscriptionAt) in(s *scenario) position {
	moved := p.with(p.state)
	moved.scenario, moved.state.Catalogs = s, s.visibleFrom(p.namespace)
	return moved
}

func (p *subscriptionAt) standing() (standing, *catalog.Bundle) {
	sub, installed := p.subscription(), p.bundle()
	if from := p.state.CatalogOf(sub); from != nil && from.Content == nil {
		return unjudged, nil
	}
	pkg := p.pkg()
	if pkg == nil {
		return broken, nil
	}
	best, newest := broken, (*catalog.Bundle)(nil)
	for _, channel := range pkg.Channels {
		graph := p.content().Graph(pkg.Name, channel.Name)
		if sub.Channel != "" && sub.Channel != channel.Name || graph.Head() == nil || graph.Head().Bundle == nil {
			continue
		}
		if !graph.Stranded(catalog.OLMv0, installed) {
			return served, graph.Head().Bundle
		}
		if head := graph.Head().Bundle; newest == nil || head.Version.Compare(newest.Version) > 0 {
			best, newest = stranded, head
		}
	}
	if best == stranded && installed.Version.Compare(newest.Version) > 0 {
		return ahead, newest
	}
	return best, newest
}

func (p *subscriptionAt) upgrades() ([]position, bool) {
	outcome := resolution.Resolve(p.state)
	if len(outcome.Plans) == 0 && (outcome.Failures != nil || outcome.Unknown != nil) {
		// Another operator may be what stops the namespace, and that has a finding and a step of its own.
		alone := resolution.Namespace{Name: p.state.Name, Catalogs: p.state.Catalogs,
			Subscriptions: []resolution.Subscription{*p.subscription()}}
		if installed := p.state.Operator(p.subscription().Installed); installed != nil {
			alone.Installed = append(alone.Installed, installed)
		}
		outcome = resolution.Resolve(alone)
	}
	var stops []position
	for i, stop := range p.after(outcome.Plans) {
		if slices.ContainsFunc(outcome.Plans[i], func(step resolution.Step) bool { return step.Subscription == p.name }) {
			stops = append(stops, stop)
		}
	}
	return stops, outcome.Unknown == nil
}

// after returns the position that each plan leaves.
func (p *subscriptionAt) after(plans [][]resolution.Step) []*subscriptionAt {
	stops := make([]*subscriptionAt, len(plans))
	state, passed := p.state, slices.Clip(p.passed)
	for round, plan := range plans {
		state = state.After(plan)
		for i, h := range p.scenario.hops(plan) {
			passed = append(passed, passage{plan[i].Subscription, h})
		}
		stops[round] = p.with(state)
		stops[round].passed, stops[round].rounds = passed, p.rounds+round+1
	}
	return stops
}

// alternatives are its other channels and then, if it is held back, those of the Subscriptions that hold it.
func (p *subscriptionAt) alternatives() []alternative {
	others := p.inOtherChannels()
	if len(p.state.Subscriptions) == 1 {
		return others
	}
	for _, hold := range resolution.Resolve(p.state).Held {
		for _, name := range hold.Involved {
			exists := slices.ContainsFunc(p.state.Subscriptions, func(sub resolution.Subscription) bool { return sub.Name == name })
			if hold.Subscription != p.name || name == p.name || !exists {
				continue
			}
			neighbour := p.with(p.state)
			neighbour.name = name
			for _, other := range neighbour.inOtherChannels() {
				if standing, _ := other.position.standing(); standing == served {
					other.neighbour, other.position = name, p.with(other.position.(*subscriptionAt).state)
					others = append(others, other)
				}
			}
		}
	}
	return others
}

func (p *subscriptionAt) inOtherChannels() []alternative {
	var others []alternative
	for _, channel := range otherChannels(p.pkg(), []string{p.subscription().Channel}) {
		other := p.with(p.state)
		other.state.Subscriptions = slices.Clone(p.state.Subscriptions)
		other.subscription().Channel = channel
		others = append(others, alternative{change{setting: other.setting(), channel: channel}, other})
	}
	return others
}
