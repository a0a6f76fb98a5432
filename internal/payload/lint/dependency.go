package lint

import (
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/payload/workload"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

var missingDependency = checker[*pass]{
	diag.Rule{ID: "missing-dependency", Severity: diag.Warning,
		Doc: "Some cluster gets an object without its Namespace, CRD, ServiceAccount or bound role. The rule knows what " +
			"the installer, HyperShift and the hosted bootstrap provide. It says nothing of what the payload never " +
			"defines, which an operator may create. It is a note if the dependency merely comes at a later run level, " +
			"which `diff` judges, or if it is missing only under a profile that does not install the CVO, such as " +
			"`single-node-developer`, unless `--profile` names that."},
	func(p *pass) {
		var gaps []gap
		unusable := p.unusableProfiles()
		usable := p.space.Only(func(profile string) bool { return !slices.Contains(unusable, profile) })
		for _, m := range p.Manifests {
			if p.gets[m] == nil || m.Deletes() {
				continue
			}
			for _, id := range p.needs(m) {
				g, found := p.findGap(usable, m, id)
				if !found && unusable != nil {
					g, found = p.findGap(p.space, m, id)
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
	},
}

const rbacGroup = "rbac.authorization.k8s.io"

// needs returns the objects that m cannot be created, or cannot work, without.
func (r *release) needs(m *payload.Manifest) []manifest.ID {
	var ids []manifest.ID
	namespace := r.crds.Identity(m).Namespace
	if namespace != "" {
		ids = append(ids, manifest.ID{Kind: "Namespace", Name: namespace})
	}
	if crds := r.crds.Of(m); crds != nil {
		ids = append(ids, r.crds.Identity(crds[0].Manifest))
	}
	switch {
	case m.ID.Group == rbacGroup:
		if role := boundRole(m); role.Name != "" {
			ids = append(ids, role)
		}
	case workload.Is(m.ID):
		if name := workload.PodOf(m.Manifest).ServiceAccount(); name != "default" {
			ids = append(ids, manifest.ID{Kind: "ServiceAccount", Namespace: namespace, Name: name})
		}
	}
	return ids
}

// usersOf returns the manifests that need the object.
func (r *release) usersOf(id manifest.ID) []*payload.Manifest {
	if r.users == nil {
		r.users = map[manifest.ID][]*payload.Manifest{}
		for _, m := range filter(r.Manifests, creates) {
			for _, needed := range r.needs(m) {
				r.users[needed] = append(r.users[needed], m)
			}
		}
	}
	return r.users[id]
}

// boundRole leaves a malformed manifest to the rules on fields.
func boundRole(m *payload.Manifest) manifest.ID {
	var binding struct {
		RoleRef manifest.ID `json:"roleRef"`
	}
	_ = m.Decode(&binding)
	role := manifest.ID{Group: rbacGroup, Kind: binding.RoleRef.Kind, Name: binding.RoleRef.Name}
	if role.Kind == "Role" {
		role.Namespace = m.ID.Namespace
	}
	return role
}

func (p *pass) findGap(among *configspace.Space, user *payload.Manifest, needed manifest.ID) (gap, bool) {
	g := gap{user: user, needed: needed, providers: filter(p.variants[needed], creates)}
	if len(g.providers) == 0 {
		return g, false
	}
	inTime := filter(g.providers, func(m *payload.Manifest) bool { return comesInTime(m, user) })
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
	providers = filter(providers, func(m *payload.Manifest) bool {
		return p.originals[m] == nil || !slices.Contains(providers, p.originals[m])
	})
	standalone := among.Only(func(profile string) bool { return !isHosted(profile) })
	if found := standalone.Find(append(p.lacksAll(providers), p.Gets(user))...); found != nil || hyperShiftProvides(needed) {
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
