package lint

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/annotation"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/payload/depend"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/rule"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

var partialComponent = checker[*pass]{
	diag.Rule{ID: "partial-component", Severity: diag.Warning,
		Doc: "A profile or feature set gets a component's workload but lacks objects that go with it elsewhere, gets " +
			"those objects and none of its workloads, or lacks just one of its CRDs in an API group. These are taken to be deliberate: an object that has a counterpart or " +
			"a deletion marker on that cluster, one that only previews a feature, and what hosted clusters usually do without. " +
			"It is a note under a profile that does not install the CVO, unless `--profile` names that."},
	func(p *pass) {
		reported := p.reportedBy(missingDependency.ID, danglingReference.ID)
		var components rule.Groups[string, *payload.Manifest]
		for _, m := range p.Distinct(p.Manifests) {
			if creates(m) && !listsGates(m) && (p.gets[m] != nil || p.anyoneGets(m)) {
				components.Add(p.componentOf(m), m)
			}
		}
		for _, name := range components.Keys {
			c := component{pass: p, manifests: components.Values[name]}
			c.workloads = filter(c.manifests, func(m *payload.Manifest) bool { return p.facts[m].pod != nil && m.ID.Group == "apps" })
			c.apis = map[string][]*payload.Manifest{}
			for _, m := range c.manifests {
				if ids.IsCRD(m.ID) && !c.isPreview(m) {
					c.apis[ids.DefinedGroup(m.ID)] = append(c.apis[ids.DefinedGroup(m.ID)], m)
				}
			}
			c.reportParts(reported)
		}
	},
}

// component is the manifests of one component that some cluster gets.
type component struct {
	*pass
	manifests, workloads []*payload.Manifest
	// apis has the CRDs that are no previews, by their API group.
	apis map[string][]*payload.Manifest
}

// part says how a cluster gets only some of a component.
type part struct {
	// stray is set if it gets the object and no workload. Otherwise it gets the anchor and lacks the object.
	stray    bool
	anchor   *payload.Manifest
	witness  *payload.Target
	unusable bool
	// capabilities has those that only the anchor asks for, if the cluster lacks it for that reason.
	capabilities []string
}

func (c component) reportParts(reported map[diag.Pos]diag.Severity) {
	type key struct {
		stray   bool
		witness string
		// operator is set for a ClusterOperator that lacks a capability annotation, which is a cause of its own.
		operator *payload.Manifest
	}
	var causes rule.Groups[key, *payload.Manifest]
	parts, judged := map[key]part{}, map[manifest.ID]bool{}
	for _, m := range c.manifests {
		id := c.crds.Identity(m)
		if c.facts[m].pod != nil { // which pods run where is a choice
			continue
		}
		for _, stray := range []bool{false, true} {
			if !stray && judged[id] {
				continue
			}
			judged[id] = true
			if found, ok := c.findPart(m, stray); ok && !covers(reported[m.Pos], found.unusable) {
				k := key{stray: stray, witness: fmt.Sprint(configspace.Witness(*found.witness).Flags())}
				if found.capabilities != nil {
					k.operator = m
				}
				if causes.Values[k] == nil {
					parts[k] = found
				}
				causes.Add(k, m)
			}
		}
	}
	for _, k := range causes.Keys {
		c.report(parts[k].finding(causes.Values[k]))
	}
}

func (c component) findPart(m *payload.Manifest, stray bool) (part, bool) {
	find := c.findLack
	if stray {
		find = c.findStray
	}
	found, ok := find(c.usableSpace(), m)
	if !ok && len(c.unusable) > 0 {
		found, ok = find(c.space.Only(func(profile string) bool {
			return slices.Contains(c.unusable, profile) && !isHosted(profile) // no CVO runs with the profile hypershift
		}), m)
		found.unusable = true
	}
	return found, ok
}

// lacking demands that the cluster gets none of manifests for a reason other than its capabilities, its gates or the given rules.
func (c component) lacking(manifests []*payload.Manifest, rules ...payload.Rule) []configspace.Demand {
	demands := c.lacksAll(manifests)
	for i := range demands {
		demands[i] = demands[i].Ignoring(append(rules, payload.RuleCapabilities, payload.RuleMajorVersion)...)
	}
	return demands
}

// isPreview reports a manifest that is kept from the Default feature set, or that depends on a gate.
func (c component) isPreview(m *payload.Manifest) bool {
	conditions := c.Conditions(m)
	return conditions.HasGates || conditions.FeatureSets != nil && !slices.Contains(conditions.FeatureSets, payload.DefaultFeatureSet)
}

// findLack finds a cluster that gets an anchor of m, and no variant of m.
func (c component) findLack(among *configspace.Space, m *payload.Manifest) (part, bool) {
	variants := c.variants[c.crds.Identity(m)] // a deletion marker among them shows that the lack is meant
	if c.hostedDoesWithout(m) {
		among = among.Only(func(profile string) bool { return !isHosted(profile) })
	}
	if namedForHosted(m) {
		among = among.Only(isHosted)
	}
	halves := c.otherHalves(m)
	for _, w := range append(c.anchors(m), halves...) {
		if slices.ContainsFunc(variants, func(variant *payload.Manifest) bool { return c.goesWherever(variant, w) }) {
			continue
		}
		ignored := []payload.Rule{payload.RuleFeatureGates}
		if slices.Contains(halves, w) {
			ignored = nil
		} else if c.isPreview(m) && !c.isPreview(w) {
			ignored = append(ignored, payload.RuleFeatureSet)
		}
		witness := among.Find(append(c.lacking(variants, ignored...), c.Gets(w))...)
		if witness == nil || !c.goesWithAny(m, w) {
			continue
		}
		cluster := c.Resolve(*witness)
		if ids.IsCRD(w.ID) && c.isOnlyGapInAPI(m, cluster) || !ids.IsCRD(w.ID) && !c.isAccountedFor(m, cluster) {
			return part{anchor: w, witness: witness}, true
		}
	}
	return part{}, false
}

// otherHalves returns, for a preview, what is no preview and yet incomplete without it: the Deployment of the
// component's only ClusterOperator, or a role that only this binding grants. That is left when a feature is promoted.
func (c component) otherHalves(m *payload.Manifest) []*payload.Manifest {
	if !c.isPreview(m) {
		return nil
	}
	var halves []*payload.Manifest
	if depend.IsClusterOperator(m.ID) && !slices.ContainsFunc(c.manifests, func(other *payload.Manifest) bool {
		return depend.IsClusterOperator(other.ID) && other.ID != m.ID
	}) {
		halves = c.reporters(m)
	}
	for _, ref := range c.facts[m].references {
		if ref.kind == grantedRole && !slices.ContainsFunc(c.usersOf(ref.target), func(user *payload.Manifest) bool { return user.ID != m.ID }) {
			halves = filter(c.order().Providers(ref.target), func(role *payload.Manifest) bool {
				return c.componentOf(role) == c.componentOf(m) && !bytes.Contains(role.JSON(), []byte("/aggregate-to-"))
			})
		}
	}
	return filter(halves, func(half *payload.Manifest) bool { return !c.isPreview(half) })
}

// reporters returns the variants of the Deployment that is known to report the status of a ClusterOperator.
func (c component) reporters(operator *payload.Manifest) []*payload.Manifest {
	var deployments []*payload.Manifest
	for _, w := range c.order().Waits(operator) {
		if w.Renews() {
			deployments = append(deployments, c.order().Providers(w.Needed)...)
		}
	}
	return c.Distinct(deployments)
}

// isOnlyGapInAPI reports that the cluster, which lacks the CRD, gets the component's others in its API group, and at least two.
func (c component) isOnlyGapInAPI(crd *payload.Manifest, cluster *payload.Cluster) bool {
	got := map[manifest.ID]bool{}
	for _, other := range c.apis[ids.DefinedGroup(crd.ID)] {
		if other.ID != crd.ID && !got[other.ID] {
			got[other.ID] = slices.ContainsFunc(c.variants[other.ID], func(variant *payload.Manifest) bool {
				return cluster.Includes(variant, payload.RuleCapabilities, payload.RuleHosted)
			})
		}
	}
	return len(got) >= 2 && !slices.Contains(slices.Collect(maps.Values(got)), false)
}

// anchors returns the manifests whose presence shows that a cluster should get m: the workloads,
// and since hosted clusters get much without one, a binding's own role and subjects, and another CRD in a CRD's group.
func (c component) anchors(m *payload.Manifest) []*payload.Manifest {
	anchors := slices.Clone(c.workloads)
	if ids.IsCRD(m.ID) {
		api := c.apis[ids.DefinedGroup(m.ID)]
		if i := slices.IndexFunc(api, func(other *payload.Manifest) bool { return other.ID != m.ID && c.Conditions(other).FeatureSets == nil }); i >= 0 {
			anchors = append(anchors, api[i])
		}
	}
	for _, ref := range c.facts[m].references {
		if ref.kind == grantee || ref.kind == grantedRole && ref.target.Kind == "Role" && len(c.usersOf(ref.target)) == 1 {
			anchors = append(anchors, filter(c.variants[ref.target], func(other *payload.Manifest) bool {
				return creates(other) && c.componentOf(other) == c.componentOf(m)
			})...)
		}
	}
	return anchors
}

// goesWithAny reports whether some cluster gets m with the anchor or, if that is a workload, with any workload.
func (c component) goesWithAny(m, anchor *payload.Manifest) bool {
	if c.facts[anchor].pod == nil {
		return c.accompanies(m, anchor)
	}
	return slices.ContainsFunc(c.workloads, func(w *payload.Manifest) bool { return c.accompanies(m, w) })
}

// accompanies reports whether some cluster gets m together with a variant of other.
func (c component) accompanies(m, other *payload.Manifest) bool {
	return slices.ContainsFunc(c.variants[c.crds.Identity(other)], func(variant *payload.Manifest) bool {
		return c.whole.Find(c.Gets(m), c.Gets(variant)) != nil
	})
}

// namedForHosted reports a manifest whose name, or whose file's, says that it is only for hosted clusters.
func namedForHosted(m *payload.Manifest) bool {
	return slices.ContainsFunc([]string{"hosted", "hypershift", "ibm-cloud"}, func(word string) bool {
		return strings.Contains(m.File, word) || strings.Contains(m.ID.Name, word)
	})
}

// hostedDoesWithout reports an object that HyperShift has its own means for. A cluster
// needs no NetworkPolicy either, unless it gets another one in the same namespace.
func (c component) hostedDoesWithout(m *payload.Manifest) bool {
	if m.ID.Kind == "NetworkPolicy" {
		return !slices.ContainsFunc(c.manifests, func(other *payload.Manifest) bool {
			return other.ID.Kind == m.ID.Kind && other.ID.Namespace == m.ID.Namespace &&
				other.Annotations[annotation.ProfilePrefix+payload.HostedProfile] == "true"
		})
	}
	return m.ID.Kind == "CredentialsRequest" || m.ID.Kind == "PodDisruptionBudget" || depend.HyperShiftProvides(m.ID) || m.Own
}

// isAccountedFor reports that the cluster, which lacks m, gets another object in its
// place, or also lacks a workload without which no cluster gets m.
func (c component) isAccountedFor(m *payload.Manifest, cluster *payload.Cluster) bool {
	includes := func(other *payload.Manifest) bool {
		return cluster.Includes(other, payload.RuleCapabilities, payload.RuleHosted)
	}
	isReplaced := func(m *payload.Manifest) bool {
		return slices.ContainsFunc(c.manifests, func(other *payload.Manifest) bool {
			return other.ID.Kind == m.ID.Kind && other.ID.Namespace == m.ID.Namespace && includes(other) && !c.accompanies(m, other)
		})
	}
	for _, w := range c.workloads {
		variants := filter(c.variants[w.ID], creates)
		// HyperShift runs many operators itself, and these still need their permissions.
		runsOutside := isHosted(cluster.Target.Profile) && c.isGrantedOn(m, includes)
		if !runsOutside && !slices.ContainsFunc(variants, includes) && !isReplaced(w) &&
			c.whole.Find(append(c.lacking(variants), c.Gets(m))...) == nil {
			return true
		}
	}
	return isReplaced(m)
}

// isGrantedOn reports a binding with a subject that the cluster includes.
func (c component) isGrantedOn(m *payload.Manifest, includes func(*payload.Manifest) bool) bool {
	return slices.ContainsFunc(c.facts[m].references, func(ref reference) bool {
		return ref.kind == grantee && slices.ContainsFunc(filter(c.variants[ref.target], creates), includes)
	})
}

// findStray finds a cluster that gets m and none of the component's workloads.
func (c component) findStray(among *configspace.Space, m *payload.Manifest) (part, bool) {
	if len(c.workloads) == 0 || c.gets[m] == nil || c.standsAlone(m) {
		return part{}, false
	}
	if found, ok := c.findUnreported(among, m); ok {
		return found, true
	}
	if slices.ContainsFunc(c.workloads, func(w *payload.Manifest) bool { return c.goesWherever(w, m) }) {
		return part{}, false
	}
	if m.ID.Kind != "ClusterOperator" { // HyperShift runs many operators itself, outside the cluster
		among = among.Only(func(profile string) bool { return !isHosted(profile) })
	}
	witness := among.Find(append(c.lacking(c.workloads), c.Gets(m))...)
	return part{stray: true, anchor: c.workloads[0], witness: witness}, witness != nil
}

// findUnreported finds a cluster that gets a ClusterOperator, and lacks a capability that its Deployment asks for.
func (c component) findUnreported(among *configspace.Space, m *payload.Manifest) (part, bool) {
	if !depend.IsClusterOperator(m.ID) {
		return part{}, false
	}
	reporters := c.reporters(m)
	for _, w := range reporters {
		capabilities := without(c.Conditions(w).Capabilities, c.Conditions(m).Capabilities)
		if len(capabilities) == 0 {
			continue
		}
		if witness := among.Find(append(c.lacksAll(reporters), c.Gets(m), c.Gets(w).OnUpdate())...); witness != nil {
			return part{stray: true, anchor: w, witness: witness, capabilities: capabilities}, true
		}
	}
	return part{}, false
}

// standsAlone reports an object that others may use without the component's workloads.
func (c component) standsAlone(m *payload.Manifest) bool {
	return ids.IsCRD(m.ID) || m.ID.Kind == "Namespace" && slices.ContainsFunc(c.usersOf(m.ID), func(user *payload.Manifest) bool {
		return c.componentOf(user) != c.componentOf(m)
	})
}

func (p part) finding(objects []*payload.Manifest) diag.Finding {
	names, anchor := shortNames(objects), fmt.Sprintf("%s (%s)", ids.Short(p.anchor.ID), p.anchor.Pos)
	f := diag.Finding{
		Pos: objects[0].Pos, Related: positions(append(slices.Clone(objects[1:]), p.anchor)), Witness: configspace.Witness(*p.witness),
	}
	suffix, these := " is missing", verb(len(objects) > 1, "this manifest", "these manifests")
	cluster := fmt.Sprintf("the profile %s with the feature set %s", f.Witness.Profile, f.Witness.FeatureSet)
	f.Message = fmt.Sprintf("%s gets %s but not %s, which other clusters get with it", cluster, anchor, phrase.Few(names, maxVictims))
	if p.stray {
		suffix = " is shipped without a workload"
		f.Message = fmt.Sprintf("%s gets %s but no workload of the component, such as %s", cluster, phrase.Few(names, maxVictims), anchor)
	}
	f.Remedy = fmt.Sprintf("give %s and the %s the same profile and feature annotations, unless the difference is meant", these, p.anchor.ID.Kind)
	if p.capabilities != nil {
		f.Message = fmt.Sprintf("a cluster without the capability %s gets %s but not %s, so nothing reports its status and the CVO waits for ever",
			strings.Join(p.capabilities, " or "), names[0], anchor)
		f.Remedy = "give the ClusterOperator the capability annotation of the Deployment"
	}
	for _, m := range objects {
		f.Objects = append(f.Objects, m.ID.String()+suffix)
	}
	f.Objects = slices.Compact(f.Objects)
	f.Object = f.Objects[0]
	if len(f.Objects) == 1 {
		f.Objects = nil
	}
	if p.unusable {
		f.Severity = diag.Note
	}
	return f
}
