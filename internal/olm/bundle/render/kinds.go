package render

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is a kind of object that a bundle can lead to.
type Kind struct {
	schema.GroupVersionKind
	Resource string

	scope scope
}

// scope says where an object of the bundle's manifests goes.
type scope int

const (
	generatedOnly scope = iota // a bundle may not ship it
	installNamespace
	ownNamespace // the one that it names, if any
	clusterWide
)

// KindCRD is the kind that needs most care when it is changed or deleted.
const KindCRD = "CustomResourceDefinition"

// Kinds returns the kinds that [Objects] can give. A bundle may also ship a
// kind of the same name in another group.
func Kinds() []Kind { return slices.Clone(kinds) }

var kinds = []Kind{
	kind("", "ConfigMap", "configmaps", installNamespace),
	kind("", "Secret", "secrets", installNamespace),
	kind("", "Service", "services", installNamespace),
	kind("", "ServiceAccount", "serviceaccounts", installNamespace),
	kind("admissionregistration.k8s.io", "MutatingWebhookConfiguration", "mutatingwebhookconfigurations", generatedOnly),
	kind("admissionregistration.k8s.io", "ValidatingWebhookConfiguration", "validatingwebhookconfigurations", generatedOnly),
	kind("apiextensions.k8s.io", KindCRD, "customresourcedefinitions", clusterWide),
	kind("apps", "Deployment", "deployments", generatedOnly),
	kind("autoscaling.k8s.io", "VerticalPodAutoscaler", "verticalpodautoscalers", ownNamespace),
	kind("cert-manager.io", "Certificate", "certificates", generatedOnly),
	kind("cert-manager.io", "Issuer", "issuers", generatedOnly),
	kind("console.openshift.io", "ConsoleCLIDownload", "consoleclidownloads", clusterWide),
	kind("console.openshift.io", "ConsoleLink", "consolelinks", clusterWide),
	kind("console.openshift.io", "ConsolePlugin", "consoleplugins", clusterWide),
	kind("console.openshift.io", "ConsoleQuickStart", "consolequickstarts", clusterWide),
	kind("console.openshift.io", "ConsoleYAMLSample", "consoleyamlsamples", clusterWide),
	kind("monitoring.coreos.com", "PodMonitor", "podmonitors", installNamespace),
	kind("monitoring.coreos.com", "PrometheusRule", "prometheusrules", installNamespace),
	kind("monitoring.coreos.com", "ServiceMonitor", "servicemonitors", installNamespace),
	kind("networking.k8s.io", "NetworkPolicy", "networkpolicies", installNamespace),
	kind("policy", "PodDisruptionBudget", "poddisruptionbudgets", installNamespace),
	kind("rbac.authorization.k8s.io", "ClusterRole", "clusterroles", clusterWide),
	kind("rbac.authorization.k8s.io", "ClusterRoleBinding", "clusterrolebindings", clusterWide),
	kind("rbac.authorization.k8s.io", "Role", "roles", installNamespace),
	kind("rbac.authorization.k8s.io", "RoleBinding", "rolebindings", installNamespace),
	kind("scheduling.k8s.io", "PriorityClass", "priorityclasses", clusterWide),
}

func kind(group, name, resource string, s scope) Kind {
	return Kind{schema.GroupVersionKind{Group: group, Version: "v1", Kind: name}, resource, s}
}

// kindNamed returns the zero Kind, which a bundle may not ship, for an unknown name.
func kindNamed(name string) Kind {
	if i := slices.IndexFunc(kinds, func(k Kind) bool { return k.Kind == name }); i >= 0 {
		return kinds[i]
	}
	return Kind{}
}
