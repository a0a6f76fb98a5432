package lint

import (
	"slices"

	"github.com/purser/purser/internal/payload/annotation"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// What reaches a cluster by other ways than the CVO.
var (
	// Both the installer and the hosted bootstrap make these.
	configNamespaces = []string{"openshift-config", "openshift-config-managed"}
	// HyperShift's hosted-cluster config operator makes these.
	hostedNamespaces = []string{
		"openshift-apiserver", "openshift-authentication", "openshift-cloud-controller-manager", "openshift-controller-manager",
		"openshift-etcd", "openshift-infra", "openshift-kube-apiserver", "openshift-kube-controller-manager",
		"openshift-kube-scheduler", "openshift-route-controller-manager",
	}
)

const bootstrapRequiredKey = "release.openshift.io/bootstrap-required"

func isHosted(profile string) bool {
	return profile == payload.HostedProfile || profile == "hypershift"
}

func hyperShiftProvides(id manifest.ID) bool {
	return isConfigNamespace(id) || id.Kind == "Namespace" && slices.Contains(hostedNamespaces, id.Name)
}

func isConfigNamespace(id manifest.ID) bool {
	return id.Kind == "Namespace" && slices.Contains(configNamespaces, id.Name)
}

// reachesHostedClusters reports one of the CVO's own manifests, which the hosted
// bootstrap applies although it names only the self-managed profile.
func reachesHostedClusters(m *payload.Manifest) bool {
	return m.Own && m.Annotations[annotation.ProfilePrefix+payload.DefaultProfile] == "true"
}

// makesNoCluster reports the profiles that manifests name although no installer uses them.
func makesNoCluster(profile string) bool {
	return profile == "single-node-developer" || profile == "hypershift"
}

// unusableProfiles returns the profiles that make no cluster: those known for it, and any other, except
// for HyperShift's, that gets neither the CVO's Namespace nor its Deployment where the default one does.
// A profile that the user named is taken at their word.
func (p *pass) unusableProfiles() []string {
	installsCVO := func(profile string) bool {
		return slices.ContainsFunc(p.Manifests, func(m *payload.Manifest) bool {
			return m.Own && (m.ID.Kind == "Namespace" || m.ID.Kind == "Deployment") && m.Annotations[annotation.ProfilePrefix+profile] == "true"
		})
	}
	var unusable []string
	for _, profile := range configspace.Profiles(p.Payload) {
		if p.Narrow.Profile != "" || profile == payload.HostedProfile {
			continue
		}
		if makesNoCluster(profile) || !installsCVO(profile) && installsCVO(payload.DefaultProfile) {
			unusable = append(unusable, profile)
		}
	}
	return unusable
}

// presentFromTheStart reports an object that exists before the CVO first runs,
// whatever its run level.
func presentFromTheStart(m *payload.Manifest) bool {
	return m.Annotations[bootstrapRequiredKey] == "true" || isConfigNamespace(m.ID)
}

// comesInTime reports whether provider is at no later run level than user. The
// CVO's own files run first whatever their level, but its authors choose that
// level as everyone does, and nothing in the payload could come earlier.
func comesInTime(provider, user *payload.Manifest) bool {
	return !runsBefore(user, provider) || user.Own && user.Level >= provider.Level
}
