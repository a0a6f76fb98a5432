package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/purser/purser/internal/apply"
)

// parallelNodes is how many nodes run at once.
const parallelNodes = 8

// EngineOptions are those that an engine needs for passes: an object gets a
// few quick tries, and what takes longer is left to the next pass.
func EngineOptions() apply.Options {
	return apply.Options{Attempts: 10, Permanent: apply.IsNotServed}
}

// passBackoff spaces the passes of an install or an update.
func passBackoff() wait.Backoff {
	return wait.Backoff{Duration: 200 * time.Millisecond, Factor: 1.5, Steps: 100, Cap: 5 * time.Second}
}

// Run makes passes until the work is done or ctx ends; in reconcile mode it
// makes one. After each pass that leaves work it calls unfinished. The error
// says why the last pass could not be made; what failed in one is in Results.
func (w *Work) Run(ctx context.Context, engine *apply.Engine, unfinished func(notDone apply.Results)) error {
	backoff := passBackoff()
	var last error
	for passes := 0; ; passes++ {
		// A pass that the end of ctx cuts short says less than the one before.
		if err := w.Pass(ctx, engine); ctx.Err() == nil || passes == 0 {
			last = err
		}
		if w.Done() || w.options.Mode == Reconcile || ctx.Err() != nil || last != nil && !apply.IsTransient(last) {
			return last
		}
		unfinished(w.Results().NotDone())
		if !sleep(ctx, backoff.Step()) {
			return last
		}
	}
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// pass is one go through the tasks that are not done.
type pass struct {
	Options
	engine  *apply.Engine
	cluster *clusterConfig
}

func (w *Work) newPass(ctx context.Context, engine *apply.Engine) (*pass, error) {
	cluster, err := readClusterConfig(ctx, engine)
	return &pass{w.options, engine, cluster}, err
}

// Pass tries each task that is not done, as far as the order allows.
func (w *Work) Pass(ctx context.Context, engine *apply.Engine) error {
	p, err := w.newPass(ctx, engine)
	if err == nil && !p.AllowRunningCVO {
		err = refuseRunningCVO(ctx, engine)
	}
	if err != nil {
		return err
	}
	w.begun = true
	var blocker *task
	for _, s := range w.stages(p.Mode) {
		if blocker != nil {
			hold(slices.Concat(s...), blocker)
			continue
		}
		p.runStage(ctx, s)
		blocker = s.unfinished()
	}
	return nil
}

func hold(tasks []*task, blocker *task) {
	reason := fmt.Sprintf("waits for %s (%s)", refOf(blocker.Manifest), blocker.Pos)
	for _, t := range tasks {
		if !t.done {
			t.result = t.result.Hold(reason)
		}
	}
}

func (p *pass) runStage(ctx context.Context, s stage) {
	first := s.foundations(p.Mode)
	objects := make([]apply.Object, len(first))
	for i, t := range first {
		objects[i] = p.object(t)
	}
	tried := map[*task]bool{}
	for i, r := range p.engine.Converge(ctx, objects) {
		p.record(ctx, first[i], r)
		if p.Mode == Update && r.Action == apply.Created {
			first[i].result.Warnings = append(first[i].result.Warnings, first[i].Pos.String()+
				": applied ahead of its turn, because an earlier manifest of its component needs it; the CVO would stall there")
		}
		tried[first[i]] = true
	}
	var nodes errgroup.Group
	nodes.SetLimit(parallelNodes)
	for _, n := range s {
		nodes.Go(func() error {
			p.runNode(ctx, n, tried)
			return nil
		})
	}
	_ = nodes.Wait() // a node's failures are in its tasks
}

func (p *pass) runNode(ctx context.Context, n node, tried map[*task]bool) {
	for _, t := range n {
		if !t.done && t.isOperator() && t.invalid == nil {
			p.precreate(ctx, t)
		}
	}
	for i, t := range n {
		if t.done || ctx.Err() != nil {
			continue
		}
		switch {
		case t.invalid != nil:
			t.result = t.result.Fail(t.invalid)
		case !tried[t]:
			p.record(ctx, t, p.engine.Sync(ctx, p.object(t)))
		}
		// Only in an update does what follows rely on what comes before.
		if !t.done && p.Mode == Update {
			hold(slices.DeleteFunc(slices.Clone(n[i+1:]), func(t *task) bool { return tried[t] }), t)
			return
		}
	}
}

// precreate makes a missing ClusterOperator, with the objects that its manifest
// relates to it, so that tools can gather them even if its operator never
// starts. A failure will show again when its turn comes.
func (p *pass) precreate(ctx context.Context, t *task) {
	object := p.object(t)
	object.CreateOnly = true
	r := p.engine.Sync(ctx, object)
	if status := t.initialStatus(r.Live); status != nil {
		r = p.engine.InitStatus(ctx, r, status)
	}
	t.result = t.result.WithWritesOf(r.After(t.result))
}

// initialStatus returns the status that t's live ClusterOperator is to be given, or nil.
func (t *task) initialStatus(live *unstructured.Unstructured) map[string]any {
	if !t.isOperator() || live == nil || live.Object["status"] != nil {
		return nil
	}
	// The Go type supplies the empty group and name that the CRD requires.
	if related := operatorStatus(t.desired).RelatedObjects; len(related) > 0 {
		return map[string]any{"relatedObjects": related}
	}
	return nil
}

// record keeps the result of applying t, and decides whether t is done.
func (p *pass) record(ctx context.Context, t *task, r apply.Result) {
	if ended, ok := errors.AsType[*apply.EndedError](r.Err); ok && ctx.Err() != nil && !r.Written && !r.Unconfirmed &&
		(t.result.Action == apply.Failed || ended.Last == nil) {
		return // what was known before says more
	}
	r = r.After(t.result)
	// Of a manifest that changes nothing, the unknown fields were reported when it was written.
	if r.Wrote() {
		r.Warnings = slices.Concat(r.Warnings, t.dropped)
	}
	if r.Action == apply.Failed {
		r = r.Fail(withRemedy(r.Err))
	} else if p.checksHealth(t, r) {
		warning, err := checkHealth(t, r.Live, p.Mode)
		if warning != "" {
			r.Warnings = append(r.Warnings, warning)
		}
		if err != nil {
			r = r.Fail(err)
		}
	}
	r.Live = nil
	t.result, t.done = r, r.Done()
	if t.done && p.Progress != nil {
		p.Progress()
	}
}

func (p *pass) checksHealth(t *task, r apply.Result) bool {
	existed := !r.Written
	return !p.SkipHealth && !t.deletes() && (!t.CreateOnly() || !existed || t.isOperator()) && (p.Mode != Install || t.isOperator())
}

func withRemedy(err error) error {
	if text := err.Error(); apierrors.IsInvalid(err) && (strings.Contains(text, "immutable") || strings.Contains(text, "cannot change roleRef")) {
		return fmt.Errorf("%w; if a short outage is acceptable, delete the object so that it can be recreated", err)
	}
	return err
}
