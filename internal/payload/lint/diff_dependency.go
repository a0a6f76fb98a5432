package lint

import (
	"fmt"
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

var lateDependency = checker[*update]{
	diag.Rule{ID: "missing-dependency", Severity: diag.Error,
		Doc: "The update first brings both an object and, at a later run level, its Namespace, CRD or ServiceAccount, so it " +
			"never gets past the object. A late role is a warning, since the server takes the binding without it. If the " +
			"old release already relied on the dependency, something else provides it, and nothing is reported."},
	func(u *update) {
		var gaps []gap
		for _, m := range filter(u.after.Manifests, creates) {
			for _, needed := range u.after.needs(m) {
				if g, found := u.lateGap(m, needed); found {
					gaps = append(gaps, g)
				}
			}
		}
		slices.SortStableFunc(gaps, func(a, b gap) int { return byUpdatable(a.witness, b.witness) })
		for _, c := range groupGaps(gaps) {
			f := c.finding()
			switch {
			case u.kind == indirectUpdate:
				f.Severity = diag.Note
				f.Message += "; the update stalls there unless a release in between brings the dependency"
			case !slices.ContainsFunc(c.needed, func(id manifest.ID) bool { return id.Group != rbacGroup }):
				f.Severity = diag.Warning
				f.Message += "; this update first brings both, so the binding grants nothing until that level"
			default:
				f.Message += fmt.Sprintf("; this update first brings both, so it stalls at %s", c.gaps[0].user.File)
			}
			u.report(f)
		}
	},
}

// lateGap finds a cluster to which the update brings user first and needed only later.
func (u *update) lateGap(user *payload.Manifest, needed manifest.ID) (gap, bool) {
	providers := filter(u.after.variants[needed], creates)
	inTime := filter(providers, func(m *payload.Manifest) bool { return comesInTime(m, user) })
	if len(inTime) == len(providers) || isConfigNamespace(needed) {
		return gap{}, false
	}
	among := u.space
	if hyperShiftProvides(needed) {
		among = among.Only(func(profile string) bool { return !isHosted(profile) })
	}
	demands := slices.Concat(
		[]configspace.Demand{u.after.Gets(user)},
		u.after.lacksAll(inTime),
		u.before.lacksAll(filter(u.before.variants[needed], creates)),
		u.before.lacksAll(u.before.usersOf(needed)),
	)
	for _, late := range providers {
		if slices.Contains(inTime, late) || !u.concerns(user, late) {
			continue
		}
		if witness := among.Find(append(demands, u.after.Gets(late))...); witness != nil {
			return gap{user: user, needed: needed, providers: providers, late: late, witness: witness}, true
		}
	}
	return gap{}, false
}
