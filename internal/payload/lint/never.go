package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/annotation"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/payload/depend"
	"github.com/purser/purser/payload"
)

var neverSelected = checker[*pass]{
	diag.Rule{ID: "never-selected", Severity: diag.Warning,
		Doc: "No configuration gets this document. It names no profile, or has a feature set and a gate together, an " +
			"unquoted `true`, or conditions that contradict each other. Target flags do not narrow this rule, and a " +
			"manifest that is meant for another major version is left alone. One that is plainly meant for another " +
			"installer or tool is a note. Where `bad-annotation` has an error that names the cause, this rule is silent."},
	func(p *pass) {
		var found causes
		for _, m := range p.Manifests {
			if p.gets[m] != nil || listsGates(m) || slices.ContainsFunc(p.outcomes(m), p.anyoneGets) || p.excludedByMistake(m) {
				continue
			}
			f := p.whyNever(m)
			if reader := otherReader(m); reader != "" && m.Unquoted == nil {
				f.Severity, f.Remedy = diag.Note, "nothing, if that is meant; otherwise "+f.Remedy
				f.Message += "; it seems to be meant for " + reader
			}
			victim, problem := m.ID.String(), f.Message
			if m.Deletes() {
				victim = "the deletion marker for " + victim
			}
			if f, asked := p.about(m, f); asked {
				found.add(f, victim, problem, func(victims string, several bool) string {
					return fmt.Sprintf("no cluster gets %s%s %s", victims, verb(several, ":", ". For each,"), problem)
				})
			}
		}
		found.reportTo(p.report)
	},
}

// excludedByMistake reports that bad-annotation has already named what keeps m from every cluster.
func (p *pass) excludedByMistake(m *payload.Manifest) bool {
	return slices.ContainsFunc(p.annotationProblems(m), func(f annotationProblem) bool {
		return f.severity == diag.Error && f.key != annotation.DeleteKey
	})
}

// otherInstallers are the products that take manifests from a component's directory without the CVO.
var otherInstallers = map[string]string{"hypershift": "HyperShift", "microshift": "MicroShift"}

// otherReader names who reads m if the CVO is plainly not meant to, and is empty otherwise.
func otherReader(m *payload.Manifest) string {
	profiles := annotation.Profiles(m.Manifest, "true")
	if len(profiles) > 0 {
		if len(profiles) > 1 {
			return ""
		}
		return otherInstallers[profiles[0]]
	}
	// The component's own name says nothing about one of its files.
	name := strings.Replace(m.File, "_"+m.Component+"_", "_", 1)
	for word := range strings.FieldsFuncSeq(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("_-.", r) }) {
		if installer := otherInstallers[word]; installer != "" {
			return installer
		}
	}
	switch {
	case depend.BootstrapRequired(m), annotation.IsFeatureGate(m.ID):
		return "the installer"
	case m.ID.Group == "config.openshift.io" && m.ID.Kind == "TestReporting":
		return "the test suite"
	case m.ID.Kind == "CredentialsRequest" && m.Annotations == nil:
		return "`oc adm release extract --credentials-requests`, which keeps a request with no annotations"
	}
	return ""
}

// outcomes returns m, and what the same template gives for other profiles.
func (p *pass) outcomes(m *payload.Manifest) []*payload.Manifest {
	return filter(p.variants[p.crds.Identity(m)], func(other *payload.Manifest) bool {
		return other == m || m.Own && other.Pos.File == m.Pos.File
	})
}

func (p *pass) anyoneGets(m *payload.Manifest) bool {
	demand := p.Gets(m).Perhaps().Ignoring(payload.RuleHosted)
	if p.Conditions(m).Majors.Err == nil {
		demand = demand.Ignoring(payload.RuleMajorVersion)
	}
	return p.whole.Find(demand) != nil
}

const addProfile = `add the annotation ` + annotation.ProfilePrefix + payload.DefaultProfile + `: "true" and any other profile that it is for, or remove the document`

func (p *pass) whyNever(m *payload.Manifest) diag.Finding {
	conditions, named := p.Conditions(m), annotation.Profiles(m.Manifest, "true")
	judged := configspace.Profiles(p.Payload)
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
			Pos:     locateAnnotation(m, annotation.FeatureGateKey),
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
