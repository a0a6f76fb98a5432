package adopt

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/adopt/internal/ccapio"
	"github.com/purser/purser/adopt/internal/crd"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/crdcheck"
)

// predict compares a CRD with the live one. CCAPIO makes its requirement from
// its own copy, but only after the signal, so no dry run can speak for it before.
func (p *plan) predict(ctx context.Context, e *entry, heard objections) {
	if e.live == nil {
		return
	}
	live, liveErr := crd.SchemasOf(e.live)
	next, err := crd.SchemasOf(e.object)
	if err := cmp.Or(err, liveErr); err != nil {
		// The server explains a malformed schema better.
		if e.tried.Err == nil {
			p.explain(e.subject(), err)
		}
		return
	}
	var removals, others []crdcheck.Change
	for _, change := range crdcheck.Compare(live, next) {
		e.change(change.String())
		switch change.Kind {
		case crdcheck.StoredVersionDropped, crdcheck.ScopeChanged: // the server refuses these itself
		case crdcheck.ServedVersionRemoved, crdcheck.FieldRemoved:
			removals = append(removals, change)
		default:
			others = append(others, change)
		}
	}
	removals = without(removals, heard.denied)
	if len(removals) > 0 {
		p.predictRequirement(ctx, e, removals, heard.warned)
	}
	if len(others) > 0 && e.tried.Err == nil {
		p.findings.Report(ruleSchemaChange, e.subject().finding(
			"objects or clients that work with the live CRD may not work with this one: "+
				some(describe(others)),
			"review these changes, which no requirement checks; the plan lists them all"+p.hint("Plan")))
	}
}

func (p *plan) predictRequirement(ctx context.Context, e *entry, removals, warned []crdcheck.Change) {
	binding := e.handOver
	if binding {
		guarded, err := ccapio.Guards(ctx, p.engine, e.step.Name)
		if err != nil {
			p.explain(e.subject(), err)
			return
		}
		binding = !guarded
	}
	list, requirement := strings.Join(describe(removals), "; "), ccapio.RequirementName(e.step.Name)
	switch {
	case p.cluster.isLegacy(e.live) && p.CCAPIO != Off:
		p.findings.Report(rulePredicted, e.subject().finding(
			"it removes versions or fields that CCAPIO's CRD serves: "+list,
			"leave this CRD to CCAPIO"))
	case binding && e.step.Owner == OwnerCCAPIO:
		p.findings.Report(rulePredicted, e.subject().finding(
			fmt.Sprintf("CCAPIO's CompatibilityRequirement %s would deny it once CCAPIO stops managing it: %s",
				requirement, list),
			remedyKeep+", or leave this one to CCAPIO by removing it from the input"))
	case binding && !p.Force:
		p.findings.Report(rulePredicted, e.subject().finding(
			fmt.Sprintf("CCAPIO may need what it removes, and there is no CompatibilityRequirement %s in effect to "+
				"check that: %s", requirement, list),
			remedyKeep+"; if CCAPIO's own copy never had them, force the adoption"+p.hint("Force")))
	default:
		removals = without(removals, warned)
		if len(removals) > 0 {
			p.findings.Report(rulePredicted, e.subject().finding(
				"it removes versions or fields of the live CRD: "+strings.Join(describe(removals), "; "),
				"make sure that nothing uses them; the values of removed fields are lost")).Severity = diag.Warning
		}
	}
}

// without returns the changes that are not among known.
func without(changes, known []crdcheck.Change) []crdcheck.Change {
	return slices.DeleteFunc(changes, func(c crdcheck.Change) bool {
		return slices.ContainsFunc(known,
			func(k crdcheck.Change) bool { return k.Kind == c.Kind && k.Version == c.Version && k.Path == c.Path })
	})
}

func describe(changes []crdcheck.Change) []string {
	lines := make([]string, len(changes))
	for i, change := range changes {
		lines[i] = change.String()
	}
	return lines
}
