package render

import (
	"errors"
	"slices"
	"strconv"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/manifest"
)

// ErrAPIServices is the reason for refusing a bundle that owns an API service.
var ErrAPIServices = errors.New("owned API services are not supported")

// checker collects the reasons why OLMv1 refuses a bundle.
type checker struct {
	*renderer
	crds               map[string]*manifest.Manifest
	owned, deployments map[string]bool
	converted          map[string]bool
	refused            []error
}

func (r *renderer) refusals() []error {
	c := checker{
		renderer: r, crds: map[string]*manifest.Manifest{},
		owned: map[string]bool{}, deployments: map[string]bool{}, converted: map[string]bool{},
	}
	c.checkManifests()
	c.checkCSV()
	c.checkWebhooks()
	return c.refused
}

func (c *checker) refuse(pos diag.Pos, format string, args ...any) {
	c.refused = append(c.refused, diag.Errorf(pos, format, args...))
}

func (c *checker) inSpec(path ...string) diag.Pos {
	return c.bundle.CSV.Locate(append([]string{"spec"}, path...)...)
}

func (c *checker) checkManifests() {
	for _, dir := range c.bundle.Subdirs {
		c.refuse(diag.Pos{File: dir}, "manifests must not contain a subdirectory")
	}
	for _, unreadable := range c.bundle.Unreadable {
		c.refused = append(c.refused, unreadable)
	}
	for _, m := range c.bundle.Manifests {
		switch kind := kindNamed(m.ID.Kind); {
		case m == c.bundle.CSV:
		case m.ID.Kind == c.bundle.CSV.ID.Kind:
			c.refuse(m.Pos, "the bundle has a second %s", m.ID.Kind)
		// OLMv1 checks only the kind, and published bundles do ship their own kind of Secret.
		case kind.scope == generatedOnly || kind.Kind == KindCRD && kind.Group != m.ID.Group:
			c.refuse(m.Pos, "%s has a kind that is not allowed in a bundle", m.ID)
		case m.AnnotationsNotMap:
			c.refuse(m.Locate("metadata", "annotations"), "metadata.annotations must be a map")
		case len(m.Unquoted) > 0:
			c.refuse(m.Locate("metadata", "annotations", m.Unquoted[0]),
				"annotation %s must be a string; put it in quotes", m.Unquoted[0])
		case kind.Kind == KindCRD && c.crds[m.ID.Name] != nil:
			c.refuse(m.Pos, "CRD %s is also defined at %s", m.ID.Name, c.crds[m.ID.Name].Pos)
		case kind.Kind == KindCRD:
			c.crds[m.ID.Name] = m
		}
	}
}

func (c *checker) checkCSV() {
	if len(c.csv.Spec.APIServices.Owned) > 0 {
		c.refuse(c.inSpec("apiservicedefinitions", "owned"), "%w", ErrAPIServices)
	}
	for i, crd := range c.csv.Spec.CRDs.Owned {
		c.owned[crd.Name] = true
		if c.crds[crd.Name] == nil {
			c.refuse(c.inSpec("customresourcedefinitions", "owned", strconv.Itoa(i)),
				"the owned CRD %s is not in the bundle", crd.Name)
		}
	}
	for i, d := range c.csv.Spec.Install.Spec.Deployments {
		if problem := nameProblem(d.Name, c.deployments[d.Name]); problem != "" {
			c.refuse(c.inSpec("install", "spec", "deployments", strconv.Itoa(i)), "deployment %q %s", d.Name, problem)
		}
		c.deployments[d.Name] = true
	}
}

func nameProblem(name string, seen bool) string {
	switch {
	case seen:
		return "is defined twice"
	case len(validation.IsDNS1123Subdomain(name)) > 0:
		return "has a name that is not a valid DNS subdomain"
	}
	return ""
}

func (c *checker) checkWebhooks() {
	seen := map[[2]string]bool{}
	for i, w := range c.csv.Spec.Webhooks {
		problems := []string{nameProblem(w.name(), seen[[2]string{w.Type, w.name()}])}
		seen[[2]string{w.Type, w.name()}] = true
		if !c.deployments[w.DeploymentName] {
			problems = append(problems, "is served by the unknown deployment "+strconv.Quote(w.DeploymentName))
		}
		switch w.Type {
		case conversion:
			problems = append(problems, c.conversionProblems(w)...)
		case validating, mutating:
			if slices.ContainsFunc(w.Rules, couldLockOut) {
				problems = append(problems, "must not have a rule for all API groups, OLM's group or webhook configurations")
			}
		default:
			problems = append(problems, "has the unknown type "+strconv.Quote(w.Type))
		}
		for _, problem := range problems {
			if problem != "" {
				c.refuse(c.inSpec("webhookdefinitions", strconv.Itoa(i)), "webhook %q %s", w.GenerateName, problem)
			}
		}
	}
}

// couldLockOut reports whether a broken webhook with this rule would prevent its own removal.
func couldLockOut(rule admissionv1.RuleWithOperations) bool {
	onWebhooks := slices.ContainsFunc(rule.Resources, func(resource string) bool {
		return slices.Contains([]string{
			"*", "mutatingwebhookconfiguration", "mutatingwebhookconfigurations",
			"validatingwebhookconfiguration", "validatingwebhookconfigurations",
		}, resource)
	})
	return slices.ContainsFunc(rule.APIGroups, func(group string) bool {
		return group == "*" || group == "olm.operatorframework.io" || group == admissionv1.GroupName && onWebhooks
	})
}

func (c *checker) conversionProblems(w webhook) (problems []string) {
	if slices.ContainsFunc(c.csv.installModes(), func(mode string) bool { return mode != fbc.AllNamespaces }) {
		problems = append(problems, "converts CRDs, so the bundle must support only the install mode "+fbc.AllNamespaces)
	}
	for _, name := range w.ConversionCRDs {
		var crd struct {
			Spec struct {
				PreserveUnknownFields bool `json:"preserveUnknownFields"`
			} `json:"spec"`
		}
		switch {
		case !c.owned[name] || c.crds[name] == nil:
			problems = append(problems, "converts "+name+", which the bundle does not own")
		case c.converted[name]:
			problems = append(problems, "converts "+name+", which another webhook already converts")
		case c.crds[name].Decode(&crd) != nil || crd.Spec.PreserveUnknownFields:
			problems = append(problems, "converts "+name+", whose preserveUnknownFields must be false")
		}
		c.converted[name] = true
	}
	return problems
}
