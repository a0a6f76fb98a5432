package forecast

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/cluster"
	"github.com/purser/purser/internal/olm/resolution"
	"github.com/purser/purser/internal/text/phrase"
)

// reportNamespace reports what OLM's rounds come to, and gives the Subscriptions their verdicts.
func (s *scenario) reportNamespace(r *resolved) {
	for _, stop := range r.stops {
		s.findings.Report(unresolved, stop)
	}
	for _, failure := range r.Failures {
		s.reportFailure(r, failure)
	}
	verdict := UpToDate
	switch {
	case r.stopped() || len(r.Failures) > 0:
		verdict = Unresolved
	case r.unread:
		verdict = Unknown
	case r.Unknown != nil:
		verdict = Unknown
		s.reportDoubt(r)
	case r.Loop != nil:
		s.findings.Report(neverSettles, about(r.object(), "",
			fmt.Sprintf("the upgrades in namespace %s never end: OLM installs %s again and again", r.name, phrase.Few(r.Loop, 5)),
			"set installPlanApproval to Manual, and ask the catalog's publisher to remove the edge that leads back"))
	}
	if r.Chance != nil {
		s.findings.Report(byChance, about(r.object(), "", fmt.Sprintf("in namespace %s, %s; this report shows the former", r.name, r.Chance),
			"subscribe to each operator that you want, in a channel that leaves no choice"))
	}
	for _, op := range r.operators {
		op.judge(verdict)
		s.checkSubscription(r, op)
	}
	for _, step := range r.Missing {
		s.reportMissing(r, step)
	}
	s.reportStalled(r)
	s.reportAdditions(r)
	s.reportApproval(r)
	if s == s.today {
		s.reportCSVsWithoutSubscription(r)
		s.compareWithOLM(r)
	}
}

func (r *resolved) subscription(name string) *cluster.Subscription {
	if i := slices.IndexFunc(r.subscriptions, func(sub *cluster.Subscription) bool { return sub.Name == name }); i >= 0 {
		return r.subscriptions[i]
	}
	return nil
}

var ruleOfCause = map[resolution.Cause]diag.Rule{
	resolution.CatalogGone:      catalogGone,
	resolution.PackageGone:      packageGone,
	resolution.ChannelGone:      channelGone,
	resolution.LostSubscription: lostSubscription,
}

func (s *scenario) reportFailure(r *resolved, failure resolution.Failure) {
	object, lead := r.object(), r.doesNotResolve()
	if sub := r.subscription(failure.Subscription); sub != nil {
		object = &sub.Object
		if id := sourceOf(sub); failure.Cause == resolution.CatalogGone && id.Namespace != "" && !s.exists(id) {
			s.gone[id] = append(s.gone[id], sub.Namespace+"/"+sub.Name)
			return
		}
		if failure.Cause == resolution.CatalogGone && s.exists(sourceOf(sub)) && len(s.v0[s.Global()]) == 0 {
			failure.Remedy = fmt.Sprintf("if all namespaces see the catalogs in %[1]s, give --global-namespace %[1]s; otherwise %s",
				sub.Spec.SourceNamespace, failure.Remedy)
		}
		if failure.Cause == resolution.ChannelGone {
			failure.Remedy = cmp.Or(s.changeOfChannel(r.operators[slices.Index(r.subscriptions, sub)]), failure.Remedy)
		}
	}
	csv := s.state.CSV(r.name, failure.CSV)
	if csv != nil && (failure.Subscription == "" || failure.Cause == resolution.LostSubscription) {
		object = &csv.Object
	}
	if len(r.Plans) > 0 {
		lead = fmt.Sprintf("namespace %s stops resolving after %s of upgrades", r.name, phrase.Count(len(r.Plans), "round"))
	}
	if len(r.subscriptions) == 2 {
		lead += ", which stops both its Subscriptions"
	} else if len(r.subscriptions) > 2 {
		lead += fmt.Sprintf(", which stops all %d Subscriptions", len(r.subscriptions))
	}
	rule, ok := ruleOfCause[failure.Cause]
	if !ok {
		rule = unresolved
	}
	s.findings.Report(rule, about(object, string(failure.Cause), lead+": "+failure.Message, r.remedy(failure)))
}

// remedy adds what the resolver does not know: that the OperatorGroup hides some catalogs.
func (r *resolved) remedy(failure resolution.Failure) string {
	missing := failure.Cause == resolution.UnmetRequirement || failure.Cause == resolution.CatalogGone
	if missing && r.group != nil && r.group.ExcludesGlobalCatalogs() {
		return fmt.Sprintf("%s; an annotation on OperatorGroup %s hides the global catalogs", failure.Remedy, r.group.Name)
	}
	return failure.Remedy
}

// changeOfChannel words a route for an operator whose channel is gone. It may be empty.
func (s *scenario) changeOfChannel(op *operator) string {
	if early := s.prevention(op); early != "" {
		return early
	}
	if way := findRoute(op.start, healthy); way != nil {
		return way.String()
	}
	return ""
}

func (s *scenario) reportDoubt(r *resolved) {
	doubt := r.Unknown
	if doubt.Catalog != nil {
		// Every catalog that a Subscription names is needed, though the search stopped at the first.
		missing := []*resolution.Catalog{doubt.Catalog}
		for i := range r.Start.Subscriptions {
			missing = append(missing, r.Start.CatalogOf(&r.Start.Subscriptions[i]))
		}
		for _, c := range missing {
			if c != nil && c.Content == nil {
				id := CatalogID{c.Namespace, c.Name}
				s.wanted[id] = append(s.wanted[id], "namespace "+r.name)
			}
		}
		return
	}
	f := about(r.object(), "", fmt.Sprintf("there is no prediction for namespace %s: %s", r.name, doubt.Message),
		"try the Subscriptions on a test cluster, with installPlanApproval Manual")
	if doubt.Limit {
		f.Remedy = "look for requirements that contradict each other, or spread the operators over several namespaces"
		s.findings.Report(tooComplex, f)
		return
	}
	s.findings.Report(notChecked, f)
}

func (s *scenario) reportMissing(r *resolved, step resolution.Step) {
	if sub := r.subscription(step.Subscription); step.RequiredBy == "" && sub != nil {
		s.findings.Report(notInstalled, about(&sub.Object, "",
			fmt.Sprintf("the CSV %s of Subscription %s is gone, and OLM makes no InstallPlan for a CSV that the "+
				"Subscription's status already names", step.Name, sub.Name),
			"delete the Subscription and create it again"))
		r.operators[slices.Index(r.subscriptions, sub)].judge(NotInstalled)
	} else if step.RequiredBy != "" {
		s.findings.Report(notInstalled, about(r.object(), step.Package,
			fmt.Sprintf("%s in namespace %s requires %s, which is not installed; OLM selects %s, but installs it only "+
				"with the namespace's next install or upgrade", step.RequiredBy, r.name, step.Requirement, step.Name),
			fmt.Sprintf("subscribe to package %s, channel %s, in catalog %s", step.Package, step.Channel, step.Catalog)))
	}
}

func (s *scenario) reportAdditions(r *resolved) {
	for _, plan := range r.Plans {
		for _, step := range plan {
			if step.RequiredBy != "" {
				s.findings.Report(dependencyAdded, about(r.object(), step.Package,
					fmt.Sprintf("OLM will also install %s from catalog %s in namespace %s, because %s requires %s", step.Name,
						step.Catalog, r.name, step.RequiredBy, step.Requirement),
					"to choose its channel or catalog, subscribe to it first"))
			}
		}
	}
}

// reportApproval gives one finding for the namespace, as one InstallPlan serves all its Subscriptions.
func (s *scenario) reportApproval(r *resolved) {
	manual := r.manual
	var names, automatic []string
	remedy := "review the InstallPlan when OLM has made it, and set spec.approved to true"
	for i, op := range r.operators {
		sub := r.subscriptions[i]
		plan := r.plans[sub.Status.InstallPlanRef.Name]
		pending := plan != nil && !plan.Spec.Approved && plan.Status.Phase == "RequiresApproval" &&
			sub.Status.CurrentCSV != r.Start.Subscriptions[i].Installed
		switch {
		case manual != nil && len(op.path) > 0:
			names = append(names, op.path[0].bundle.Name)
		case pending:
			names = append(names, sub.Status.CurrentCSV)
		default:
			continue
		}
		op.judge(AwaitsApproval)
		if pending {
			remedy = fmt.Sprintf("review InstallPlan %s, and set its spec.approved to true", plan.Name)
		}
		if manual != nil && !sub.Manual() {
			automatic = append(automatic, sub.Name)
		}
	}
	if len(names) == 0 {
		return
	}
	f := about(r.object(), "", fmt.Sprintf("in namespace %s, OLM waits for approval to install %s", r.name, phrase.Few(names, 5)), remedy)
	if len(automatic) == 0 {
		f.Severity = diag.Note
	} else {
		f.Message += fmt.Sprintf("; because Subscription %s is Manual, that holds for the automatic %s too", manual.Name,
			phrase.Few(automatic, 5))
	}
	s.findings.Report(awaitsApproval, f)
}

func (s *scenario) reportCSVsWithoutSubscription(r *resolved) {
	if !s.state.Knows(cluster.Subscriptions) {
		return
	}
	accounted := map[string]bool{"packageserver": true} // OLM's own
	for _, sub := range r.Start.Subscriptions {
		accounted[sub.Installed] = true
	}
	for _, failure := range r.Failures {
		accounted[failure.CSV] = accounted[failure.CSV] || failure.Cause == resolution.LostSubscription
	}
	for _, o := range r.Start.Installed {
		if !accounted[o.Name] && (len(r.Plans) == 0 || r.End.Operator(o.Name) == o) {
			s.findings.Report(lostSubscription, about(&s.state.CSV(r.name, o.Name).Object, "",
				fmt.Sprintf("the CSV %s has no Subscription, so it gets no upgrades; a new Subscription to its package "+
					"would stop namespace %s from resolving", o.Name, r.name),
				"to get upgrades, delete the CSV and then subscribe; custom resources stay, but the operator is down in between",
			)).Severity = diag.Warning
		}
	}
}

// compareWithOLM passes on a failure that OLM reports and the prediction does not explain.
func (s *scenario) compareWithOLM(r *resolved) {
	resolves := r.summary().Resolves
	if resolves != nil && !*resolves {
		return
	}
	for _, sub := range r.subscriptions {
		if failed := sub.Status.Conditions.Find("ResolutionFailed", "True"); failed != nil {
			f := about(r.object(), "reported", "OLM reports that "+r.doesNotResolve()+because(failed.Reason, failed.Message),
				"give all the catalogs that the namespace can see, to have the cause explained")
			if resolves != nil {
				f.Severity, f.Message = diag.Warning, f.Message+", but it does with the catalogs given"
				f.Remedy = "check that those are the catalogs that the cluster serves; the condition may also be out of date"
			}
			s.findings.Report(unresolved, f)
			return
		}
	}
}
