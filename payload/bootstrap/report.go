package bootstrap

import (
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/payload/rollout"
)

// Report is what was done or, in a plan, what would be.
type Report struct {
	// Objects are those that the cluster needs.
	Objects []Result
	// LeftOut has every other manifest of manifests/, skipped and with the reason.
	LeftOut []Result
	// Findings are the warnings of the selection, such as a template that is skipped.
	Findings []diag.Finding
	// Warnings name the fields that are not applied because their kinds do not have them.
	Warnings []string
	// MissingReleaseImage, in a plan without a cluster, is the [ErrNoReleaseImage] with which Run would fail.
	MissingReleaseImage error
}

// Action is what happened to an object or, in a plan, what would.
type Action string

// The actions. Selected is all that a plan without a cluster can say.
const (
	Selected  Action = "selected"
	Created   Action = "created"
	Changed   Action = "changed"
	Unchanged Action = "unchanged"
	Skipped   Action = "skipped"
	Failed    Action = "failed"
)

// Result is the outcome for one object. It never holds a field's value.
type Result struct {
	APIVersion, Kind, Namespace, Name string
	// Source is the manifest's "file:line", or empty for a generated object.
	Source string
	Action Action
	// Fields are the paths of what changed, sorted.
	Fields []string
	// Reason says why the object was skipped or failed, or why a plan could not try it.
	Reason string
	// Held marks a skipped object that is still to be applied.
	Held bool
	// Warnings are those that the API server sent.
	Warnings []string
	// Written reports that the server took a write of the object, which may have failed or been held afterwards.
	Written bool
	// Unconfirmed reports that a write got no response, and that reading the object back did not settle it.
	Unconfirmed bool
}

func newReport(work *rollout.Bootstrap, results apply.Results) *Report {
	return &Report{Objects: resultsOf(results), LeftOut: resultsOf(work.LeftOut), Findings: work.Findings, Warnings: work.Warnings}
}

func resultsOf(results apply.Results) []Result {
	all := make([]Result, len(results))
	for i, r := range results {
		all[i] = Result{
			r.APIVersion, r.Kind, r.Namespace, r.Name, r.Source, Action(r.Action),
			r.Fields, r.Reason, r.Held, r.Warnings, r.Written, r.Unconfirmed,
		}
	}
	return all
}
