package fbc

import "strings"

// APIRefs is the CRDs or the API services that a ClusterServiceVersion names. Unlike [CRDs] and [APIServices],
// it decodes whatever their descriptions hold.
type APIRefs struct {
	Owned    []APIRef `json:"owned"`
	Required []APIRef `json:"required"`
}

// APIRef names one version of a CRD or of an API service.
type APIRef struct {
	GVK
	Name string `json:"name"`
}

// AsCRD returns the API of a reference to a CRD, which has its group in its name.
func (r APIRef) AsCRD() GVK {
	_, group, _ := strings.Cut(r.Name, ".")
	return GVK{Group: group, Kind: r.Kind, Version: r.Version}
}
