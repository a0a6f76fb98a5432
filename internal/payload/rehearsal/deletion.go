package rehearsal

import (
	"context"
	"errors"
	"fmt"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/payload/depend"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/payload/rollout"
	"github.com/purser/purser/payload"
)

// remove acts on a deletion marker. The CVO deletes only in an update, but
// its generic handler looks the kind up in every mode, and fails without it.
func (p *phase) remove(ctx context.Context, t *task) apply.Result {
	ref := apply.RefOf(t.Object.Desired)
	if kinds.IsGeneric(t.Manifest) {
		if _, err := p.engine.Get(ctx, ref); apply.IsNotServed(err) {
			return apply.Result{Ref: ref}.Fail(errors.Unwrap(err))
		}
	}
	if p.mode != rollout.Update {
		return apply.Result{Ref: ref, Action: apply.Skipped}
	}
	return p.engine.Sync(ctx, t.Object)
}

// deletedError is the failure of a manifest whose Namespace or CRD a marker has deleted.
type deletedError struct{ marker *payload.Manifest }

func (e deletedError) Error() string {
	return fmt.Sprintf("the update deletes %s (%s)", ids.Short(e.marker.ID), e.marker.Pos)
}

// markerOf returns the deletion marker that is the cause of err, or nil.
func markerOf(err error) *payload.Manifest {
	deleted, _ := errors.AsType[deletedError](err)
	return deleted.marker
}

// lostStorage fails t as a real cluster would once a deletion is complete. A bare server
// never empties a deleted Namespace, and goes on serving a deleted CRD for a moment.
func (p *phase) lostStorage(t *task) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, w := range t.waits {
		if marker := p.deleted[w.Needed]; marker != nil && w.Reason == depend.Storage && len(p.providers(w.Needed)) == 0 {
			return deletedError{marker}
		}
	}
	return nil
}
