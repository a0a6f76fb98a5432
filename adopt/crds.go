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
	"github.com/purser/purser/internal/rule"
)

func (p *plan) planCRD(in *input) *entry {
	live := p.cluster.crd(in.crd.Name())
	e := p.newEntry(in, live.object)
	e.adopted = p.adopted(in.crd, &live.CRD)
	if !p.leavesIPAM(e.live) {
		e.leftovers = e.adopted.Leftovers(&live.CRD)
		e.handOver = p.cluster.ccapio.Present &&
			(e.live != nil && marks.ByCCAPIO(e.live) || slices.Contains(p.AlsoUnmanage, e.step.Name))
	}
	e.write.Adjust = func(desired, live *unstructured.Unstructured) error {
		current, err := crd.Of(live)
		if err != nil {
			return err
		}
		p.annotate(e, desired, live)
		adopted := p.adopted(in.crd, &current)
		return adopted.Edit(desired)
	}
	if len(e.leftovers) > 0 {
		e.write.Takeover = &apply.Takeover{
			From: func(apply.Writer) bool { return true },
			Field: func(path []string) bool {
				return slices.ContainsFunc(e.leftovers, func(leftover []string) bool {
					return slices.Equal(leftover, path[:min(len(path), len(leftover))])
				})
			},
		}
	}
	return e
}

func (p *plan) adopted(input, live *crd.CRD) crd.Adopted {
	return crd.Adopted{
		Contracts:  crd.ChooseContracts(input, live, p.Contract, p.ContractLabels[input.Name()]),
		Conversion: crd.ChooseConversion(input, live, p.conversionService, p.cluster.backends),
	}
}

func (p *plan) evaluateCRD(ctx context.Context, e *entry, heard objections) {
	live := p.cluster.crd(e.step.Name)
	if e.tried.Err == nil {
		checkMigration(&p.findings, e.subject(), &live.CRD, e.crd.Storage())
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

func (e *entry) describeVersions(live *crd.CRD) {
	for _, version := range e.crd.Spec.Versions {
		prefix := "spec.versions[name=" + version.Name + "]."
		if !slices.ContainsFunc(live.Spec.Versions, func(v crd.Version) bool { return v.Name == version.Name }) {
			e.change("add version " + version.Name)
		} else if slices.ContainsFunc(e.tried.Fields, func(field string) bool { return strings.HasPrefix(field, prefix) }) {
			e.change("update version " + version.Name)
		}
	}
	if storage := e.crd.Storage(); storage != live.Storage() {
		// The version joins status.storedVersions, and cannot be dropped again without a migration.
		e.step.Changes = append(e.step.Changes, Change{
			Description:  fmt.Sprintf("store objects as %s instead of %s", storage, live.Storage()),
			Irreversible: !slices.Contains(live.Status.StoredVersions, storage),
		})
	}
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

// checkMigration reports the versions other than storage that objects may be stored in.
func checkMigration(found *rule.Findings, about subject, live *crd.CRD, storage string) {
	if old := live.Unmigrated(storage); len(old) > 0 {
		found.Report(ruleMigration, about.finding(
			fmt.Sprintf("objects may still be stored as %s, which cannot be dropped until they are migrated to %s",
				strings.Join(old, " or "), storage),
			"once "+storage+" is the storage version and conversion works, run: "+migration(live.Name(), storage)))
	}
}

// migration is the shell command that rewrites every object and then says so.
// The server, or checkCRD, has made sure that both names are plain words.
func migration(name, storage string) string {
	return fmt.Sprintf(`kubectl get %[1]s -A -o json | kubectl replace -f - && `+
		`kubectl patch crd %[1]s --subresource=status --type=merge -p '{"status":{"storedVersions":["%[2]s"]}}'`, name, storage)
}
