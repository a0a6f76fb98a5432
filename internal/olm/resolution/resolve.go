package resolution

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// The limits on the work of [Resolve].
const (
	// MaxSteps is how many candidates one round may look at.
	MaxSteps = 5_000_000
	// MaxTotalSteps is how many all rounds together may look at.
	MaxTotalSteps = 4 * MaxSteps
	// MaxRounds is how many rounds are followed.
	MaxRounds = 10_000
)

// Outcome is what becomes of a namespace.
type Outcome struct {
	// Plans are the InstallPlans, in order.
	Plans [][]Step
	// Start is the namespace as given, and End is what the last plan leaves.
	Start, End Namespace

	// At most one of the next three is set. Each says why the round after the last plan is not the quiet end.

	// Failures are the independent causes for which that round fails.
	Failures []Failure
	// Unknown says why that round cannot be predicted.
	Unknown *Doubt
	// Loop names, sorted, the bundles that the rounds install again and again.
	Loop []string

	// Held lists the Subscriptions that end on a bundle that has a successor, which OLM skips in silence.
	Held []Hold
	// Missing lists what the last round selects and does not install, as OLM makes an
	// InstallPlan only if an existing Subscription gets a new CSV.
	Missing []Step
	// Chance is set if OLM's own answer varies from run to run. The plans are then one of its answers.
	Chance *Chance
}

// Doubt is a reason for having no answer. Exactly one of Catalog, CEL and Limit is set.
type Doubt struct {
	Message string
	Catalog *Catalog // its content is not known
	CEL     bool
	Limit   bool
}

// Hold is an upgrade that OLM does not make.
type Hold struct {
	Subscription string
	Wanted       *Operator
	// Failure is what would go wrong with Wanted.
	Failure
}

// Chance is the first round that has two answers. Either and Or are the bundles in which they differ, sorted.
type Chance struct {
	Round      int // from 1
	Either, Or []string
}

func (c *Chance) String() string {
	return fmt.Sprintf("OLM's answer depends on chance: in round %d it selects either %s, or %s", c.Round,
		cmp.Or(strings.Join(c.Either, " and "), "nothing more"), cmp.Or(strings.Join(c.Or, " and "), "nothing more"))
}

// Resolves reports whether the first round succeeds. It is nil if that is not known.
func (o *Outcome) Resolves() *bool {
	if len(o.Plans) == 0 && o.Unknown != nil {
		return nil
	}
	return new(len(o.Plans) > 0 || len(o.Failures) == 0)
}

// Selected returns the names of the CSVs after one round, sorted. It is nil if they are not known.
func (o *Outcome) Selected() []string {
	if len(o.Plans) == 0 {
		return o.Settled()
	}
	after := o.Start.After(o.Plans[0])
	return after.Names()
}

// Settled returns the names of the CSVs after all rounds, sorted. It is nil if they are not known, or the rounds never end.
func (o *Outcome) Settled() []string {
	if o.Unknown != nil || o.Loop != nil {
		return nil
	}
	return o.End.Names()
}

// Path returns the steps of one Subscription, in order.
func (o *Outcome) Path(subscription string) []Step {
	var path []Step
	for _, plan := range o.Plans {
		if i, ok := slices.BinarySearchFunc(plan, subscription, func(s Step, name string) int {
			return strings.Compare(s.Subscription, name)
		}); ok {
			path = append(path, plan[i])
		}
	}
	return path
}

// Resolve repeats OLM's rounds until it makes no InstallPlan. It takes every plan to be approved, and to succeed.
// A namespace with no Subscription is left alone, as OLM never resolves it.
func Resolve(ns Namespace) *Outcome {
	o := &Outcome{Start: ns, End: ns}
	seenBefore, work := map[string]int{}, 0
	for len(ns.Subscriptions) > 0 {
		state := o.End.fingerprint()
		if plans, again := seenBefore[state]; again {
			o.Loop = installedBy(o.Plans[plans:])
			break
		}
		seenBefore[state] = len(o.Plans)
		if len(o.Plans) == MaxRounds || work > MaxTotalSteps {
			o.Unknown = &Doubt{Limit: true, Message: fmt.Sprintf("the upgrades have not ended after %d rounds and %d steps",
				len(o.Plans), work)}
			break
		}
		p := newProblem(o.End)
		r := p.resolve()
		work += p.steps
		o.Failures, o.Unknown = r.failures, r.doubt
		if r.chance != nil && o.Chance == nil {
			o.Chance = r.chance
			o.Chance.Round = len(o.Plans) + 1
		}
		if !r.makesPlan {
			o.Held, o.Missing = r.held, r.steps
			break
		}
		o.Plans = append(o.Plans, r.steps)
		o.End = o.End.After(r.steps)
	}
	return o
}

func (ns *Namespace) fingerprint() string {
	parts := ns.Names()
	for _, sub := range ns.Subscriptions {
		parts = append(parts, sub.Name+"="+sub.Installed)
	}
	return strings.Join(parts, "\x00")
}

func installedBy(plans [][]Step) []string {
	var names []string
	for _, step := range slices.Concat(plans...) {
		names = append(names, step.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// round is the result of one run of the resolver.
type round struct {
	failures []Failure
	doubt    *Doubt

	steps     []Step // by Subscription
	makesPlan bool
	held      []Hold
	chance    *Chance
}

func (p *problem) resolve() round {
	r := round{failures: p.failures}
	if p.exhausted() {
		r.doubt = limitDoubt()
	}
	var solutions []*solution
	for _, group := range p.groups() {
		if p.exhausted() {
			break
		}
		s := p.solve(group)
		if s.clash != nil {
			r.failures = append(r.failures, s.clash.explain())
		}
		r.doubt = cmp.Or(r.doubt, s.doubt)
		solutions = append(solutions, s)
	}
	if len(r.failures) > 0 {
		return round{failures: r.failures}
	}
	for _, s := range solutions {
		if r.doubt == nil && r.chance == nil {
			r.chance, r.doubt = p.otherAnswer(s, solutions)
		}
	}
	if r.doubt != nil {
		return round{doubt: r.doubt}
	}
	byPackage := subscriptionsByPackage(p.ns.Subscriptions)
	for _, s := range solutions {
		for _, pick := range s.picks {
			r.add(p, byPackage, pick)
		}
	}
	slices.SortStableFunc(r.steps, func(a, b Step) int { return strings.Compare(a.Subscription, b.Subscription) })
	return r
}

func limitDoubt() *Doubt {
	return &Doubt{Limit: true,
		Message: fmt.Sprintf("the search for bundles that fit together was stopped at its limit of %d steps", MaxSteps)}
}

// add turns a selection into a step, as OLM does.
func (r *round) add(p *problem, byPackage map[string][]*Subscription, pick pick) {
	step := Step{Operator: pick.Operator}
	sub, wanted := pick.choice.subscription, pick.choice.candidates[0]
	if sub != nil && pick.passedOver != nil && wanted.Name != pick.Name {
		step.PassedOver = &Hold{sub.Name, wanted.Operator, pick.passedOver.explain()}
		if pick.Name == sub.Installed {
			r.held = append(r.held, *step.PassedOver)
		}
	}
	if pick.installed {
		return
	}
	if from := cmp.Or(pick.succeeds, p.installed[pick.replaces]); from != nil && from.Name != pick.Name {
		step.From = from.Operator
	}
	subs := subscribers(byPackage, pick.Operator)
	if len(subs) == 0 {
		step.Subscription, step.RequiredBy, step.Requirement = generatedName(pick.Operator), pick.choice.owner.Name, pick.choice.requirement
		r.steps = append(r.steps, step)
		return
	}
	// The bundle may be the installed one, if its skipRange contains its own version.
	for _, sub := range subs {
		if gets := sub.Installed != pick.Name; gets || p.installed[pick.Name] == nil {
			step.Subscription = sub.Name
			r.steps, r.makesPlan = append(r.steps, step), r.makesPlan || gets
		}
	}
}
