package annotation

// capabilityGates holds the capabilities that exist only behind feature gates.
// The CVO has this compiled in; the payload does not state it.
var capabilityGates = map[string][]string{
	"ClusterAPI":                {"ClusterAPIMachineManagement"},
	"CompatibilityRequirements": {"CRDCompatibilityRequirementOperator", "ClusterAPIMachineManagement"},
}

// GatesBehind returns the gates of which one must be on for the capability to
// exist, or nil if it needs none.
func GatesBehind(capability string) []string { return capabilityGates[capability] }
