package forecast

import (
	"fmt"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/cluster"
	"github.com/purser/purser/internal/olm/openshift"
	"github.com/purser/purser/internal/text/phrase"
)

func (c *checker) updating() bool { return c.ToVersion != (openshift.Version{}) }

func limitOfCSV(csv *cluster.CSV) openshift.Max {
	properties, err := csv.Properties()
	if err != nil {
		return openshift.Max{Set: true, Invalid: err}
	}
	return openshift.MaxVersion(properties)
}

func (c *checker) allowsUpdate(p position) bool { return !p.limit().Blocks(c.version) }

// unsubscribed returns the CSVs that are no Subscription's, whose limits count all the same.
func (r *resolved) unsubscribed() []*cluster.CSV {
	subscribed := map[*cluster.CSV]bool{}
	for _, op := range r.operators {
		subscribed[op.csv] = true
	}
	return slices.DeleteFunc(slices.Clone(r.csvs), func(csv *cluster.CSV) bool { return subscribed[csv] })
}

// checkBlockers reports the operators that keep the cluster from its next minor version.
func (c *checker) checkBlockers() {
	var unjudged []string
	blocks := func(object *cluster.Object, name string, limit openshift.Max) *diag.Finding {
		if limit.Set && c.version == (openshift.Version{}) {
			unjudged = append(unjudged, name)
			return nil
		}
		if !limit.Blocks(c.version) {
			return nil
		}
		f := about(object, "", c.blockage(name, limit), "")
		if !c.updating() {
			f.Severity = diag.Warning
		}
		return c.findings.Report(blocksUpdate, f)
	}
	for _, op := range c.today.operators {
		if op.start == nil || op.start.bundle() == nil {
			continue
		}
		if f := blocks(op.object, op.installed.Name, op.start.limit()); f != nil {
			op.judgeForGood(BlocksUpdate)
			c.explainWayOut(op, f)
		}
		if op.olm == catalog.OLMv1 && op.listed.bundle == nil && c.version != (openshift.Version{}) {
			c.findings.Report(notChecked, about(op.object, "limit",
				fmt.Sprintf("no catalog given has %s, so it is not known whether %s blocks the cluster update", op.installed.Name, op.object),
				"look at the Upgradeable condition of the ClusterOperator olm"))
		}
	}
	for _, r := range c.today.namespaces {
		for _, csv := range r.unsubscribed() {
			if f := blocks(&csv.Object, csv.Name, limitOfCSV(csv)); f != nil {
				f.Remedy = r.getRidOf(csv)
			}
		}
	}
	c.checkComingBlockers()
	if len(unjudged) > 0 {
		c.findings.Report(notChecked, about(wholeCluster, "version",
			fmt.Sprintf("the cluster's version is not known, so the %s of %s was not judged", openshift.MaxProperty, phrase.Few(unjudged, 5)),
			giveVersion))
	}
	c.checkClusterOperators()
}

const restoreCatalog = "give it a catalog that has its package, and upgrade it to a version that allows the update"

// getRidOf is the remedy for a blocker that is no Subscription's.
func (r *resolved) getRidOf(csv *cluster.CSV) string {
	if r.Start.Operator(csv.Name) == nil {
		return "let the upgrade that is replacing it finish"
	}
	return "delete the CSV, and subscribe to a newer version; custom resources stay"
}

// checkComingBlockers reports the blockers that OLM will install without being asked again.
func (c *checker) checkComingBlockers() {
	operators := slices.Clone(c.today.operators[len(c.state.Subscriptions):])
	for _, r := range c.today.namespaces {
		if r.manual == nil {
			operators = append(append(operators, r.operators...), r.dependencies...)
		}
	}
	for _, op := range operators {
		if len(op.path) == 0 || op.endless || op.sticky == BlocksUpdate || c.version == (openshift.Version{}) {
			continue
		}
		limit := openshift.MaxVersion(op.end().Properties())
		if op.olm == catalog.OLMv1 {
			limit.Invalid = limit.InvalidForOLMv1
		}
		if !limit.Blocks(c.version) {
			continue
		}
		op.judge(BlocksUpdate)
		f := about(op.object, op.pkg+" once installed", "once OLM has installed it, "+c.blockage(op.end().Name, limit),
			"choose a channel or version that allows the update, or hold it back until the cluster is updated")
		if !c.updating() {
			f.Severity = diag.Warning
		}
		c.findings.Report(blocksUpdate, f)
	}
}

func (c *checker) blockage(name string, limit openshift.Max) string {
	if limit.Invalid != nil {
		return fmt.Sprintf("%s blocks every minor update of the cluster, as its limit cannot be read: %v", name, limit.Invalid)
	}
	return fmt.Sprintf("%s blocks the cluster's update from %s to the next minor version, as its %s is %s", name, c.version,
		openshift.MaxProperty, limit.Version)
}

func (c *checker) explainWayOut(op *operator, f *diag.Finding) {
	if way := findRoute(op.start, c.allowsUpdate); way != nil {
		f.Message += fmt.Sprintf("; %s is the first version on its way that does not", way.goal.bundle().Name)
		f.Remedy = "before the update, " + way.String()
		return
	}
	if _, complete := op.start.upgrades(); !complete {
		f.Message += "; the first version that does not is not known"
		f.Remedy = "give its catalog, and check again"
		return
	}
	p := op.start.pkg()
	if p == nil {
		f.Message += "; no catalog that it can use has its package"
		f.Remedy = restoreCatalog
		return
	}
	for _, b := range p.Bundles {
		if b.Version.Compare(op.installed.Version) > 0 && !openshift.MaxVersion(b.Properties()).Blocks(c.version) {
			f.Message += fmt.Sprintf("; %s is the first version that does not, but no upgrade that OLM would make "+
				"ends on such a version", b.Name)
			f.Remedy = "lift what strands the operator or holds it back, or uninstall it"
			return
		}
	}
	f.Remedy = "wait for a version that allows the update, or uninstall the operator"
	f.Message += "; its catalog has no later version that does not"
}

// checkClusterOperators passes on the refusals of OpenShift's own components, unless a finding already explains them.
func (c *checker) checkClusterOperators() {
	explained := slices.ContainsFunc(c.findings, func(f diag.Finding) bool { return f.Rule == blocksUpdate.ID })
	for _, co := range c.state.ClusterOperators {
		refusal := co.Status.Conditions.Find("Upgradeable", "False")
		if refusal == nil {
			continue
		}
		if ofOperators := refusal.Reason == "IncompatibleOperatorsInstalled"; ofOperators && explained || !ofOperators && !c.updating() {
			continue
		}
		f := about(&co.Object, "", fmt.Sprintf("%s blocks the next minor update%s", &co.Object, because(refusal.Reason, refusal.Message)),
			"do what its Upgradeable condition asks")
		if !c.updating() {
			f.Severity = diag.Warning
		}
		c.findings.Report(blocksUpdate, f)
	}
}
