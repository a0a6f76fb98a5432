package lint

import (
	"bytes"
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

var diffRules = []checker[*update]{implicitCapability, immutableField, orphanedObject, droppedMetadata, crdBreakingChange, newGenericKind, lateDependency, updateScope}

// DiffRules describes the rules of [Diff].
func DiffRules() []diag.Rule { return append(describe(diffRules), searchLimit) }

// update is one run of the rules over two payloads.
type update struct {
	collector
	before, after *release
	// space has the configurations of the clusters that run before.
	space  *configspace.Space
	narrow payload.Target
	kind   updateKind
	// withoutOwn is "old" or "new" if only that side lacks the CVO's own manifests.
	withoutOwn string
	// overlaid has the paths of the overlay's files, by their names in the release.
	overlaid map[string]string
	changes  []change
	// successors and predecessors have, for a manifest, the one that plainly stands for it in the other release.
	successors, predecessors map[*payload.Manifest]*payload.Manifest
	// newObjects is the index of [update.renamed].
	newObjects newObjects
}

// change is a pair of manifests that take one object through an update.
type change struct {
	id            manifest.ID
	before, after *payload.Manifest
	witness       *payload.Target
}

// Diff judges the update from before to after for every configuration within
// narrow. If after has an overlay, only what that changes is reported.
func Diff(before, after *payload.Payload, narrow payload.Target) (*Summary, []diag.Finding) {
	profiles := withProfile(updatedProfiles(before, after), narrow)
	u := &update{before: newRelease(before, profiles), after: newRelease(after, profiles), overlaid: after.OverlayFiles()}
	u.narrow, u.kind = narrow, kindOfUpdate(before, after)
	u.space = configspace.New(u.before.Release, profiles, narrow).GuessingNoGates()
	if u.kind >= minorUpdate {
		u.space = u.space.PreferringUpdatable()
	}
	u.dropUnmatchedOwn()
	u.matchVariants()
	u.changes = u.pairs()
	for _, c := range diffRules {
		u.rule = c.Rule
		c.run(u)
	}
	summary := u.summarise()
	u.reportUndecided(u.before, u.after)
	return summary, u.after.inVersion(u.findings)
}

// updatedProfiles returns the profiles of before that have an update to after. A
// release from before FeatureGate manifests names profiles that never made a
// cluster, and the first release that states its profiles tells which.
func updatedProfiles(before, after *payload.Payload) []string {
	profiles := configspace.Profiles(before)
	if before.Names().Gates != nil || after.Names().Gates == nil {
		return profiles
	}
	if kept := without(profiles, without(profiles, configspace.Profiles(after))); len(kept) > 0 {
		return kept
	}
	return profiles
}

// concerns reports whether any of the manifests, from either release, is to be reported on.
func (u *update) concerns(manifests ...*payload.Manifest) bool {
	return len(u.overlaid) == 0 || slices.ContainsFunc(manifests, func(m *payload.Manifest) bool { return !m.Own && u.overlaid[m.File] != "" })
}

func same(m *payload.Manifest) func(*payload.Manifest) bool {
	return func(other *payload.Manifest) bool { return bytes.Equal(m.JSON(), other.JSON()) }
}

// rewrites reports whether the update sends the new manifest for an object that exists.
func (c change) rewrites() bool { return !c.after.Deletes() && !c.after.CreateOnly() }

func (c change) finding(message, remedy string) diag.Finding {
	return diag.Finding{
		Pos: c.after.Pos, Object: c.id.String(), Related: []diag.Pos{inOld(c.before)}, Witness: configspace.Witness(*c.witness),
		Message: message, Remedy: remedy,
	}
}

// inOld returns the location of a manifest of the old release.
func inOld(m *payload.Manifest) diag.Pos {
	return diag.Pos{File: m.Pos.File, Line: m.Pos.Line, Old: true}
}
