package lint

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/annotation"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/text/suggest"
	"github.com/purser/purser/payload"
)

var badAnnotation = checker[*pass]{
	diag.Rule{ID: "bad-annotation", Severity: diag.Error,
		Doc: "An annotation does not do what it seems to. It is an error where it excludes the manifest or fails its " +
			"apply: a capability, feature set or gate that this release does not know, a space in a list that the CVO " +
			"does not trim, a bad `delete` value. It is a warning where the CVO ignores it, as with a look-alike key or " +
			"one that only later versions read, and a note if a working annotation is also present. Gates are checked " +
			"only if the payload lists them in FeatureGate manifests."},
	func(p *pass) {
		var found causes
		for _, m := range p.Manifests {
			for _, problem := range slices.Concat(p.annotationProblems(m), p.facts[m].misplaced) {
				f, asked := p.about(m, diag.Finding{
					Severity: problem.severity, Pos: m.Locate("metadata", problem.section, problem.key),
					Object: m.ID.String() + " " + problem.key, Remedy: problem.remedy,
				})
				if asked {
					found.addAbout(f, m.ID.String(), problem.message)
				}
			}
		}
		found.reportTo(p.report)
	},
}

func (p *pass) annotationProblems(m *payload.Manifest) []annotationProblem {
	var problems []annotationProblem
	for _, key := range slices.Sorted(maps.Keys(m.Annotations)) {
		for _, problem := range slices.Concat(p.tooNew(m, key), p.valueProblems(m, key), p.lookAlikeProblems(m, key)) {
			problem.section, problem.key = "annotations", key
			problems = append(problems, problem)
		}
	}
	return problems
}

type annotationProblem struct {
	severity        diag.Severity
	message, remedy string
	// section and key locate it within the metadata.
	section, key string
}

func oneProblem(severity diag.Severity, remedy, format string, args ...any) []annotationProblem {
	return []annotationProblem{{severity: severity, message: fmt.Sprintf(format, args...), remedy: remedy}}
}

// valueProblems judges the value of an annotation that the CVO reads.
func (p *pass) valueProblems(m *payload.Manifest, key string) []annotationProblem {
	value, conditions := m.Annotations[key], p.Conditions(m)
	isBoolean := value == "true" || value == "false"
	switch {
	case key == annotation.FeatureSetKey:
		return p.listProblems("feature set", ",", conditions.FeatureSets, p.Names().FeatureSets)
	case key == annotation.CapabilityKey:
		return p.listProblems("capability", "+", conditions.Capabilities, p.Names().Capabilities)
	case key == annotation.FeatureGateKey:
		return p.gateProblems(conditions.Gates)
	case key == annotation.MajorVersionKey && conditions.Majors.Err != nil:
		return oneProblem(diag.Error, `list versions as "4,5" or "-4", on a CRD or FeatureGate only`, "%s excludes it everywhere: %v", key, conditions.Majors.Err)
	case key == annotation.DeleteKey && m.ID.Kind == "ClusterOperator":
		return oneProblem(diag.Warning, "have the operator remove its own ClusterOperator", "the CVO ignores %s on a ClusterOperator", key)
	case key == annotation.DeleteKey && value != "true":
		return oneProblem(diag.Error, `write "true", or remove the annotation`, "%s is %q, which fails the manifest's apply", key, value)
	case key == annotation.CreateOnlyKey && !m.CreateOnly() && !strings.EqualFold(value, "false"):
		return oneProblem(diag.Warning, `write "true"`, "%s is %q, so the object is overwritten like any other", key, value)
	case strings.HasPrefix(key, annotation.ExcludePrefix) && !isBoolean:
		return oneProblem(diag.Warning, `write exactly "true"`, "%s is %q, which excludes nothing", key, value)
	case strings.HasPrefix(key, annotation.ProfilePrefix) && value != "true" && !strings.HasPrefix(strings.ToLower(value), "false"):
		return oneProblem(losesProfile(key), `write exactly "true", or "false" if that is meant`, "%s is %q, which excludes it from that profile", key, value)
	}
	return nil
}

// losesProfile is the severity of a mistake that leaves a manifest out of the profile of the given key.
func losesProfile(key string) diag.Severity {
	if configspace.MakesNoCluster(strings.TrimPrefix(key, annotation.ProfilePrefix)) {
		return diag.Note
	}
	return diag.Error
}

// listProblems judges a list that the CVO splits at separator and does not trim.
func (p *pass) listProblems(what, separator string, items, known []string) []annotationProblem {
	var problems []annotationProblem
	for _, item := range items {
		if slices.Contains(known, item) {
			continue
		}
		problem := annotationProblem{
			severity: diag.Error,
			message:  fmt.Sprintf("the unknown %s %q excludes it everywhere%s", what, item, suggest.Hint(item, known)),
			remedy:   "use one of " + strings.Join(known, ", "),
		}
		if nearest, ok := suggest.Nearest(item, known); ok {
			problem.remedy = "write " + nearest
		}
		switch {
		case p.ofOtherVersions(item):
			problem.message = fmt.Sprintf("the CVO of %s does not know the %s %q, which excludes it everywhere", p.CVO, what, item)
			problem.remedy = fmt.Sprintf("remove %s from the annotation in this release", item)
		case slices.Contains(known, strings.TrimSpace(item)):
			problem.message = fmt.Sprintf("the CVO does not trim spaces, so the %s %q is unknown and excludes it everywhere", what, item)
			problem.remedy = "remove the spaces around " + strings.TrimSpace(item)
		case strings.ContainsAny(strings.TrimSpace(item), ",+; "):
			problem.remedy = fmt.Sprintf("join the names with %q and no spaces", separator)
		}
		problems = append(problems, problem)
	}
	return problems
}

func (p *pass) gateProblems(gates []annotation.Gate) []annotationProblem {
	names := p.Names()
	var problems []annotationProblem
	for _, gate := range gates {
		isSet := slices.Contains(names.FeatureSets, gate.Name)
		if _, known := slices.BinarySearch(names.Gates, gate.Name); known || names.Gates == nil && !isSet && !strings.ContainsAny(gate.Name, " +=;!") {
			continue
		}
		problem := annotationProblem{
			severity: diag.Error,
			message:  "is always off, which excludes it",
			remedy:   "name gates that the payload's FeatureGate manifests list, as A,-B",
		}
		if !gate.Enabled {
			problem.severity, problem.message = diag.Warning, "is always off, so the condition does nothing"
		}
		problem.message = fmt.Sprintf("the unknown feature gate %q %s%s", gate.Name, problem.message, suggest.Hint(gate.Name, names.Gates))
		if isSet {
			problem.remedy = gate.Name + " is a feature set; use " + annotation.FeatureSetKey
		}
		problems = append(problems, problem)
	}
	return problems
}
