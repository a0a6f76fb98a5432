package forecast

import (
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/internal/olm/cluster"
	"github.com/purser/purser/internal/olm/resolution"
)

// planner works out the steps around an update.
type planner struct {
	*checker
	before, after []Step
	// travellers are the operators with the paths that the steps give them, for the upgrade checks.
	travellers []*operator
}

func (c *checker) planUpdate() ([]Step, []*operator) {
	p := &planner{checker: c}
	for _, r := range c.today.namespaces {
		p.planNamespace(r)
	}
	for _, op := range c.today.operators[len(c.state.Subscriptions):] {
		if op.start != nil {
			rest, hops := p.planBefore(op, op.start)
			if c.next != nil {
				rest, hops = p.planRescue(op, rest.in(c.next), hops)
				hops = p.planUpgrades(op, rest, hops)
			}
			p.travel(op, hops)
		}
	}
	for _, f := range c.findings {
		if f.Rule == blocksUpdate.ID && strings.HasPrefix(f.Object, cluster.ClusterOperators.Name+" ") {
			p.before = append(p.before, Step{When: Before, Action: Fix, Object: f.Object, Text: f.Remedy})
		}
	}
	update := Step{When: During, Action: Update, Text: fmt.Sprintf("update the cluster to %s, and its catalogs with it", c.ToVersion)}
	if c.next == nil {
		update.Text = fmt.Sprintf("update the cluster to %s; without the next catalogs, what follows was not judged", c.ToVersion)
	}
	return slices.Concat(p.before, []Step{update}, p.after), p.travellers
}

// planNamespace takes the Subscriptions in turn, each from the state in which those before it leave the namespace.
func (p *planner) planNamespace(r *resolved) {
	for _, csv := range r.unsubscribed() {
		if limitOfCSV(csv).Blocks(p.version) {
			p.before = append(p.before, Step{When: Before, Action: Fix, Object: csv.String(), Text: removeUnsubscribed})
		}
	}
	if r.unread {
		return
	}
	state, hops, first := r.Start, make([][]hop, len(r.operators)), len(p.before)
	each := func(s *scenario, plan func(i int, op *operator, from position) position) {
		for i, op := range r.operators {
			from := op.start.(*subscriptionAt).with(state, nil).in(s)
			state = plan(i, op, from).(*subscriptionAt).state
		}
	}
	each(p.today, func(i int, op *operator, from position) (rest position) {
		rest, hops[i] = p.planBefore(op, from)
		return rest
	})
	if len(p.before) > first && (r.stopped() || resolution.Resolve(state).Failures != nil) {
		p.before = slices.Insert(p.before, first, Step{When: Before, Action: Fix, Object: r.object().String(),
			Text: "make it resolve, as its findings say; until then nothing in it upgrades"})
	}
	if p.next != nil && len(r.operators) > 0 {
		first = len(p.after)
		each(p.next, func(i int, op *operator, from position) (rest position) {
			rest, hops[i] = p.planRescue(op, from, hops[i])
			return rest
		})
		p.planRounds(r, state, hops, slices.ContainsFunc(p.after[first:], func(s Step) bool { return s.Action == Fix }))
	}
	for i, op := range r.operators {
		p.travel(op, hops[i])
	}
}

// planRounds adds what OLM does by itself once the routes have been taken.
func (p *planner) planRounds(r *resolved, state resolution.Namespace, hops [][]hop, hasFix bool) {
	outcome := resolution.Resolve(state)
	for i, op := range r.operators {
		if path := p.next.hops(outcome.Path(op.object.Name)); len(path) > 0 && outcome.Loop == nil {
			p.after = append(p.after, stepOf(After, op, leg{to: path[len(path)-1].bundle}, r.manual() == nil))
			hops[i] = append(hops[i], path...)
		}
	}
	for _, failure := range outcome.Failures {
		if !hasFix {
			p.after = append(p.after, Step{When: After, Action: Fix, Object: r.object().String(),
				Text: fmt.Sprintf("it does not resolve, as %s; %s", failure.Message, failure.Remedy)})
		}
	}
}

// planBefore finds the best position to be in when the update starts.
func (p *planner) planBefore(op *operator, from position) (position, []hop) {
	var goals []func(position) bool
	if p.next != nil {
		goals = append(goals,
			func(at position) bool { return p.allowsUpdate(at) && healthy(at.in(p.next)) },
			func(at position) bool { return p.allowsUpdate(at) && findRoute(at.in(p.next), healthy) != nil })
	}
	for _, serves := range append(goals, p.allowsUpdate) {
		// An operator that is fine as it is needs no step, and no search of its upgrades.
		if serves(from) && (len(op.path) == 0 || !from.automatic()) {
			return from, nil
		}
		way := findRoute(from, serves)
		if way == nil {
			continue
		}
		if len(way.legs) == 0 { // its pending upgrades may come before or after the update
			return from, nil
		}
		for _, l := range way.legs {
			p.before = append(p.before, stepOf(Before, op, l, from.automatic()))
		}
		return way.end, way.hops
	}
	text := "uninstall it, or wait for a version that allows the update; no upgrade on offer does"
	if _, complete := from.upgrades(); !complete {
		text = "upgrade it to a version that allows the update; which one is not known"
	} else if p.allowsUpdate(from) {
		text = "keep it from upgrading, as it would end on a version that blocks the update"
	}
	p.before = append(p.before, Step{When: Before, Action: Fix, Object: op.object.String(), Text: text})
	return from, nil
}

// planRescue moves an operator that the next catalogs do not serve.
func (p *planner) planRescue(op *operator, from position, hops []hop) (position, []hop) {
	if healthy(from) {
		return from, hops
	}
	way := findRoute(from, healthy)
	if way == nil {
		text := "the next catalog has no upgrade for it; reinstall it, or ask its publisher for an upgrade edge"
		if from.pkg() == nil {
			text = "the next catalog lacks its package; move it to a catalog that has it, or uninstall it"
		}
		p.after = append(p.after, Step{When: After, Action: Fix, Object: op.object.String(), Text: text})
		return from, hops
	}
	if last := &way.legs[len(way.legs)-1]; from.automatic() && !sameName(way.goal.bundle(), way.end.bundle()) {
		last.to, last.orLater = way.end.bundle(), false
	}
	for _, l := range way.legs {
		p.after = append(p.after, stepOf(After, op, l, from.automatic()))
	}
	return way.end, slices.Concat(hops, way.hops)
}

func (p *planner) planUpgrades(op *operator, from position, hops []hop) []hop {
	stops, complete := from.upgrades()
	if len(stops) == 0 || !complete {
		return hops
	}
	p.after = append(p.after, stepOf(After, op, leg{to: stops[len(stops)-1].bundle()}, true))
	for _, stop := range stops {
		hops = append(hops, stop.arrival())
	}
	return hops
}

func (p *planner) travel(op *operator, hops []hop) {
	if len(hops) > 0 {
		traveller := *op
		traveller.path = hops
		p.travellers = append(p.travellers, &traveller)
	}
}

func stepOf(when When, op *operator, l leg, automatic bool) Step {
	step := Step{When: when, Action: Upgrade, Object: op.object.String(), Text: l.String()}
	if l.setting != "" {
		step.Action = Move
		if channel, ok := strings.CutPrefix(l.setting, "channel "); ok {
			step.Channel, _, _ = strings.Cut(channel, " ")
		}
	}
	if l.to == nil {
		return step
	}
	step.Bundle = l.to.Name
	if !automatic {
		step.Text += ", by approving its InstallPlans"
	} else if l.setting == "" {
		step.Text = "let it " + step.Text
	}
	return step
}
