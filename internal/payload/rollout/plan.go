package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/payload"
)

// Plan asks the server what a run would do to each object when its turn came, and writes
// nothing. It goes on past a failure. With a [RunningCVOError] or [ErrNoReleaseImage],
// either of which would refuse the run, it still returns the results.
func (w *Work) Plan(ctx context.Context, engine *apply.Engine) (apply.Results, error) {
	p, err := w.newPass(ctx, engine)
	if err != nil {
		return nil, err
	}
	results := w.Untried()
	var objects []apply.Object
	var tried []*task
	planned := map[*task]*apply.Result{}
	var noImage error
	for i, t := range w.tasks {
		if results[i].Action == apply.Selected {
			if err := RequireReleaseImage([]*payload.Manifest{t.Manifest}); err != nil {
				// The placeholder would show as a change that no run makes.
				results[i] = results[i].Fail(fmt.Errorf("it uses the release image, but %w", ErrNoReleaseImage))
				noImage = cmp.Or(noImage, err)
				continue
			}
			objects, tried = append(objects, p.object(t)), append(tried, t)
			planned[t] = &results[i]
		}
	}
	order := newRunOrder(w.stages(p.Mode), p.Mode)
	plan := engine.PlanInOrder(ctx, objects, func(provider, user int) bool { return order.precedes(tried[provider], tried[user]) })
	written := map[*unstructured.Unstructured]bool{} // copies of an object share their content
	for i, r := range plan.Results {
		t := tried[i]
		if r.Done() && t.initialStatus(r.Live) != nil {
			r.Action, r.Fields = apply.Changed, append(r.Fields, "status")
		}
		if r.Wrote() && written[t.desired] {
			r.Action, r.Fields, r.Reason = apply.Unchanged, nil, ""
		}
		if r.Wrote() {
			written[t.desired] = true
			r.Warnings = append(r.Warnings, t.dropped...)
		}
		*planned[t] = r
	}
	order.failUnreachable(tried, planned)
	for _, r := range planned {
		if r.Action == apply.Failed {
			*r = r.Fail(withRemedy(r.Err))
		}
	}
	if !p.AllowRunningCVO {
		err = refuseRunningCVO(ctx, engine)
	}
	return results, cmp.Or(noImage, err)
}

// runOrder knows when a run comes to each task.
type runOrder struct {
	mode   Mode
	stages []stage
	turns  map[*task]turn
}

type turn struct {
	stage, node, index int
	foundation         bool
}

func newRunOrder(stages []stage, mode Mode) runOrder {
	o := runOrder{mode, stages, map[*task]turn{}}
	for i, s := range o.stages {
		first := s.foundations(mode)
		for j, n := range s {
			for k, t := range n {
				o.turns[t] = turn{i, j, k, slices.Contains(first, t)}
			}
		}
	}
	return o
}

// precedes reports whether a run can write provider while user is not done.
func (o runOrder) precedes(provider, user *task) bool {
	p, u := o.turns[provider], o.turns[user]
	if p.stage != u.stage {
		return p.stage < u.stage
	}
	return p.foundation || p.node != u.node || p.index < u.index || o.mode == Install
}

// failUnreachable finds the objects whose Namespace or CRD the run would create too late, and says so.
func (o runOrder) failUnreachable(tasks []*task, planned map[*task]*apply.Result) {
	absent := map[apply.Need]*task{}
	for _, t := range tasks {
		if need, ok := apply.Provides(t.desired); ok && planned[t].Action == apply.Created && (ids.IsNamespace(t.ID) || ids.IsCRD(t.ID)) {
			absent[need] = t
		}
	}
	lacks := func(t *task) *task {
		for _, need := range apply.Needs(t.desired) {
			provider := absent[need]
			// The plan has dropped the namespace of a cluster-scoped object.
			if provider != nil && planned[t] != nil && !t.deletes() && (ids.IsCRD(provider.ID) || planned[t].Namespace != "") {
				return provider
			}
		}
		return nil
	}
	write := func(t *task) {
		if need, ok := apply.Provides(t.desired); ok && planned[t] != nil && !t.deletes() {
			delete(absent, need)
		}
	}
	for _, s := range o.stages {
		for _, t := range s.foundations(o.mode) {
			write(t)
		}
		waiting := slices.Clone(s)
		for len(waiting) > 0 {
			// If every node waits, one of them is stuck: by preference, one that waits for a later stage.
			next := slices.IndexFunc(waiting, func(n node) bool { return n[0].done || lacks(n[0]) == nil })
			if next < 0 {
				next = max(0, slices.IndexFunc(waiting, func(n node) bool { return !o.precedes(lacks(n[0]), n[0]) }))
				t := waiting[next][0]
				provider := lacks(t)
				*planned[t] = planned[t].Fail(fmt.Errorf("it needs %s (%s), which the run creates only after it; move that manifest before this one",
					refOf(provider.Manifest), provider.Pos))
			}
			if t := waiting[next][0]; !t.done {
				write(t)
			}
			waiting[next] = waiting[next][1:]
			waiting = slices.DeleteFunc(waiting, func(n node) bool { return len(n) == 0 })
		}
	}
}
