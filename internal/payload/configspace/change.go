package configspace

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/purser/purser/internal/payload/annotation"
	"github.com/purser/purser/internal/payload/cvo"
	"github.com/purser/purser/payload"
)

// Change is a way from one configuration to another.
type Change struct {
	// Flags are to be given in place of, or for lists beside, the present ones.
	Flags []string `json:"flags"`
	// DropOverride reports that a ClusterVersion override must go too.
	DropOverride bool `json:"dropOverride,omitempty"`
}

// SmallestChange returns the fewest settings to change so that the cluster from
// gets m, or nil if none would. Gates are switched only under CustomNoUpgrade,
// as on a real cluster.
func SmallestChange(p *payload.Payload, from payload.Target, m *payload.Manifest) *Change {
	from = p.Resolve(from).Target
	profiles := append([]string{from.Profile}, preferring(annotation.Profiles(m.Manifest, "true"), Profiles(p)...)...)
	var best *Change
	for _, profile := range profiles {
		for _, set := range preferring(featureSets(p), from.FeatureSet) {
			c := changer{p: p, m: m, target: from, flags: []string{}}
			c.moveTo(profile, set)
			c.switchGates()
			c.enableCapabilities()
			cluster := p.Resolve(c.target)
			if cluster.Includes(m, payload.RuleOverrides) && (best == nil || len(c.flags) < len(best.Flags)) {
				best = &Change{Flags: c.flags, DropOverride: !cluster.Includes(m)}
			}
		}
	}
	return best
}

// changer edits a target and records the flags that do the same.
type changer struct {
	p      *payload.Payload
	m      *payload.Manifest
	target payload.Target
	flags  []string
}

func (c *changer) moveTo(profile, set string) {
	t := &c.target
	if t.Hosted && (profile != t.Profile || !c.p.Resolve(*t).Includes(c.m, payload.RuleFeatureSet, payload.RuleFeatureGates, payload.RuleCapabilities, payload.RuleOverrides)) {
		t.Hosted, t.ExternalControlPlane, t.Profile, t.ExcludeID = false, false, payload.DefaultProfile, ""
		c.flags = append(c.flags, "--hosted=false")
	}
	if profile != t.Profile {
		t.Profile, c.flags = profile, append(c.flags, "--profile", profile)
	}
	if set != t.FeatureSet {
		t.FeatureSet, t.ReportedGates, c.flags = set, nil, append(c.flags, "--feature-set", set)
	}
	if t.ExcludeID != "" && c.m.Annotations[annotation.ExcludePrefix+t.ExcludeID] == "true" {
		t.ExcludeID, c.flags = "", append(c.flags, "--exclude-id", "")
	}
}

func (c *changer) switchGates() {
	conditions := conditionsOf(c.m, cvo.Of(c.p.ReleaseVersion))
	for _, gate := range conditions.Gates {
		c.switchGate(gate.Name, gate.Enabled)
	}
	for _, capability := range conditions.Capabilities {
		behind := slices.DeleteFunc(slices.Clone(annotation.GatesBehind(capability)), func(gate string) bool {
			return slices.Contains(conditions.Gates, annotation.Gate{Name: gate})
		})
		if len(behind) > 0 && !slices.ContainsFunc(behind, c.p.Resolve(c.target).GateEnabled) {
			c.switchGate(behind[0], true)
		}
	}
}

// switchGate also undoes a switch that the user made, under any feature set.
func (c *changer) switchGate(name string, enabled bool) {
	_, switched := c.target.FeatureGates[name]
	if c.p.Resolve(c.target).GateEnabled(name) == enabled || !switched && c.target.FeatureSet != payload.CustomFeatureSet {
		return
	}
	gates := map[string]bool{}
	maps.Copy(gates, c.target.FeatureGates)
	gates[name] = enabled
	c.target.FeatureGates, c.flags = gates, append(c.flags, "--feature-gate", name+"="+strconv.FormatBool(enabled))
}

func (c *changer) enableCapabilities() {
	enabled := c.p.Resolve(c.target).Capabilities()
	missing := slices.DeleteFunc(annotation.Of(c.m.Manifest).Capabilities, func(name string) bool { return slices.Contains(enabled, name) })
	if len(missing) > 0 {
		c.target.Capabilities = slices.Concat(c.target.Capabilities, missing)
		c.flags = append(c.flags, "--capabilities", strings.Join(missing, ","))
	}
}
