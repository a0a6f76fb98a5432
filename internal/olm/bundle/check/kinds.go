package check

import (
	"fmt"
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/text/phrase"
)

// olmv0Kinds are those that an InstallPlan can create. Like opm, OLMv0 does not look at the group.
var olmv0Kinds = []string{
	fbc.KindCSV, "CustomResourceDefinition", "ConfigMap", "Secret", "Service", "ServiceAccount",
	"Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding",
	"NetworkPolicy", "PodDisruptionBudget", "PriorityClass", "VerticalPodAutoscaler", "PrometheusRule", "ServiceMonitor",
	"ConsoleCLIDownload", "ConsoleLink", "ConsolePlugin", "ConsoleQuickStart", "ConsoleYAMLSample",
}

// Kind checks that OLMv0 installs a manifest of this kind.
func Kind(kind string) *Problem {
	if slices.Contains(olmv0Kinds, kind) {
		return nil
	}
	p := &Problem{Rule: UnsupportedKind, Key: kind, Remedy: "remove the manifest, and let the operator create the object",
		Message: fmt.Sprintf("OLMv0 does not install the kind %s from a bundle, and fails the InstallPlan", kind)}
	switch kind {
	case "Deployment":
		p.Remedy = "move it to spec.install.spec.deployments of the ClusterServiceVersion"
	case "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration":
		p.Remedy = "move it to spec.webhookdefinitions of the ClusterServiceVersion"
	case "PodMonitor":
		p.Remedy = "use a ServiceMonitor, or let the operator create the object"
	}
	return p
}

// Removal is an API version that Kubernetes no longer serves.
type Removal struct {
	APIVersion string
	// Minor is the first Kubernetes 1.N without it.
	Minor     uint64
	Successor string
}

// removals covers only the groups of the kinds that a bundle may ship.
var removals = []Removal{
	{"apiextensions.k8s.io/v1beta1", 22, "apiextensions.k8s.io/v1"},
	{"rbac.authorization.k8s.io/v1beta1", 22, "rbac.authorization.k8s.io/v1"},
	{"rbac.authorization.k8s.io/v1alpha1", 22, "rbac.authorization.k8s.io/v1"},
	{"scheduling.k8s.io/v1beta1", 22, "scheduling.k8s.io/v1"},
	{"scheduling.k8s.io/v1alpha1", 22, "scheduling.k8s.io/v1"},
	{"policy/v1beta1", 25, "policy/v1"},
	{"extensions/v1beta1", 16, "networking.k8s.io/v1"},
}

// Removed returns the removal of the API of a manifest that passes [Kind], if there is one.
func Removed(apiVersion string) (Removal, bool) {
	i := slices.IndexFunc(removals, func(r Removal) bool { return r.APIVersion == apiVersion })
	if i < 0 {
		return Removal{}, false
	}
	return removals[i], true
}

// Problem is the warning for the objects that use the API.
func (r Removal) Problem(objects []string) Problem {
	openShift := r.Minor - 13
	return Problem{
		Rule: As(diag.Warning, RemovedAPI), Key: r.APIVersion, Remedy: "convert the manifests to " + r.Successor,
		Message: fmt.Sprintf("%s was removed in Kubernetes 1.%d (OpenShift 4.%d), and is used by %s",
			r.APIVersion, r.Minor, openShift, phrase.Few(objects, 3)),
	}
}
