package lint

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/condition"
	"github.com/purser/purser/internal/suggest"
	"github.com/purser/purser/payload"
)

// realKeys are the annotations that the CVO reads, with the profiles and the
// exclude identifier that are in use.
var realKeys = []string{
	condition.FeatureSetKey, condition.FeatureGateKey, condition.MajorVersionKey, condition.CapabilityKey,
	condition.CreateOnlyKey, condition.DeleteKey,
	condition.ProfilePrefix + payload.DefaultProfile, condition.ProfilePrefix + payload.HostedProfile,
	condition.ProfilePrefix + "single-node-developer", condition.ProfilePrefix + "hypershift",
	condition.ExcludePrefix + "internal-openshift-hosted",
}

// lookAlikes remembers which real key each key resembles, if any.
type lookAlikes map[string]string

func (l lookAlikes) faults(m *payload.Manifest, key string) []annotationFault {
	meant, judged := l[key]
	if !judged {
		meant = resembles(key)
		l[key] = meant
	}
	if meant == "" {
		return nil
	}
	severity, remedy := diag.Warning, "rename it to "+meant
	_, present := m.Annotations[meant]
	domain, name, _ := strings.Cut(key, "/")
	switch {
	case strings.HasPrefix(key, condition.ExcludePrefix) && strings.HasPrefix(meant, condition.ProfilePrefix):
		// Two letters apart, but renaming it would mean the opposite.
		return oneFault(diag.Warning, "remove it; to keep a manifest from a profile, leave out "+meant,
			"%s names a profile and not an exclude identifier, so it excludes nothing", key)
	case present:
		remedy = "remove it; " + meant + " is there already"
	case meant == condition.FeatureGateKey && m.Annotations[condition.FeatureSetKey] != "":
		remedy = "remove it, or replace both it and the feature-set annotation with " + meant + ", as no manifest may have both"
	case meant == condition.FeatureGateKey && strings.HasPrefix(domain, "feature"):
		remedy = fmt.Sprintf("write %s: %s if the gate is to decide, or else remove it", meant, name)
	case strings.HasPrefix(meant, condition.ProfilePrefix) && m.Annotations[key] == "true":
		severity = diag.Error // it leaves the manifest out of that profile
	}
	return oneFault(severity, remedy, "the CVO ignores %s, which only looks like %s", key, meant)
}

// resembles returns the real key that key was probably meant to be, or "".
func resembles(key string) string {
	if slices.Contains(realKeys, key) {
		return ""
	}
	if suggest.IsTypo(key, realKeys) {
		nearest, _ := suggest.Nearest(key, realKeys)
		return nearest
	}
	domain, name, _ := strings.Cut(key, "/")
	if strings.HasPrefix(key, condition.ProfilePrefix) || strings.HasPrefix(key, condition.ExcludePrefix) {
		return "" // a profile or identifier that is new to us
	}
	for _, prefix := range []string{condition.ProfilePrefix, condition.ExcludePrefix} {
		if slices.Contains(realKeys, prefix+name) && strings.Contains(domain, "openshift") {
			return prefix + name
		}
	}
	// The right word in the wrong place, as in feature-gate.release.openshift.io/NAME.
	word, inDomain := strings.CutSuffix(domain, ".release.openshift.io")
	if !inDomain {
		if word, _ = strings.CutSuffix(domain, ".openshift.io"); word == "release" {
			word = name
		} else if !strings.HasPrefix(word, "capabilit") {
			return ""
		}
	}
	return map[string]string{
		"featuregate": condition.FeatureGateKey, "featuregates": condition.FeatureGateKey,
		"featureset": condition.FeatureSetKey, "featuresets": condition.FeatureSetKey,
		"capability": condition.CapabilityKey, "capabilities": condition.CapabilityKey,
		"createonly": condition.CreateOnlyKey, "delete": condition.DeleteKey,
	}[strings.ToLower(strings.ReplaceAll(word, "-", ""))]
}

// reportMisplaced reports the CVO's annotations written as labels instead.
func (p *pass) reportMisplaced(m *payload.Manifest) {
	var object struct {
		Metadata struct {
			Labels map[string]any `json:"labels"`
		} `json:"metadata"`
	}
	if !bytes.Contains(m.JSON(), []byte(`"labels"`)) || m.Decode(&object) != nil {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(object.Metadata.Labels)) {
		if _, annotated := m.Annotations[key]; !annotated && slices.Contains(realKeys, key) {
			p.reportOn(m, diag.Finding{
				Severity: diag.Warning, Pos: m.Locate("metadata", "labels", key), Object: m.ID.String() + " " + key,
				Message: fmt.Sprintf("%s: %s is a label, and the CVO reads only annotations", m.ID, key),
				Remedy:  "move it to metadata.annotations",
			})
		}
	}
}
