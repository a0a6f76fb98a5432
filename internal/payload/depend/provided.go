package depend

import (
	"slices"

	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// The namespaces that reach a cluster by other ways than the CVO.
var (
	kubernetesNamespaces = []string{"default", "kube-node-lease", "kube-public", "kube-system"}
	// Both the installer and the hosted bootstrap make these.
	configNamespaces = []string{"openshift-config", "openshift-config-managed"}
	// HyperShift's hosted-cluster config operator makes these.
	hostedNamespaces = []string{
		"openshift-apiserver", "openshift-authentication", "openshift-cloud-controller-manager", "openshift-controller-manager",
		"openshift-etcd", "openshift-infra", "openshift-ingress", "openshift-kube-apiserver", "openshift-kube-controller-manager",
		"openshift-kube-scheduler", "openshift-route-controller-manager",
	}
	// The installer makes these, mostly by running an operator's render command on the bootstrap machine.
	installerNamespaces = []string{
		"openshift-cloud-credential-operator", "openshift-etcd", "openshift-infra", "openshift-ingress-operator",
		"openshift-kube-apiserver", "openshift-kube-apiserver-operator", "openshift-kube-controller-manager",
		"openshift-kube-controller-manager-operator", "openshift-kube-scheduler", "openshift-machine-config-operator",
	}
	// OpenShift's own API server makes these once it runs.
	serverNamespaces = []string{"openshift", "openshift-node"}
)

// namespaceMakers has, for each namespace that an operator makes once it runs, the stem of that operator's name.
var namespaceMakers = map[string]string{
	"openshift-apiserver":                     "openshift-apiserver",
	"openshift-authentication":                "authentication",
	"openshift-catalogd":                      "olm",
	"openshift-controller-manager":            "openshift-controller-manager",
	"openshift-dns":                           "dns",
	"openshift-frr-k8s":                       "network",
	"openshift-host-network":                  "network",
	"openshift-ingress":                       "ingress",
	"openshift-ingress-canary":                "ingress",
	"openshift-kube-storage-version-migrator": "kube-storage-version-migrator",
	"openshift-multus":                        "network",
	"openshift-network-console":               "network",
	"openshift-network-diagnostics":           "network",
	"openshift-network-node-identity":         "network",
	"openshift-oauth-apiserver":               "authentication",
	"openshift-operator-controller":           "olm",
	"openshift-ovn-kubernetes":                "network",
	"openshift-route-controller-manager":      "openshift-controller-manager",
	"openshift-sdn":                           "network",
	"openshift-service-ca":                    "service-ca",
}

// renderedGroups are those whose CRDs the installer applies, also in releases from before bootstrapRequiredKey.
var renderedGroups = []string{
	"authorization.openshift.io", "cloudcredential.openshift.io", "config.openshift.io", "quota.openshift.io",
	"security.internal.openshift.io", "security.openshift.io",
}

// renderedCRDs are those of other groups that an operator's render command writes for the installer.
var renderedCRDs = []string{"cloudcredentials.operator.openshift.io", "ingresscontrollers.operator.openshift.io"}

const bootstrapRequiredKey = "release.openshift.io/bootstrap-required"

func isAmong(id manifest.ID, lists ...[]string) bool {
	return id == ids.Namespace(id.Name) && slices.ContainsFunc(lists, func(names []string) bool { return slices.Contains(names, id.Name) })
}

// InKubernetes reports a namespace that the API server makes itself.
func InKubernetes(id manifest.ID) bool { return isAmong(id, kubernetesNamespaces) }

// OnEveryCluster reports an object that exists before any CVO first runs.
func OnEveryCluster(id manifest.ID) bool { return isAmong(id, kubernetesNamespaces, configNamespaces) }

// HyperShiftProvides reports an object that a hosted cluster has without the payload.
func HyperShiftProvides(id manifest.ID) bool {
	return OnEveryCluster(id) || isAmong(id, hostedNamespaces)
}

// MadeElsewhere reports an object that the installer, HyperShift or an operator is known to make.
func MadeElsewhere(id manifest.ID, hosted bool) bool {
	if isAmong(id, serverNamespaces) || id == ids.Namespace(id.Name) && namespaceMakers[id.Name] != "" {
		return true
	}
	if hosted {
		return HyperShiftProvides(id)
	}
	return OnEveryCluster(id) || isAmong(id, installerNamespaces)
}

// BootstrapRequired reports a manifest that is marked for the installer to apply.
func BootstrapRequired(m *payload.Manifest) bool {
	return m.Annotations[bootstrapRequiredKey] == "true"
}

// Rendered reports a manifest that the installer applies itself, before the CVO first runs. That does not help an update.
func Rendered(m *payload.Manifest) bool {
	return m.Own || BootstrapRequired(m) ||
		ids.IsCRD(m.ID) && (slices.Contains(renderedGroups, ids.DefinedGroup(m.ID)) || slices.Contains(renderedCRDs, m.ID.Name))
}

// PlatformNamespaces returns the names of the namespaces that OpenShift's control plane has on every kind of cluster.
func PlatformNamespaces() []string { return slices.Concat(configNamespaces, hostedNamespaces) }
