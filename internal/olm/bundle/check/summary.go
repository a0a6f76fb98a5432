package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/openshift"
	"github.com/purser/purser/internal/text/phrase"
)

// Summary checks the fields of a CSV that a catalog's olm.csv.metadata has.
func Summary(csv *fbc.CSVMetadata) []Problem {
	problems := checkAnnotations(csv.Annotations)
	for _, p := range []*Problem{checkInstallModes(csv), checkMinKubeVersion(csv.MinKubeVersion), checkExamples(csv)} {
		if p != nil {
			problems = append(problems, *p)
		}
	}
	return problems
}

// SkipRange is the annotation of a CSV that holds the range of versions that may upgrade to it.
const SkipRange = "olm.skipRange"

var caseSensitive = []string{SkipRange, "olm.operatorGroup", "olm.operatorNamespace", "olm.targetNamespaces", "olm.providedAPIs"}

func checkAnnotations(annotations map[string]string) []Problem {
	var problems []Problem
	for key := range annotations {
		for _, known := range caseSensitive {
			if key != known && strings.EqualFold(key, known) {
				problems = append(problems, Problem{
					Rule: InvalidCSV, Path: []string{"metadata", "annotations", key}, Key: key,
					Message: fmt.Sprintf("the annotation %s has no effect, because of its letter case", key), Remedy: "write " + known,
				})
			}
		}
	}
	if _, set := annotations[openshift.MaxProperty]; set && !strings.Contains(annotations["olm.properties"], openshift.MaxProperty) {
		problems = append(problems, Problem{
			Rule: As(diag.Note, MaxOpenShift), Path: []string{"metadata", "annotations", openshift.MaxProperty}, Key: "annotation",
			Message: "the annotation " + openshift.MaxProperty + " has no effect, because OLM reads only the property of that name",
			Remedy:  "if the limit is meant, set it in metadata/properties.yaml",
		})
	}
	slices.SortFunc(problems, func(a, b Problem) int { return strings.Compare(a.Key, b.Key) })
	return problems
}

var installModes = []string{fbc.OwnNamespace, fbc.SingleNamespace, fbc.MultiNamespace, fbc.AllNamespaces}

func checkInstallModes(csv *fbc.CSVMetadata) *Problem {
	problem := func(message, remedy string) *Problem {
		return &Problem{Rule: InstallModes, Path: []string{"spec", "installModes"}, Key: "installModes",
			Message: message, Remedy: remedy}
	}
	supported, seen := false, map[string]bool{}
	for _, mode := range csv.InstallModes {
		if seen[mode.Type] {
			return problem(fmt.Sprintf("spec.installModes lists %q twice, so OLMv0 fails the install", mode.Type),
				"list each mode once")
		}
		seen[mode.Type] = true
		supported = supported || mode.Supported && slices.Contains(installModes, mode.Type)
	}
	if !supported {
		return problem("spec.installModes supports no install mode, so the operator cannot be installed",
			"list at least one of "+strings.Join(installModes, ", ")+" with supported: true")
	}
	return nil
}

// MinKubeVersion reads spec.minKubeVersion as OLMv0 does.
func MinKubeVersion(text string) (semver.Version, error) {
	return semver.Parse(strings.TrimPrefix(text, "v"))
}

func checkMinKubeVersion(text string) *Problem {
	least, err := MinKubeVersion(text)
	if text == "" || err == nil && least.Major <= 1 {
		return nil
	}
	p := &Problem{
		Rule: InvalidCSV, Path: []string{"spec", "minKubeVersion"}, Key: "minKubeVersion",
		Message: fmt.Sprintf("spec.minKubeVersion %q is not a valid semantic version, "+
			"so under OLMv0 the operator stays Pending", text),
		Remedy: `write all three numbers, as in "1.29.0"`,
	}
	switch meant, tolerantErr := semver.ParseTolerant(text); {
	case tolerantErr != nil:
	case meant.Major > 1:
		p.Message = fmt.Sprintf("spec.minKubeVersion %q is above every version of Kubernetes, "+
			"so under OLMv0 the operator stays Pending", text)
		p.Remedy = `write a version of Kubernetes, not of OpenShift, as in "1.29.0"`
	default:
		p.Remedy = fmt.Sprintf("write %q", meant)
	}
	return p
}

type example struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
}

func checkExamples(csv *fbc.CSVMetadata) *Problem {
	key := "alm-examples"
	text, found := csv.Annotations[key]
	if !found {
		key = "olm.examples"
		text = csv.Annotations[key]
	}
	if text == "" {
		return nil
	}
	problem := func(message, remedy string) *Problem {
		return &Problem{Rule: InvalidExamples, Path: []string{"metadata", "annotations", key}, Key: key,
			Message: "the annotation " + key + " " + message, Remedy: remedy}
	}
	var examples []example
	err := json.Unmarshal([]byte(text), &examples, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		line := 1 + strings.Count(text[:min(int(syntax.ByteOffset), len(text))], "\n")
		return problem(fmt.Sprintf("is not valid JSON: on its line %d, %v", line, syntax.Err), "correct the JSON")
	}
	if err != nil || slices.ContainsFunc(examples, func(e example) bool { return e.Kind == "" }) {
		return problem("is not a JSON list of objects that each have an apiVersion and a kind", "write it as such a list")
	}
	owned := map[example]bool{}
	for _, crd := range csv.CRDs.Owned {
		_, group, _ := strings.Cut(crd.Name, ".")
		owned[example{group + "/" + crd.Version, crd.Kind}] = true
	}
	for _, api := range csv.APIServices.Owned {
		owned[example{api.Group + "/" + api.Version, api.Kind}] = true
	}
	var foreign []string
	for _, e := range examples {
		if !owned[e] {
			foreign = append(foreign, e.Kind+" ("+e.APIVersion+")")
			owned[e] = true // so that it is named once
		}
	}
	if len(foreign) == 0 {
		return nil
	}
	return problem("has examples of APIs that the ClusterServiceVersion does not own: "+phrase.Few(foreign, 4),
		"remove those examples, or list each API and version under spec.customresourcedefinitions.owned")
}
