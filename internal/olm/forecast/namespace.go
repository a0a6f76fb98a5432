package forecast

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/cluster"
	"github.com/purser/purser/internal/olm/resolution"
)

// namespace is what a cluster has in one namespace, whatever the catalogs.
type namespace struct {
	name          string
	subscriptions []*cluster.Subscription
	csvs          []*cluster.CSV
	groups        []*cluster.OperatorGroup
	group         *cluster.OperatorGroup // nil unless there is exactly one
	plans         map[string]*cluster.InstallPlan
	// manual is a Subscription that makes the InstallPlans wait for approval, or nil.
	manual *cluster.Subscription

	// input lacks the catalogs. It leaves out the CSVs that are being replaced.
	input resolution.Namespace
	// stops are the reasons why OLM does not resolve the namespace that the resolver does not see.
	stops []diag.Finding
	// unread is set if something that the resolver needs was not read.
	unread bool
	// waits is set if every Subscription awaits a CSV, and abandoned has those to which no InstallPlan will bring it.
	waits     bool
	abandoned map[string]bool
}

// namespacesOf returns those that have a Subscription or a CSV, by name.
func namespacesOf(state *cluster.State) []*namespace {
	byName := map[string]*namespace{}
	get := func(name string) *namespace {
		if byName[name] == nil {
			byName[name] = &namespace{name: name, plans: map[string]*cluster.InstallPlan{}}
		}
		return byName[name]
	}
	for _, sub := range state.Subscriptions {
		get(sub.Namespace).subscriptions = append(get(sub.Namespace).subscriptions, sub)
	}
	for _, csv := range state.CSVs {
		get(csv.Namespace).csvs = append(get(csv.Namespace).csvs, csv)
	}
	list := slices.SortedFunc(maps.Values(byName), func(a, b *namespace) int { return cmp.Compare(a.name, b.name) })
	for _, group := range state.OperatorGroups {
		get(group.Namespace).groups = append(get(group.Namespace).groups, group)
	}
	for _, plan := range state.InstallPlans {
		get(plan.Namespace).plans[plan.Name] = plan
	}
	for _, ns := range list {
		ns.prepare(state)
	}
	return list
}

func (ns *namespace) object() *cluster.Object {
	return &cluster.Object{Kind: "Namespace", Name: ns.name}
}

func (ns *namespace) prepare(state *cluster.State) {
	if len(ns.groups) == 1 {
		ns.group = ns.groups[0]
	}
	if i := slices.IndexFunc(ns.subscriptions, (*cluster.Subscription).Manual); i >= 0 {
		ns.manual = ns.subscriptions[i]
	}
	ns.input.Name = ns.name
	packageOf := map[string]string{}
	for _, sub := range ns.subscriptions {
		installed := state.InstalledCSV(sub)
		ns.input.Subscriptions = append(ns.input.Subscriptions, resolution.Subscription{
			Name: sub.Name, Source: sub.Spec.Source, SourceNamespace: sub.Spec.SourceNamespace, Package: sub.Spec.Package,
			Channel: sub.Spec.Channel, StartingCSV: sub.Spec.StartingCSV, Installed: installed,
		})
		if other, shared := packageOf[installed]; shared && other != sub.Spec.Package {
			packageOf[installed] = ""
		} else {
			packageOf[installed] = sub.Spec.Package
		}
		// Saved output that has no CSV at all is right about that only where nothing is installed.
		ns.unread = ns.unread || !state.Knows(cluster.CSVs) && (installed != "" || !state.Saved)
	}
	replaced := ns.replacedCSVs()
	for _, csv := range ns.csvs {
		pkg, subscribed := packageOf[csv.Name]
		if replaced[csv.Name] && !subscribed {
			continue
		}
		bundle, properties, err := csv.Bundle(pkg)
		if err != nil {
			ns.stops = append(ns.stops, about(&csv.Object, "",
				fmt.Sprintf("%s: the CSV %s cannot be read, as %v", ns.doesNotResolve(), csv.Name, err),
				"correct the annotation, or remove it so that OLM goes by the CSV's own APIs"))
		}
		ns.input.Installed = append(ns.input.Installed, &resolution.Operator{Bundle: bundle, Properties: properties})
	}
	ns.checkGroups(state)
	ns.unread = ns.unread || !state.Saved && !state.Knows(cluster.Subscriptions)
	ns.readPlans(state)
	if len(ns.subscriptions) == 0 {
		ns.stops = nil
	}
}

func (ns *namespace) doesNotResolve() string { return "namespace " + ns.name + " does not resolve" }

// replacedCSVs returns the CSVs that go away when the upgrades under way have finished.
func (ns *namespace) replacedCSVs() map[string]bool {
	successors := map[string]*cluster.CSV{}
	for _, csv := range ns.csvs {
		successors[csv.Spec.Replaces] = csv
	}
	replaced := map[string]bool{}
	for _, csv := range ns.csvs {
		successor := successors[csv.Name]
		if successor == nil || successor == csv {
			replaced[csv.Name] = csv.Status.Phase == cluster.PhaseDeleting
			continue
		}
		replaced[csv.Name] = true
		if successor.Status.Phase == cluster.PhaseFailed && (ns.group == nil || !ns.group.FailsForward()) {
			ns.stops = append(ns.stops, about(&successor.Object, "",
				fmt.Sprintf("%s: the upgrade from %s to %s failed, and both CSVs are still there%s", ns.doesNotResolve(), csv.Name,
					successor.Name, because(successor.Status.Reason, successor.Status.Message)),
				"fix what the CSV's status names, after which OLM finishes the upgrade"))
		}
	}
	return replaced
}

func (ns *namespace) checkGroups(state *cluster.State) {
	// A CSV succeeds only in a namespace that has exactly one.
	running := slices.ContainsFunc(ns.csvs, func(csv *cluster.CSV) bool { return csv.Status.Phase == cluster.PhaseSucceeded })
	switch {
	case ns.group != nil:
	case !state.Knows(cluster.OperatorGroups):
		ns.unread = ns.unread || len(ns.subscriptions) > 0 && !running
	default:
		remedy := "delete all but one; the operators then serve its target namespaces"
		if len(ns.groups) == 0 {
			remedy = "create an OperatorGroup whose target namespaces suit the operators' install modes"
			if running {
				remedy += "; as an operator runs there, first check that saved objects do not just lack it"
			}
		}
		ns.stops = append(ns.stops, about(ns.object(), "OperatorGroups",
			fmt.Sprintf("%s: it has %d OperatorGroups and needs exactly one; no Subscription shows an error for this",
				ns.doesNotResolve(), len(ns.groups)), remedy))
	}
}

// login matches the user and password of a URL, such as a proxy's.
var login = regexp.MustCompile(`://[^/\s]+@`)

// because quotes a status, as the end of a sentence.
func because(reason, message string) string {
	const most = 400
	text := login.ReplaceAllString(cmp.Or(message, reason), "://***@")
	if runes := []rune(text); len(runes) > most {
		text = string(runes[:most]) + "..."
	}
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}

// resolved is a namespace in one scenario.
type resolved struct {
	*namespace
	*resolution.Outcome
	end         *convoy // Outcome.End
	unreachable []*resolution.Catalog
	stalled     []*cluster.Subscription
	operators   []*operator // one for each Subscription
	// dependencies are the operators that OLM adds, with Subscriptions that do not exist yet.
	dependencies []*operator
}

// stopped reports whether OLM does nothing in the namespace for a reason that the resolver does not see.
func (r *resolved) stopped() bool { return len(r.stops) > 0 || len(r.unreachable) > 0 }

func (s *scenario) resolveNamespace(ns *namespace) *resolved {
	input := ns.input
	input.Catalogs = s.visibleFrom(ns)
	r := &resolved{namespace: ns, Outcome: &resolution.Outcome{Start: input, End: input}}
	for _, c := range input.Catalogs {
		if s.down[c] && len(ns.subscriptions) > 0 {
			r.unreachable = append(r.unreachable, c)
		}
	}
	if !ns.unread {
		r.Outcome = resolution.Resolve(input)
	}
	r.stalled = ns.stalled(r.Outcome)
	if r.stopped() || r.stalled != nil && len(r.Plans) > 0 { // what else is wrong is still worth knowing
		failures := r.Failures
		if len(r.Plans) > 0 {
			failures = nil
		}
		r.Outcome = &resolution.Outcome{Start: input, End: input, Failures: failures}
	}
	if r.stalled != nil {
		r.Missing = nil
	}
	start := s.convoy(ns, input)
	for _, sub := range ns.subscriptions {
		r.operators = append(r.operators, s.subscribed(r, sub, start.at(sub.Name)))
	}
	r.end = s.convoy(ns, r.End)
	for _, created := range r.End.Subscriptions[len(ns.subscriptions):] {
		op := &operator{object: ns.object(), pkg: created.Package, modes: ns.installModes()}
		op.path = s.hops(r.Path(created.Name))
		r.dependencies = append(r.dependencies, op)
	}
	return r
}

func (r *resolved) summary() Namespace {
	switch {
	case r.stopped():
		names := make([]string, len(r.csvs))
		for i, csv := range r.csvs {
			names[i] = csv.Name
		}
		return Namespace{Name: r.name, Resolves: new(false), Selected: names, Settled: names}
	case r.unread:
		return Namespace{Name: r.name}
	}
	return Namespace{Name: r.name, Resolves: r.Resolves(), Selected: r.Selected(), Settled: r.Settled()}
}
