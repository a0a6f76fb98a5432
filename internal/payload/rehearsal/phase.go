package rehearsal

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/payload/depend"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/payload/rollout"
	"github.com/purser/purser/internal/payload/taskgraph"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// parallelNodes is how many nodes run at once.
const parallelNodes = 8

// phase is one release going through the CVO's task graph in one mode.
type phase struct {
	*cluster
	*side
	mode  rollout.Mode
	graph *taskgraph.Graph
	tasks map[*payload.Manifest]*task
	// failures are the tasks at which the CVO would have stayed, in order.
	failures []*task

	// mu guards what follows, and the cluster's present objects, while nodes run.
	mu sync.Mutex
	// applied has the objects that this phase is done with, and lost those that it has given up on for good.
	applied, lost map[manifest.ID]bool
	// schemaChanged has the time at which each CRD was changed.
	schemaChanged map[manifest.ID]time.Time
}

// task is the work on one manifest.
type task struct {
	*payload.Manifest
	rollout.Step
	id    manifest.ID
	waits []depend.Wait

	result apply.Result
	done   bool
	// held is what keeps the task from being tried, where the server itself would not notice.
	held *depend.Wait
	// stall is set once the phase has gone on without the task.
	stall *stall
}

// stall is the state in which a task was given up.
type stall struct {
	err error
	// wait is what the task lacked that provider had yet to bring, if anything.
	wait     depend.Wait
	provider *task
	// circular is set if provider is in another node, which was itself waiting.
	circular bool
}

func (c *cluster) newPhase(release *side, mode rollout.Mode) *phase {
	p := &phase{
		cluster: c, side: release, mode: mode, graph: taskgraph.Of(release.Selection, mode), tasks: map[*payload.Manifest]*task{},
		applied: map[manifest.ID]bool{}, lost: map[manifest.ID]bool{}, schemaChanged: map[manifest.ID]time.Time{},
	}
	for m, step := range release.steps {
		p.tasks[m] = &task{Manifest: m, Step: step, id: release.crds.Identity(m), waits: release.waits(m)}
	}
	return p
}

func (p *phase) name() string {
	verb := map[rollout.Mode]string{rollout.Install: "installing", rollout.Update: "updating to", rollout.Reconcile: "reconciling"}[p.mode]
	if p.old {
		return verb + " " + cmp.Or(p.version, "the old manifests")
	}
	return verb + " " + cmp.Or(p.version, "the new manifests")
}

// run goes through the stages. Where the CVO would try for ever, it records the failure and goes on, so
// that one rehearsal finds all problems. In the end it tries those tasks again, with all else in place.
func (p *phase) run(ctx context.Context, stages []taskgraph.Stage) error {
	for _, stage := range stages {
		if err := p.runStage(ctx, stage); err != nil {
			return err
		}
	}
	for _, t := range p.failures {
		if !t.done {
			p.apply(ctx, t)
		}
	}
	return p.interrupted(ctx)
}

// runStage needs no timeout to see a stall: nothing else writes to the server, so after
// a round in which no node got any further, no later round can.
func (p *phase) runStage(ctx context.Context, stage taskgraph.Stage) error {
	nodes := make([][]*task, len(stage))
	for i, node := range stage {
		for _, m := range node {
			if t := p.tasks[m]; t != nil && !t.done && t.stall == nil {
				nodes[i] = append(nodes[i], t)
			}
		}
	}
	for {
		nodes = slices.DeleteFunc(nodes, func(node []*task) bool { return len(node) == 0 })
		if err := p.interrupted(ctx); err != nil || len(nodes) == 0 {
			return err
		}
		if !p.round(ctx, nodes) {
			p.giveUp(ctx, nodes)
		}
	}
}

// round runs each node up to its first failure, cuts off what is done, and reports whether anything was.
func (p *phase) round(ctx context.Context, nodes [][]*task) bool {
	moved := make([]bool, len(nodes))
	var group errgroup.Group
	group.SetLimit(parallelNodes)
	for i := range nodes {
		group.Go(func() error {
			for len(nodes[i]) > 0 && !p.hold(nodes[i][0]) && p.apply(ctx, nodes[i][0]) {
				nodes[i], moved[i] = nodes[i][1:], true
			}
			return nil
		})
	}
	_ = group.Wait() // a node's failures are in its tasks
	return slices.Contains(moved, true)
}

// hold reports whether t waits for something to run, as a ClusterOperator does for its
// Deployment. That is taken to run as soon as all that it needs is on the cluster.
func (p *phase) hold(t *task) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	t.held = nil
	for _, w := range t.waits {
		provider := p.pending(w.Needed)
		switch {
		case provider == nil || w.Reason == depend.Storage || p.mode == rollout.Reconcile:
		case p.present[w.Needed] && !w.Renews():
		case w.Reason == depend.Admission && (p.present[t.id] || !p.graph.Before(w.Via[0], t.Manifest)):
		case w.Blocks(t.Manifest), p.mode == rollout.Update && w.Starves(t.Manifest) && p.graph.Before(t.Manifest, provider.Manifest) &&
			!slices.Contains(p.graph.NodeOf(t.Manifest), provider.Manifest):
			if t.held == nil || t.held.Doubtful && !w.Doubtful {
				t.held = &w
			}
		}
	}
	return t.held != nil
}

// pending returns the first task that is still to bring an object, or nil.
func (p *phase) pending(id manifest.ID) *task {
	if providers := p.providers(id); len(providers) > 0 && !p.applied[id] && !p.lost[id] {
		return p.tasks[providers[0]]
	}
	return nil
}

// apply tries t once, and reports whether it is done.
func (p *phase) apply(ctx context.Context, t *task) bool {
	switch err := cmp.Or(t.Invalid, p.lostStorage(t), p.uncreatable(t)); {
	case err != nil:
		t.result = t.result.Fail(err)
	case t.Object.Delete:
		t.result = p.remove(ctx, t)
	default:
		p.awaitSchema(ctx, t)
		t.result = p.sync(ctx, t.Object)
	}
	if t.result.Action == apply.Failed && p.isBeyondServer(t) {
		t.result = apply.Result{Action: apply.Skipped, Reason: notServedHere}
	}
	if t.done = t.result.Done(); !t.done {
		return false
	}
	if p.mode != rollout.Reconcile || !kinds.IsGeneric(t.Manifest) {
		t.result.Live = nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !t.Object.Delete {
		p.applied[t.id], p.present[t.id] = true, true
		delete(p.deleted, t.id)
	} else if t.result.Action == apply.Deleted {
		delete(p.present, t.id)
		p.deleted[t.id] = t.Manifest
	}
	if ids.IsCRD(t.id) && t.result.Action == apply.Changed {
		p.schemaChanged[t.id] = time.Now()
	}
	return true
}

// uncreatable fails a new object that has a resourceVersion. The engine would leave that out, and the CVO does not.
func (p *phase) uncreatable(t *task) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if t.Invalid != nil || p.present[t.id] || t.Object.Delete || depend.IsClusterOperator(t.id) || t.Object.Desired.GetResourceVersion() == "" {
		return nil
	}
	return errors.New("metadata.resourceVersion must not be set on an object that is to be created")
}

// schemaLag is how long the server is given to enforce a CRD that it has stored. Nothing tells when it does.
const schemaLag = 250 * time.Millisecond

func (p *phase) awaitSchema(ctx context.Context, t *task) {
	crds := p.crds.Of(t.Manifest)
	if crds == nil {
		return
	}
	p.mu.Lock()
	enforced := p.schemaChanged[crds[0].Manifest.ID].Add(schemaLag)
	p.mu.Unlock()
	if wait := time.Until(enforced); wait > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
}

// giveUp takes off the nodes the tasks that are stuck on a problem of their own, and not merely
// behind another node. If there is none, the nodes wait in a circle, which it breaks.
func (p *phase) giveUp(ctx context.Context, nodes [][]*task) {
	nodeOf := map[*task]int{}
	for i, node := range nodes {
		for _, t := range node {
			nodeOf[t] = i
		}
	}
	stalls, behind := make([]*stall, len(nodes)), make([]int, len(nodes))
	var stuck []int
	for i, node := range nodes {
		stalls[i] = p.diagnose(node[0])
		other, inStage := nodeOf[stalls[i].provider]
		if behind[i] = other; !inStage || other == i {
			stuck = append(stuck, i)
		}
	}
	if stuck == nil {
		var path []int
		next := 0
		for ; !slices.Contains(path, next); next = behind[next] {
			path = append(path, next)
		}
		circle := path[slices.Index(path, next):]
		weakest := circle[max(0, slices.IndexFunc(circle, func(i int) bool { return stalls[i].wait.Doubtful }))]
		stuck, stalls[weakest].circular = []int{weakest}, true
	}
	for _, i := range stuck {
		t := nodes[i][0]
		nodes[i], t.stall, p.failures = nodes[i][1:], stalls[i], append(p.failures, t)
		if t.held != nil {
			p.apply(ctx, t)
		}
		// Nothing is to wait for an object that is refused. That would be a second finding for one cause.
		p.lost[t.id] = !t.done && !t.Object.Delete
	}
}

func (p *phase) diagnose(t *task) *stall {
	if t.held != nil {
		return &stall{wait: *t.held, provider: p.pending(t.held.Needed)}
	}
	s := &stall{err: t.result.Err}
	for _, w := range t.waits {
		provider := p.pending(w.Needed)
		// A CRD that exists may still be that of the old release.
		if w.Reason != depend.Storage || provider == nil || p.present[w.Needed] && !ids.IsCRD(w.Needed) {
			continue
		}
		if s.provider == nil || apply.IsNotServed(s.err) || p.graph.Before(t.Manifest, provider.Manifest) {
			s.wait, s.provider = w, provider
		}
	}
	return s
}

// quirk is a mistake that only server-side apply refuses. The CVO's way of writing gets it past the server.
type quirk struct{ refusal, what, remedy string }

var quirks = []quirk{
	{"field not declared in schema", "a field that the server would drop", "remove the field, or correct its name"},
	{"duplicate entries for key [containerPort=", "a port twice, which the CVO gets past the server", "list the port once"},
}

// quirkOf returns the quirk that err refuses, or nil.
func quirkOf(err error) *quirk {
	for i, q := range quirks {
		if err != nil && strings.Contains(err.Error(), q.refusal) {
			return &quirks[i]
		}
	}
	return nil
}

func (p *phase) count() Phase {
	sum := Phase{Mode: p.mode, Version: p.version}
	counters := map[apply.Action]*int{
		apply.Created: &sum.Created, apply.Changed: &sum.Changed, apply.Deleted: &sum.Deleted,
		apply.Unchanged: &sum.Unchanged, apply.Failed: &sum.Failed,
	}
	for _, t := range p.tasks {
		*cmp.Or(counters[t.result.Action], &sum.Skipped)++
	}
	return sum
}
