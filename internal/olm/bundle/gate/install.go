package gate

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/bundle/check"
)

type deployment struct {
	Name   string                `json:"name"`
	Labels map[string]string     `json:"label"`
	Spec   appsv1.DeploymentSpec `json:"spec"`
}

type permission struct {
	ServiceAccountName string              `json:"serviceAccountName"`
	Rules              []rbacv1.PolicyRule `json:"rules"`
}

func (s *csvSpec) hasDeployment(name string) bool {
	return slices.ContainsFunc(s.Install.Spec.Deployments, func(d deployment) bool { return d.Name == name })
}

func (g *gate) checkInstall(spec *csvSpec) {
	install := spec.Install.Spec
	switch {
	case spec.Install.Strategy == "" && install.Deployments == nil:
		g.add(check.InvalidCSV, g.inSpec("install"), "install", "spec.install has no strategy and no Deployments",
			"add strategy: deployment, and the operator's Deployment under spec.deployments")
	case spec.Install.Strategy != "deployment":
		g.add(check.InvalidCSV, g.inSpec("install", "strategy"), "strategy",
			fmt.Sprintf("spec.install.strategy is %q, but OLM knows only one", spec.Install.Strategy), "write strategy: deployment")
	case install.Deployments == nil:
		g.add(check.InvalidCSV, g.inSpec("install", "spec"), "deployments", "spec.install.spec.deployments is missing",
			"add the operator's Deployment")
	case len(install.Deployments) == 0:
		g.add(check.As(diag.Warning, check.InvalidCSV), g.inSpec("install", "spec", "deployments"), "deployments",
			"spec.install.spec.deployments is empty, so no operator runs", "add the operator's Deployment")
	}
	for i, d := range install.Deployments {
		at := func(steps ...any) diag.Pos {
			return g.inSpec(append([]any{"install", "spec", "deployments", i}, steps...)...)
		}
		g.checkDeployment(d, at)
	}
	g.checkPermissions("permissions", install.Permissions)
	g.checkPermissions("clusterPermissions", install.ClusterPermissions)
}

func (g *gate) checkDeployment(d deployment, at func(steps ...any) diag.Pos) {
	refuse := func(pos diag.Pos, key, problem, remedy string) {
		g.add(invalidDeployment, pos, d.Name+" "+key, fmt.Sprintf("the Deployment %q %s", d.Name, problem), remedy)
	}
	if len(validation.IsDNS1123Subdomain(d.Name)) > 0 {
		refuse(at(), "name", "has a name that is not a valid DNS subdomain", "use only lowercase letters, digits, hyphens and dots")
	}
	template := d.Spec.Template
	invalid := slices.Concat(metavalidation.ValidateLabels(d.Labels, field.NewPath("label")),
		metavalidation.ValidateLabels(template.Labels, field.NewPath("spec", "template", "metadata", "labels")))
	switch selector, err := metav1.LabelSelectorAsSelector(d.Spec.Selector); {
	case len(invalid) > 0:
		refuse(at(), "labels", "has an invalid label: "+firstOf(invalid), "correct the label")
	case err != nil:
		refuse(at("spec", "selector"), "selector", "has an invalid selector: "+err.Error(), "correct the selector")
	case d.Spec.Selector == nil || selector.Empty():
		refuse(at("spec", "selector"), "selector", "has no selector", "select the pod's labels with spec.selector.matchLabels")
	case !selector.Matches(labels.Set(template.Labels)):
		refuse(at("spec", "selector"), "selector", fmt.Sprintf("has the selector %q, which does not match its pod's labels", selector),
			"add the labels to spec.template.metadata.labels")
	}
	if len(template.Spec.Containers) == 0 {
		refuse(at("spec", "template", "spec"), "containers", "has no containers", "add the operator's container")
	}
	seen := map[string]bool{}
	checkContainers := func(list string, containers []corev1.Container) {
		for i, c := range containers {
			if len(validation.IsDNS1123Label(c.Name)) > 0 || seen[c.Name] {
				refuse(at("spec", "template", "spec", list, i), "container "+c.Name,
					fmt.Sprintf("has a container whose name %q is repeated or is not a valid DNS label", c.Name), "rename the container")
			}
			seen[c.Name] = true
			if p := check.Image(fmt.Sprintf("the image of the container %q of %q", c.Name, d.Name), c.Image); p != nil {
				g.report(at("spec", "template", "spec", list, i, "image"), *p)
			}
		}
	}
	checkContainers("initContainers", template.Spec.InitContainers)
	checkContainers("containers", template.Spec.Containers)
}

func (g *gate) checkPermissions(list string, permissions []permission) {
	for i, p := range permissions {
		key := list + " " + p.ServiceAccountName
		if p.Rules == nil {
			g.add(invalidDeployment, g.inSpec("install", "spec", list, i), key,
				fmt.Sprintf("the %s of %q have no rules", list, p.ServiceAccountName), "add the rules, or write rules: []")
		}
		for j, rule := range p.Rules {
			if problem := ruleProblem(rule, list == "permissions"); problem != "" {
				g.add(invalidDeployment, g.inSpec("install", "spec", list, i, "rules", j), key,
					fmt.Sprintf("a rule in the %s of %q %s, so the API server refuses the role", list, p.ServiceAccountName, problem),
					`give each rule verbs, and either apiGroups ("" for the core group) and resources or, cluster-wide, nonResourceURLs`)
			}
		}
	}
}

func ruleProblem(rule rbacv1.PolicyRule, namespaced bool) string {
	switch urls := len(rule.NonResourceURLs) > 0; {
	case len(rule.Verbs) == 0:
		return "has no verbs"
	case urls && namespaced:
		return "has nonResourceURLs"
	case urls && len(rule.APIGroups)+len(rule.Resources)+len(rule.ResourceNames) > 0:
		return "has both resources and nonResourceURLs"
	case !urls && len(rule.APIGroups) == 0:
		return "has no apiGroups"
	case !urls && len(rule.Resources) == 0:
		return "has no resources"
	}
	return ""
}
