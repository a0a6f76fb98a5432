package diag

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Witness is the smallest cluster configuration that shows a problem. A field
// left empty has the default of the flag of the same name.
type Witness struct {
	Profile    string `json:"profile"`
	FeatureSet string `json:"featureSet"`
	// FeatureGates holds only the gates that differ from the feature set's.
	FeatureGates         map[string]bool `json:"featureGates,omitempty"`
	BaselineCapabilities string          `json:"baselineCapabilities,omitempty"`
	Capabilities         []string        `json:"capabilities,omitempty"`
	ExcludeID            string          `json:"excludeId,omitempty"`
	MajorVersion         uint64          `json:"majorVersion,omitempty"`
	Hosted               bool            `json:"hosted,omitempty"`
	Platform             string          `json:"platform,omitempty"`
	ReleaseVersion       string          `json:"releaseVersion,omitempty"`
}

// Flags returns the arguments that make "purser payload select" select for w.
func (w Witness) Flags() []string {
	flags := []string{"--profile", w.Profile, "--feature-set", w.FeatureSet}
	for _, gate := range slices.Sorted(maps.Keys(w.FeatureGates)) {
		flags = append(flags, "--feature-gate", gate+"="+strconv.FormatBool(w.FeatureGates[gate]))
	}
	if w.BaselineCapabilities != "" {
		flags = append(flags, "--baseline-capabilities", w.BaselineCapabilities)
	}
	if len(w.Capabilities) > 0 {
		flags = append(flags, "--capabilities", strings.Join(w.Capabilities, ","))
	}
	if w.ExcludeID != "" {
		flags = append(flags, "--exclude-id", w.ExcludeID)
	}
	if w.MajorVersion != 0 {
		flags = append(flags, "--major-version", strconv.FormatUint(w.MajorVersion, 10))
	}
	if w.Hosted {
		flags = append(flags, "--hosted")
	}
	if w.Platform != "" {
		flags = append(flags, "--platform", w.Platform)
	}
	if w.ReleaseVersion != "" {
		flags = append(flags, "--release-version", w.ReleaseVersion)
	}
	return flags
}
