// Package configspace answers questions about all cluster configurations at once:
// is there one that gets these manifests and lacks those, and which is the smallest?
//
// Profiles and feature sets are few, so each pair, a base, is tried in turn.
// Gates and capabilities are too many for that. Within a base only those that
// the manifests in question mention are considered, and every answer is
// confirmed by the payload's own selector. Start with [New] and [Space.Find].
// Nothing here is safe for concurrent use.
package configspace

import (
	"cmp"
	"maps"
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/cvo"
	"github.com/purser/purser/payload"
)

const techPreview = "TechPreviewNoUpgrade"

// Space is a set of configurations.
type Space struct {
	bases []base
	// fixedCapabilities reports that the user chose them.
	fixedCapabilities bool
	// guessNothing does not even take unknown gates to be off under Default.
	guessNothing bool
	// preferred, if set, is a part that is searched first.
	preferred *Space
}

// base is a configuration whose capabilities, and perhaps gates, are still open.
type base struct {
	target    payload.Target
	key       string
	freeGates bool
}

// Profiles returns the profiles that a payload is judged for, the default first.
func Profiles(p *payload.Payload) []string {
	if profiles := p.Names().Profiles; len(profiles) > 0 {
		return preferring(profiles, payload.DefaultProfile, payload.HostedProfile)
	}
	return []string{payload.DefaultProfile}
}

// MakesNoCluster reports the profiles that manifests name although no installer uses them.
func MakesNoCluster(profile string) bool {
	return profile == "single-node-developer" || profile == "hypershift"
}

// featureSets returns a payload's feature sets from the most to the least usual.
func featureSets(p *payload.Payload) []string {
	sets := preferring(p.Names().FeatureSets, payload.DefaultFeatureSet, techPreview)
	return append(slices.DeleteFunc(sets, func(set string) bool { return set == payload.CustomFeatureSet }), payload.CustomFeatureSet)
}

// preferring moves those of first that names has to its front.
func preferring(names []string, first ...string) []string {
	rank := func(name string) uint { return uint(slices.Index(first, name)) } // -1 wraps round to last
	return slices.SortedStableFunc(slices.Values(names), func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
}

// New returns the configurations that clusters of r have, for the given
// profiles. Whatever narrow sets is held fixed. Those with the hosted profile lack
// what HyperShift removes.
func New(r *Release, profiles []string, narrow payload.Target) *Space {
	s := &Space{fixedCapabilities: narrow.BaselineCapabilities != "" || narrow.Capabilities != nil}
	sets, majors := featureSets(r.Payload), r.majors(narrow)
	if narrow.FeatureSet != "" {
		sets = []string{narrow.FeatureSet}
	}
	if narrow.Hosted {
		profiles = []string{payload.HostedProfile}
	} else if narrow.Profile != "" {
		profiles = []string{narrow.Profile}
	}
	for _, set := range sets {
		for _, profile := range profiles {
			for _, major := range majors {
				t := narrow
				t.Profile, t.FeatureSet, t.MajorVersion = profile, set, major
				t.ExternalControlPlane = narrow.ExternalControlPlane || profile == payload.HostedProfile
				if narrow.FeatureSet != "" || r.hasClusters(t) {
					s.bases = append(s.bases, newBase(r.spelledOut(t)))
				}
			}
		}
	}
	return s
}

// hasClusters is false for a feature set that the payload makes no use of, and for
// one whose fixed gates contradict those of t.
func (r *Release) hasClusters(t payload.Target) bool {
	pinned := t.FeatureGates
	t.FeatureGates = nil
	c := r.Resolve(t)
	if c.GatesFrom != nil {
		for gate, enabled := range pinned {
			if c.GateEnabled(gate) != enabled {
				return false
			}
		}
		return true
	}
	return t.FeatureSet == payload.DefaultFeatureSet || t.FeatureSet == payload.CustomFeatureSet ||
		r.Names().Gates == nil && t.FeatureSet != "LatencySensitive" ||
		slices.ContainsFunc(r.Manifests, func(m *payload.Manifest) bool { return slices.Contains(r.conditions[m].FeatureSets, t.FeatureSet) })
}

// spelledOut repeats what a cluster or a file has reported as single gates and capabilities,
// as far as it bears on the release, so that the flags of a witness can say it.
func (r *Release) spelledOut(t payload.Target) payload.Target {
	for _, name := range t.ImplicitCapabilities {
		if t.BaselineCapabilities != "vCurrent" && slices.Contains(r.Names().Capabilities, name) && !slices.Contains(t.Capabilities, name) {
			t.Capabilities = append(slices.Clip(t.Capabilities), name)
		}
	}
	if t.ReportedGates == nil {
		return t
	}
	reported := r.Resolve(t)
	usual := r.Resolve(payload.Target{Profile: t.Profile, FeatureSet: t.FeatureSet, MajorVersion: t.MajorVersion})
	gates := map[string]bool{}
	maps.Copy(gates, t.FeatureGates)
	for _, conditions := range r.conditions {
		for _, gate := range conditions.DecidingGates() {
			if reported.GateEnabled(gate) != usual.GateEnabled(gate) {
				gates[gate] = reported.GateEnabled(gate)
			}
		}
	}
	t.FeatureGates = gates
	return t
}

// majors returns the major versions to try, where 0 stands for the payload's
// own. A directory with no version may end up in a release of any.
func (r *Release) majors(narrow payload.Target) []uint64 {
	var named []uint64
	for _, c := range r.conditions {
		named = slices.Concat(named, c.Majors.Only, c.Majors.Except)
	}
	if r.ReleaseVersion != "" || narrow.MajorVersion != 0 || len(named) == 0 {
		return []uint64{narrow.MajorVersion}
	}
	slices.Sort(named)
	named = append(slices.Compact(named), slices.Max(named)+1)
	return slices.DeleteFunc(named, func(major uint64) bool { return major == 0 })
}

// Bases returns one configuration for each profile and feature set of s.
func (s *Space) Bases() []payload.Target {
	targets := make([]payload.Target, len(s.bases))
	for i, b := range s.bases {
		targets[i] = b.target
	}
	return targets
}

// Only returns the part of s whose profiles satisfy keep.
func (s *Space) Only(keep func(profile string) bool) *Space {
	part := *s
	if s.preferred != nil {
		part.preferred = s.preferred.Only(keep)
	}
	part.bases = slices.DeleteFunc(slices.Clone(s.bases), func(b base) bool { return !keep(b.target.Profile) })
	return &part
}

// WithFixedGates returns s without the configurations that switch gates by hand.
func (s *Space) WithFixedGates() *Space {
	part := *s
	if s.preferred != nil {
		part.preferred = s.preferred.WithFixedGates()
	}
	part.bases = slices.Clone(s.bases)
	for i := range part.bases {
		part.bases[i].freeGates = false
	}
	return &part
}

// GuessingNoGates returns s without the assumption that gates which nothing lists are off under Default.
func (s *Space) GuessingNoGates() *Space {
	strict := *s
	strict.guessNothing = true
	return &strict
}

// PreferringUpdatable returns s with the configurations first that can take a minor update.
func (s *Space) PreferringUpdatable() *Space {
	first, rest := *s, *s
	first.bases, rest.bases, rest.preferred = nil, nil, &first
	for _, b := range s.bases {
		if cvo.TakesMinorUpdates(b.target.FeatureSet) {
			first.bases = append(first.bases, b)
		} else {
			rest.bases = append(rest.bases, b)
		}
	}
	return &rest
}

// Witness describes t as flags of "payload select" would.
func Witness(t payload.Target) *diag.Witness {
	w := &diag.Witness{
		Profile:              cmp.Or(t.Profile, payload.DefaultProfile),
		FeatureSet:           cmp.Or(t.FeatureSet, payload.DefaultFeatureSet),
		BaselineCapabilities: t.BaselineCapabilities,
		Capabilities:         t.Capabilities,
		ExcludeID:            t.ExcludeID,
		MajorVersion:         t.MajorVersion,
		Hosted:               t.Hosted,
		Platform:             t.Platform,
	}
	if t.Hosted {
		w.Profile = payload.HostedProfile
	}
	if len(t.FeatureGates) > 0 {
		w.FeatureGates = maps.Clone(t.FeatureGates)
	}
	return w
}
