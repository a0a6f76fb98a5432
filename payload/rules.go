package payload

import (
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/internal/payload/annotation"
	"github.com/purser/purser/internal/text/suggest"
)

// Rule names one of the CVO's inclusion rules.
type Rule string

// The rules, in the order that the CVO applies them.
const (
	RuleAnnotations  Rule = "annotations"
	RuleExclusion    Rule = "exclusion"
	RuleSetOrGate    Rule = "set-or-gate"
	RuleFeatureSet   Rule = "feature-set"
	RuleFeatureGates Rule = "feature-gates"
	RuleMajorVersion Rule = "major-version"
	RuleProfile      Rule = "profile"
	RuleCapabilities Rule = "capabilities"
	RuleOverrides    Rule = "overrides"
)

// RuleHosted is HyperShift's removal of whole files. It is judged last, and only for a
// target with an external control plane.
const RuleHosted Rule = "hosted"

// Verdict is what one rule says of one manifest, and why.
type Verdict struct {
	Rule   Rule   `json:"rule"`
	Passed bool   `json:"passed"`
	Reason string `json:"reason"`
}

// reason is put into words only when someone asks, as a check decides often.
type reason func() string

func because(text string) reason { return func() string { return text } }

type inclusionRule struct {
	name  Rule
	judge func(*Cluster, *Manifest) (bool, reason)
}

var allRules = []inclusionRule{
	{RuleAnnotations, (*Cluster).judgeAnnotations},
	{RuleExclusion, (*Cluster).judgeExclusion},
	{RuleSetOrGate, (*Cluster).judgeSetOrGate},
	{RuleFeatureSet, (*Cluster).judgeFeatureSet},
	{RuleFeatureGates, (*Cluster).judgeGates},
	{RuleMajorVersion, (*Cluster).judgeMajorVersion},
	{RuleProfile, (*Cluster).judgeProfile},
	{RuleCapabilities, (*Cluster).judgeCapabilities},
	{RuleOverrides, (*Cluster).judgeOverrides},
	{RuleHosted, (*Cluster).judgeHosted},
}

func (c *Cluster) rules() []inclusionRule {
	if c.Target.ExternalControlPlane {
		return allRules
	}
	return allRules[:len(allRules)-1]
}

// Includes reports whether m passes every rule but those to skip.
func (c *Cluster) Includes(m *Manifest, skip ...Rule) bool {
	if m.empty() {
		return false
	}
	c = c.resolved()
	for _, rule := range c.rules() {
		if slices.Contains(skip, rule.name) {
			continue
		}
		if passed, _ := rule.judge(c, m); !passed {
			return false
		}
	}
	return true
}

// Explain returns every rule's verdict on m, in order. The first that fails is
// the reason that the CVO gives.
func (c *Cluster) Explain(m *Manifest) []Verdict {
	if m.empty() {
		return nil
	}
	c = c.resolved()
	verdicts := make([]Verdict, len(c.rules()))
	for i, rule := range c.rules() {
		passed, why := rule.judge(c, m)
		verdicts[i] = Verdict{Rule: rule.name, Passed: passed, Reason: why()}
	}
	return verdicts
}

const predatesProfiles = "skipped: the payload predates profiles"

func (c *Cluster) judgeAnnotations(m *Manifest) (bool, reason) {
	switch {
	case c.payload.PredatesProfiles:
		return true, because(predatesProfiles)
	case m.Unquoted != nil:
		return false, func() string {
			return fmt.Sprintf("the value of %s is not a quoted string, so all its annotations read as absent", m.Unquoted[0])
		}
	case m.AnnotationsNotMap:
		return false, because("metadata.annotations is not a map, so its annotations read as absent")
	case m.Annotations == nil:
		return false, because("it has no annotations")
	}
	return true, because("it has annotations")
}

func (c *Cluster) judgeExclusion(m *Manifest) (bool, reason) {
	id := c.Target.ExcludeID
	switch {
	case m.Annotations[annotation.ExcludePrefix+id] == "true":
		return false, func() string { return fmt.Sprintf(`%s%s is "true"`, annotation.ExcludePrefix, id) }
	case id == "":
		return true, because("the cluster has no exclude identifier")
	}
	return true, func() string { return "it does not opt out of " + id }
}

func (c *Cluster) judgeSetOrGate(m *Manifest) (bool, reason) {
	if m.conditions().FeatureSets != nil && m.conditions().HasGates {
		if !c.payload.cvo.ReadsGates() {
			return true, c.ignores(annotation.FeatureGateKey)
		}
		return false, because("it has both a feature-set and a feature-gate annotation")
	}
	return true, because("it does not have both a feature set and a gate")
}

// ignores is the reason for an annotation that is newer than the payload's CVO.
func (c *Cluster) ignores(key string) reason {
	return func() string { return fmt.Sprintf("skipped: the CVO of %s ignores %s", c.payload.cvo, key) }
}

func (c *Cluster) judgeFeatureSet(m *Manifest) (bool, reason) {
	sets, known := m.conditions().FeatureSets, c.payload.names.FeatureSets
	if sets == nil {
		return true, because("it is for every feature set")
	}
	for _, set := range sets {
		if !slices.Contains(known, set) {
			return false, func() string { return c.payload.unknownFeatureSet(set).Error() }
		}
	}
	return slices.Contains(sets, c.Target.FeatureSet), func() string {
		return fmt.Sprintf("it is for %s, and the cluster has %s", strings.Join(sets, " or "), c.Target.FeatureSet)
	}
}

func (c *Cluster) judgeGates(m *Manifest) (bool, reason) {
	gates := m.conditions().Gates
	if gates == nil {
		return true, because("it names no feature gate")
	}
	if !c.payload.cvo.ReadsGates() {
		return true, c.ignores(annotation.FeatureGateKey)
	}
	for _, gate := range gates {
		if c.gates[gate.Name] != gate.Enabled {
			return false, func() string {
				return fmt.Sprintf("it needs the gate %s %s, and the cluster has it %s", gate.Name, onOff(gate.Enabled), onOff(!gate.Enabled))
			}
		}
	}
	return true, func() string { return "the cluster's gates meet " + m.Annotations[annotation.FeatureGateKey] }
}

func onOff(enabled bool) string {
	if enabled {
		return "on"
	}
	return "off"
}

func (c *Cluster) judgeMajorVersion(m *Manifest) (bool, reason) {
	majors := m.conditions().Majors
	switch {
	case majors.Err == nil && majors.Only == nil && majors.Except == nil:
		return true, because("it is for every major version")
	case !c.payload.cvo.ReadsGates():
		return true, c.ignores(annotation.MajorVersionKey)
	case majors.Err != nil:
		return false, func() string { return fmt.Sprintf("%s is invalid: %v", annotation.MajorVersionKey, majors.Err) }
	case c.major == nil:
		return true, because("skipped: the source has no version")
	}
	return majors.Allow(*c.major), func() string {
		return fmt.Sprintf("it is for the major versions %s, and the payload's is %d", m.Annotations[annotation.MajorVersionKey], *c.major)
	}
}

func (c *Cluster) judgeProfile(m *Manifest) (bool, reason) {
	if c.payload.PredatesProfiles {
		return true, because(predatesProfiles)
	}
	value, ok := m.Annotations[annotation.ProfilePrefix+c.Target.Profile]
	return value == "true", func() string {
		if !ok {
			return annotation.ProfilePrefix + c.Target.Profile + " is not set"
		}
		return fmt.Sprintf("%s%s is %q", annotation.ProfilePrefix, c.Target.Profile, value)
	}
}

func (c *Cluster) judgeCapabilities(m *Manifest) (bool, reason) {
	names := m.conditions().Capabilities
	if names == nil {
		return true, because("it needs no capability")
	}
	for _, name := range names {
		if !c.capabilities[name] {
			return false, func() string { return c.whyNotEnabled(name) }
		}
	}
	return true, func() string { return "the cluster has " + strings.Join(names, " and ") + " enabled" }
}

func (c *Cluster) whyNotEnabled(capability string) string {
	all := c.payload.names.Capabilities
	_, known := c.capabilities[capability]
	switch gates := annotation.GatesBehind(capability); {
	case known:
		return "the capability " + capability + " is not enabled"
	case !slices.Contains(all, capability):
		return fmt.Sprintf("unknown capability %q%s", capability, suggest.Hint(capability, all))
	case gates != nil:
		return "the capability " + capability + " exists only with the gate " + strings.Join(gates, " or ")
	}
	return "the capability " + capability + " does not exist under " + c.Target.FeatureSet
}

func (c *Cluster) judgeOverrides(m *Manifest) (bool, reason) {
	for _, override := range c.Target.Overrides {
		if m.ID.Namespace == "" {
			override.Namespace = ""
		}
		if override.ID != m.ID {
			continue
		}
		if override.Unmanaged {
			return false, because("a ClusterVersion override makes it unmanaged")
		}
		return true, because("its first override leaves it managed")
	}
	return true, because("no override matches it")
}
