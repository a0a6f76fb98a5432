package lint

import (
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/annotation"
	"github.com/purser/purser/internal/payload/cvo"
	"github.com/purser/purser/payload"
)

// tooNew judges an annotation that only later CVOs read, which is the typical mistake of a backport.
func (p *pass) tooNew(m *payload.Manifest, key string) []annotationProblem {
	if p.CVO.ReadsGates() {
		return nil
	}
	severity, remedy, effect := diag.Warning, "remove the annotation", "so it has no effect"
	switch key {
	case annotation.FeatureGateKey:
		if p.Conditions(m).FeatureSets != nil {
			severity, effect = diag.Note, "so the feature-set annotation alone decides"
			break
		}
		effect = "so clusters get the manifest whatever their gates"
		remedy = "replace it with " + annotation.FeatureSetKey + ", listing the feature sets that are to get the manifest"
	case annotation.MajorVersionKey:
		if annotation.Of(m.Manifest).Majors.Allow(p.CVO.Major) {
			severity = diag.Note
			break
		}
		effect = "so clusters get a manifest that is meant for another major version"
		remedy = "remove the manifest from this release branch"
	case annotation.InjectTLSKey:
		effect = "so the cluster's TLS profile is not injected"
		remedy = "remove the annotation, and have the operator read the TLS profile itself"
	default:
		return nil
	}
	return oneProblem(severity, remedy, "the CVO of %s ignores %s, which is new in %s, %s", p.CVO, key, cvo.ConditionsSince, effect)
}

// ofOtherVersions reports a feature set or capability that exists, but not in this release.
func (p *pass) ofOtherVersions(name string) bool {
	return p.CVO.Known() && (cvo.IsFeatureSet(name) || p.CVO.LacksCapability(name))
}
