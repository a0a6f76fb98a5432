package lint

import (
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/payload/depend"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

var missingDependency = checker[*pass]{
	diag.Rule{ID: "missing-dependency", Severity: diag.Warning,
		Doc: "Some cluster gets an object without its Namespace, CRD, ServiceAccount or bound role. The rule knows what " +
			"the installer, HyperShift and the hosted bootstrap provide. It says nothing of what the payload never " +
			"defines, which an operator may create. It is a note if the dependency merely comes at a later run level, " +
			"which `diff` judges, or if it is missing only under a profile that does not install the CVO, such as " +
			"`single-node-developer`, unless `--profile` names that. It is an error if the release deletes the " +
			"Namespace or CRD. A deletion marker needs its CRD too, unless the CVO has a handler for the kind."},
	func(p *pass) {
		var gaps, deleted []gap
		usable := p.usableSpace()
		for _, m := range p.Manifests {
			if p.gets[m] == nil {
				continue
			}
			for _, w := range p.order().Waits(m) {
				if !isDirect(w) {
					continue
				}
				if g, found := p.findDeleted(usable, m, w); found {
					deleted = append(deleted, g)
				}
				g, found := p.findGap(usable, m, w)
				if !found && p.unusable != nil {
					g, found = p.findGap(p.space, m, w)
					g.unusedProfile = true
				}
				if found {
					gaps = append(gaps, g)
				}
			}
		}
		for _, c := range groupGaps(gaps) {
			f, first := c.finding(), c.gaps[0]
			if first.late != nil {
				f.Message += "; that matters only to an update that first brings both"
			}
			if first.unusedProfile || first.late != nil {
				f.Severity = diag.Note
			}
			p.report(f, c.victims()...)
		}
		for _, c := range groupGaps(deleted) {
			p.report(c.deletedFinding(), c.victims()...)
		}
	},
}

const rbacGroup = "rbac.authorization.k8s.io"

// isDirect picks what a manifest names itself, and cannot be created or cannot work without.
func isDirect(w depend.Wait) bool {
	return w.Via == nil && (w.Reason == depend.Storage || w.Reason == depend.Role || w.Reason == depend.Account)
}

// comesInTime is false if provider is at a later run level than user, unless apply-order has more to say.
func (p *pass) comesInTime(provider, user *payload.Manifest, w depend.Wait) bool {
	return !p.order().atLaterLevel(provider, user) || w.Reason != depend.Role && p.order().install.Before(user, provider)
}

func (p *pass) findGap(among *configspace.Space, user *payload.Manifest, w depend.Wait) (gap, bool) {
	needed := w.Needed
	g := gap{user: user, needed: needed, providers: p.order().Providers(needed)}
	if len(g.providers) == 0 {
		return g, false
	}
	inTime := filter(g.providers, func(m *payload.Manifest) bool { return p.comesInTime(m, user, w) })
	if g.witness = p.without(among, user, needed, g.providers); g.witness != nil || len(inTime) == len(g.providers) {
		return g, g.witness != nil
	}
	if slices.ContainsFunc(g.providers, presentFromTheStart) {
		return g, false
	}
	if g.witness = p.without(among, user, needed, inTime); g.witness == nil {
		return g, false
	}
	cluster := p.Resolve(*g.witness)
	g.late = g.providers[max(0, slices.IndexFunc(g.providers, func(m *payload.Manifest) bool { return cluster.Includes(m) }))]
	return g, true
}

// without finds a cluster that gets user, and needed neither from providers nor from elsewhere.
func (p *pass) without(among *configspace.Space, user *payload.Manifest, needed manifest.ID, providers []*payload.Manifest) *payload.Target {
	providers = p.Distinct(providers)
	standalone := among.Only(func(profile string) bool { return !isHosted(profile) })
	if found := standalone.Find(append(p.lacksAll(providers), p.Gets(user))...); found != nil || depend.HyperShiftProvides(needed) {
		return found
	}
	demands := p.lacksAll(providers)
	for i, m := range providers {
		if reachesHostedClusters(m) {
			demands[i] = demands[i].Ignoring(payload.RuleProfile)
		}
	}
	return among.Only(isHosted).Find(append(demands, p.Gets(user))...)
}
