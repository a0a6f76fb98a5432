package apply

import (
	"context"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// step is the work on one object.
type step struct {
	Object
	needs  []*step // to be done first
	goesOn bool    // the run tries it even if one of them fails
	result Result

	resource  resource
	intent    *unstructured.Unstructured // what to send
	handover  *handover                  // the takeover that must come first, if any
	rehearsed *unstructured.Unstructured // the outcome of the dry run of a change
	read      bool                       // result.Live is fresh
	decided   bool                       // result.Action follows from result.Live
}

func newStep(o Object) *step {
	return &step{Object: o, result: Result{Ref: RefOf(o.Desired), Source: o.Source}}
}

// decide works out the action. It asks for a dry run where it is in doubt,
// and with dryRun also to learn whether a certain write would be accepted.
func (e *Engine) decide(ctx context.Context, s *step, dryRun bool) error {
	r := &s.result
	r.Action, r.Fields, r.Reason, s.handover = Unchanged, nil, "", nil
	err := e.look(ctx, s)
	if s.Delete && IsNotServed(err) {
		return nil // no kind, no object
	}
	if err == nil && r.Live != nil && s.Guard != nil {
		err = s.Guard(r.Live)
	}
	if skip, ok := errors.AsType[skipError](err); ok {
		r.Action, r.Reason = Skipped, string(skip)
		return nil
	}
	if err != nil {
		return err
	}
	terminating := r.Live != nil && r.Live.GetDeletionTimestamp() != nil
	switch {
	case s.Delete && (r.Live == nil || terminating):
		return nil
	case s.Delete:
		r.Action = Deleted
		if dryRun {
			err = e.remove(ctx, s, true)
		}
		if isAbsent(err) {
			r.Action, err = Unchanged, nil
		}
		return err
	case s.CreateOnly && r.Live != nil:
		r.Reason = "create-only, and it exists"
		return nil
	case terminating:
		return pendingError("the object is being deleted")
	}

	s.intent = intent(s.Desired, s.resource)
	if s.Adjust != nil {
		s.intent = s.intent.DeepCopy()
		if err := s.Adjust(s.intent, r.Live); err != nil {
			return err
		}
	}
	if r.Live != nil {
		return e.decideChange(ctx, s)
	}
	r.Action = Created
	if dryRun {
		_, err = e.apply(ctx, s, true)
	}
	return err
}

// look finds s's resource and, unless the caller has just read it, its live object.
func (e *Engine) look(ctx context.Context, s *step) (err error) {
	fresh := s.read
	s.read = false
	if s.resource, err = e.resolve(ctx, s.result.gvk()); err != nil {
		return err
	}
	if !s.resource.namespaced {
		s.result.Namespace = ""
	}
	if fresh {
		return nil
	}
	if s.result.Live, err = e.get(ctx, s.resource, s.result.Ref); err == nil {
		s.result.observe(s.result.Live)
	}
	return err
}

// decideChange decides for an object that exists and may be changed.
func (e *Engine) decideChange(ctx context.Context, s *step) error {
	r := &s.result
	owners := ownershipOf(r.Live, e.options.FieldManager)
	s.handover = s.Takeover.plan(r.Live, owners)
	drops := s.handover != nil && !mentions(s.intent.Object, s.handover.taken)
	if !drops && settled(s.intent, r.Live, owners) {
		return nil
	}
	state := fingerprint(s, r.Live, owners)
	if known, _ := e.unchanged.Load(r.Ref); !drops && known == state {
		return nil
	}
	after, err := e.rehearse(ctx, s, owners, drops)
	if err != nil {
		return err
	}
	r.Fields = changedFields(r.Live, after, s.resource)
	if drops && len(r.Fields) == 0 {
		r.Fields = []string{managedFieldsPath}
	}
	if len(r.Fields) > 0 {
		r.Action, s.rehearsed = Changed, after
	} else {
		e.unchanged.Store(r.Ref, state)
	}
	return nil
}

const managedFieldsPath = "metadata.managedFields"

// write carries out the action that decide chose. Once begun, it goes on for a while after ctx ends.
func (e *Engine) write(ctx context.Context, s *step) (err error) {
	r := &s.result
	e.unchanged.Delete(r.Ref)
	f, end := NewFlight(ctx)
	defer end()
	switch {
	case r.Action == Deleted:
		return e.commitDelete(f, s)
	case s.handover != nil:
		err = e.applyAfterTakeover(f, s)
	default:
		err = e.commitApply(f, s)
	}
	s.rehearsed = nil
	if err != nil {
		return err
	}
	if owners := ownershipOf(r.Live, e.options.FieldManager); !settled(s.intent, r.Live, owners) {
		e.unchanged.Store(r.Ref, fingerprint(s, r.Live, owners))
	}
	return nil
}

// converge decides, unless a plan has, and writes. After a transient error it starts over.
// No write begins after ctx has ended, but only the end of parent hurries one that has begun.
func (e *Engine) converge(ctx, parent context.Context, s *step) error {
	tries := 0
	return e.retry(ctx, e.announce(s, always), func() (err error) {
		tries++
		if !s.decided {
			err = e.decide(ctx, s, false)
		}
		s.decided = false
		if err == nil && s.result.Wrote() {
			if err = ctx.Err(); err == nil {
				err = e.write(parent, s)
			}
		}
		if err == nil {
			s.result = s.result.summed()
		}
		// The server enforces a CRD's new schema a moment after it has stored it.
		if err != nil && tries < 8 && s.followsChangedCRD() && (breaksSchema(err) || apierrors.IsInvalid(err)) {
			return pendingError(err.Error())
		}
		return err
	})
}

func (s *step) followsChangedCRD() bool {
	return slices.ContainsFunc(s.needs, (*step).changesCRDSpec)
}

// changesCRDSpec reports whether s changes what the server accepts of a custom kind.
func (s *step) changesCRDSpec() bool {
	return s.result.isCRD() && s.result.Action == Changed &&
		slices.ContainsFunc(s.result.Fields, func(field string) bool { return strings.HasPrefix(field, "spec") })
}
