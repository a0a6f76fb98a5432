package cluster

import "github.com/purser/purser/manifest"

// CopiedLabel marks the copies of a CSV that OLM puts in the namespaces that its operator serves.
const CopiedLabel = "olm.copiedFrom"

// PropertiesAnnotation holds the properties that a CSV had in its catalog when it was installed.
const PropertiesAnnotation = "operatorframework.io/properties"

// The phases of a CSV that decide a resolution.
const (
	PhaseSucceeded = "Succeeded"
	PhaseFailed    = "Failed"
	PhaseReplacing = "Replacing"
	PhaseDeleting  = "Deleting"
)

// CSV is a ClusterServiceVersion: an operator that OLMv0 has installed.
type CSV struct {
	Object `json:"metadata"`
	Spec   struct {
		Version      string         `json:"version"`
		Release      string         `json:"release"`
		Replaces     string         `json:"replaces"`
		InstallModes []struct{}     `json:"installModes"`
		CRDs         APIDefinitions `json:"customresourcedefinitions"`
		APIServices  APIDefinitions `json:"apiservicedefinitions"`
	} `json:"spec"`
	Status struct {
		Phase   string `json:"phase"`
		Reason  string `json:"reason"`
		Message string `json:"message"`
	} `json:"status"`
	// Manifest is the whole object.
	Manifest *manifest.Manifest `json:"-"`
}

// APIDefinitions are the CRDs or API services that a CSV names.
type APIDefinitions struct {
	Owned    []APIDefinition `json:"owned"`
	Required []APIDefinition `json:"required"`
}

// APIDefinition is one version of a CRD or an API service. A CRD has its group in its name.
type APIDefinition struct {
	Name    string `json:"name"`
	Group   string `json:"group"`
	Version string `json:"version"`
	Kind    string `json:"kind"`
}

// copied reports whether the CSV has any of the three marks of a copy.
func (c *CSV) copied() bool {
	_, labelled := c.Labels[CopiedLabel]
	home, annotated := c.Annotations["olm.operatorNamespace"]
	return labelled || c.Status.Reason == "Copied" || annotated && home != c.Namespace
}
