package lint

import (
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/payload/depend"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

var lateDependency = checker[*update]{
	diag.Rule{ID: "missing-dependency", Severity: diag.Error,
		Doc: "The update first brings something that a manifest waits for only after that manifest, so it never gets there. " +
			"That can also be a new version of a CRD, or a role or binding that grants more. " +
			"What waits for what is as in `apply-order` of `check`. It is a warning if the update can go on, as with a " +
			"late role, or if an operator can make the object. If the old release already relied on the dependency, " +
			"something else provides it, and nothing is reported."},
	func(u *update) {
		var found lateGaps
		for _, m := range u.after.Manifests {
			for _, w := range u.after.order().Waits(m) {
				g, late := u.after.lateGap(u.space, u.after.order().update, m, w, func(late *payload.Manifest) []configspace.Demand {
					return u.unmetBefore(m, w, late)
				})
				if !late || !u.concerns(slices.Concat(w.Via, []*payload.Manifest{m, g.late})...) {
					continue
				}
				if result, matters := u.outcomeOf(g, w); matters {
					found.add(g, result)
				}
			}
		}
		found.reportTo(u.after.order(), u.report)
		for _, c := range u.after.circles(u.space, u.after.order().update, u.absentBefore) {
			if slices.ContainsFunc(c, func(g gap) bool { return u.concerns(g.user, g.late) }) {
				u.report(c.finding(u.stall("", c...).severity, "the update stalls"))
			}
		}
	},
}

// unmetBefore demands a cluster on which the old release has left m's wait unmet, so that it takes late.
func (u *update) unmetBefore(m *payload.Manifest, w depend.Wait, late *payload.Manifest) []configspace.Demand {
	old := u.before.order().Providers(w.Needed)
	enough := filter(old, func(provider *payload.Manifest) bool { return !w.Outgrows(m, provider, late) })
	switch {
	case w.Renews():
		return nil
	case w.Reason == depend.Admission: // the webhook is known to be called only for a new object
		return append(u.absentBefore(w.Needed), u.absentBefore(u.after.crds.Identity(m))...)
	case len(enough) < len(old):
		return u.before.lacksAll(enough)
	}
	return u.absentBefore(w.Needed)
}

// novelty says what is new about a gap in this update.
func (u *update) novelty(g gap, w depend.Wait) string {
	outgrown := func(old *payload.Manifest) bool { return w.Outgrows(g.user, old, g.late) }
	switch {
	case !slices.ContainsFunc(u.before.order().Providers(w.Needed), outgrown):
		return "this update first brings both"
	case w.Reason == depend.Permission:
		return "it grants more than in the old release"
	}
	return "in the old release it does not serve " + g.user.Version()
}

// absentBefore demands a cluster which cannot have an object from the old release,
// because that neither defines it nor relies on something else to.
func (u *update) absentBefore(id manifest.ID) []configspace.Demand {
	return u.before.lacksAll(slices.Concat(u.before.order().Providers(id), u.before.usersOf(id)))
}

func (u *update) outcomeOf(g gap, w depend.Wait) (result outcome, matters bool) {
	atOnce := slices.Contains(u.after.order().install.NodeOf(g.user), g.late)
	novelty := u.novelty(g, w)
	switch {
	case w.Renews():
		return outcome{diag.Error, "the old operator never reports the new version, so the update stalls", true}, true
	case !w.Blocks(g.user) && (atOnce || !w.Starves(g.user)):
		result = outcome{severity: diag.Warning, effect: novelty + ", so " + lesserEffect(w)}
		if u.kind == indirectUpdate {
			result.severity = diag.Note
		}
		return result, !atOnce || w.Reason != depend.Role && w.Reason != depend.Startup
	case w.Doubtful && u.kind != indirectUpdate:
		return outcome{diag.Warning, novelty + ", so the update stalls there " + w.Unless(), true}, true
	}
	return u.stall(novelty, g), true
}

func (u *update) stall(novelty string, gaps ...gap) outcome {
	switch {
	case u.kind == indirectUpdate:
		return outcome{diag.Note, "the update stalls there unless a release in between brings the dependency", true}
	case slices.ContainsFunc(gaps, func(g gap) bool { return depend.MadeElsewhere(g.needed, isHosted(g.witness.Profile)) }):
		return outcome{diag.Warning, novelty + ", so the update stalls there unless the installer or an operator has made that", true}
	}
	return outcome{diag.Error, novelty + ", so the update stalls there", true}
}
