package adopt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/purser/purser/adopt/internal/crd"
	"github.com/purser/purser/adopt/internal/marks"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/apply"
)

func (p *plan) planCRD(in *input) *entry {
	e := p.newEntry(in, p.cluster.crd(in.crd.Name()).object)
	e.wanted = in
	e.handOver = p.cluster.ccapio.Present && !p.leavesIPAM(e.live) && !p.keeps(e.live) &&
		(e.live != nil && marks.ByCCAPIO(e.live) || slices.Contains(p.AlsoUnmanage, e.step.Name))
	p.setInput(e, in)
	return e
}

// setInput makes in the CRD that e writes.
func (p *plan) setInput(e *entry, in *input) {
	live := p.cluster.crd(e.step.Name)
	e.input, e.write.Desired = in, in.object
	e.adopted = p.adopted(in.crd, &live.CRD)
	if !p.leavesIPAM(e.live) && !p.keeps(e.live) {
		e.leftovers = e.adopted.Leftovers(&live.CRD)
	}
	e.write.Adjust = func(desired, live *unstructured.Unstructured) error {
		current, err := crd.Of(live)
		if err != nil {
			return err
		}
		p.annotate(e, desired, live)
		desired.SetAnnotations(marks.Merge(desired.GetAnnotations(), marks.Protection(desired)))
		adopted := p.adopted(in.crd, &current)
		if err := adopted.Edit(desired); err != nil || live == nil {
			return err
		}
		desired.SetAnnotations(marks.Merge(desired.GetAnnotations(), marks.Protection(live)))
		marks.RecordOverrides(desired, live, e.leftovers)
		return nil
	}
	if len(e.leftovers) > 0 {
		e.write.Takeover = &apply.Takeover{
			From:  func(apply.Writer) bool { return true },
			Field: func(path []string) bool { return marks.Below(path, e.leftovers) },
		}
	}
}

func (p *plan) adopted(input, live *crd.CRD) crd.Adopted {
	return crd.Adopted{
		Contracts:  crd.ChooseContracts(input, live, p.Contract, p.ContractLabels[input.Name()]),
		Conversion: crd.ChooseConversion(input, live, p.conversionService, p.DropConversion, p.cluster.backends),
	}
}

func (p *plan) evaluateCRD(ctx context.Context, e *entry, heard objections) {
	live := p.cluster.crd(e.step.Name)
	if e.live != nil {
		reportClaims(&p.shared, e.subject(), e.live)
	}
	if e.tried.Err == nil {
		checkMigration(&p.findings, e.subject(), &live.CRD, e.storage())
	}
	if e.tried.Err == nil && e.objects != nil {
		p.evaluateObjects(e)
	}
	if !e.writes() {
		return
	}
	if e.live != nil {
		e.describeVersions(&live.CRD)
	}
	for _, line := range e.adopted.Changes(&live.CRD) {
		e.change(line)
	}
	e.describeFields("spec.versions", "spec.conversion", `metadata.labels["cluster.x-k8s.io/v`)
	p.checkNames(e)
	p.predict(ctx, e, heard)
	if stale := e.adopted.Contracts.Unserved(e.crd); len(stale) > 0 {
		p.findings.Report(ruleContractLabel, e.subject().finding(
			"these labels of the input name a version that it does not serve: "+strings.Join(stale, ", "),
			"correct them in the input, or override the label"+p.hint("ContractLabels")))
	}
	if e.step.Owner == OwnerCCAPIO && p.CCAPIO == Off {
		p.findings.Report(ruleCCAPIOOwned, e.subject().finding(
			"CCAPIO owns it, and it is overwritten without a hand-over because CCAPIO detection is off"+
				p.hint("CCAPIO=off"),
			"turn detection on"+p.hint("CCAPIO=auto")+", unless CCAPIO has been removed")).Severity = diag.Warning
	}
}

func (p *plan) evaluateObjects(e *entry) {
	if e.held != "" {
		p.reportHold(e)
	}
	if e.adopted.Conversion.Route == crd.Dropped {
		p.checkDrop(e)
	}
	p.checkStranded(e)
	p.checkObjects(e)
}

// reportClaims warns of the other deployers of a live CRD.
func reportClaims(shared *sharedCauses, about subject, live *unstructured.Unstructured) {
	for _, claim := range marks.Claims(live) {
		shared.add(about, refusal{ruleOtherOwner, claim.Threat, claim.Release})
	}
}

func (e *entry) describeVersions(live *crd.CRD) {
	for _, version := range e.crd.Spec.Versions {
		prefix := "spec.versions[name=" + version.Name + "]."
		if !slices.ContainsFunc(live.Spec.Versions, func(v crd.Version) bool { return v.Name == version.Name }) {
			e.change("add version " + version.Name)
		} else if slices.ContainsFunc(e.tried.Fields, func(field string) bool { return strings.HasPrefix(field, prefix) }) {
			e.change("update version " + version.Name)
		}
	}
	e.describeStorage(live)
}

// describeFields lists what the dry run changed, except for the fields that are described better elsewhere.
func (e *entry) describeFields(described ...string) {
	fields := slices.DeleteFunc(slices.Clone(e.tried.Fields), func(field string) bool {
		// A first label or annotation shows as a change of the whole map.
		if field == "metadata.labels" && e.object.GetLabels() == nil ||
			field == "metadata.annotations" && e.object.GetAnnotations() == nil {
			return true
		}
		return marks.IsRecordPath(field) || field == "metadata.managedFields" || e.isLeftover(field) ||
			slices.ContainsFunc(described, func(prefix string) bool { return strings.HasPrefix(field, prefix) })
	})
	if len(fields) > 0 {
		e.change("change " + some(fields))
	}
}

// isLeftover reports whether field is a label or an annotation that has to go.
func (e *entry) isLeftover(field string) bool {
	return slices.ContainsFunc(e.leftovers, func(path []string) bool {
		return path[0] == "metadata" && field == fmt.Sprintf("metadata.%s[%q]", path[1], path[2])
	})
}

// checkNames predicts a conflict that would only show once the CRD is written.
func (p *plan) checkNames(e *entry) {
	var others []*crd.CRD
	for _, other := range p.crds {
		if other.tried.Action != apply.Skipped {
			others = append(others, other.crd)
		}
	}
	for i := range p.cluster.crds {
		live := &p.cluster.crds[i]
		if p.bundle.crd(live.Name()) == nil || p.leavesIPAM(live.object) {
			others = append(others, &live.CRD)
		}
	}
	for _, other := range others {
		if name, clash := e.crd.Clash(other); clash {
			p.findings.Report(ruleNameConflict, e.subject().finding(
				fmt.Sprintf("the %s is also used by %s, so the server would not serve both", name, other.Name()),
				"rename one of them in spec.names"))
		}
	}
}
