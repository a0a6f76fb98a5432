package rollout

import (
	"slices"

	"github.com/purser/purser/internal/apply"
)

// node is a run of manifests with one run level and component, applied in order.
type node []*task

// stage is nodes that run at once. The next stage waits for all of them.
type stage []node

// stages orders tasks as the CVO does. A Job is a stage of its own in every
// mode. In an update so is each run level, and each file whose name has none.
func stages(tasks []*task, mode Mode) []stage {
	var all []stage
	for i, t := range tasks {
		if i == 0 {
			all = []stage{{{t}}}
			continue
		}
		previous, current := tasks[i-1], &all[len(all)-1]
		sameLevel := t.Level == previous.Level && (t.Level != "" || t.File == previous.File)
		switch {
		case t.isJob() || previous.isJob() || mode == Update && !sameLevel:
			all = append(all, stage{{t}})
		case sameLevel && t.Component == previous.Component:
			last := &(*current)[len(*current)-1]
			*last = append(*last, t)
		default:
			*current = append(*current, node{t})
		}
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
			if need, _ := apply.Provides(t.desired); (isNamespace(t.Manifest) || isCRD(t.Manifest)) && (mode != Update || needed[need]) {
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
