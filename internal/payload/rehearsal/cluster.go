package rehearsal

import (
	"cmp"
	"context"
	"sync"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/payload/rollout"
	"github.com/purser/purser/internal/payload/taskgraph"
	"github.com/purser/purser/internal/rule"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// cluster is one server, and what the phases so far have put on it.
type cluster struct {
	engine   *apply.Engine
	crashed  func() error
	progress func(string)

	// present has the objects that exist or that the old release shows to exist, and served the kinds of the CRDs among them.
	present  map[manifest.ID]bool
	served   map[kinds.GroupKind]bool
	standIns map[kinds.GroupKind]*standIn
	// deleted has the marker of each object that has been deleted and not made again.
	deleted map[manifest.ID]*payload.Manifest

	assumptions
	findings rule.Findings
	phases   []Phase
}

func newCluster(engine *apply.Engine, crashed func() error, progress func(string)) *cluster {
	return &cluster{
		engine: engine, crashed: crashed, progress: progress,
		present: map[manifest.ID]bool{}, served: map[kinds.GroupKind]bool{}, standIns: map[kinds.GroupKind]*standIn{},
		deleted: map[manifest.ID]*payload.Manifest{},
	}
}

// interrupted returns an error if a failure may now have another cause than the manifest.
func (c *cluster) interrupted(ctx context.Context) error { return cmp.Or(ctx.Err(), c.crashed()) }

func (c *cluster) play(ctx context.Context, s *script) error {
	var preparing sync.WaitGroup
	defer preparing.Wait()
	preparing.Go(s.after.prepare)
	mode := rollout.Install
	var installed *phase
	if s.before != nil {
		s.before.prepare()
		var err error
		if installed, err = c.bring(ctx, s, s.before, rollout.Install); err != nil {
			return err
		}
		c.trust(s.before)
		mode = rollout.Update
	}
	preparing.Wait()
	brought, err := c.bring(ctx, s, s.after, mode)
	if err == nil {
		err = c.reconcile(ctx, brought)
	}
	if err == nil && s.before != nil {
		err = c.recreate(ctx, s.before, brought)
	}
	if err != nil {
		return err
	}
	brought.noteOmissions()
	if installed != nil {
		installed.noteOmissions()
	}
	c.noteAssumptions(s.after)
	return c.interrupted(ctx)
}

// bring installs a release, or updates to it.
func (c *cluster) bring(ctx context.Context, s *script, release *side, mode rollout.Mode) (*phase, error) {
	p := c.newPhase(release, mode)
	c.progress(p.name())
	if err := c.provide(ctx, s, p); err != nil {
		return nil, err
	}
	// What comes ahead of the CVO has no order, since it is tried until it succeeds.
	var ahead taskgraph.Stage
	for _, m := range p.ahead() {
		ahead = append(ahead, taskgraph.Node{m})
	}
	if err := p.run(ctx, append([]taskgraph.Stage{ahead}, p.graph.Stages...)); err != nil {
		return nil, err
	}
	p.reportBootstrap(release.bootstrapErr)
	p.reportFailures()
	c.phases = append(c.phases, p.count())
	return p, nil
}

// trust takes whatever the old release names to exist from now on: it was installed, so something provides that.
func (c *cluster) trust(old *side) {
	for _, m := range old.manifests() {
		for _, w := range old.waits(m) {
			if w.Via == nil && len(old.copies[w.Needed]) == 0 {
				c.present[w.Needed] = true
			}
		}
	}
	for kind := range old.crds {
		c.served[kind] = true
	}
}
