package spelling

var capabilities = Keys{Leaves: []string{"baselineCapabilitySet", "additionalEnabledCapabilities"}, Complete: true}

// InstallConfig has the keys of install-config.yaml.
var InstallConfig = Keys{
	Leaves:   []string{"featureSet", "featureGates"},
	Branches: map[string]Keys{"capabilities": capabilities},
	AnyCase:  true,
}

var namedGates = Keys{Leaves: []string{"name"}}

// OfKind has the keys of the objects that describe a cluster.
var OfKind = map[string]Keys{
	"FeatureGate": {Branches: map[string]Keys{
		"spec": {
			Leaves:   []string{"featureSet"},
			Branches: map[string]Keys{"customNoUpgrade": {Leaves: []string{"enabled", "disabled"}}},
		},
		"status": {Branches: map[string]Keys{"featureGates": {
			Leaves:   []string{"version"},
			Branches: map[string]Keys{"enabled": namedGates, "disabled": namedGates},
		}}},
	}},
	"ClusterVersion": {Branches: map[string]Keys{
		"spec": {Branches: map[string]Keys{
			"capabilities": capabilities,
			"overrides":    {Leaves: []string{"group", "kind", "namespace", "name", "unmanaged"}},
		}},
		"status": {Branches: map[string]Keys{"capabilities": {Leaves: []string{"enabledCapabilities"}}}},
	}},
}

// Mirrors returns the keys of a mirror set that keeps its list in the given field of its spec.
func Mirrors(field string) Keys {
	mirror := Keys{Leaves: []string{"source", "mirrors", "mirrorSourcePolicy"}}
	return Keys{Branches: map[string]Keys{"spec": {Branches: map[string]Keys{field: mirror}}}}
}
