// Package taskgraph orders manifests as the Cluster Version Operator (CVO) does.
//
// A node is a run of manifests with one run level and component. It is applied
// in order, and stops at its first failure. A stage is nodes that run at once,
// and the next stage waits for all of them. Start with [New] or [Of], and ask
// [Graph.Before].
package taskgraph

import (
	"slices"

	"github.com/purser/purser/payload"
)

// Mode is one of the CVO's ways of applying a payload.
type Mode string

// The modes.
const (
	Install   Mode = "install"
	Update    Mode = "update"
	Reconcile Mode = "reconcile"
)

// Node is manifests that are applied one after the other.
type Node []*payload.Manifest

// Stage is nodes that have no order among them.
type Stage []Node

// Graph is the order of some manifests in one mode.
type Graph struct {
	Stages []Stage

	mode      Mode
	manifests []*payload.Manifest
	positions map[*payload.Manifest]position
}

// position has the index of a manifest's stage, of its node in that stage, and its own in the whole list.
type position struct{ stage, node, index int }

// Of returns the graph of what one cluster loads. That includes the manifests that only its
// capabilities or overrides leave out: they count as done, but still order the others.
func Of(selection *payload.Selection, mode Mode) *Graph {
	return New(slices.DeleteFunc(slices.Clone(selection.All), func(m *payload.Manifest) bool {
		return !selection.Cluster.Includes(m, NotAtLoad...)
	}), mode)
}

// NotAtLoad are the inclusion rules that the CVO applies only after it has built the graph.
var NotAtLoad = []payload.Rule{payload.RuleCapabilities, payload.RuleOverrides}

// New returns the graph of manifests, which are in the order in which the CVO reads them.
func New(manifests []*payload.Manifest, mode Mode) *Graph {
	g := &Graph{mode: mode, manifests: manifests, positions: make(map[*payload.Manifest]position, len(manifests))}
	for i, m := range manifests {
		if i == 0 || endsStage(manifests[i-1], m, mode) {
			g.Stages = append(g.Stages, nil)
		}
		stage := &g.Stages[len(g.Stages)-1]
		if len(*stage) == 0 || !sharesNode(manifests[i-1], m, mode) {
			*stage = append(*stage, nil)
		}
		node := &(*stage)[len(*stage)-1]
		*node = append(*node, m)
		g.positions[m] = position{len(g.Stages) - 1, len(*stage) - 1, i}
	}
	return g
}

// endsStage and sharesNode compare neighbours, which is all that the CVO does.
func endsStage(a, b *payload.Manifest, mode Mode) bool {
	return isJob(a) || isJob(b) || mode == Update && (a.Level != b.Level || a.Level == "" && a.File != b.File)
}

func sharesNode(a, b *payload.Manifest, mode Mode) bool {
	if a.Level == "" { // outside an update, not even the manifests of one such file have an order
		return mode == Update
	}
	return a.Level == b.Level && a.Component == b.Component
}

func isJob(m *payload.Manifest) bool { return m.ID.Group == "batch" && m.ID.Kind == "Job" }

// Before reports whether a is certain to be done before b is tried. That cuts both
// ways: as long as a fails, b is never tried. It is false if the graph lacks either.
func (g *Graph) Before(a, b *payload.Manifest) bool {
	first, hasFirst := g.positions[a]
	second, hasSecond := g.positions[b]
	if !hasFirst || !hasSecond || first.index >= second.index {
		return false
	}
	return first.stage < second.stage || first.node == second.node
}

// NodeOf returns the node that has m, or nil.
func (g *Graph) NodeOf(m *payload.Manifest) Node {
	at, ok := g.positions[m]
	if !ok {
		return nil
	}
	return g.Stages[at.stage][at.node]
}

// Separators is for a graph of more manifests than any one cluster loads, in which a is before b. It
// returns nil if that holds for every cluster that loads both. Otherwise it holds only for those that
// also load one of the manifests returned, such as a Job between the two.
func (g *Graph) Separators(a, b *payload.Manifest) []*payload.Manifest {
	if !g.Before(a, b) || endsStage(a, b, g.mode) || sharesNode(a, b, g.mode) {
		return nil
	}
	between := g.manifests[g.positions[a].index+1 : g.positions[b].index]
	return slices.DeleteFunc(slices.Clone(between), func(m *payload.Manifest) bool { return !endsStage(a, m, g.mode) })
}
