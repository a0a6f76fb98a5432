// Package annotation parses the annotations by which a manifest says which
// clusters it is for. It judges only their form: whether a name is known, and
// whether a cluster meets a condition, is for the payload package to say.
package annotation

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/manifest"
)

// The annotations that the Cluster Version Operator reads.
const (
	ProfilePrefix   = "include.release.openshift.io/"
	ExcludePrefix   = "exclude.release.openshift.io/"
	FeatureSetKey   = "release.openshift.io/feature-set"
	FeatureGateKey  = "release.openshift.io/feature-gate"
	MajorVersionKey = "release.openshift.io/major-version"
	CapabilityKey   = "capability.openshift.io/name"
	CreateOnlyKey   = "release.openshift.io/create-only"
	DeleteKey       = "release.openshift.io/delete"
	InjectTLSKey    = "config.openshift.io/inject-tls"
)

// ConfigOperatorOnly is the profile value of the FeatureGate manifests that list
// a feature set's gates. It is not "true" on purpose: they are never applied.
const ConfigOperatorOnly = "false-except-for-the-config-operator"

// Set is a manifest's conditions. Names are exactly as the CVO would see them,
// so those of the lists that it does not trim may have spaces around them.
type Set struct {
	// FeatureSets is nil without the annotation.
	FeatureSets []string
	// HasGates reports that the annotation is there, even if it names no gate.
	HasGates     bool
	Gates        []Gate
	Capabilities []string
	Majors       Majors
}

// Gate is the condition that a feature gate is on, or off.
type Gate struct {
	Name    string
	Enabled bool
}

// Majors is a condition on the payload's major version. Its zero value allows all.
type Majors struct {
	Only, Except []uint64
	// Err is why the annotation allows no version at all.
	Err error
}

// Allow reports whether version meets the condition.
func (m Majors) Allow(version uint64) bool {
	return m.Err == nil && !slices.Contains(m.Except, version) && (m.Only == nil || slices.Contains(m.Only, version))
}

// Of returns m's conditions.
func Of(m *manifest.Manifest) Set {
	var s Set
	if list, ok := m.Annotations[FeatureSetKey]; ok {
		s.FeatureSets = strings.Split(list, ",")
	}
	if list, ok := m.Annotations[FeatureGateKey]; ok {
		s.HasGates = true
		for _, item := range trimmedItems(list) {
			name, negated := strings.CutPrefix(item, "-")
			s.Gates = append(s.Gates, Gate{Name: name, Enabled: !negated})
		}
	}
	if list := m.Annotations[CapabilityKey]; list != "" {
		s.Capabilities = strings.Split(list, "+")
	}
	if list, ok := m.Annotations[MajorVersionKey]; ok {
		s.Majors = parseMajors(list, m.ID)
	}
	return s
}

// WithoutGates returns the conditions as a CVO sees them that reads neither gates nor major versions.
func (s Set) WithoutGates() Set {
	return Set{FeatureSets: s.FeatureSets, Capabilities: s.Capabilities}
}

// DecidingGates returns the gates that bear on the conditions, directly or behind a capability.
func (s Set) DecidingGates() []string {
	var names []string
	for _, gate := range s.Gates {
		names = append(names, gate.Name)
	}
	for _, capability := range s.Capabilities {
		names = append(names, GatesBehind(capability)...)
	}
	return names
}

// Profiles returns, in order, the profiles whose annotation on m has the given value.
func Profiles(m *manifest.Manifest, value string) []string {
	var profiles []string
	for key, has := range m.Annotations {
		if profile, ok := strings.CutPrefix(key, ProfilePrefix); ok && has == value {
			profiles = append(profiles, profile)
		}
	}
	slices.Sort(profiles)
	return profiles
}

// IsFeatureGate reports whether id is a FeatureGate's.
func IsFeatureGate(id manifest.ID) bool {
	return id.Group == "config.openshift.io" && id.Kind == "FeatureGate"
}

func parseMajors(list string, id manifest.ID) Majors {
	if !ids.IsCRD(id) && !IsFeatureGate(id) {
		return Majors{Err: errors.New("it is allowed only on CustomResourceDefinitions and FeatureGates")}
	}
	var m Majors
	for _, item := range trimmedItems(list) {
		digits, negated := strings.CutPrefix(item, "-")
		version, err := strconv.ParseUint(digits, 10, 64)
		switch {
		case err != nil:
			return Majors{Err: fmt.Errorf("%q is not a major version", item)}
		case negated:
			m.Except = append(m.Except, version)
		default:
			m.Only = append(m.Only, version)
		}
	}
	for _, version := range m.Only {
		if slices.Contains(m.Except, version) {
			return Majors{Err: fmt.Errorf("it has both %d and -%d", version, version)}
		}
	}
	return m
}

func trimmedItems(list string) []string {
	var items []string
	for item := range strings.SplitSeq(list, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Selects reports whether an annotation only says which clusters get a manifest.
func Selects(key string) bool {
	return strings.HasPrefix(key, ProfilePrefix) || strings.HasPrefix(key, ExcludePrefix) ||
		slices.Contains([]string{FeatureSetKey, FeatureGateKey, MajorVersionKey, CapabilityKey}, key)
}
