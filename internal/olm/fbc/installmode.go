package fbc

// The types of install mode.
const (
	OwnNamespace    = "OwnNamespace"
	SingleNamespace = "SingleNamespace"
	MultiNamespace  = "MultiNamespace"
	AllNamespaces   = "AllNamespaces"
)

// InstallMode is an item of a ClusterServiceVersion's spec.installModes.
type InstallMode struct {
	Type      string `json:"type"`
	Supported bool   `json:"supported"`
}

// SupportedModes returns the types of the modes that are supported, in their order.
func SupportedModes(modes []InstallMode) []string {
	var supported []string
	for _, mode := range modes {
		if mode.Supported {
			supported = append(supported, mode.Type)
		}
	}
	return supported
}
