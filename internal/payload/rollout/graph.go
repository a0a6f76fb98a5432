package rollout

import (
	"slices"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/payload/taskgraph"
	"github.com/purser/purser/payload"
)

// node is a run of manifests with one run level and component, applied in order.
type node []*task

// stage is nodes that run at once. The next stage waits for all of them.
type stage []node

// stages puts the tasks in the order of the CVO's task graph.
func (w *Work) stages(mode Mode) []stage {
	taskOf := map[*payload.Manifest]*task{}
	for _, t := range w.tasks {
		taskOf[t.Manifest] = t
	}
	var all []stage
	for _, nodes := range taskgraph.Of(w.selection, mode).Stages {
		var s stage
		for _, manifests := range nodes {
			var n node
			for _, m := range manifests {
				if t := taskOf[m]; t != nil {
					n = append(n, t)
				}
			}
			if n != nil {
				s = append(s, n)
			}
		}
		all = append(all, s)
	}
	return all
}

// foundations returns the Namespaces and CRDs that go before the stage's
// nodes, because file order is not dependency order. An update keeps to file
// order, except for those that their own node would never reach.
func (s stage) foundations(mode Mode) []*task {
	var first []*task
	for _, n := range s {
		needed := map[apply.Need]bool{}
		for _, t := range n {
			if t.done || t.deletes() || t.invalid != nil {
				continue
			}
			if need, _ := apply.Provides(t.desired); (ids.IsNamespace(t.ID) || ids.IsCRD(t.ID)) && (mode != Update || needed[need]) {
				first = append(first, t)
			}
			for _, need := range apply.Needs(t.desired) {
				needed[need] = true
			}
		}
	}
	return first
}

// unfinished returns the first task that is not done, or nil.
func (s stage) unfinished() *task {
	for _, n := range s {
		if i := slices.IndexFunc(n, func(t *task) bool { return !t.done }); i >= 0 {
			return n[i]
		}
	}
	return nil
}
