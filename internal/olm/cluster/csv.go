package cluster

import (
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/manifest"
)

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
		Version      string      `json:"version"`
		Release      string      `json:"release"`
		Replaces     string      `json:"replaces"`
		InstallModes []struct{}  `json:"installModes"`
		CRDs         fbc.APIRefs `json:"customresourcedefinitions"`
		APIServices  fbc.APIRefs `json:"apiservicedefinitions"`
	} `json:"spec"`
	Status struct {
		Phase   string `json:"phase"`
		Reason  string `json:"reason"`
		Message string `json:"message"`
	} `json:"status"`
	// Manifest is the whole object.
	Manifest *manifest.Manifest `json:"-"`
}

// copied reports whether the CSV has any of the three marks of a copy.
func (c *CSV) copied() bool {
	_, labelled := c.Labels[CopiedLabel]
	home, annotated := c.Annotations["olm.operatorNamespace"]
	return labelled || c.Status.Reason == "Copied" || annotated && home != c.Namespace
}
