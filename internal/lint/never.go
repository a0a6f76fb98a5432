package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/condition"
	"github.com/purser/purser/internal/space"
	"github.com/purser/purser/payload"
)

var neverSelected = rule[*pass]{
	diag.Rule{ID: "never-selected", Severity: diag.Warning,
		Doc: "No configuration gets this document. It names no profile, or has a feature set and a gate together, an " +
			"unquoted `true`, or conditions that contradict each other. Target flags do not narrow this rule, and a " +
			"manifest that is meant for another major version is left alone."},
	func(p *pass) {
		for _, m := range p.Manifests {
			if p.gets[m] != nil || listsGates(m) || slices.ContainsFunc(p.outcomes(m), p.anyoneGets) {
				continue
			}
			f := p.whyNever(m)
			what := m.ID.String()
			if m.Deletes() {
				what = "the deletion marker for " + what
			}
			f.Message = fmt.Sprintf("no cluster gets %s: %s", what, f.Message)
			p.reportOn(m, f)
		}
	},
}

// outcomes returns m, and what the same template gives for other profiles.
func (p *pass) outcomes(m *payload.Manifest) []*payload.Manifest {
	return filter(p.variants[p.crds.Identity(m)], func(other *payload.Manifest) bool {
		return other == m || m.Own && other.Pos.File == m.Pos.File
	})
}

func (p *pass) anyoneGets(m *payload.Manifest) bool {
	demand := p.Gets(m)
	if p.Conditions(m).Majors.Err == nil {
		demand = demand.Ignoring(payload.RuleMajorVersion)
	}
	return p.whole.Find(demand) != nil
}

const addProfile = `add the annotation ` + condition.ProfilePrefix + payload.DefaultProfile + `: "true" and any other profile that it is for, or remove the document`

func (p *pass) whyNever(m *payload.Manifest) diag.Finding {
	conditions, named := p.Conditions(m), condition.Profiles(m.Manifest, "true")
	judged := space.Profiles(p.Payload)
	switch {
	case m.Unquoted != nil:
		return diag.Finding{
			Pos:     locateAnnotation(m, m.Unquoted[0]),
			Message: fmt.Sprintf("the value of %s is unquoted and not a string, so the CVO reads all its annotations as absent", m.Unquoted[0]),
			Remedy:  `put the value in quotes, as in "true"`,
		}
	case m.AnnotationsNotMap:
		return diag.Finding{
			Pos:     m.Locate("metadata", "annotations"),
			Message: "metadata.annotations is not a map, so the CVO reads its annotations as absent",
			Remedy:  `write each as key: "value", with a space after the colon and no dash before the key`,
		}
	case conditions.FeatureSets != nil && conditions.HasGates:
		return diag.Finding{
			Pos:     locateAnnotation(m, condition.FeatureGateKey),
			Message: "it has both a feature-set and a feature-gate annotation",
			Remedy:  "keep one of the two",
		}
	case p.PredatesProfiles:
	case m.Annotations == nil:
		return diag.Finding{Message: "it has no annotations, and so no profile", Remedy: addProfile}
	case named == nil:
		return diag.Finding{Message: `no profile annotation is "true"`, Remedy: addProfile}
	case !slices.ContainsFunc(named, func(profile string) bool { return slices.Contains(judged, profile) }):
		return diag.Finding{
			Message: fmt.Sprintf("it is only for %s, and this release's profiles are %s", strings.Join(named, " and "), strings.Join(judged, " and ")),
			Remedy:  addProfile,
		}
	}
	f := diag.Finding{Message: "its conditions cannot all hold", Remedy: "correct its annotations, or remove the document"}
	for _, verdict := range p.Resolve(*p.intended(m)).Explain(m) {
		if !verdict.Passed && verdict.Rule != payload.RuleFeatureGates {
			f.Message = verdict.Reason
			break
		}
	}
	return f
}

func locateAnnotation(m *payload.Manifest, key string) diag.Pos {
	return m.Locate("metadata", "annotations", key)
}
