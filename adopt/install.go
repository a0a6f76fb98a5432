package adopt

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/purser/purser/adopt/internal/marks"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/apply"
)

// install carries out a plan that nothing has refused and CCAPIO has acknowledged.
// The webhooks come last: they must not block objects of CRDs that are not ours yet.
func (p *plan) install(ctx context.Context) {
	for _, step := range []func(context.Context){
		p.writeCRDs, p.moveStorage, p.proveWebhooks, p.signalCreated, p.readBack, p.writeWebhooks,
	} {
		step(ctx)
		if diag.Count(p.findings, diag.Error) > 0 || len(p.unchecked) > 0 {
			break
		}
	}
	p.reportChecker()
}

// writeCRDs runs even with nothing to write, to wait for the CRDs of a run that was killed.
func (p *plan) writeCRDs(ctx context.Context) {
	count := len(where(p.crds, (*entry).writes))
	ctx, cancel := p.begin(ctx, "applying %d of %d CRDs", count, len(p.crds))
	defer cancel()
	if p.serveDuringTrial() {
		p.tried = p.engine.Plan(ctx, writesOf(p.crds))
	}
	results, _ := p.engine.Execute(ctx, p.tried) // the results hold the errors
	p.recordResults(p.crds, results)
}

func (p *plan) writeWebhooks(ctx context.Context) {
	if pending := where(p.webhooks, (*entry).writes); len(pending) > 0 {
		ctx, cancel := p.begin(ctx, "applying %d of %d webhook configurations", len(pending), len(p.webhooks))
		defer cancel()
		p.recordResults(pending, p.engine.Converge(ctx, writesOf(pending)))
	}
}

func (p *plan) recordResults(entries []*entry, results apply.Results) {
	for i, e := range entries {
		result := results[i]
		e.step.ManagedFieldsOnly, e.step.Unconfirmed = result.OnlyTakenOver(), result.Unconfirmed
		e.step.Written = result.Written && !e.step.ManagedFieldsOnly
		if result.Err != nil {
			p.explain(e.subject(), result.Err)
		}
	}
}

func (p *plan) signalCreated(ctx context.Context) {
	if len(p.signalLast) > 0 {
		p.signalAndWait(ctx, p.signalLast)
	}
}

// readBack makes sure that the CRDs stay as written. An acknowledgement does
// not prove that CCAPIO has stopped managing them: releases that ignore the list give it too.
func (p *plan) readBack(ctx context.Context) {
	written := where(p.crds, func(e *entry) bool { return e.step.Written })
	if len(written) == 0 {
		return
	}
	contested := where(written, func(e *entry) bool { return e.handOver || e.live != nil && marks.ByCCAPIO(e.live) })
	if len(contested) > 0 {
		p.announce("giving CCAPIO %s to show whether it still manages them", p.Settle.Round(time.Millisecond))
		select {
		case <-ctx.Done():
		case <-time.After(p.Settle):
		}
	}
	ctx, cancel := p.begin(ctx, "reading the CRDs back")
	defer cancel()
	for i, result := range p.engine.Plan(ctx, writesOf(written)).Results {
		switch e := written[i]; {
		case result.Err != nil:
			p.explain(e.subject(), result.Err)
		case result.Action == apply.Unchanged && !marks.HeldByCCAPIO(result.Live):
		case result.Live != nil && marks.ByCCAPIO(result.Live):
			e.step.Reverted = true
			p.findings.Report(ruleReverted, e.subject().finding(
				"CCAPIO reverted it after it was applied, and so still manages it",
				"leave it to CCAPIO, or upgrade OpenShift to a release whose CCAPIO honours the unmanaged list and run again"))
		default:
			e.step.Reverted = true
			p.findings.Report(ruleReverted, e.subject().finding("someone else changed or deleted it after it was applied",
				"find the other writer in its managedFields, stop it, and run again"))
		}
	}
	if diag.Count(p.findings, diag.Error) == 0 {
		p.checkProof(ctx, names(where(contested, func(e *entry) bool { return e.handOver })))
	}
}

// checkProof looks for a sign that CCAPIO understood the list, as it may just be slow to revert.
func (p *plan) checkProof(ctx context.Context, handed []string) {
	if len(handed) == 0 {
		return
	}
	// What the plan expected gives way to what has happened.
	p.findings = slices.DeleteFunc(p.findings, func(f diag.Finding) bool { return f.Rule == ruleUnproven.ID })
	released := releasedOf(ctx, p.engine, &p.cluster.api, handed)
	unproven := slices.DeleteFunc(handed, func(name string) bool { return slices.Contains(released, name) })
	if len(unproven) > 0 {
		p.findings.Report(ruleUnproven, theList.finding(
			fmt.Sprintf("CCAPIO acknowledged the list, but neither its revision nor a requirement shows that it "+
				"has released %s", some(unproven)),
			"check later that the adopter is still the owner"+p.hint("Inspect")))
	}
}
