package lint

import (
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/payload/depend"
	"github.com/purser/purser/payload"
)

var applyOrder = checker[*pass]{
	diag.Rule{ID: "apply-order", Severity: diag.Error,
		Doc: "A manifest waits for something that the CVO applies only after it. An object waits for its Namespace and CRD, " +
			"or for the operator that makes its Namespace; a " +
			"ClusterOperator for its Deployment and what that needs to run; a workload for its ServiceAccount and " +
			"permissions; a webhook, and what it is called for, for its Service and server. A deadlock is an error, or a " +
			"warning if the installer or an operator can make the object, or the operator may do without it. A delay is a " +
			"warning. What only comes at a later run level is a note, which `diff` judges."},
	func(p *pass) {
		var found lateGaps
		usable := p.usableSpace()
		for _, m := range p.Manifests {
			if p.gets[m] == nil {
				continue
			}
			for _, w := range p.order().Waits(m) {
				g, result, late := p.judgeWait(usable, m, w)
				if !late && p.unusable != nil {
					g, result, late = p.judgeWait(p.space, m, w)
					result.severity = diag.Note
				}
				if late {
					found.add(g, result)
				}
			}
		}
		found.reportTo(p.order(), p.report)
		for _, c := range p.circles(usable, p.order().install, nil) {
			severity := diag.Error
			if slices.ContainsFunc(c, madeElsewhere) {
				severity = diag.Warning
			}
			p.report(c.finding(severity, "an install never finishes"))
		}
	},
}

func (p *pass) judgeWait(among *configspace.Space, m *payload.Manifest, w depend.Wait) (gap, outcome, bool) {
	o, blocks := p.order(), w.Blocks(m)
	if w.Reason == depend.Role {
		return gap{}, outcome{}, false
	}
	if g, late := p.lateGap(among, o.install, m, w, nil); late {
		switch {
		case !blocks:
			// The kubelet tries again, so a ConfigMap a moment later does no harm.
			return g, outcome{severity: diag.Warning, effect: lesserEffect(w)}, w.Reason != depend.Startup
		case w.Doubtful:
			return g, outcome{diag.Warning, "an install stalls there " + w.Unless(), true}, true
		case madeElsewhere(g):
			return g, outcome{diag.Warning, "an install gets past it only because the installer or an operator makes that too", true}, true
		}
		return g, outcome{diag.Error, "the CVO stops at the first failure, so an install stalls there", true}, true
	}
	if isDirect(w) { // missing-dependency has the note
		return gap{}, outcome{}, false
	}
	g, late := p.lateGap(among, o.update, m, w, nil)
	switch {
	case !late:
		return g, outcome{}, false
	case w.Renews():
		return g, outcome{diag.Error, "the old operator never reports the new version, so every update stalls", true}, true
	}
	return g, outcome{diag.Note, "that matters only to an update that first brings both", blocks}, o.atLaterLevel(g.late, m)
}

// madeElsewhere reports whether a new cluster can have the late object from another source than the CVO.
func madeElsewhere(g gap) bool {
	hosted := isHosted(g.witness.Profile)
	return depend.MadeElsewhere(g.needed, hosted) || depend.Rendered(g.late)
}
