package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Plan is what applying some objects would do. It can be executed once.
type Plan struct {
	// Results has the prediction for each object. Those that failed are the refusals.
	Results Results
	steps   []*step
}

// Plan reads each object and tries each write as a dry run. It writes nothing
// and goes on past a refusal; a failed read, or the end of ctx, is a refusal
// too. An object whose Namespace, CRD or role the plan has yet to write cannot
// be tried, and its Reason says so.
func (e *Engine) Plan(ctx context.Context, objects []Object) *Plan {
	return e.plan(ctx, newSteps(objects))
}

// PlanInOrder is Plan for a caller that will write in an order of its own. An object that
// the provider of its Namespace, CRD or role does not precede, or fails, is tried without it.
func (e *Engine) PlanInOrder(ctx context.Context, objects []Object, precedes func(provider, user int) bool) *Plan {
	steps := newStepsInOrder(objects, precedes)
	for _, s := range steps {
		s.goesOn = true
	}
	return e.plan(ctx, steps)
}

// PlanAgainst is Plan for a caller that has just read the objects: live[i] is
// the state of objects[i], or nil if it does not exist.
func (e *Engine) PlanAgainst(ctx context.Context, objects []Object, live []*unstructured.Unstructured) *Plan {
	steps := newSteps(objects)
	for i, s := range steps {
		s.result.Live, s.read = live[i], true
	}
	return e.plan(ctx, steps)
}

func (e *Engine) plan(ctx context.Context, steps []*step) *Plan {
	// After a refusal, the other objects get a few tries but no long wait.
	var refused atomic.Bool
	policy := func(tries int, _ error) bool { return tries < 6 || !refused.Load() }
	// An object that has to wait would keep the later waves from being
	// tried, and a refusal among them from being heard, so it waits last.
	var mu sync.Mutex
	var waiting []*step
	try := func(s *step, policy retryPolicy) error {
		err := e.retry(ctx, e.announce(s, policy), func() error { return e.predict(ctx, s) })
		if err != nil && !IsTransient(err) {
			refused.Store(true)
		}
		return err
	}
	for _, wave := range waves(steps) {
		e.each(wave, func(s *step) {
			err := try(s, func(tries int, err error) bool { return !IsNotServed(err) && policy(tries, err) })
			if IsNotServed(err) {
				mu.Lock()
				defer mu.Unlock()
				waiting = append(waiting, s)
			} else if err != nil {
				s.result = s.result.Fail(err)
			}
		})
	}
	e.each(waiting, func(s *step) {
		if err := try(s, policy); err != nil {
			s.result = s.result.Fail(err)
		}
	})
	return &Plan{Results: results(steps), steps: steps}
}

// Execute carries out a plan: in order of dependency, independent objects in
// parallel, deletions last. It returns when each CRD is established. A plan
// with refusals is not begun, and the first permanent failure ends the run.
// The error is that of [Results.Err].
func (e *Engine) Execute(ctx context.Context, plan *Plan) (Results, error) {
	if err := plan.Results.Err(); err != nil {
		return plan.Refused(), err
	}
	all := e.run(ctx, plan.steps, true)
	return all, all.Err()
}

// Refused returns the results of a plan that is not carried out: what would have been written is skipped.
func (p *Plan) Refused() Results {
	all := slices.Clone(p.Results)
	for i, r := range all {
		if r.Wrote() {
			all[i] = r.Hold("not written, because another object is refused")
		}
	}
	return all
}

// Apply plans and, if nothing is refused, executes.
func (e *Engine) Apply(ctx context.Context, objects []Object) (Results, error) {
	return e.Execute(ctx, e.Plan(ctx, objects))
}

// Converge applies objects in the order of Execute, but with no plan: a
// failure holds back only the objects that need the failed one.
func (e *Engine) Converge(ctx context.Context, objects []Object) Results {
	return e.run(ctx, newSteps(objects), false)
}

// Sync is Converge for one object.
func (e *Engine) Sync(ctx context.Context, o Object) Result {
	return e.Converge(ctx, []Object{o})[0]
}

var errAbandoned = errors.New("not finished, because another object failed")

func (e *Engine) run(parent context.Context, steps []*step, stopAtFailure bool) Results {
	ctx, abandon := context.WithCancelCause(parent)
	defer abandon(nil)
	end := func(s *step, err error) {
		_, ended := errors.AsType[*EndedError](err)
		switch {
		case ended && errors.Is(context.Cause(ctx), errAbandoned):
			s.result = s.result.Hold(errAbandoned.Error())
		case err != nil:
			s.result = s.result.Fail(err)
			if stopAtFailure && !ended {
				abandon(errAbandoned)
			}
		}
	}
	for _, wave := range waves(steps) {
		e.each(wave, func(s *step) {
			if s.decided && !s.result.Wrote() {
				return
			}
			if i := slices.IndexFunc(s.needs, (*step).missing); i >= 0 && !stopAtFailure {
				end(s, fmt.Errorf("needs %s, which failed", s.needs[i].result.Ref))
				return
			}
			end(s, e.converge(ctx, parent, s))
		})
		// The server establishes CRDs one by one, and asking about many at once only slows it.
		for _, s := range wave {
			if s.result.Action != Failed {
				end(s, e.awaitEstablished(ctx, s))
			}
		}
	}
	return results(steps)
}

// missing reports whether s failed and left nothing for others to build on.
func (s *step) missing() bool { return s.result.Action == Failed && s.result.Live == nil }

func results(steps []*step) Results {
	all := make(Results, len(steps))
	for i, s := range steps {
		all[i] = s.result
	}
	return all
}
