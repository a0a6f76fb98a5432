package cvo

import (
	"slices"
	"strings"

	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/manifest"
)

// HyperShift edits a payload before the hosted CVO starts, because the management cluster runs many operators on the
// hosted cluster's behalf. It has these lists compiled in, so they go stale when a component renames a file.

// CleanupFile is the file in which HyperShift adds its deletion markers.
const CleanupFile = "0000_01_cleanup.yaml"

// scope says where an entry of HyperShift's lists holds. The zero value is everywhere.
type scope struct {
	// from and upTo are minor versions of 4, both included.
	from, upTo uint64
	// exceptIBM leaves out the IBMCloud and PowerVS platforms.
	exceptIBM bool
}

func (s scope) covers(v Version, platform string) bool {
	return v.AtLeast(s.from) && (s.upTo == 0 || !v.AtLeast(s.upTo+1)) && (!s.exceptIBM || !IsIBM(platform))
}

// IsIBM reports the platforms on which HyperShift removes less. It treats all others alike.
func IsIBM(platform string) bool {
	return strings.EqualFold(platform, "IBMCloud") || strings.EqualFold(platform, "PowerVS")
}

// removedFiles are those of release-manifests/, each named prefix + item + ".yaml". The console's OAuthClient is not
// among them, as it goes only where the built-in OAuth server is off.
var removedFiles = []struct {
	scope
	prefix string
	items  []string
}{
	{scope{}, "0000_50_olm_", []string{
		"00-pprof-config", "00-pprof-rbac", "00-pprof-secret", "01-olm-operator.serviceaccount", "02-services",
		"06-psm-operator.deployment", "06-psm-operator.deployment.ibm-cloud-managed",
		"07-olm-operator.deployment", "07-olm-operator.deployment.ibm-cloud-managed", "07-collect-profiles.cronjob",
		"08-catalog-operator.deployment", "08-catalog-operator.deployment.ibm-cloud-managed",
		"15-packageserver.clusterserviceversion", "99-operatorstatus",
	}},
	{scope{from: 17}, "0000_50_olm_", []string{"06-psm-operator.service", "06-psm-operator.servicemonitor"}},
	{scope{from: 23}, "0000_50_olm_", []string{"00-packageserver.pdb"}},
	{scope{}, "0000_50_operator-marketplace_", []string{
		"04_service_account", "05_role", "06_role_binding", "07_configmap", "08_service", "09_operator",
		"09_operator-ibm-cloud-managed", "10_clusteroperator", "11_service_monitor",
	}},
	{scope{from: 16}, "0000_80_machine-config_01_", []string{
		"containerruntimeconfigs.crd", "kubeletconfigs.crd", "machineconfigs.crd", "machineconfigpools-Default.crd",
	}},
	{scope{upTo: 15}, "0000_80_machine-config-operator_01_", []string{
		"containerruntimeconfig.crd", "kubeletconfig.crd", "machineconfig.crd", "machineconfigpool.crd",
	}},
	{scope{}, "0000_50_cluster-", []string{
		"ingress-operator_02-deployment-ibm-cloud-managed", "authentication-operator_02_config.cr",
		"node-tuning-operator_20-performance-profile.crd", "node-tuning-operator_50-operator-ibm-cloud-managed",
		"image-registry-operator_07-operator-ibm-cloud-managed", "image-registry-operator_07-operator-service",
	}},
	{scope{exceptIBM: true}, "0000_50_cluster-", []string{
		"storage-operator_10_deployment-ibm-cloud-managed", "csi-snapshot-controller-operator_07_deployment-ibm-cloud-managed",
	}},
	{scope{}, "0000_70_", []string{
		"dns-operator_02-deployment-ibm-cloud-managed", "cluster-network-operator_03_deployment-ibm-cloud-managed",
	}},
	{scope{upTo: 17}, "0000_70_", []string{"cluster-network-operator_02_rbac"}},
	{scope{}, "0000_90_", []string{
		"olm_00-service-monitor", "cluster-image-registry-operator_02_operator-servicemonitor", "etcd-operator_03_prometheusrule",
	}},
	{scope{upTo: 13}, "0000_90_", []string{"olm_01-prometheus-rule"}},
	{scope{}, "0000_50_", []string{"cloud-credential-operator_01-operator-config"}},
	{scope{from: 14}, "0000_03_", []string{"marketplace-operator_02_operatorhub.cr"}},
}

// HostedRemovals returns the names of the files that HyperShift removes from release-manifests/.
func (v Version) HostedRemovals(platform string) map[string]bool {
	names := map[string]bool{}
	for _, group := range removedFiles {
		if group.covers(v, platform) {
			for _, item := range group.items {
				names[group.prefix+item+".yaml"] = true
			}
		}
	}
	return names
}

// HostedRemovesOwn reports whether HyperShift removes a file of manifests/ from a cluster with the given feature set.
// firstSets is the value of the file's first feature-set annotation, if it has one.
func (v Version) HostedRemovesOwn(name, firstSets, featureSet string) bool {
	switch {
	case v.AtLeast(23) && strings.HasPrefix(name, "0000_50_cluster-update-console-plugin_"):
		return true
	case !strings.HasSuffix(name, ".yaml"):
		return false
	case strings.HasSuffix(name, "_deployment.yaml"), strings.HasSuffix(name, "_servicemonitor.yaml"):
		return true
	case v.AtLeast(22):
		return firstSets != "" && !strings.Contains(firstSets, featureSet)
	}
	return v.AtLeast(18) && slices.ContainsFunc(v.FeatureSets(), func(other string) bool {
		return other != featureSet && strings.Contains(name, "-"+other)
	})
}

// Marker is an object that HyperShift has the hosted CVO delete.
type Marker struct {
	manifest.ID
	scope
}

func deployment(namespace, name string) manifest.ID {
	return manifest.ID{Group: "apps", Kind: "Deployment", Namespace: "openshift-" + namespace, Name: name}
}

func machineConfigCRD(plural string) manifest.ID {
	return ids.CRD(plural, "machineconfiguration.openshift.io")
}

var markers = []Marker{
	{machineConfigCRD("machineconfigs"), scope{exceptIBM: true}},
	{machineConfigCRD("machineconfigpools"), scope{exceptIBM: true}},
	{deployment("network-operator", "network-operator"), scope{}},
	{manifest.ID{Group: "rbac.authorization.k8s.io", Kind: "ClusterRoleBinding", Name: "default-account-cluster-network-operator"}, scope{}},
	{deployment("cluster-node-tuning-operator", "cluster-node-tuning-operator"), scope{}},
	{deployment("image-registry", "cluster-image-registry-operator"), scope{}},
	{manifest.ID{Group: "policy", Kind: "PodDisruptionBudget", Namespace: "openshift-operator-lifecycle-manager", Name: "packageserver-pdb"}, scope{from: 23}},
	{deployment("cluster-storage-operator", "cluster-storage-operator"), scope{exceptIBM: true}},
	{deployment("cluster-storage-operator", "csi-snapshot-controller-operator"), scope{exceptIBM: true}},
	{deployment("cluster-storage-operator", "csi-snapshot-controller"), scope{exceptIBM: true}},
	{deployment("cluster-storage-operator", "csi-snapshot-webhook"), scope{upTo: 18, exceptIBM: true}},
	{deployment("cluster-csi-drivers", "aws-ebs-csi-driver-operator"), scope{exceptIBM: true}},
	{deployment("cluster-csi-drivers", "aws-ebs-csi-driver-controller"), scope{exceptIBM: true}},
	{deployment("kube-storage-version-migrator", "migrator"), scope{from: 22, exceptIBM: true}},
	{deployment("kube-storage-version-migrator-operator", "kube-storage-version-migrator-operator"), scope{from: 22, exceptIBM: true}},
}

// HostedMarkers returns the deletion markers of [CleanupFile]. All their kinds are at v1 of their group.
func (v Version) HostedMarkers(platform string) []Marker {
	return slices.DeleteFunc(slices.Clone(markers), func(m Marker) bool { return !m.covers(v, platform) })
}
