package adopt

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/purser/purser/adopt/internal/ccapio"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/rule"
	"github.com/purser/purser/internal/text/suggest"
)

// planSignal works out the names to add to the unmanaged list, and tries that write.
func (p *plan) planSignal(ctx context.Context) {
	api := &p.cluster.api
	if !p.cluster.ccapio.Present {
		if len(p.AlsoUnmanage) > 0 {
			p.findings.Report(ruleAlsoUnmanage, theCluster.finding(
				"without CCAPIO, naming extra CRDs to unmanage"+p.hint("AlsoUnmanage")+" has no effect",
				"")).Severity = diag.Note
		}
		return
	}
	for _, e := range where(p.crds, func(e *entry) bool { return e.handOver && !api.Lists(e.step.Name) }) {
		// CCAPIO does not acknowledge a list that names a CRD which does not exist.
		if e.live == nil {
			p.signalLast = append(p.signalLast, e.step.Name)
		} else {
			p.signalFirst = append(p.signalFirst, e.step.Name)
		}
	}
	for _, name := range p.AlsoUnmanage {
		if !api.Lists(name) {
			p.planExtra(name)
		}
	}
	all := slices.Concat(p.signalFirst, p.signalLast)
	switch {
	case !api.Served && (len(all) > 0 || p.CCAPIO == On && !p.KeepCompatible):
		p.findings.Report(ruleNoAnswer, theCluster.finding(
			fmt.Sprintf("the Cluster CAPI Operator (CCAPIO) is considered present (%s), but the kind ClusterAPI is "+
				"not served, so it cannot acknowledge a hand-over", p.cluster.ccapio.Reason),
			"enable the feature gate ClusterAPIMachineManagement; "+p.remedyRemoved()))
	case len(all) > 0:
		if tried := p.engine.Plan(ctx, []apply.Object{ccapio.Signal(all)}).Results[0]; tried.Err != nil {
			p.explain(theList, tried.Err)
		}
	}
	if asked := sorted(slices.Concat(all, p.signalled)); len(asked) > 0 && api.Served && len(p.cluster.released) == 0 {
		p.findings.Report(ruleUnproven, theList.finding(
			fmt.Sprintf("%s, so the permanent signal may have no effect on %s", noSign, some(asked)),
			"released versions of CCAPIO acknowledge the unmanaged list and ignore it; leave these CRDs to it if you can"))
	}
}

const noSign = "the cluster shows no sign that its CCAPIO lets go of a CRD"

func (s *settings) remedyRemoved() string {
	return "if CCAPIO has been removed, turn its detection off" + s.hint("CCAPIO=off")
}

// planExtra handles a name in AlsoUnmanage that no entry hands over.
func (p *plan) planExtra(name string) {
	about := subject{theList.pos, name}
	switch {
	case p.bundle.crd(name) != nil && p.leavesIPAM(p.cluster.crd(name).object):
		p.findings.Report(ruleAlsoUnmanage, about.finding(
			"this IPAM CRD is skipped, so nothing would manage it once it is on the unmanaged list",
			"enable IPAM adoption"+p.hint("AdoptIPAM")+", or do not name it"))
	case p.bundle.crd(name) != nil:
	case slices.Contains(p.cluster.names, name) || p.Force:
		p.signalFirst = append(p.signalFirst, name)
		p.findings.Report(ruleAlsoUnmanage, about.finding(
			"it is not in the input, so nobody keeps it up to date once CCAPIO stops managing it",
			"add it to the input")).Severity = diag.Warning
	default:
		p.findings.Report(ruleAlsoUnmanage, about.finding(
			"neither the input nor the cluster has this CRD"+
				suggest.Hint(name, slices.Concat(p.bundle.crdNames(), p.cluster.names)),
			"correct the name, since an entry that CCAPIO cannot resolve blocks it permanently; "+
				"to list it anyway, force the adoption"+p.hint("Force")))
	}
}

// handOver gets CCAPIO to release the live CRDs. It returns the last plan,
// which was made after the acknowledgement unless it has failed.
func (p *plan) handOver(ctx context.Context) *plan {
	// An earlier run may have signalled and died, so there may be a wait without a write.
	api := &p.cluster.api
	waiting := len(p.handedOver()) > 0 && api.Pending(api.Metadata.Generation) != ""
	for !p.failed() && (waiting || len(p.signalFirst) > 0) {
		waiting = false
		if !p.signalAndWait(ctx, p.signalFirst) {
			break
		}
		next, err := p.plan(ctx)
		if err != nil {
			p.explain(theCluster, err)
			break
		}
		p = next
	}
	return p
}

// handedOver returns the names on the unmanaged list that this adoption asked for.
func (p *plan) handedOver() []string {
	asked := slices.Concat(names(where(p.crds, func(e *entry) bool { return e.handOver })), p.AlsoUnmanage)
	return slices.DeleteFunc(sorted(asked), func(name string) bool { return !p.cluster.api.Lists(name) })
}

// signalAndWait adds names, if any, to the list and waits for the acknowledgement.
func (p *plan) signalAndWait(ctx context.Context, names []string) bool {
	if len(names) > 0 && !p.signal(ctx, names) {
		return false
	}
	p.announce("waiting for CCAPIO to acknowledge the unmanaged list")
	limited, cancel := context.WithTimeout(ctx, p.Timeout)
	defer cancel()
	api, err := ccapio.Await(limited, p.engine, p.cluster.api.Metadata.Generation)
	switch {
	case err == nil:
		p.cluster.api = api
	case ctx.Err() != nil:
		p.fail(ruleNoAnswer, theList.finding(
			"interrupted while waiting for CCAPIO to acknowledge the unmanaged list: "+err.Error(), remedyRerun), err)
	default:
		brief, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		reasons := append([]string{err.Error()}, ccapio.OperatorProblems(brief, p.engine)...)
		p.fail(ruleNoAnswer, theList.finding(
			fmt.Sprintf("timed out after %s waiting for the Cluster CAPI Operator (CCAPIO) to acknowledge the "+
				"unmanaged list: %s", p.Timeout, strings.Join(reasons, "; ")),
			"see 'kubectl describe clusteroperator cluster-api' and run again, perhaps with a longer timeout"+
				p.hint("Timeout")+"; "+p.remedyRemoved()), err)
	}
	return err == nil
}

func (p *plan) signal(ctx context.Context, names []string) bool {
	if len(p.cluster.released) == 0 && len(p.signalled) == 0 {
		p.announce("note: %s", noSign)
	}
	ctx, cancel := p.begin(ctx, "adding to CCAPIO's unmanaged list, which cannot be undone: %s", some(names))
	defer cancel()
	result := p.engine.Sync(ctx, ccapio.Signal(names))
	api, err := ccapio.Of(result.Live)
	if result.Err != nil {
		err = result.Err
	}
	if result.Written {
		p.signalled = append(p.signalled, names...)
	} else if result.Unconfirmed {
		p.signalInDoubt = names
	}
	if err != nil {
		p.explain(theList, err)
		return false
	}
	p.cluster.api = api
	return true
}

// unmanagedWarning returns, for a run that has failed, the finding that says what cannot be taken back.
func (p *plan) unmanagedWarning() (found rule.Findings) {
	if !p.failed() {
		return nil
	}
	state := "this run has changed no CRD"
	written := len(where(p.crds, func(e *entry) bool { return e.step.Written }))
	switch inDoubt := slices.ContainsFunc(p.crds, func(e *entry) bool { return e.step.Unconfirmed }); {
	case written > 0 && inDoubt:
		state = fmt.Sprintf("this run has written %d or more of the %d CRDs", written, len(p.crds))
	case written > 0:
		state = fmt.Sprintf("this run has written %d of the %d CRDs", written, len(p.crds))
	case inDoubt:
		state = "this run may have written some CRDs"
	}
	const remedy = "fix the cause and run again; never delete the ClusterAPI object, which other installers also use"
	if listed := p.handedOver(); len(listed) > 0 {
		found.Report(ruleUnmanaged, theList.finding(
			fmt.Sprintf("these CRDs are now permanently unmanaged by the Cluster CAPI Operator: %s; %s", some(listed),
				state), remedy))
	} else if len(p.signalInDoubt) > 0 {
		found.Report(ruleUnmanaged, theList.finding(
			"the update of the unmanaged list got no response, so CRDs may now be permanently unmanaged; "+state, remedy))
	}
	return found
}
