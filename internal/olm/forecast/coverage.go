package forecast

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/purser/purser/internal/olm/cluster"
	"github.com/purser/purser/internal/olm/openshift"
	"github.com/purser/purser/internal/text/phrase"
)

var errNotRead = errors.New("its CSV was not read")

// losses says what cannot be judged without each kind.
var losses = map[cluster.Kind]string{
	cluster.Subscriptions:    "no operator of OLMv0 has a prediction",
	cluster.CSVs:             "no namespace with an installed operator has a prediction, and no version limit was judged",
	cluster.OperatorGroups:   "install modes were not checked, and only namespaces with a running operator have a prediction",
	cluster.CatalogSources:   "only the catalogs that were given or that Subscriptions name were considered, all with priority 0",
	cluster.InstallPlans:     "InstallPlans that failed or wait for approval were not seen",
	cluster.Extensions:       "no operator of OLMv1 has a prediction",
	cluster.ClusterCatalogs:  "every ClusterExtension was taken to select just the catalogs that were given",
	cluster.ClusterVersions:  "the cluster's version is not known",
	cluster.ClusterOperators: "OpenShift's own reasons to refuse an update were not seen",
	cluster.CRDs:             "upgrades were not checked against the live CRDs",
}

// checkCoverage names what was not read.
func (c *checker) checkCoverage() {
	for _, gap := range c.state.Gaps {
		if gap.Forbidden {
			loss := cmp.Or(losses[gap.Kind], "catalogs were pulled without those mirrors")
			c.findings.Report(notChecked, about(wholeCluster, gap.Kind.Resource,
				fmt.Sprintf("the user may not list %s, so %s", gap.Kind, loss), "grant list on "+gap.Kind.String()+" in all namespaces"))
		}
	}
	unserved := func(kind cluster.Kind) bool { return slices.Contains(c.state.Gaps, cluster.Gap{Kind: kind}) }
	if unserved(cluster.Subscriptions) && unserved(cluster.Extensions) {
		c.findings.Report(notChecked, about(wholeCluster, "OLM", "the cluster serves the API of neither OLM, so nothing was checked",
			"check that this is the intended cluster"))
	}
	subscribed := len(c.state.Subscriptions) > 0
	c.requireSaved(cluster.Subscriptions, slices.ContainsFunc(c.state.CSVs, func(csv *cluster.CSV) bool {
		return csv.Name != "packageserver"
	}))
	c.requireSaved(cluster.CSVs, slices.ContainsFunc(c.state.Subscriptions, func(sub *cluster.Subscription) bool {
		return sub.Status.InstalledCSV != ""
	}))
	c.requireSaved(cluster.OperatorGroups, subscribed)
	c.requireSaved(cluster.CatalogSources, subscribed)
	c.requireSaved(cluster.ClusterCatalogs, len(c.state.Extensions) > 0)
	c.requireSaved(cluster.InstallPlans, slices.ContainsFunc(c.state.Subscriptions, func(sub *cluster.Subscription) bool {
		return sub.Status.InstallPlanRef.Name != "" && sub.Status.CurrentCSV != c.state.InstalledCSV(sub)
	}))
	if !c.updating() {
		return
	}
	c.checkNextCatalogs()
	// Every OpenShift has some. A missing permission has been named.
	if c.state.ClusterVersion != nil && len(c.state.ClusterOperators) == 0 && (c.state.Saved || c.state.Knows(cluster.ClusterOperators)) {
		c.findings.Report(notChecked, about(wholeCluster, cluster.ClusterOperators.Resource,
			"no ClusterOperator was found, so "+losses[cluster.ClusterOperators],
			fmt.Sprintf(`add the output of "kubectl get %s -o yaml"`, cluster.ClusterOperators)))
	}
}

// requireSaved reports a kind that other objects imply, and that the saved objects lack.
func (c *checker) requireSaved(kind cluster.Kind, implied bool) {
	if c.state.Saved && implied && !c.state.Knows(kind) {
		c.findings.Report(notChecked, about(wholeCluster, kind.Resource,
			fmt.Sprintf("the saved objects include no %s, so %s", kind.Name, losses[kind]),
			fmt.Sprintf(`add the output of "kubectl get %s -A -o yaml"`, kind)))
	}
}

// gaps are what the checks of upgrades had to do without.
type gaps struct {
	partial []string // the bundles whose manifests are not known
	limited []string // the bundles that need a version of Kubernetes
	crds    []string // those of installed operators that were not found
}

func (g *gaps) add(more gaps) {
	g.partial, g.limited, g.crds = append(g.partial, more.partial...), append(g.limited, more.limited...), append(g.crds, more.crds...)
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func (c *checker) reportGaps(g gaps) {
	report := func(aspect, remedy, format string, args ...any) {
		c.findings.Report(notChecked, about(wholeCluster, aspect, fmt.Sprintf(format, args...), remedy))
	}
	if len(g.limited) > 0 && c.version == (openshift.Version{}) {
		report("minKubeVersion", giveVersion, "the cluster's version is not known, so the minKubeVersion of %s was not judged",
			phrase.Few(distinct(g.limited), 3))
	}
	if len(g.crds) > 0 && (c.state.Saved || c.state.Knows(cluster.CRDs)) {
		report(cluster.CRDs.Resource, `if the cluster has them, add the output of "kubectl get crds -o yaml" to the saved objects`,
			"upgrades were not checked against the live CRDs that were not found: %s", phrase.Few(distinct(g.crds), 3))
	}
	if partial := distinct(g.partial); len(partial) > 0 {
		report("manifests", `give --pull-bundles, or run "purser bundle diff" on the upgrades that matter`,
			"the manifests of %s are not known, so upgrades to and from them were not checked for changed selectors or CRD schemas: %s",
			phrase.Count(len(partial), "bundle"), phrase.Few(partial, 3))
	}
	var unreadable []string
	for b, known := range c.manifests {
		if known.err != nil {
			unreadable = append(unreadable, fmt.Sprintf("%s (%v)", b.Name, known.err))
		}
	}
	if len(unreadable) > 0 {
		report("bundles", "check the credentials and mirrors, and that the bundles are valid", "some bundles could not be read: %s",
			phrase.Few(distinct(unreadable), 3))
	}
}

const giveVersion = "give --to-version, or include the ClusterVersion"

func (c *checker) checkNextCatalogs() {
	if c.next == nil {
		c.findings.Report(notChecked, about(wholeCluster, "next catalogs",
			fmt.Sprintf("without the next catalogs, only what blocks the update to %s was judged, and not what happens after it", c.ToVersion),
			"give --next-catalog NAME=SOURCE for each catalog that changes with the cluster"))
		return
	}
	var unchanged []string
	used := func(id CatalogID) {
		if c.Next[id] == nil && c.Catalogs[id] != nil {
			unchanged = append(unchanged, id.String())
		}
	}
	for _, sub := range c.state.Subscriptions {
		used(sourceOf(sub))
	}
	for _, op := range c.today.operators {
		if ext, ok := op.start.(*extensionAt); ok {
			for _, source := range ext.sources {
				if source.Catalog.Package(op.pkg) != nil {
					used(CatalogID{Name: source.Name})
				}
			}
		}
	}
	slices.Sort(unchanged)
	if unchanged = slices.Compact(unchanged); len(unchanged) > 0 {
		c.findings.Report(notChecked, about(wholeCluster, "next catalogs",
			fmt.Sprintf("no next catalog was given for %s, so the prediction holds only if the update leaves that content as it is",
				phrase.Few(unchanged, 5)),
			"give --next-catalog for each, with today's source if it does not change"))
	}
}
