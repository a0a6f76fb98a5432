package adopt

import (
	"cmp"
	"fmt"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/purser/purser/adopt/internal/crd"
	"github.com/purser/purser/adopt/internal/marks"
	"github.com/purser/purser/adopt/internal/webhook"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/apply"
)

// refusal is an error that comes with its rule and remedy.
type refusal struct {
	rule            diag.Rule
	message, remedy string
}

func (r *refusal) Error() string { return r.message }

// checkOwnership decides whether the adopter may write over live. The engine asks
// again whenever the object has changed since, so a race is refused as well.
func (p *plan) checkOwnership(e *entry, live *unstructured.Unstructured) error {
	switch {
	case e.crd == nil:
		c, err := webhook.Of(live)
		if err != nil {
			return err
		}
		if marks.ByCCAPIO(live) || c.ServesCCAPIO() && marks.RecordOf(live).Adopter == "" {
			return &refusal{ruleCCAPIOOwned,
				"the Cluster CAPI Operator (CCAPIO) owns a webhook configuration of this name, and only CRDs can " +
					"be handed over",
				"give yours another name"}
		}
	case p.leavesIPAM(live):
		return apply.Skip("someone else installed this IPAM CRD; enable IPAM adoption to take it over" +
			p.hint("AdoptIPAM"))
	case p.keeps(live):
		return e.checkKept(live)
	case p.cluster.isLegacy(live) && p.CCAPIO != Off:
		return &refusal{ruleCCAPIOOwned,
			"the Cluster CAPI Operator (CCAPIO) of OpenShift 4.21 or earlier manages it, and cannot hand it over",
			"leave it to CCAPIO by removing it from the input; " + p.remedyRemoved()}
	case marks.ByCCAPIO(live) && !e.handOver && p.CCAPIO != Off:
		return &refusal{ruleCCAPIOOwned, "the Cluster CAPI Operator (CCAPIO) installed it during this run",
			"run again to take it over"}
	}
	if p.Force {
		return nil
	}
	return p.checkRecord(marks.RecordOf(live))
}

// leavesIPAM reports whether live is an IPAM CRD that is to stay someone else's.
func (p *plan) leavesIPAM(live *unstructured.Unstructured) bool {
	if live == nil || p.AdoptIPAM || !crd.IsIPAM(live.GetName()) {
		return false
	}
	// CCAPIO takes these two over from whoever installed them first, ourselves included.
	lost := (marks.ByCCAPIO(live) || p.cluster.isLegacy(live)) && p.cluster.ccapio.Present &&
		!p.cluster.api.Lists(live.GetName())
	return lost || marks.RecordOf(live).Adopter != p.Manager
}

func (p *plan) checkRecord(record marks.Record) error {
	switch {
	case record.Adopter == "":
		return nil
	case record.Format != marks.Format:
		return &refusal{ruleOtherAdopter,
			fmt.Sprintf("its adopt.purser.dev annotations have format %q, but only format %s is supported",
				record.Format, marks.Format),
			"use the version that wrote it, or force the adoption" + p.hint("Force")}
	case record.Adopter != p.Manager:
		return &refusal{ruleOtherAdopter, fmt.Sprintf("it was adopted by %q, not by %q", record.Adopter, p.Manager),
			"remove it from the input, use that manager name if it is yours" + p.hint("Manager") +
				", or force the adoption" + p.hint("Force")}
	}
	recorded, err := semver.NewVersion(record.BundleVersion)
	if err == nil && p.version != nil && p.version.LessThan(recorded) {
		return &refusal{ruleDowngrade, fmt.Sprintf("the live object is from bundle version %s, which is newer than %s",
			record.BundleVersion, p.BundleVersion),
			"use a newer bundle, or force the downgrade" + p.hint("Force")}
	}
	return nil
}

// record returns the record to write over live, which may be nil.
func (p *plan) record(e *entry, live *unstructured.Unstructured) marks.Record {
	record := marks.Record{Format: marks.Format, Adopter: p.Manager, BundleVersion: p.BundleVersion}
	// Forgetting the version once must not open the way for a downgrade.
	if live != nil && marks.RecordOf(live).Adopter == p.Manager {
		record.BundleVersion = cmp.Or(p.BundleVersion, marks.RecordOf(live).BundleVersion)
	}
	if e.crd != nil {
		record.StorageVersion = e.crd.Storage()
	}
	return record
}

func (p *plan) annotate(e *entry, desired, live *unstructured.Unstructured) {
	var current map[string]string
	if live != nil {
		current = live.GetAnnotations()
	}
	desired.SetAnnotations(marks.Merge(desired.GetAnnotations(), p.record(e, live).Annotations(current)))
}

func (p *plan) describeRecord(e *entry) {
	if e.live == nil {
		return
	}
	was, now := marks.RecordOf(e.live), p.record(e, e.live)
	if was.Adopter != now.Adopter {
		e.change("record the adopter " + now.Adopter)
	}
	if now.BundleVersion != "" && now.BundleVersion != was.BundleVersion {
		e.change("record the bundle version " + now.BundleVersion)
	}
	if now.BundleVersion != p.BundleVersion {
		p.findings.Report(ruleDowngrade, e.subject().finding(
			fmt.Sprintf("the live object is from bundle version %s, and this input has no version to compare",
				was.BundleVersion),
			"set the bundle version"+p.hint("BundleVersion"))).Severity = diag.Warning
	}
}
