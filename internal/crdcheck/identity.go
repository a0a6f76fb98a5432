package crdcheck

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Identity is the part of a CRD's spec that says which API it defines. It
// leaves out the schemas, which are most of a CRD.
type Identity struct {
	Group    string                                        `json:"group"`
	Names    apiextensionsv1.CustomResourceDefinitionNames `json:"names"`
	Scope    apiextensionsv1.ResourceScope                 `json:"scope"`
	Versions []APIVersion                                  `json:"versions"`
	// LegacyVersion is the single version that a v1beta1 CRD may give instead.
	LegacyVersion string `json:"version,omitempty"`
}

// APIVersion is one version of a CRD.
type APIVersion struct {
	Name    string `json:"name"`
	Served  bool   `json:"served"`
	Storage bool   `json:"storage"`
}

// Identify reads a CRD through decode, such as a manifest's Decode method.
func Identify(decode func(into any) error) (Identity, error) {
	var crd struct {
		Spec Identity `json:"spec"`
	}
	err := decode(&crd)
	return crd.Spec, err
}

// IdentifyObject reads an unstructured CRD. Of a malformed one it returns what it could read.
func IdentifyObject(crd map[string]any) Identity {
	id, _ := Identify(func(into any) error { return runtime.DefaultUnstructuredConverter.FromUnstructured(crd, into) })
	return id
}
