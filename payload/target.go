package payload

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/purser/purser/internal/payload/annotation"
	"github.com/purser/purser/internal/text/suggest"
	"github.com/purser/purser/manifest"
)

// Names with a meaning of their own.
const (
	DefaultProfile    = "self-managed-high-availability"
	HostedProfile     = "ibm-cloud-managed"         // the one that HyperShift uses
	HostedExcludeID   = "internal-openshift-hosted" // by which manifests opt out of hosted clusters
	DefaultFeatureSet = "Default"
	CustomFeatureSet  = "CustomNoUpgrade"
)

// Target is the cluster that manifests are selected for. The zero value is a
// default standalone cluster.
type Target struct {
	Profile    string // empty means [DefaultProfile]
	FeatureSet string // empty means [DefaultFeatureSet]
	// ReportedGates, if not nil, are the gates that the cluster reports. They
	// replace those of the payload's own FeatureGate manifest.
	ReportedGates map[string]bool
	// FeatureGates switches single gates on or off, on top of either.
	FeatureGates map[string]bool

	BaselineCapabilities string // empty means "vCurrent"
	Capabilities         []string
	// ImplicitCapabilities are enabled too. Unlike Capabilities, they may have
	// names that this payload does not know.
	ImplicitCapabilities []string

	ExcludeID string
	Overrides []Override

	// Hosted selects what HyperShift applies: it implies [HostedProfile], [HostedExcludeID] and
	// ExternalControlPlane, and adds HyperShift's deletion markers.
	Hosted bool
	// ExternalControlPlane leaves out the files that HyperShift removes from a payload of this
	// version, mostly because the management cluster runs those operators.
	ExternalControlPlane bool
	// Platform is the type of a hosted cluster's platform. Empty means any but IBMCloud and
	// PowerVS, where HyperShift removes less.
	Platform string
	// ReleaseImage is the pull spec given to templates; see [Manifest.NeedsReleaseImage].
	ReleaseImage string
	// MajorVersion, if not zero, replaces that of the payload's version. With
	// neither, as for a component's directory, versions exclude nothing.
	MajorVersion uint64

	// installGates names those of FeatureGates that came from an install config.
	installGates []string
}

// Override is an entry of a ClusterVersion's spec.overrides.
type Override struct {
	manifest.ID
	Unmanaged bool `json:"unmanaged"`
}

// Validate refuses a target with a name that the payload does not know.
func (p *Payload) Validate(t Target) error {
	p = p.orEmpty()
	t = p.trustInstallGates(t)
	v := &p.names
	errs := []error{t.validateHosted()}
	check := func(what, name string, known []string) {
		if name != "" && !slices.Contains(known, name) {
			errs = append(errs, suggest.Unknown(what, name, known))
		}
	}
	check("profile", t.Profile, slices.Compact(slices.Sorted(slices.Values(
		append([]string{DefaultProfile, HostedProfile, "single-node-developer"}, v.namedProfiles...)))))
	if t.FeatureSet != "" && !slices.Contains(v.FeatureSets, t.FeatureSet) {
		errs = append(errs, p.unknownFeatureSet(t.FeatureSet))
	}
	for _, gate := range slices.Sorted(maps.Keys(t.FeatureGates)) {
		// Without a list of gates, only a near miss is certainly a mistake.
		if _, reported := t.ReportedGates[gate]; !reported && (v.Gates != nil || suggest.IsTypo(gate, v.namedGates)) {
			check("feature gate", gate, v.namedGates)
		}
	}
	for _, capability := range t.Capabilities {
		check("capability", capability, v.Capabilities)
	}
	if set := t.BaselineCapabilities; set != "" && baselineSet(set) == nil {
		check("capability set", set, v.capabilitySets)
		if slices.Contains(v.capabilitySets, set) {
			errs = append(errs, fmt.Errorf("the payload names the capability set %q, but only its CVO knows the members; use the set None and list the capabilities", set))
		}
	}
	return errors.Join(errs...)
}

// baselineSet returns a set's members as this purser knows them, or nil.
func baselineSet(name string) []string {
	members, ok := configv1.ClusterVersionCapabilitySets[configv1.ClusterVersionCapabilitySet(name)]
	if !ok {
		return nil
	}
	return asStrings(members)
}

// Cluster is a [Target] resolved against a payload: what is on and what is off.
type Cluster struct {
	// Target has its defaults filled in.
	Target Target
	// GatesFrom is the FeatureGate manifest that gave the gates, if one did.
	GatesFrom *Manifest

	payload *Payload
	major   *uint64
	gates   map[string]bool
	// capabilities has the known ones, each true if enabled.
	capabilities map[string]bool
	// removedFiles are those that HyperShift removes from release-manifests/.
	removedFiles map[string]bool
}

// Resolve works out t's gates and capabilities. It does not validate t.
func (p *Payload) Resolve(t Target) *Cluster {
	p = p.orEmpty()
	t = p.trustInstallGates(t).withHostedDefaults()
	t.Profile = cmp.Or(t.Profile, DefaultProfile)
	t.FeatureSet = cmp.Or(t.FeatureSet, DefaultFeatureSet)
	t.BaselineCapabilities = cmp.Or(t.BaselineCapabilities, string(configv1.ClusterVersionCapabilitySetCurrent))
	c := &Cluster{Target: t, payload: p, major: p.major, gates: map[string]bool{}}
	if t.MajorVersion != 0 {
		c.major = &t.MajorVersion
	}
	if t.ExternalControlPlane {
		c.removedFiles = p.cvo.HostedRemovals(t.Platform)
	}
	c.resolveGates()
	c.resolveCapabilities()
	return c
}

// resolved gives a cluster that a caller built the meaning of its target, under the newest CVO's rules.
func (c *Cluster) resolved() *Cluster {
	switch {
	case c == nil:
		return emptyPayload().Resolve(Target{})
	case c.payload == nil:
		return emptyPayload().Resolve(c.Target)
	}
	return c
}

func (c *Cluster) resolveGates() {
	base := c.Target.ReportedGates
	for _, list := range c.payload.names.gateLists {
		if base == nil &&
			list.Annotations[annotation.ProfilePrefix+c.Target.Profile] == annotation.ConfigOperatorOnly &&
			slices.Contains(list.featureSets, c.Target.FeatureSet) &&
			(c.major == nil || list.conditions().Majors.Allow(*c.major)) {
			base, c.GatesFrom = list.gates, list.Manifest
		}
	}
	maps.Copy(c.gates, base)
	maps.Copy(c.gates, c.Target.FeatureGates)
}

func (c *Cluster) resolveCapabilities() {
	t := c.Target
	everything := t.BaselineCapabilities == string(configv1.ClusterVersionCapabilitySetCurrent)
	wanted := slices.Concat(baselineSet(t.BaselineCapabilities), t.Capabilities, t.ImplicitCapabilities)
	c.capabilities = map[string]bool{}
	for _, name := range c.payload.names.capabilitiesOf(t.FeatureSet) {
		if gates := annotation.GatesBehind(name); gates == nil || slices.ContainsFunc(gates, c.GateEnabled) {
			c.capabilities[name] = everything || slices.Contains(wanted, name)
		}
	}
}

// GateEnabled reports whether a feature gate is on. An unknown one is off.
func (c *Cluster) GateEnabled(name string) bool { return c.resolved().gates[name] }

// Capabilities returns the enabled capabilities, in order.
func (c *Cluster) Capabilities() []string {
	c = c.resolved()
	var enabled []string
	for _, name := range slices.Sorted(maps.Keys(c.capabilities)) {
		if c.capabilities[name] {
			enabled = append(enabled, name)
		}
	}
	return enabled
}
