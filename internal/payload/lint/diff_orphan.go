package lint

import (
	"fmt"
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/annotation"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

var orphanedObject = checker[*update]{
	diag.Rule{ID: "orphaned-object", Severity: diag.Warning,
		Doc: "An object is dropped, renamed or newly excluded with no deletion marker, so it stays on the cluster " +
			"indefinitely. A marker for its Namespace or CRD counts too. For an object that is gone, the location is in the old " +
			"release. purser cannot see whether an operator has taken the object over, which is a common reason to drop it."},
	func(u *update) {
		var found causes
		for _, id := range u.before.objects {
			old, witness := u.findOrphan(id)
			if old == nil {
				continue
			}
			f := u.orphanFinding(id, old, witness)
			problem := f.Message
			found.add(f, ids.Short(id), fmt.Sprint(problem, f.Old, u.cannotUpdate(witness.FeatureSet)), func(victims string, several bool) string {
				return victims + verb(several, " ", ": each ") + problem
			})
		}
		found.reportTo(u.report)
	},
}

// Advice to delete an object always comes with this caution.
const (
	unlessTakenOver = "unless its operator has taken the object over, "
	renameAndDelete = "ship the object under a new name and, " + unlessTakenOver + "add a deletion marker for the old one"
)

// findOrphan returns a manifest whose object the update leaves behind, and a cluster on which it does.
func (u *update) findOrphan(id manifest.ID) (orphan *payload.Manifest, witness *payload.Target) {
	touched := u.concerns(u.after.variants[id]...)
	candidates := filter(u.before.variants[id], func(m *payload.Manifest) bool { return creates(m) && (touched || u.concerns(m)) })
	for _, old := range u.before.Distinct(candidates) {
		demands := []configspace.Demand{u.before.Gets(old)}
		if next := u.successors[old]; next != nil && u.space.Find(demands[0], u.lacksOnUpdate(next)) == nil {
			continue
		}
		for _, keeper := range u.after.Distinct(u.keepers(id, old)) {
			demands = append(demands, u.lacksOnUpdate(keeper))
		}
		if found := u.space.Find(demands...); found != nil && (witness == nil || byUpdatable(found, witness) < 0) {
			orphan, witness = old, found
		}
		if witness != nil && !u.cannotUpdate(witness.FeatureSet) {
			break
		}
	}
	return orphan, witness
}

// keepers are the new manifests that manage or delete the object of old.
func (u *update) keepers(id manifest.ID, old *payload.Manifest) []*payload.Manifest {
	holders := slices.Clone(u.after.variants[manifest.ID{Kind: "Namespace", Name: id.Namespace}])
	if crds := u.before.crds.Of(old); crds != nil {
		holders = append(holders, u.after.variants[u.before.crds.Identity(crds[0].Manifest)]...)
	}
	return slices.Concat(u.after.variants[id], filter(holders, (*payload.Manifest).Deletes))
}

// lacksOnUpdate allows for implicit capabilities where the cluster runs m's object.
func (u *update) lacksOnUpdate(m *payload.Manifest) configspace.Demand {
	if u.before.variants[u.after.crds.Identity(m)] != nil {
		return u.after.Lacks(m).OnUpdate()
	}
	return u.after.Lacks(m)
}

// orphanFinding leaves the object's name out of the message.
func (u *update) orphanFinding(id manifest.ID, old *payload.Manifest, witness *payload.Target) diag.Finding {
	f := diag.Finding{
		Pos: inOld(old), Object: id.String(), Witness: configspace.Witness(*witness),
		Remedy: unlessTakenOver + fmt.Sprintf(`ship a minimal manifest for it with %s: "true" and the old manifest's other annotations`, annotation.DeleteKey),
	}
	what := "is in the old release only"
	if remaining := u.after.variants[id]; remaining != nil {
		m, why := u.nearestMiss(remaining, old, witness)
		f.Pos, f.Related = m.Pos, []diag.Pos{inOld(old)}
		what = "is newly excluded (" + why + ")"
		if m.Deletes() {
			what = "is dropped, and its deletion marker is excluded (" + why + ")"
			f.Message = what + ", so it stays on those clusters indefinitely"
			f.Remedy = unlessTakenOver + "give the deletion marker the old manifest's profile, feature and capability annotations"
			return f
		}
		f.Remedy = fmt.Sprintf(`keep it for those clusters or, %sship them a minimal manifest for it with %s: "true" in a file of its own`, unlessTakenOver, annotation.DeleteKey)
	} else if renamed := u.renamed(old); renamed != nil {
		f.Related = []diag.Pos{renamed.Pos}
		what += ", perhaps renamed to " + ids.Short(renamed.ID)
		if renamed.Overlaid {
			f.Pos, f.Related[0] = renamed.Pos, inOld(old)
		}
	}
	if path := u.overlaid[old.File]; path != "" && !old.Own && f.Old {
		f.Pos, f.Related = diag.Pos{File: path, Line: 1}, append(f.Related, inOld(old))
	}
	if ids.IsCRD(id) || id.Kind == "Namespace" {
		f.Remedy += "; note that this deletes every object in it"
	}
	if id.Kind == "ClusterOperator" {
		f.Remedy = unlessTakenOver + "have an operator remove it, as the CVO ignores deletion markers for this kind"
	}
	f.Message = what + "; with no deletion marker it stays on the cluster indefinitely"
	return f
}

// nearestMiss returns the variant that the witness most nearly gets, and why it does not.
func (u *update) nearestMiss(variants []*payload.Manifest, old *payload.Manifest, witness *payload.Target) (*payload.Manifest, string) {
	cluster := u.after.Resolve(*witness)
	var nearest *payload.Manifest
	var fewest []payload.Verdict
	for _, m := range variants {
		failed := slices.DeleteFunc(cluster.Explain(m), func(v payload.Verdict) bool { return v.Passed })
		if len(failed) > 0 && (nearest == nil || len(failed) < len(fewest) || len(failed) == len(fewest) && m.File == old.File) {
			nearest, fewest = m, failed
		}
	}
	if nearest == nil {
		return variants[0], "its template leaves it out for this profile"
	}
	return nearest, fewest[0].Reason
}
