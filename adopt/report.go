package adopt

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/purser/purser/adopt/internal/marks"
	"github.com/purser/purser/diag"
)

// Report is what a run would do, or did. Its lists are sorted and never nil.
type Report struct {
	CCAPIO Detection `json:"ccapio"`
	// Signal names the CRDs that the run adds to the unmanaged list, permanently.
	// After [Run] it has only those that were added.
	Signal []string `json:"signal"`
	// SignalUnconfirmed names those whose addition got no response and could not be read back. It is nil otherwise.
	SignalUnconfirmed []string `json:"signalUnconfirmed,omitempty"`
	// Unmanaged is that list as last seen.
	Unmanaged []string       `json:"unmanaged"`
	CRDs      []Step         `json:"crds"`
	Webhooks  []Step         `json:"webhooks"`
	Findings  []diag.Finding `json:"findings"`
}

// Detection says whether CCAPIO is considered present, and why.
type Detection struct {
	Present bool   `json:"present"`
	Reason  string `json:"reason"`
	// Known is false if the cluster was not read, in which case Present says nothing.
	Known bool `json:"known"`
}

// Step is what happens to one object of the bundle.
type Step struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Ownership is as it was before the run.
	Ownership
	Action  Action   `json:"action"`
	Changes []Change `json:"changes,omitempty"`
	// Reverted reports that the object was written and then changed back, and so is not adopted.
	Reverted bool `json:"reverted,omitempty"`
	// Written reports that the action was carried out.
	Written bool `json:"written"`
	// ManagedFieldsOnly reports that the action failed after a write that moved the ownership of some fields.
	ManagedFieldsOnly bool `json:"managedFieldsOnly,omitempty"`
	// Unconfirmed reports that a write got no response, and that reading the object back did not settle it.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
}

// Action is what a run does with one object.
type Action string

// The actions.
const (
	Create    Action = "create"
	Adopt     Action = "adopt"  // take it over from someone else
	Update    Action = "update" // change one of the adopter's own
	Unchanged Action = "unchanged"
	Skip      Action = "skip" // leave an IPAM CRD to whoever installed it, or a compatible CRD to CCAPIO
	Refuse    Action = "refuse"
)

// Change is one effect of a step, described for a person.
type Change struct {
	Description  string `json:"description"`
	Irreversible bool   `json:"irreversible"`
}

// Ownership says whose a live object is.
type Ownership struct {
	Owner Owner `json:"owner"`
	// Managers names the adopter or, for OwnerOther, the field managers.
	Managers []string `json:"managers,omitempty"`
	// BundleVersion is the one that an adopter recorded.
	BundleVersion string `json:"bundleVersion,omitempty"`
}

// Owner is the type of party that manages an object.
type Owner string

// The owners.
const (
	OwnerNone    Owner = "none" // the object does not exist
	OwnerCCAPIO  Owner = "ccapio"
	OwnerAdopter Owner = "adopter"
	OwnerOther   Owner = "other"
)

func (s *survey) ownershipOf(live metav1.Object) Ownership {
	switch record := marks.RecordOf(live); {
	case marks.HeldByCCAPIO(live) || s.rewritten(live) || record.Adopter == "" && s.isLegacy(live):
		return Ownership{Owner: OwnerCCAPIO}
	case record.Adopter != "":
		return Ownership{OwnerAdopter, []string{record.Adopter}, record.BundleVersion}
	}
	return Ownership{Owner: OwnerOther, Managers: marks.Managers(live)}
}

func (p *plan) report() *Report {
	r := &Report{
		CCAPIO:            p.cluster.ccapio,
		Signal:            sorted(slices.Concat(p.signalled, p.signalFirst, p.signalLast)),
		SignalUnconfirmed: p.signalInDoubt,
		Unmanaged:         sorted(p.cluster.api.Spec.Unmanaged),
		CRDs:              []Step{},
		Webhooks:          []Step{},
		Findings:          slices.Concat(p.findings, p.unmanagedWarning()),
	}
	for _, e := range p.crds {
		step := e.step
		if slices.Contains(r.Signal, step.Name) {
			step.Changes = slices.Insert(slices.Clone(step.Changes), 0, Change{"add to CCAPIO's unmanaged list", true})
		}
		r.CRDs = append(r.CRDs, step)
	}
	for _, e := range p.webhooks {
		r.Webhooks = append(r.Webhooks, e.step)
	}
	r.Findings = ordered(r.Findings)
	return r
}

// sorted returns names in order and without repeats, and never nil.
func sorted(names []string) []string {
	names = append([]string{}, names...)
	slices.Sort(names)
	return slices.Compact(names)
}

// ordered puts the errors last, where a reader of a terminal or a log looks first.
func ordered(findings []diag.Finding) []diag.Finding {
	findings = append([]diag.Finding{}, findings...)
	rank := func(f diag.Finding) int {
		if f.Rule == ruleUnmanaged.ID {
			return 3
		}
		return slices.Index([]diag.Severity{diag.Note, diag.Warning, diag.Error}, f.Severity)
	}
	diag.Sort(findings)
	slices.SortStableFunc(findings, func(a, b diag.Finding) int { return rank(a) - rank(b) })
	return findings
}
