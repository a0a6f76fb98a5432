package lint

import (
	"cmp"
	"hash/maphash"
	"slices"

	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// matchVariants finds the successors and predecessors, so that an object's variants need not be tried in all pairs.
func (u *update) matchVariants() {
	u.successors, u.predecessors = counterparts(u.before, u.after), counterparts(u.after, u.before)
}

// counterparts maps manifests of from to one of to that has the same object and conditions. It prefers
// the same content, then the same file.
func counterparts(from, to *release) map[*payload.Manifest]*payload.Manifest {
	type key struct {
		class   configspace.Class
		content uint64
		file    string
	}
	seed := maphash.MakeSeed()
	keys := func(r *release, m *payload.Manifest) [3]key {
		class := r.ClassOf(m)
		return [3]key{{class: class, content: maphash.Bytes(seed, m.JSON())}, {class: class, file: m.File}, {class: class}}
	}
	index := map[key]*payload.Manifest{}
	for _, m := range to.Manifests {
		for _, k := range keys(to, m) {
			index[k] = cmp.Or(index[k], m)
		}
	}
	found := map[*payload.Manifest]*payload.Manifest{}
	for _, m := range from.Manifests {
		k := keys(from, m)
		found[m] = cmp.Or(index[k[0]], index[k[1]], index[k[2]])
	}
	return found
}

// pairs returns the manifests that differ and that some cluster gets one after the other.
func (u *update) pairs() []change {
	var changes []change
	fixed := u.space.WithFixedGates()
	for _, id := range u.after.objects {
		// Only a manifest that some cluster gets without its counterpart can turn into any other.
		var leaving, leavingByHand []*payload.Manifest
		byFile := map[string][]*payload.Manifest{}
		followed := map[*payload.Manifest][]*payload.Manifest{}
		for _, before := range u.before.variants[id] {
			next := u.successors[before]
			followed[next] = append(followed[next], before)
			byFile[before.File] = append(byFile[before.File], before)
			demands := []configspace.Demand{u.before.Gets(before)}
			if next != nil {
				demands = append(demands, u.after.Lacks(next))
			}
			switch {
			case next != nil && len(u.after.variants[id]) == 1:
			case fixed.Find(demands...) != nil:
				leaving = append(leaving, before)
			case u.space.Find(demands...) != nil:
				leavingByHand = append(leavingByHand, before)
			}
		}
		for _, after := range u.after.variants[id] {
			byHand := leavingByHand[:min(len(leavingByHand), maxMovesByHand)]
			candidates := slices.Concat(byFile[after.File], followed[after], leaving, byHand)
			changes = append(changes, u.changesInto(id, after, append(candidates, u.predecessors[after]))...)
		}
	}
	return changes
}

// maxMovesByHand bounds the further pairs for one manifest that exist only where gates are switched by hand.
// There, any variant can follow any other, so there would be quadratically many.
const maxMovesByHand = 6

// changesInto pairs after with those of the candidates that some cluster gets before it.
func (u *update) changesInto(id manifest.ID, after *payload.Manifest, candidates []*payload.Manifest) (changes []change) {
	tried := map[*payload.Manifest]bool{nil: true}
	for _, before := range candidates {
		if tried[before] || before.Deletes() || !u.concerns(before, after) || same(before)(after) {
			continue
		}
		tried[before] = true
		if witness := u.space.Find(u.moves(before, after)...); witness != nil {
			changes = append(changes, change{id, before, after, witness})
		}
	}
	return changes
}

// moves demands a cluster that goes from one manifest to the other. One that also
// gets the counterpart of either has a duplicate, which is for check to report.
func (u *update) moves(before, after *payload.Manifest) []configspace.Demand {
	demands := []configspace.Demand{u.before.Gets(before), u.after.Gets(after).OnUpdate()}
	previous, next := u.predecessors[after], u.successors[before]
	if previous != nil && previous != before && (next != after || same(previous)(after)) {
		demands = append(demands, u.before.Lacks(previous))
	}
	if next != nil && next != after && (previous != before || same(next)(before)) {
		demands = append(demands, u.after.Lacks(next))
	}
	return demands
}
