package apply

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// write is one request that changes an object, or the sum of several.
type write struct {
	action           Action
	fields, warnings []string
	// takeover marks a write that only prepares for the apply.
	takeover bool
	// visibleIn reports whether a later state of the object, nil if it is absent, shows that the server took the write.
	visibleIn func(live *unstructured.Unstructured) bool
	// pending says that we stopped waiting, so that the server may take the write yet.
	pending bool
}

// confirm records a write that the server took.
func (r *Result) confirm(w write) {
	w.visibleIn = nil // it holds a whole object
	switch earlier := r.written; {
	case earlier == nil || earlier.takeover:
	case earlier.action == Changed && w.action == Changed && !w.takeover:
		w.fields = slices.Compact(slices.Sorted(slices.Values(slices.Concat(earlier.fields, w.fields))))
	case w.action == Changed:
		w = *earlier
	}
	r.written, r.Written = &w, true
	r.doubt(nil)
}

// doubt records a write whose outcome is unknown, or that there is none.
func (r *Result) doubt(w *write) { r.unanswered, r.Unconfirmed = w, w != nil }

// observe resolves an unanswered write, if a fresh state of the object can.
func (r *Result) observe(live *unstructured.Unstructured) {
	switch w := r.unanswered; {
	case w == nil:
	case w.visibleIn(live):
		r.confirm(*w)
	case !w.pending:
		r.doubt(nil)
	}
}

// summed returns r with the action and the fields of all its writes, and not just of the last try.
func (r Result) summed() Result {
	if r.Done() {
		r.doubt(nil) // a write that arrives now changes nothing
	}
	if r.written == nil {
		return r
	}
	r.Fields = r.written.fields
	if r.Action == Unchanged {
		r.Warnings = r.written.warnings
	}
	if r.Action == Unchanged || r.Wrote() {
		r.Action, r.Reason = r.written.action, ""
	}
	return r
}

// After returns r with the writes of an earlier result for the same object.
func (r Result) After(earlier Result) Result {
	last := r
	r.written, r.Written = earlier.written, earlier.Written
	r.doubt(earlier.unanswered)
	if last.written != nil {
		r.confirm(*last.written)
	} else if r.Live != nil || r.Action == Unchanged {
		r.observe(r.Live)
	}
	if last.unanswered != nil {
		r.doubt(last.unanswered)
	}
	return r.summed()
}

// WithWritesOf returns r with the record of writes that other has, in place of its own.
func (r Result) WithWritesOf(other Result) Result {
	r.written, r.Written = other.written, other.Written
	r.doubt(other.unanswered)
	return r.summed()
}

// WrittenAs returns what the writes did to the object, even if it failed afterwards. It is empty if none was made.
func (r Result) WrittenAs() Action {
	if r.written == nil {
		return ""
	}
	return r.written.action
}

// OnlyTakenOver reports that the object's managedFields were written for an apply that was then not made.
func (r Result) OnlyTakenOver() bool { return r.written != nil && r.written.takeover && !r.Done() }
