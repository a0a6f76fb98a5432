package forecast

import (
	"fmt"
	"slices"

	"github.com/purser/purser/internal/olm/cluster"
	"github.com/purser/purser/internal/olm/resolution"
)

// awaitsCSV reports whether OLM has made an InstallPlan for the Subscription's current CSV, and the CSV is not there.
func awaitsCSV(state *cluster.State, sub *cluster.Subscription) bool {
	current := sub.Status.CurrentCSV
	return sub.Status.InstallPlanRef.Name != "" && current != "" && state.CSV(sub.Namespace, current) == nil
}

// readPlans works out what the existing InstallPlans decide. OLM makes a plan only for a CSV that the Subscription's
// status does not name yet, and it does not resolve a namespace in which all Subscriptions await a CSV.
func (ns *namespace) readPlans(state *cluster.State) {
	ns.abandoned = map[string]bool{}
	ns.waits = !ns.unread && len(ns.subscriptions) > 0
	for _, sub := range ns.subscriptions {
		plan := ns.plans[sub.Status.InstallPlanRef.Name]
		failsForward := plan != nil && plan.Status.Phase == cluster.PhaseFailed && ns.group != nil && ns.group.FailsForward()
		if ns.unread || !awaitsCSV(state, sub) || failsForward {
			ns.waits = false
			continue
		}
		deleted := plan == nil && (state.Knows(cluster.InstallPlans) || sub.Status.Conditions.Find("InstallPlanMissing", "True") != nil)
		if deleted || plan != nil && plan.Status.Phase == "Complete" || sub.Status.CurrentCSV == sub.Status.InstalledCSV {
			ns.abandoned[sub.Name] = true
		}
	}
	for i, sub := range ns.subscriptions {
		if ns.waits && !ns.abandoned[sub.Name] {
			ns.input.Subscriptions[i].Planned = sub.Status.CurrentCSV
		}
	}
}

// stalled returns the Subscriptions that wait in vain, if nothing else makes OLM write a new InstallPlan.
func (ns *namespace) stalled(o *resolution.Outcome) (subs []*cluster.Subscription) {
	idle := ns.waits && len(ns.abandoned) == len(ns.subscriptions)
	first := map[string]string{}
	if len(o.Plans) > 0 {
		for _, step := range o.Plans[0] {
			first[step.Subscription] = step.Name
		}
	}
	for _, sub := range ns.subscriptions {
		next, moves := first[sub.Name]
		switch {
		case idle || ns.abandoned[sub.Name] && next == sub.Status.CurrentCSV:
			subs = append(subs, sub)
		case moves:
			return nil
		}
	}
	return subs
}

const subscribeAgain = "delete the Subscription and any CSV that it has, and create the Subscription again; " +
	"custom resources stay, but the operator is down in between"

func (s *scenario) reportStalled(r *resolved) {
	for _, sub := range r.stalled {
		op, lost := r.operators[slices.Index(r.subscriptions, sub)], "its InstallPlan "+sub.Status.InstallPlanRef.Name
		if sub.Status.CurrentCSV == sub.Status.InstalledCSV || r.plans[sub.Status.InstallPlanRef.Name] != nil {
			lost = "that CSV"
		}
		if op.installed == nil {
			op.judge(NotInstalled)
		} else {
			op.judge(HeldBack)
		}
		s.findings.Report(notInstalled, about(op.object, "",
			fmt.Sprintf("%s waits for %s, but %s is gone, and OLM makes no other InstallPlan for it", op.object, sub.Status.CurrentCSV, lost),
			subscribeAgain))
	}
}
