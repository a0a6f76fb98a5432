package forecast

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/cluster"
	"github.com/purser/purser/internal/olm/openshift"
	"github.com/purser/purser/internal/olm/resolution"
	"github.com/purser/purser/internal/text/phrase"
)

// planner works out the steps around an update.
type planner struct {
	*checker
	before, after []Step
	// travellers are the operators with the paths that the steps give them, for the upgrade checks.
	travellers []*operator
}

func (c *checker) planUpdate() *planner {
	p := &planner{checker: c}
	for _, r := range c.today.namespaces {
		p.planNamespace(r)
	}
	for _, op := range c.today.operators[len(c.state.Subscriptions):] {
		if op.start != nil {
			p.planExtension(op)
		}
	}
	for _, f := range c.findings {
		if f.Rule == blocksUpdate.ID && strings.HasPrefix(f.Object, cluster.ClusterOperators.Name+" ") {
			p.before = append(p.before, Step{When: Before, Action: Fix, Object: f.Object, Text: f.Remedy})
		}
	}
	return p
}

// steps returns the plan, once the travellers' upgrades have been checked.
func (p *planner) steps() []Step {
	for _, op := range p.travellers {
		if op.failure == nil {
			continue
		}
		failing := op.path[op.failure.hop]
		list, when := &p.before, Before
		if failing.updated {
			list, when = &p.after, After
		}
		// If it has no step of its own, a neighbour's may be what makes it upgrade.
		i := slices.IndexFunc(*list, func(s Step) bool { return s.Object == op.object.String() })
		*list = slices.Insert(*list, max(i, 0), Step{When: when, Action: Fix, Object: op.object.String(), Bundle: failing.bundle.Name,
			Text: fmt.Sprintf("its upgrade to %s would fail; %s", failing.bundle.Name, op.failure.remedy)})
	}
	update := Step{When: During, Action: Update, Text: fmt.Sprintf("update the cluster to %s, and its catalogs with it", p.ToVersion)}
	if p.next == nil {
		update.Text = fmt.Sprintf("update the cluster to %s; without the next catalogs, what follows was not judged", p.ToVersion)
	}
	var unknown []string
	for _, op := range cmp.Or(p.next, p.today).operators {
		if op.verdict == Unknown {
			unknown = append(unknown, op.object.String())
		}
	}
	if len(unknown) > 0 {
		update.Text += fmt.Sprintf("; steps may be missing for %s, for lack of a prediction", phrase.Few(unknown, 3))
	}
	return slices.Concat(p.before, []Step{update}, p.after)
}

func (p *planner) planExtension(op *operator) {
	at, ready := p.planBefore(op, op.start)
	if !ready {
		p.giveUp(op, at)
	}
	if p.next != nil {
		at = p.planRescue(op, at.in(p.next))
		if stops, complete := at.upgrades(); len(stops) > 0 && complete {
			at = stops[len(stops)-1]
			p.planUpgrade(op, at.bundle(), true)
		}
	}
	p.travel(at.trail(), op)
}

// planNamespace takes the Subscriptions in turn, each from the state in which those before it leave the namespace.
func (p *planner) planNamespace(r *resolved) {
	for _, csv := range r.unsubscribed() {
		if limitOfCSV(csv).Blocks(p.version) {
			p.before = append(p.before, Step{When: Before, Action: Fix, Object: csv.String(), Text: r.getRidOf(csv)})
		}
	}
	if r.unread || len(r.operators) == 0 {
		return
	}
	shared := p.today.convoy(r.namespace, r.Start)
	at := func(op *operator) position { return shared.at(op.object.Name) }
	first, firstAfter := len(p.before), len(p.after)
	var stuck []*operator
	// One operator's steps can free an earlier one, or take it along to a version that needs steps of its own.
	for range maxPasses {
		planned := len(p.before)
		stuck = nil
		for _, op := range r.operators {
			rest, ready := p.planBefore(op, at(op))
			shared.follow(rest)
			if !ready {
				stuck = append(stuck, op)
			}
		}
		if len(p.before) == planned || len(r.operators) == 1 {
			break
		}
	}
	for _, op := range stuck {
		p.giveUp(op, at(op))
	}
	state, passed := shared.whole()
	outcome := resolution.Resolve(state)
	fails := len(p.before) > first && outcome.Failures != nil
	if r.manual == nil {
		state = outcome.End
	}
	p.planDependencies(r, state)
	if p.next != nil {
		planned := len(p.before)
		shared.enter(p.next)
		for _, op := range r.operators {
			shared.follow(p.planRescue(op, at(op)))
		}
		explained := slices.ContainsFunc(slices.Concat(p.before[planned:], p.after[firstAfter:]), func(s Step) bool { return s.Action == Fix })
		state, passed = shared.whole()
		passed = append(passed, p.planRounds(r, state, explained)...)
	}
	if len(p.before) > first || len(p.after) > firstAfter {
		p.before = slices.Insert(p.before, first, repairs(r, fails)...)
	}
	p.travel(passed, r.operators...)
}

// planDependencies adds a step for each blocker that only comes along with the upgrades.
func (p *planner) planDependencies(r *resolved, state resolution.Namespace) {
	planned := map[string]bool{}
	for _, sub := range r.subscriptions {
		planned[sub.Name] = true
	}
	for _, sub := range state.Subscriptions {
		if planned[sub.Name] {
			continue
		}
		if o := state.Operator(sub.Installed); o != nil && openshift.MaxVersion(o.Bundle.Properties()).Blocks(p.version) {
			p.before = append(p.before, Step{When: Before, Action: Fix, Object: r.object().String(), Bundle: o.Name,
				Text: fmt.Sprintf("OLM adds the dependency %s, which blocks the update; take it to a version that does not", o.Name)})
		}
	}
}

const maxPasses = 3

// repairs are for what OLM has given up, as the routes take every upgrade to succeed.
func repairs(r *resolved, fails bool) (steps []Step) {
	if fails || r.stopped() {
		steps = append(steps, Step{When: Before, Action: Fix, Object: r.object().String(),
			Text: "make it resolve, as its findings say; until then nothing in it upgrades"})
	}
	for i, op := range r.operators {
		step := Step{When: Before, Action: Fix, Object: op.object.String()}
		switch {
		case slices.Contains(r.stalled, r.subscriptions[i]):
			step.Text = subscribeAgain
		case op.verdict == Failed:
			step.Text = "repair what has failed, as its findings say; until then it does not upgrade"
		default:
			continue
		}
		steps = append(steps, step)
	}
	return steps
}

// planRounds adds what OLM does by itself once the routes have been taken.
func (p *planner) planRounds(r *resolved, state resolution.Namespace, explained bool) (passed []passage) {
	outcome := resolution.Resolve(state)
	for _, op := range r.operators {
		path := p.next.hops(outcome.Path(op.object.Name))
		if len(path) == 0 || outcome.Loop != nil {
			continue
		}
		p.planUpgrade(op, path[len(path)-1].bundle, r.manual == nil)
		for _, h := range path {
			passed = append(passed, passage{op.object.Name, h})
		}
	}
	for _, failure := range outcome.Failures {
		if !explained {
			p.after = append(p.after, Step{When: After, Action: Fix, Object: r.object().String(),
				Text: fmt.Sprintf("it does not resolve, as %s; %s", failure.Message, failure.Remedy)})
		}
	}
	return passed
}

// planUpgrade leaves out an upgrade that is already under way, whatever becomes of the cluster.
func (p *planner) planUpgrade(op *operator, to *catalog.Bundle, automatic bool) {
	if !automatic || !sameName(to, op.end()) {
		p.after = append(p.after, stepOf(After, op, leg{to: to}, automatic))
	}
}

// planBefore finds the best position to be in when the update starts, and reports whether that allows the update.
func (p *planner) planBefore(op *operator, from position) (position, bool) {
	var goals []func(position) bool
	if p.next != nil {
		goals = append(goals,
			func(at position) bool { return p.allowsUpdate(at) && healthy(at.in(p.next)) },
			func(at position) bool { return p.allowsUpdate(at) && findRoute(at.in(p.next), healthy) != nil })
	}
	for _, serves := range append(goals, p.allowsUpdate) {
		// An operator that is fine as it is needs no step, and no search of its upgrades.
		if serves(from) && (len(op.path) == 0 && len(from.trail()) == 0 || !from.automatic()) {
			return from, true
		}
		way := findRoute(from, serves)
		if way == nil {
			continue
		}
		if len(way.legs) == 0 { // its pending upgrades may come before or after the update
			return from, true
		}
		for _, l := range way.legs {
			p.before = append(p.before, stepOf(Before, op, l, from.automatic()))
		}
		return way.end, true
	}
	return from, false
}

// giveUp adds the step for an operator that no route takes to a version that allows the update.
func (p *planner) giveUp(op *operator, at position) {
	text := "uninstall it, or wait for a version that allows the update; no upgrade that OLM would make leads to one"
	if _, complete := at.upgrades(); !complete {
		text = "upgrade it to a version that allows the update; which one is not known"
	} else if at.pkg() == nil {
		text = restoreCatalog
	} else if p.allowsUpdate(at) {
		text = "keep it from upgrading, as it would end on a version that blocks the update"
	}
	p.before = append(p.before, Step{When: Before, Action: Fix, Object: op.object.String(), Text: text})
}

// planRescue moves an operator that the next catalogs do not serve.
func (p *planner) planRescue(op *operator, from position) position {
	if healthy(from) {
		return from
	}
	way := findRoute(from, healthy)
	if way == nil {
		step := Step{When: After, Action: Fix, Object: op.object.String(),
			Text: "the next catalog has no upgrade for it; reinstall it, or ask its publisher for an upgrade edge"}
		switch today, _ := op.start.standing(); {
		case from.pkg() == nil:
			step.Text = "the next catalog lacks its package; move it to a catalog that has it, or uninstall it"
		case today == unjudged:
			step.When, step.Text = Before, "upgrade it to a version that the next catalog serves; give today's catalog to learn how"
			p.before = append(p.before, step)
			return from
		}
		p.after = append(p.after, step)
		return from
	}
	if last := &way.legs[len(way.legs)-1]; from.automatic() && !sameName(way.goal.bundle(), way.end.bundle()) {
		last.to, last.orLater = way.end.bundle(), false
	}
	for _, l := range way.legs {
		p.after = append(p.after, stepOf(After, op, l, from.automatic()))
	}
	return way.end
}

func (p *planner) travel(passed []passage, operators ...*operator) {
	paths := map[string][]hop{}
	for _, each := range passed {
		paths[each.name] = append(paths[each.name], each.hop)
	}
	for _, op := range operators {
		traveller := *op
		if traveller.path = paths[op.object.Name]; len(traveller.path) > 0 {
			p.travellers = append(p.travellers, &traveller)
		}
	}
}

func stepOf(when When, op *operator, l leg, automatic bool) Step {
	step := Step{When: when, Action: Upgrade, Object: op.object.String(), Channel: l.channel, Text: l.String()}
	if l.setting != "" {
		step.Action = Move
	}
	if l.neighbour != "" {
		neighbour := *op.object
		neighbour.Name = l.neighbour
		step.Object, step.Text = neighbour.String(), fmt.Sprintf("move to %s, as it holds %s back", l.setting, op.object.Name)
		if l.to != nil {
			step.Text = fmt.Sprintf("move to %s, so that %s can %s", l.setting, op.object.Name, leg{to: l.to, orLater: l.orLater})
		}
	} else if l.to != nil {
		step.Bundle = l.to.Name
	}
	switch {
	case l.to == nil:
	case !automatic:
		step.Text += ", by approving its InstallPlans"
	case l.setting == "":
		step.Text = "let it " + step.Text
	}
	return step
}
