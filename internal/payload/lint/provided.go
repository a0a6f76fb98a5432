package lint

import (
	"slices"

	"github.com/purser/purser/internal/payload/annotation"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/payload/depend"
	"github.com/purser/purser/payload"
)

func isHosted(profile string) bool {
	return profile == payload.HostedProfile || profile == "hypershift"
}

// reachesHostedClusters reports one of the CVO's own manifests, which the hosted
// bootstrap applies although it names only the self-managed profile.
func reachesHostedClusters(m *payload.Manifest) bool {
	return m.Own && m.Annotations[annotation.ProfilePrefix+payload.DefaultProfile] == "true"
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
		if configspace.MakesNoCluster(profile) || !installsCVO(profile) && installsCVO(payload.DefaultProfile) {
			unusable = append(unusable, profile)
		}
	}
	return unusable
}

// presentFromTheStart reports an object that exists before the CVO first runs,
// whatever its run level.
func presentFromTheStart(m *payload.Manifest) bool {
	return depend.BootstrapRequired(m) || depend.OnEveryCluster(m.ID)
}
