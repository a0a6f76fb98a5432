// Package cvo holds what differs between releases of the Cluster Version
// Operator (CVO) and is compiled into it, so that no payload states it. Start
// with [Of].
package cvo

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/blang/semver/v4"

	"github.com/purser/purser/internal/apply/kubeversion"
)

// Version is an OpenShift minor version. The zero value stands for the newest.
type Version struct {
	Major, Minor uint64
}

// Oldest is the first version whose rules purser knows. Older ones get its rules.
var Oldest = Version{4, 12}

// Parse reads "4.21", or a whole version such as "4.21.3" or "4.22.0-ec.1".
func Parse(text string) (Version, error) {
	parsed, err := semver.ParseTolerant(text)
	if err != nil || parsed.Major < 4 || !strings.Contains(text, ".") {
		return Version{}, fmt.Errorf("%q is not an OpenShift version such as 4.21 or 4.21.3", text)
	}
	return Version{parsed.Major, parsed.Minor}, nil
}

// Of returns the version of a release. It is the newest for a release with no
// version, and for a test build, which is numbered 0.0.1 whatever its branch.
func Of(release string) Version {
	v, _ := Parse(release)
	return v
}

// Known is false for the zero value.
func (v Version) Known() bool { return v != Version{} }

// String gives "4.21", or "the newest version".
func (v Version) String() string {
	if !v.Known() {
		return "the newest version"
	}
	return fmt.Sprintf("%d.%d", v.Major, v.Minor)
}

// Before reports whether v is older than other, which must be known.
func (v Version) Before(other Version) bool {
	return v.Known() && cmp.Or(cmp.Compare(v.Major, other.Major), cmp.Compare(v.Minor, other.Minor)) < 0
}

// UpdatesTo reports whether next is the minor version after v. Version 5.0 follows 4.22 and later.
func (v Version) UpdatesTo(next Version) bool {
	return next == Version{v.Major, v.Minor + 1} || next == Version{v.Major + 1, 0} && v.AtLeast(22)
}

// AtLeast reports whether v has the rules of 4.minor. Version 5.0 has those of 4.23.
func (v Version) AtLeast(minor uint64) bool { return !v.Before(Version{4, minor}) }

// KubernetesMinor returns N of the Kubernetes 1.N that v is built on, and false
// if v is not known.
func (v Version) KubernetesMinor() (int, bool) {
	if !v.Known() {
		return 0, false
	}
	return int(kubeversion.Minor(v.Major, v.Minor)), true
}

// ConditionsSince is the first version that reads the feature-gate,
// major-version and inject-tls annotations.
var ConditionsSince = Version{4, 22}

// ReadsGates reports whether the CVO reads the annotations of [ConditionsSince].
func (v Version) ReadsGates() bool { return !v.Before(ConditionsSince) }

// SkipsFailingTemplates is false where such a template fails the whole load.
func (v Version) SkipsFailingTemplates() bool { return v.AtLeast(22) }

// HasImagesField reports whether templates may use .Images.
func (v Version) HasImagesField() bool { return v.AtLeast(23) }

// FeatureSets returns the feature sets that the CVO knows.
func (v Version) FeatureSets() []string {
	sets := []string{"Default", "TechPreviewNoUpgrade", "CustomNoUpgrade"}
	switch {
	case v.AtLeast(22):
		return append(sets, "DevPreviewNoUpgrade", "OKD")
	case v.AtLeast(16):
		return append(sets, "DevPreviewNoUpgrade")
	}
	return append(sets, "LatencySensitive")
}

// IsFeatureSet reports whether any version has the feature set.
func IsFeatureSet(name string) bool {
	return slices.Contains(Version{}.FeatureSets(), name) || slices.Contains(Oldest.FeatureSets(), name)
}

// TakesMinorUpdates is false for the feature sets that make a cluster Upgradeable=False.
// Those still take patch updates.
func TakesMinorUpdates(featureSet string) bool { return !strings.HasSuffix(featureSet, "NoUpgrade") }

// AlwaysEnabled returns the capabilities that a standalone cluster cannot have off.
func (v Version) AlwaysEnabled() []string {
	if v.AtLeast(16) {
		return []string{"Ingress"}
	}
	return nil
}

// capabilitySince has the minor version of 4 that brought each capability after 4.12.
var capabilitySince = map[string]uint64{
	"NodeTuning": 13,
	"MachineAPI": 14, "Build": 14, "DeploymentConfig": 14, "ImageRegistry": 14,
	"OperatorLifecycleManager": 15, "CloudCredential": 15,
	"Ingress": 16, "CloudControllerManager": 16,
	"OperatorLifecycleManagerV1": 18,
	"ClusterAPI":                 23, "CompatibilityRequirements": 23,
}

// LacksCapability reports a capability that came only after v.
func (v Version) LacksCapability(name string) bool {
	since, listed := capabilitySince[name]
	return listed && !v.AtLeast(since)
}

// Capabilities returns those of the newest version's capabilities that v has.
func (v Version) Capabilities(newest []string) []string {
	return slices.DeleteFunc(slices.Clone(newest), v.LacksCapability)
}
