// Package forecast says what will happen to every operator on a cluster: now, after a change of catalog, and around an
// update to the next minor version of OpenShift. It needs no cluster client.
//
// A scenario is the cluster with one set of catalogs: today's, or the next ones. A route is a series of upgrades and
// changes of channel. Start with [Check].
package forecast

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/cluster"
	"github.com/purser/purser/internal/olm/edge"
	"github.com/purser/purser/internal/olm/openshift"
	"github.com/purser/purser/internal/olm/request"
	"github.com/purser/purser/internal/rule"
)

// DefaultGlobalNamespace is where OpenShift keeps the CatalogSources that all namespaces see.
const DefaultGlobalNamespace = "openshift-marketplace"

// Kinds are those that [Check] looks at.
func Kinds() []cluster.Kind { return slices.Concat(cluster.InstalledKinds, cluster.UpgradeKinds) }

// Options say what is known besides the cluster, and what is asked.
type Options struct {
	// GlobalNamespace defaults to [DefaultGlobalNamespace].
	GlobalNamespace string
	// Catalogs has the content of the cluster's catalogs, and Next that of those that are to change.
	Catalogs, Next Catalogs
	// Unpulled says why each catalog that was to be pulled could not be.
	Unpulled map[CatalogID]error
	// Images has the manifests that the catalogs lack.
	Images edge.Images
	// ToVersion is the minor version that the cluster is to be updated to, or zero.
	ToVersion openshift.Version
	// Gates are OLMv1's.
	Gates request.Gates
}

// Global returns the global namespace.
func (o Options) Global() string { return cmp.Or(o.GlobalNamespace, DefaultGlobalNamespace) }

// checker holds what both scenarios share.
type checker struct {
	Options
	state      *cluster.State
	namespaces []*namespace
	// version is zero if it is not known.
	version openshift.Version
	// next is nil if no catalog is to change.
	today, next *scenario
	manifests   manifests
	findings    rule.Findings
}

// Check predicts. It fails only if [ValidateUpdate] does, if a catalog's files can no longer be read, or if ctx ends.
func Check(ctx context.Context, state *cluster.State, opts Options) (*Report, error) {
	if err := ValidateUpdate(state, opts.ToVersion); err != nil {
		return nil, err
	}
	c := &checker{Options: opts, state: state, namespaces: namespacesOf(state), version: currentVersion(state, opts.ToVersion)}
	c.today = c.newScenario(nil)
	scenarios := []*scenario{c.today}
	if len(opts.Next) > 0 {
		c.next = c.newScenario(opts.Next)
		scenarios = append(scenarios, c.next)
	}
	for _, s := range scenarios {
		s.resolve()
	}
	c.checkCoverage()
	c.checkState()
	c.checkBlockers()
	report := &Report{}
	plan := &planner{}
	if c.updating() {
		plan = c.planUpdate()
	}
	if err := c.checkUpgrades(ctx, scenarios, plan.travellers); err != nil {
		return nil, err
	}
	if c.updating() {
		report.Steps = plan.steps()
	}
	c.fill(report)
	return report, nil
}

// ValidateUpdate refuses a target other than the next minor version, about which alone the rules of an update speak.
func ValidateUpdate(state *cluster.State, to openshift.Version) error {
	current := currentVersion(state, to)
	if to == (openshift.Version{}) || to.KubernetesMinor() == current.KubernetesMinor()+1 {
		return nil
	}
	return fmt.Errorf("the cluster is at %s, and %s is not its next minor version; check one update at a time", current, to)
}

// currentVersion falls back on the version before the target.
func currentVersion(state *cluster.State, to openshift.Version) openshift.Version {
	current, err := openshift.ParseVersion(state.ClusterVersion.Version())
	switch {
	case err == nil:
		return current
	case to.Minor > 0:
		return openshift.Version{Major: to.Major, Minor: to.Minor - 1}
	case to == (openshift.Version{Major: 5}):
		return openshift.Version{Major: 4, Minor: 22}
	}
	return openshift.Version{}
}

// fill makes the report of the last scenario. Today's findings stay in it, as they hold until the catalogs change.
func (c *checker) fill(report *Report) {
	report.Findings = slices.Concat(c.findings, c.today.findings)
	last := cmp.Or(c.next, c.today)
	if c.next != nil {
		known := map[[3]string]bool{}
		for _, f := range c.today.findings {
			known[[3]string{f.Rule, f.Object, f.Message}] = true
		}
		for _, f := range c.next.findings {
			if !known[[3]string{f.Rule, f.Object, f.Message}] {
				f.Object, f.Message = f.Object+" with the next catalogs", "with the next catalogs, "+f.Message
				report.Findings = append(report.Findings, f)
			}
		}
	}
	diag.Sort(report.Findings)
	report.Namespaces, report.Operators = []Namespace{}, Operators{}
	for _, r := range last.namespaces {
		report.Namespaces = append(report.Namespaces, r.summary())
	}
	for i, op := range last.operators {
		row, today := op.row(), c.today.operators[i]
		row.OLMv1 = today.olmv1
		if c.next != nil {
			row.Today = new(today.row().Prospect)
			row.Verdict = worse(row.Verdict, today.sticky)
		}
		report.Operators = append(report.Operators, row)
	}
}

// about starts a finding about an object. aspect tells several findings of one rule apart.
func about(o *cluster.Object, aspect, message, remedy string) diag.Finding {
	name := o.String()
	if aspect != "" {
		name += ": " + aspect
	}
	return diag.Finding{Pos: o.Location(), Object: name, Message: message, Remedy: remedy}
}

// wholeCluster stands for the cluster in findings that no object has.
var wholeCluster = &cluster.Object{Kind: "Cluster", Name: "operators"}
