package fbc

import "github.com/go-json-experiment/json/jsontext"

// SubstitutesFor is the annotation by which a freshmaker rebuild's
// ClusterServiceVersion names the bundle that it substitutes for.
const SubstitutesFor = "olm.substitutesFor"

// KindCSV is the kind of the manifest that describes a bundle.
const KindCSV = "ClusterServiceVersion"

// CSV is what a catalog takes from a ClusterServiceVersion. The upstream type
// cannot be used here, as its package imports a cluster client.
type CSV struct {
	Kind     string     `json:"kind"`
	Metadata ObjectMeta `json:"metadata"`
	Spec     CSVSpec    `json:"spec"`
}

// ObjectMeta is the metadata of a [CSV].
type ObjectMeta struct {
	Annotations map[string]string `json:"annotations"`
	Labels      map[string]string `json:"labels"`
}

// CSVSpec is the spec of a [CSV].
type CSVSpec struct {
	APIServices    APIServices   `json:"apiservicedefinitions"`
	CRDs           CRDs          `json:"customresourcedefinitions"`
	Description    string        `json:"description"`
	DisplayName    string        `json:"displayName"`
	InstallModes   []InstallMode `json:"installModes"`
	Keywords       []string      `json:"keywords"`
	Links          []link        `json:"links"`
	Maintainers    []maintainer  `json:"maintainers"`
	Maturity       string        `json:"maturity"`
	MinKubeVersion string        `json:"minKubeVersion"`
	NativeAPIs     []nativeAPI   `json:"nativeAPIs"`
	Provider       link          `json:"provider"`
	// Icon is left as it is, since authors often put placeholders there.
	Icon jsontext.Value `json:"icon"`
}

// CSVMetadata is the value of an olm.csv.metadata property.
type CSVMetadata struct {
	Annotations    map[string]string `json:"annotations,omitempty"`
	APIServices    APIServices       `json:"apiServiceDefinitions"`
	CRDs           CRDs              `json:"crdDescriptions"`
	Description    string            `json:"description,omitempty"`
	DisplayName    string            `json:"displayName,omitempty"`
	InstallModes   []InstallMode     `json:"installModes,omitempty"`
	Keywords       []string          `json:"keywords,omitempty"`
	Labels         map[string]string `json:"labels,omitempty"`
	Links          []link            `json:"links,omitempty"`
	Maintainers    []maintainer      `json:"maintainers,omitempty"`
	Maturity       string            `json:"maturity,omitempty"`
	MinKubeVersion string            `json:"minKubeVersion,omitempty"`
	NativeAPIs     []nativeAPI       `json:"nativeAPIs,omitempty"`
	Provider       link              `json:"provider"`
}

// Summary returns the olm.csv.metadata that summarizes c.
func (c *CSV) Summary() CSVMetadata {
	s := &c.Spec
	return CSVMetadata{
		Annotations: c.Metadata.Annotations, Labels: c.Metadata.Labels,
		APIServices: s.APIServices, CRDs: s.CRDs, NativeAPIs: s.NativeAPIs,
		Description: s.Description, DisplayName: s.DisplayName, Keywords: s.Keywords,
		InstallModes: s.InstallModes, MinKubeVersion: s.MinKubeVersion, Maturity: s.Maturity,
		Links: s.Links, Maintainers: s.Maintainers, Provider: s.Provider,
	}
}

// CRDs lists the custom resources that an operator serves and needs.
type CRDs struct {
	Owned    []CRD `json:"owned,omitempty"`
	Required []CRD `json:"required,omitempty"`
}

// CRD describes one version of a custom resource. Name is "<plural>.<group>".
type CRD struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Kind    string `json:"kind"`
	apiDisplay
}

// APIServices lists the aggregated APIs that an operator serves and needs.
type APIServices struct {
	Owned    []APIService `json:"owned,omitempty"`
	Required []APIService `json:"required,omitempty"`
}

// APIService describes one aggregated API.
type APIService struct {
	Name           string `json:"name"`
	Group          string `json:"group"`
	Version        string `json:"version"`
	Kind           string `json:"kind"`
	DeploymentName string `json:"deploymentName,omitempty"`
	ContainerPort  int32  `json:"containerPort,omitzero"`
	apiDisplay
}

type apiDisplay struct {
	DisplayName       string       `json:"displayName,omitempty"`
	Description       string       `json:"description,omitempty"`
	Resources         []resource   `json:"resources,omitempty"`
	StatusDescriptors []descriptor `json:"statusDescriptors,omitempty"`
	SpecDescriptors   []descriptor `json:"specDescriptors,omitempty"`
	ActionDescriptors []descriptor `json:"actionDescriptors,omitempty"`
}

type resource struct {
	Name    string `json:"name"`
	Kind    string `json:"kind"`
	Version string `json:"version"`
}

type descriptor struct {
	Path         string         `json:"path"`
	DisplayName  string         `json:"displayName,omitempty"`
	Description  string         `json:"description,omitempty"`
	XDescriptors []string       `json:"x-descriptors,omitempty"`
	Value        jsontext.Value `json:"value,omitzero"`
}

type link struct {
	Name string `json:"name,omitempty"`
	URL  string `json:"url,omitempty"`
}

type maintainer struct {
	Name  string `json:"name,omitempty"`
	Email string `json:"email,omitempty"`
}

type nativeAPI struct {
	Group   string `json:"group"`
	Version string `json:"version"`
	Kind    string `json:"kind"`
}
