package lint

import (
	"fmt"
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/cvo"
	"github.com/purser/purser/payload"
)

// Remedies to which the command line adds its flags.
const (
	UseOverlay = "compare whole releases, or lay the directory over one"
	GiveGates  = "compare whole releases, or give the gates"
)

var updateScope = checker[*update]{
	diag.Rule{ID: "update-scope", Severity: diag.Note,
		Doc: "Something about the update is not known, so the comparison leaves it out. One side has no version, lists no " +
			"feature gates or lacks the CVO's own manifests, or no cluster takes the update in one step."},
	func(u *update) {
		differences := u.differences()
		note := func(object, message, remedy string) {
			u.report(diag.Finding{Pos: diag.Pos{File: "."}, Object: object, Message: message, Remedy: remedy})
		}
		if u.withoutOwn != "" {
			note("CVO manifests", fmt.Sprintf("the %s release lacks the CVO's own manifests, so those of the other were not compared", u.withoutOwn),
				"name the release image: `oc adm release extract` leaves out manifests/")
		}
		switch {
		case u.kind == unknownUpdate && len(differences) > 0:
			note("kind of update", "the kind of update is unknown without two release versions, so it is checked as a patch update, which NoUpgrade feature sets take too",
				UseOverlay)
		case u.kind == indirectUpdate:
			note("kind of update", fmt.Sprintf("no cluster goes from %s to %s in one update, so the releases in between may change what happens", u.before.Version, u.after.Version),
				"compare each release with the next")
		}
		if slices.ContainsFunc(differences, u.hasUnknownGates) {
			note("feature gates", "no FeatureGate manifest says which gates each feature set has on, so manifests that depend on a gate were checked only under CustomNoUpgrade",
				GiveGates)
		}
	},
}

// updateKind says which clusters can take an update.
type updateKind int

const (
	// unknownUpdate has a side with no version.
	unknownUpdate updateKind = iota
	patchUpdate
	minorUpdate
	// indirectUpdate skips a minor version, or goes back to an older one.
	indirectUpdate
)

func kindOfUpdate(before, after *payload.Payload) updateKind {
	from, to := cvo.Of(before.Version), cvo.Of(after.Version)
	switch {
	case before.Version != "" && before.Version == after.Version:
		return patchUpdate
	case !from.Known() || !to.Known():
		return unknownUpdate
	case from == to:
		return patchUpdate
	case from.UpdatesTo(to):
		return minorUpdate
	}
	return indirectUpdate
}

// cannotUpdate reports a feature set that keeps its clusters from taking this update.
func (u *update) cannotUpdate(featureSet string) bool {
	return u.kind >= minorUpdate && !cvo.TakesMinorUpdates(featureSet)
}

// report makes a note of what concerns only clusters that cannot take the update. The space prefers
// witnesses that can, so a witness that cannot proves that there is no other.
func (u *update) report(f diag.Finding, victims ...string) {
	if f.Witness != nil && u.cannotUpdate(f.Witness.FeatureSet) {
		f.Severity = diag.Note
		f.Message += "; this concerns only NoUpgrade feature sets, which cannot take a minor update"
	}
	u.collector.report(f, victims...)
}

// byUpdatable orders witnesses, with those first that can take any update.
func byUpdatable(a, b *payload.Target) int {
	rank := func(t *payload.Target) int {
		if cvo.TakesMinorUpdates(t.FeatureSet) {
			return 0
		}
		return 1
	}
	return rank(a) - rank(b)
}

func updatableFirst(a, b change) int { return byUpdatable(a.witness, b.witness) }

// differences returns the manifests that only one of the releases has.
func (u *update) differences() []*payload.Manifest {
	var differing []*payload.Manifest
	for _, counterparts := range []map[*payload.Manifest]*payload.Manifest{u.successors, u.predecessors} {
		for m, other := range counterparts {
			if other == nil || !same(m)(other) {
				differing = append(differing, m)
			}
		}
	}
	return differing
}

func (u *update) hasUnknownGates(m *payload.Manifest) bool {
	return u.before.gatesUnknown(m, u.narrow) || u.after.gatesUnknown(m, u.narrow)
}

// gatesUnknown reports that one of the release's manifests depends on a gate that neither the release nor narrow sets.
func (r *release) gatesUnknown(m *payload.Manifest, narrow payload.Target) bool {
	return r.Names().Gates == nil && narrow.ReportedGates == nil &&
		slices.ContainsFunc(r.Conditions(m).DecidingGates(), func(gate string) bool {
			_, given := narrow.FeatureGates[gate]
			return !given
		})
}

// dropUnmatchedOwn leaves out the CVO's own manifests if only one side has them.
func (u *update) dropUnmatchedOwn() {
	isOwn := func(m *payload.Manifest) bool { return m.Own }
	had, has := slices.ContainsFunc(u.before.Manifests, isOwn), slices.ContainsFunc(u.after.Manifests, isOwn)
	if had == has {
		return
	}
	whole := u.before
	u.withoutOwn = "new"
	if has {
		whole, u.withoutOwn = u.after, "old"
	}
	whole.Manifests = slices.DeleteFunc(whole.Manifests, isOwn)
	whole.index()
}
