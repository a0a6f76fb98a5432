package lint

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/annotation"
	"github.com/purser/purser/internal/text/suggest"
	"github.com/purser/purser/payload"
)

// realKeys are the annotations that the CVO reads, with the profiles and the
// exclude identifier that are in use.
var realKeys = []string{
	annotation.FeatureSetKey, annotation.FeatureGateKey, annotation.MajorVersionKey, annotation.CapabilityKey,
	annotation.CreateOnlyKey, annotation.DeleteKey,
	annotation.ProfilePrefix + payload.DefaultProfile, annotation.ProfilePrefix + payload.HostedProfile,
	annotation.ProfilePrefix + "single-node-developer", annotation.ProfilePrefix + "hypershift",
	annotation.ExcludePrefix + payload.HostedExcludeID,
}

func (p *pass) lookAlikeProblems(m *payload.Manifest, key string) []annotationProblem {
	meant, judged := p.lookAlikes[key]
	if !judged {
		meant = resembles(key)
		p.lookAlikes[key] = meant
	}
	if meant == "" {
		return nil
	}
	severity, remedy := diag.Warning, "rename it to "+meant
	conditions := p.Conditions(m)
	_, present := m.Annotations[meant]
	domain, name, _ := strings.Cut(key, "/")
	switch {
	case strings.HasPrefix(key, annotation.ExcludePrefix) && strings.HasPrefix(meant, annotation.ProfilePrefix):
		// Two letters apart, but renaming it would mean the opposite.
		if m.Annotations[meant] != "true" {
			severity = diag.Note
		}
		return oneProblem(severity, "remove it; to keep a manifest from a profile, leave out "+meant,
			"%s names a profile and not an exclude identifier, so it excludes nothing", key)
	case present:
		severity, remedy = diag.Note, "remove it; "+meant+" is there already"
	case meant == annotation.FeatureGateKey && conditions.FeatureSets != nil:
		severity, remedy = diag.Note, "remove it; "+annotation.FeatureSetKey+" decides, and no manifest may have both"
	case meant == annotation.FeatureSetKey && conditions.HasGates:
		severity, remedy = diag.Note, "remove it; "+annotation.FeatureGateKey+" decides, and no manifest may have both"
	case meant == annotation.FeatureGateKey && !p.CVO.ReadsGates():
		remedy = fmt.Sprintf("use %s, as the CVO of %s selects by no gate, or else remove it", annotation.FeatureSetKey, p.CVO)
	case meant == annotation.FeatureGateKey && strings.HasPrefix(domain, "feature"):
		remedy = fmt.Sprintf("write %s: %s if the gate is to decide, or else remove it", meant, name)
	case strings.HasPrefix(meant, annotation.ProfilePrefix) && m.Annotations[key] == "true":
		severity = losesProfile(meant)
	}
	return oneProblem(severity, remedy, "the CVO ignores %s, which only looks like %s", key, meant)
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
	if strings.HasPrefix(key, annotation.ProfilePrefix) || strings.HasPrefix(key, annotation.ExcludePrefix) {
		return "" // a profile or identifier that is new to us
	}
	for _, prefix := range []string{annotation.ProfilePrefix, annotation.ExcludePrefix} {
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
		"featuregate": annotation.FeatureGateKey, "featuregates": annotation.FeatureGateKey,
		"featureset": annotation.FeatureSetKey, "featuresets": annotation.FeatureSetKey,
		"capability": annotation.CapabilityKey, "capabilities": annotation.CapabilityKey,
		"createonly": annotation.CreateOnlyKey, "delete": annotation.DeleteKey,
	}[strings.ToLower(strings.ReplaceAll(word, "-", ""))]
}

// misplaced finds the CVO's annotations written as labels instead.
func misplaced(m *payload.Manifest) []annotationProblem {
	var object struct {
		Metadata struct {
			Labels map[string]any `json:"labels"`
		} `json:"metadata"`
	}
	// Decoding is needless if the annotations account for each mention of such a key.
	annotated := 0
	for key := range m.Annotations {
		annotated += strings.Count(key, "release.openshift.io/") + strings.Count(key, annotation.CapabilityKey)
	}
	written := bytes.Count(m.JSON(), []byte("release.openshift.io/")) + bytes.Count(m.JSON(), []byte(annotation.CapabilityKey))
	if written == annotated || m.Decode(&object) != nil {
		return nil
	}
	var problems []annotationProblem
	for _, key := range slices.Sorted(maps.Keys(object.Metadata.Labels)) {
		if _, annotated := m.Annotations[key]; !annotated && slices.Contains(realKeys, key) {
			problems = append(problems, annotationProblem{
				severity: diag.Warning, section: "labels", key: key,
				message: key + " is a label, and the CVO reads only annotations",
				remedy:  "move it to metadata.annotations",
			})
		}
	}
	return problems
}
