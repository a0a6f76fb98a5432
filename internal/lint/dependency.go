package lint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/phrase"
	"github.com/purser/purser/internal/space"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

var missingDependency = rule[*pass]{
	diag.Rule{ID: "missing-dependency", Severity: diag.Warning,
		Doc: "Some cluster gets an object without its Namespace, CRD, ServiceAccount or bound role, or gets that only at " +
			"a later run level. The rule knows what the installer, HyperShift and the hosted bootstrap provide. It says " +
			"nothing of what the payload never defines, which an operator may make. There is one finding for each file " +
			"and dependency. It is only a note if it shows just under a profile that does not install the CVO and so " +
			"makes no cluster, as `single-node-developer` and `hypershift` do, unless `--profile` names that."},
	func(p *pass) {
		type key struct {
			file       string
			needs      manifest.ID
			late, moot bool
		}
		var order []key
		gaps := map[key][]gap{}
		unusable := p.unusableProfiles()
		usable := p.space.Only(func(profile string) bool { return !slices.Contains(unusable, profile) })
		for _, m := range p.Manifests {
			if p.gets[m] == nil || m.Deletes() {
				continue
			}
			for _, id := range p.needs(m) {
				g, found := p.findGap(usable, m, id)
				moot := !found && unusable != nil
				if moot {
					g, found = p.findGap(p.space, m, id)
				}
				if found {
					k := key{m.Pos.File, id, g.late != nil, moot}
					if gaps[k] == nil {
						order = append(order, k)
					}
					gaps[k] = append(gaps[k], g)
				}
			}
		}
		for _, k := range order {
			f := gapFinding(k.needs, gaps[k])
			if k.moot {
				f.Severity = diag.Note
			}
			p.report(f)
		}
	},
}

const rbacGroup = "rbac.authorization.k8s.io"

// needs returns the objects that m cannot be created, or cannot work, without.
func (p *pass) needs(m *payload.Manifest) []manifest.ID {
	var ids []manifest.ID
	namespace := p.crds.Identity(m).Namespace
	if namespace != "" {
		ids = append(ids, manifest.ID{Kind: "Namespace", Name: namespace})
	}
	if crds := p.crds.Of(m); crds != nil {
		ids = append(ids, p.crds.Identity(crds[0].Manifest))
	}
	switch {
	case m.ID.Group == rbacGroup:
		if role := boundRole(m); role.Name != "" {
			ids = append(ids, role)
		}
	case m.ID.Group == "apps", m.ID.Group == "batch", m.ID.Group == "" && m.ID.Kind == "Pod":
		if account := serviceAccount(m); account != "" && account != "default" {
			ids = append(ids, manifest.ID{Kind: "ServiceAccount", Namespace: namespace, Name: account})
		}
	}
	return ids
}

// boundRole and serviceAccount leave a malformed manifest to the rules on fields.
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

// workload nests as a Pod, a Deployment or a CronJob does.
type workload struct {
	Spec struct {
		Account     string    `json:"serviceAccountName"`
		OldAccount  string    `json:"serviceAccount"`
		Template    *workload `json:"template"`
		JobTemplate *workload `json:"jobTemplate"`
	} `json:"spec"`
}

func serviceAccount(m *payload.Manifest) string {
	w := &workload{}
	_ = m.Decode(w)
	for inner := w; inner != nil; inner = cmp.Or(w.Spec.JobTemplate, w.Spec.Template) {
		w = inner
	}
	return cmp.Or(w.Spec.Account, w.Spec.OldAccount)
}

// gap is a configuration in which user goes without something that providers define.
type gap struct {
	user      *payload.Manifest
	providers []*payload.Manifest
	// late is the provider that comes too late, or nil if none comes at all.
	late    *payload.Manifest
	witness *payload.Target
}

func (p *pass) findGap(among *space.Space, user *payload.Manifest, needed manifest.ID) (gap, bool) {
	g := gap{user: user, providers: filter(p.variants[needed], creates)}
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
func (p *pass) without(among *space.Space, user *payload.Manifest, needed manifest.ID, providers []*payload.Manifest) *payload.Target {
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

func gapFinding(needed manifest.ID, gaps []gap) diag.Finding {
	g := gaps[0]
	var users []*payload.Manifest
	for _, other := range gaps {
		users = append(users, other.user)
	}
	names, verb := shortNames(users), "needs"
	if len(names) > 1 {
		verb = "need"
	}
	f := diag.Finding{
		Pos: g.user.Pos, Object: g.user.ID.String() + " needs " + needed.String(), Related: positions(g.providers),
		Witness: space.Witness(*g.witness),
		Message: fmt.Sprintf("%s %s %s", phrase.Few(names, 4), verb, shortName(needed)),
	}
	if g.late != nil {
		f.Message += fmt.Sprintf(", which comes only at a later run level (%s), and so too late for an update that first brings both", g.late.Pos)
		f.Remedy = fmt.Sprintf("move the %s to run level %s or before, or this manifest after it", needed.Kind, cmp.Or(g.user.Level, "00"))
	} else {
		f.Message += fmt.Sprintf(" (%s), which some clusters do not get", g.providers[0].Pos)
		f.Remedy = fmt.Sprintf("give this manifest the %s's profile, feature and capability annotations, or widen those", needed.Kind)
	}
	return f
}
