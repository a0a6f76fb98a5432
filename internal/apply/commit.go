package apply

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Once a run has ended, a write in flight has writeGrace to finish. Reading it back and
// undoing its takeover have until cleanupGrace. The CLI gives up ten seconds after a signal.
const (
	writeGrace   = 4 * time.Second
	cleanupGrace = 7 * time.Second
)

// Flight has the contexts for the writes of one object: to send them, and to
// read them back or undo them. Both outlast the run's, but not for long.
type Flight struct{ Write, Cleanup context.Context }

// NewFlight starts a Flight of the run whose context is ctx.
func NewFlight(ctx context.Context) (f Flight, end func()) {
	write, endWrite := outlast(ctx, writeGrace)
	cleanup, endCleanup := outlast(ctx, cleanupGrace)
	return Flight{write, cleanup}, func() {
		endWrite()
		endCleanup()
	}
}

// Pending reports whether err says only that someone stopped waiting, so that the server may take the write yet.
func (f Flight) Pending(err error) bool {
	return f.Write.Err() != nil || errors.Is(err, context.DeadlineExceeded) ||
		apierrors.IsTimeout(err) || apierrors.IsServerTimeout(err)
}

// outlast returns a context that ends some time after ctx does.
func outlast(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, func() { cancel(ctx.Err()) }) })
	return longer, func() {
		stop()
		cancel(nil)
	}
}

func briefly(tries int, _ error) bool { return tries < 6 }

// commit makes a write through send, and records in s whether the server took it.
// Without a clear answer it reads the object back.
func (e *Engine) commit(f Flight, s *step, w write, send func(context.Context) (*unstructured.Unstructured, error)) error {
	r := &s.result
	after, err := send(f.Write)
	w.warnings = r.Warnings
	if err != nil {
		if IsRefusal(err) {
			return err
		}
		w.pending = f.Pending(err)
		unread := poll(f.Cleanup, briefly, func() (err error) {
			after, err = e.get(f.Cleanup, s.resource, r.Ref)
			return err
		})
		if unread != nil || !w.visibleIn(after) {
			if unread != nil || w.pending {
				r.doubt(&w)
			}
			return err
		}
	} else if w.action == Changed {
		if changed := changedFields(r.Live, after, s.resource); len(changed) > 0 {
			w.fields = changed
		}
	}
	if w.action != Deleted {
		r.Live = after
	}
	r.confirm(w)
	return nil
}

// IsRefusal reports whether err proves that a write was not made.
func IsRefusal(err error) bool {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return status.ErrStatus.Code < http.StatusInternalServerError || !IsTransient(err)
	}
	network, ok := errors.AsType[*net.OpError](err)
	return ok && network.Op == "dial" || IsNotServed(err)
}

func (e *Engine) commitApply(f Flight, s *step) error {
	manager, before, fields, expected := e.options.FieldManager, s.result.Live, s.result.Fields, s.rehearsed
	res := s.resource
	visibleIn := func(live *unstructured.Unstructured) bool {
		if live == nil {
			return false
		}
		is := ownershipOf(live, manager)
		if before == nil || before.GetUID() != live.GetUID() {
			// An apply of nothing but a name leaves no entry.
			return !is.ours.Empty() || len(is.others) == 0
		}
		if is.entry.Time != nil && !is.entry.Time.Equal(ownershipOf(before, manager).entry.Time) {
			return true
		}
		// The time counts whole seconds. Another manager's write would have left the fields with that manager.
		return expected != nil && is.ours.Equals(ownershipOf(expected, manager).ours) &&
			slices.ContainsFunc(changedFields(before, live, res), func(field string) bool { return slices.Contains(fields, field) })
	}
	return e.commit(f, s, write{action: s.result.Action, fields: fields, visibleIn: visibleIn},
		func(ctx context.Context) (*unstructured.Unstructured, error) { return e.apply(ctx, s, false) })
}

func (e *Engine) commitTakeover(f Flight, s *step) error {
	before, next := s.result.Live, s.handover
	visibleIn := func(live *unstructured.Unstructured) bool {
		if live == nil || live.GetResourceVersion() == before.GetResourceVersion() {
			return false
		}
		is := ownershipOf(live, e.options.FieldManager)
		return is.entry.Time == nil && !is.ours.Intersection(next.taken).Empty()
	}
	return e.commit(f, s, write{action: Changed, fields: []string{managedFieldsPath}, takeover: true, visibleIn: visibleIn},
		func(ctx context.Context) (*unstructured.Unstructured, error) {
			return e.setOwners(ctx, s, before, next.managedFields)
		})
}

func (e *Engine) commitDelete(f Flight, s *step) error {
	uid := s.result.Live.GetUID()
	visibleIn := func(live *unstructured.Unstructured) bool {
		return live == nil || live.GetUID() != uid || live.GetDeletionTimestamp() != nil
	}
	err := e.commit(f, s, write{action: Deleted, visibleIn: visibleIn},
		func(ctx context.Context) (*unstructured.Unstructured, error) { return nil, e.remove(ctx, s, false) })
	if isAbsent(err) { // someone else was first
		s.result.Action, s.result.Live = Unchanged, nil
		return nil
	}
	return err
}

// InitStatus gives a status to r's object, which has just been read or written without one, and
// returns r with that write. It leaves an object alone that has changed since, and reports no failure.
func (e *Engine) InitStatus(ctx context.Context, r Result, status any) Result {
	s := &step{result: r}
	object := r.Live.DeepCopy()
	object.Object["status"] = status
	visibleIn := func(live *unstructured.Unstructured) bool {
		return live != nil && slices.ContainsFunc(ownershipOf(live, e.options.FieldManager).subresources,
			func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == e.options.FieldManager })
	}
	f, end := NewFlight(ctx)
	defer end()
	_ = e.retry(ctx, func(_ int, err error) bool { return !apierrors.IsConflict(err) }, func() (err error) {
		if s.resource, err = e.resolve(ctx, r.gvk()); err != nil {
			return err
		}
		return e.commit(f, s, write{action: Changed, fields: []string{"status"}, visibleIn: visibleIn},
			func(ctx context.Context) (*unstructured.Unstructured, error) {
				request := s.resource.at(e.client.Put(), r.Ref).SubResource("status").Param("fieldManager", e.options.FieldManager)
				after, _, err := e.send(ctx, request, object.Object)
				return after, err
			})
	})
	return s.result.summed()
}
