package forecast

import (
	"fmt"
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/cluster"
	"github.com/purser/purser/internal/text/phrase"
)

// checkState reports the installs and upgrades that have already gone wrong.
func (c *checker) checkState() {
	for _, r := range c.today.namespaces {
		plans := map[*cluster.InstallPlan]bool{}
		for i, op := range r.operators {
			c.checkPhase(r, op)
			sub := r.subscriptions[i]
			if failed := sub.Status.Conditions.Find("BundleUnpackFailed", "True"); failed != nil {
				op.judge(Failed)
				c.findings.Report(alreadyFailed, about(op.object, "unpack",
					fmt.Sprintf("OLM could not unpack a bundle for %s, so it makes no InstallPlan%s", op.object,
						because(failed.Reason, failed.Message)),
					"make sure that the cluster can pull the bundle's image, then delete the failed unpack Job and its ConfigMap "+
						"in the catalog's namespace"))
			}
			plan := r.plans[sub.Status.InstallPlanRef.Name]
			if plan == nil || plan.Status.Phase != cluster.PhaseFailed || sub.Status.CurrentCSV == r.Start.Subscriptions[i].Installed {
				continue
			}
			op.judgeForGood(Failed)
			if failure := plan.Status.Conditions.Find("Installed", "False"); !plans[plan] {
				if failure == nil {
					failure = &cluster.Condition{}
				}
				c.findings.Report(alreadyFailed, about(&plan.Object, "",
					fmt.Sprintf("the InstallPlan for %s failed, and OLM does not try it again%s", phrase.Few(plan.Spec.CSVs, 5),
						because(failure.Reason, failure.Message)),
					"fix the cause, then delete the InstallPlan, the Subscription and its CSV, and subscribe again; "+
						"custom resources stay, but the operator is down in between"))
			}
			plans[plan] = true
		}
	}
	for i, ext := range c.state.Extensions {
		op, progress := c.today.operators[len(c.state.Subscriptions)+i], ext.Status.Conditions.Find("Progressing", "True")
		if progress == nil || progress.Reason != "Retrying" {
			progress = ext.Status.Conditions.Find("Progressing", "False")
		}
		if progress != nil && (progress.Reason == "Retrying" || progress.Reason == "Blocked") && op.verdict != Unresolved {
			op.judge(Failed)
			c.findings.Report(alreadyFailed, about(op.object, "",
				fmt.Sprintf("OLMv1 reports that %s makes no progress%s", op.object, because(progress.Reason, progress.Message)),
				"fix what its Progressing condition names"))
		}
	}
}

func (c *checker) checkPhase(r *resolved, op *operator) {
	if op.csv == nil || slices.Contains([]string{"", cluster.PhaseSucceeded, cluster.PhaseReplacing}, op.csv.Status.Phase) {
		return
	}
	status := op.csv.Status
	f := about(&op.csv.Object, "",
		fmt.Sprintf("the CSV %s is in phase %s%s", op.csv.Name, status.Phase, because(status.Reason, status.Message)),
		"fix what the CSV's status names")
	if status.Phase == cluster.PhaseFailed {
		op.judgeForGood(Failed)
	} else {
		f.Severity = diag.Warning
		f.Message += "; the prediction takes it to succeed"
		f.Remedy = "if it stays in that phase, " + f.Remedy
	}
	if !slices.ContainsFunc(r.stops, func(stop diag.Finding) bool { return stop.Object == f.Object }) {
		c.findings.Report(alreadyFailed, f)
	}
}
