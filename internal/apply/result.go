package apply

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Action is what happened to an object or, in a plan, what would.
type Action string

// The actions.
const (
	Created   Action = "created"
	Changed   Action = "changed"
	Unchanged Action = "unchanged"
	Deleted   Action = "deleted"
	Skipped   Action = "skipped"
	Failed    Action = "failed"
	// Selected is all that can be said of an object without asking a cluster.
	Selected Action = "selected"
)

// Result is the outcome for one object. It never holds a field's value, except in Live.
type Result struct {
	Ref
	Source string `json:"source,omitempty"`
	Action Action `json:"action"`
	// Fields are the paths of what changed, sorted.
	Fields []string `json:"fields,omitempty"`
	// Reason says why the object was skipped or failed, or why a plan could not try it.
	Reason string `json:"reason,omitempty"`
	// Held marks a skipped object that is still to be applied.
	Held bool `json:"held,omitempty"`
	// Written reports that the server took a write of the object, which may have failed or been held afterwards.
	Written bool `json:"written,omitempty"`
	// Unconfirmed reports that a write got no answer, and that reading the object back did not settle it.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	// Warnings are those that the server sent, with a refusal too.
	Warnings []string `json:"warnings,omitempty"`

	// Err is set for a failed object. It wraps the server's own error, if there is one.
	Err error `json:"-"`
	// Live is the object as last seen: before any write in a plan, after it
	// otherwise. It is nil for an object that does not exist.
	Live *unstructured.Unstructured `json:"-"`

	written, unanswered *write
}

// Wrote reports whether the action is one that writes.
func (r Result) Wrote() bool {
	return r.Action == Created || r.Action == Changed || r.Action == Deleted
}

// Fail returns r as a failure.
func (r Result) Fail(err error) Result {
	r.Action, r.Fields, r.Reason, r.Err, r.Held = Failed, nil, err.Error(), err, false
	return r.summed()
}

// Hold returns r as skipped for now.
func (r Result) Hold(reason string) Result {
	r.Action, r.Fields, r.Reason, r.Err, r.Held = Skipped, nil, reason, nil, true
	return r.summed()
}

// Done reports whether nothing is left to do for the object.
func (r Result) Done() bool { return r.Action != Failed && !r.Held }

// Results are outcomes in the order in which the objects were given.
type Results []Result

// Failed returns the failures.
func (rs Results) Failed() Results {
	return slices.DeleteFunc(slices.Clone(rs), func(r Result) bool { return r.Action != Failed })
}

// NotDone returns the failures, and the objects that are held back.
func (rs Results) NotDone() Results { return slices.DeleteFunc(slices.Clone(rs), Result.Done) }

// Err returns nil, or an error with a line for each failure that names its source and object.
func (rs Results) Err() error {
	var errs []error
	for _, r := range rs.Failed() {
		err := fmt.Errorf("%s: %w", r.Ref, r.Err)
		if r.Source != "" {
			err = fmt.Errorf("%s: %w", r.Source, err)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// Untried returns the results of a dry run that asks no cluster.
func Untried(objects []Object) Results {
	all := make(Results, len(objects))
	for i, o := range objects {
		all[i] = Result{Ref: RefOf(o.Desired), Source: o.Source, Action: Selected}
		if o.Delete {
			all[i].Reason = "to be deleted"
		} else if o.CreateOnly {
			all[i].Reason = "create-only"
		}
	}
	return all
}
