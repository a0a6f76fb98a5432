package adopt

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/purser/purser/adopt/internal/crd"
	"github.com/purser/purser/adopt/internal/webhook"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/rule"
)

// plan is one reading of the cluster and all that follows from it, tried as dry runs.
type plan struct {
	*adoption
	findings       rule.Findings
	shared         sharedCauses
	cluster        *survey
	crds, webhooks []*entry

	// signalFirst and signalLast are the names still to add to the unmanaged
	// list: before the CRDs are written and, as they do not exist yet, after.
	signalFirst, signalLast []string
	// signalInDoubt are the names in a write of the list that could not be confirmed.
	signalInDoubt []string
	// tried is the plan for the CRDs.
	tried *apply.Plan
	// unchecked names the objects that could not be tried, because the checker is down.
	unchecked  []string
	checkerErr error
}

// entry is one input's part in a plan.
type entry struct {
	*input
	live *unstructured.Unstructured // nil if there is none
	step Step
	// write applies the input, whatever the live state is.
	write apply.Object
	// tried is the outcome of the dry run.
	tried apply.Result

	// scoped are the webhooks of a configuration that are narrowed.
	scoped []webhook.Scoped

	// The rest is for CRDs.
	adopted crd.Adopted
	// handOver reports that CCAPIO has to release it.
	handOver bool
	// leftovers are the fields of other managers that have to go.
	leftovers [][]string
	// objects is nil if the CRD has none, or if nothing changes for them.
	objects *population
	// wanted is the CRD as the bundle has it. The entry's input has the live storage version instead
	// if there is a reason in held, or while onTrial says that the webhook has to prove itself first.
	wanted  *input
	held    string
	onTrial bool
}

func (e *entry) subject() subject { return subject{e.pos, e.step.Name} }

// writes reports whether the entry's action changes the cluster.
func (e *entry) writes() bool {
	return e.step.Action == Create || e.step.Action == Adopt || e.step.Action == Update
}

func (e *entry) change(description string) {
	e.step.Changes = append(e.step.Changes, Change{Description: description})
}

func (a *adoption) plan(ctx context.Context) (*plan, error) {
	ctx, cancel := a.begin(ctx, "trying every write as a dry run")
	defer cancel()
	cluster, err := a.survey(ctx)
	if err != nil {
		return nil, err
	}
	p := &plan{adoption: a, cluster: cluster}
	for _, in := range a.bundle.crds() {
		p.crds = append(p.crds, p.planCRD(in))
	}
	if err := p.planWebhooks(ctx); err != nil {
		return nil, err
	}
	p.planObjects(ctx)
	p.planSignal(ctx)
	p.dryRun(ctx)
	for _, e := range slices.Concat(p.crds, p.webhooks) {
		p.evaluate(ctx, e)
	}
	p.checkConversions()
	p.suggestKeeping()
	p.shared.flush(&p.findings)
	p.reportChecker()
	return p, nil
}

func (p *plan) newEntry(in *input, live *unstructured.Unstructured) *entry {
	e := &entry{input: in, live: live}
	e.step = Step{Kind: in.object.GetKind(), Name: in.object.GetName(), Ownership: Ownership{Owner: OwnerNone}}
	if live != nil {
		e.step.Ownership = p.cluster.ownershipOf(live)
	}
	e.write = apply.Object{Desired: in.object,
		Guard: func(live *unstructured.Unstructured) error { return p.checkOwnership(e, live) }}
	return e
}

// dryRun sends the dry runs. An object that needs no write costs no request.
func (p *plan) dryRun(ctx context.Context) {
	try := func(entries []*entry) *apply.Plan {
		objects, live := make([]apply.Object, len(entries)), make([]*unstructured.Unstructured, len(entries))
		for i, e := range entries {
			objects[i], live[i], e.tried.Action = e.write, e.live, apply.Created
		}
		if p.engine == nil {
			return nil
		}
		tried := p.engine.PlanAgainst(ctx, objects, live)
		for i, e := range entries {
			e.tried = tried.Results[i]
		}
		return tried
	}
	p.tried = try(p.crds)
	try(p.webhooks)
}

// evaluate decides an entry's action, and reports its problems.
func (p *plan) evaluate(ctx context.Context, e *entry) {
	before := len(p.findings)
	switch tried := e.tried.Action; {
	case tried == apply.Skipped:
		e.step.Action = Skip
		e.change(e.tried.Reason)
		if p.keeps(e.live) {
			p.evaluateKept(e)
		}
		return
	case e.crd != nil && p.keeps(e.live) && e.tried.Err != nil:
		e.step.Action = Refuse
		p.explain(e.subject(), e.tried.Err)
		return
	case tried == apply.Unchanged && len(e.leftovers) == 0 && !e.onTrial:
		e.step.Action = Unchanged
	case e.live == nil:
		e.step.Action = Create
	case e.step.Owner == OwnerAdopter && e.step.Managers[0] == p.Manager:
		e.step.Action = Update
	default:
		e.step.Action = Adopt
	}
	var heard objections
	if e.tried.Err != nil {
		heard.denied = p.explain(e.subject(), e.tried.Err)
	}
	heard.warned = p.reportWarnings(e.subject(), e.tried.Warnings)
	if e.writes() {
		p.describeRecord(e)
	}
	if e.crd != nil {
		p.evaluateCRD(ctx, e, heard)
	} else {
		p.evaluateWebhooks(e)
	}
	if e.tried.Err != nil || diag.Count(p.findings[before:], diag.Error) > 0 {
		e.step.Action = Refuse
	}
}

// where returns the entries that satisfy keep.
func where(entries []*entry, keep func(*entry) bool) []*entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return !keep(e) })
}

func names(entries []*entry) []string {
	all := make([]string, len(entries))
	for i, e := range entries {
		all[i] = e.step.Name
	}
	return all
}

func writesOf(entries []*entry) []apply.Object {
	all := make([]apply.Object, len(entries))
	for i, e := range entries {
		all[i] = e.write
	}
	return all
}
