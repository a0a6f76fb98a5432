// Package cluster holds what a cluster says about its operators: the objects of OLMv0 and OLMv1, and the few
// others that decide an upgrade. It needs no cluster client.
//
// Start with [Read] for a must-gather or saved kubectl output. Package live fills the same [State] from an API server.
package cluster

import (
	"cmp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	olmv1 "github.com/purser/purser/api/v1"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/manifest"
)

// State is one cluster. Every list is sorted by namespace and name.
type State struct {
	Subscriptions  []*Subscription
	CSVs           []*CSV // without the copies that OLM puts in other namespaces
	OperatorGroups []*OperatorGroup
	CatalogSources []*CatalogSource
	InstallPlans   []*InstallPlan

	Extensions      []*Extension
	ClusterCatalogs []*ClusterCatalog

	// ClusterVersion is nil if the cluster is not OpenShift, or its version was not read.
	ClusterVersion   *ClusterVersion
	ClusterOperators []*ClusterOperator
	// MirrorSets are the ImageDigestMirrorSets, ImageTagMirrorSets and ImageContentSourcePolicies.
	MirrorSets []*manifest.Manifest

	// Saved reports that the state comes from files, in which a kind with no objects may just have been left out.
	Saved bool
	// Gaps are the kinds that a live cluster did not list.
	Gaps []Gap

	crds map[string]*manifest.Manifest
	seen map[string]bool // the names of the kinds that have an object
}

// Gap is a kind that could not be listed.
type Gap struct {
	Kind Kind
	// Forbidden tells a missing permission from a missing API, which means that there are no such objects.
	Forbidden bool
}

// Knows reports whether the objects of a kind were read, so that one that is not in the state does not exist.
func (s *State) Knows(kind Kind) bool {
	if s.Saved {
		return s.seen[kind.Name]
	}
	return !slices.Contains(s.Gaps, Gap{Kind: kind, Forbidden: true})
}

// CRD decodes the CustomResourceDefinition of that name. It returns nil if there is none.
func (s *State) CRD(name string) (*apiextensionsv1.CustomResourceDefinition, error) {
	m := s.crds[name]
	if m == nil {
		return nil, nil
	}
	crd := new(apiextensionsv1.CustomResourceDefinition)
	return crd, m.Decode(crd)
}

// CSV returns the ClusterServiceVersion of that name, or nil.
func (s *State) CSV(namespace, name string) *CSV {
	i, ok := slices.BinarySearchFunc(s.CSVs, name, func(c *CSV, name string) int {
		return cmp.Or(strings.Compare(c.Namespace, namespace), strings.Compare(c.Name, name))
	})
	if !ok {
		return nil
	}
	return s.CSVs[i]
}

// InstalledCSV returns the name of the CSV that OLM takes for the Subscription's own. That is its current
// CSV as soon as that exists, even if the status does not say so yet. The CSV may have been deleted.
func (s *State) InstalledCSV(sub *Subscription) string {
	if s.CSV(sub.Namespace, sub.Status.CurrentCSV) != nil {
		return sub.Status.CurrentCSV
	}
	return sub.Status.InstalledCSV
}

// Object is what all objects have.
type Object struct {
	Kind        string            `json:"-"`
	Namespace   string            `json:"namespace"`
	Name        string            `json:"name"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	// Pos is where a saved object was read.
	Pos diag.Pos `json:"-"`
}

func (o *Object) object() *Object { return o }

// String gives "Subscription team-a/anvil".
func (o *Object) String() string {
	return o.Kind + " " + strings.TrimPrefix(o.Namespace+"/"+o.Name, "/")
}

// Location names the object for a finding, in the same way whether it is live or saved: "team-a/subscription/anvil".
func (o *Object) Location() diag.Pos {
	return diag.Pos{File: strings.TrimPrefix(o.Namespace+"/"+strings.ToLower(o.Kind)+"/"+o.Name, "/")}
}

// Condition is one of an object's conditions.
type Condition struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Conditions are those of one object.
type Conditions []Condition

// Find returns the condition of that type if it has that status, and else nil.
func (l Conditions) Find(conditionType, status string) *Condition {
	i := slices.IndexFunc(l, func(c Condition) bool { return c.Type == conditionType && c.Status == status })
	if i < 0 {
		return nil
	}
	return &l[i]
}

// Subscription asks OLMv0 for a package.
type Subscription struct {
	Object `json:"metadata"`
	Spec   struct {
		Package         string `json:"name"`
		Channel         string `json:"channel"` // empty means all channels
		Source          string `json:"source"`
		SourceNamespace string `json:"sourceNamespace"`
		StartingCSV     string `json:"startingCSV"`
		Approval        string `json:"installPlanApproval"`
	} `json:"spec"`
	Status struct {
		InstalledCSV   string     `json:"installedCSV"` // see [State.InstalledCSV]
		CurrentCSV     string     `json:"currentCSV"`
		Conditions     Conditions `json:"conditions"`
		InstallPlanRef struct {
			Name string `json:"name"`
		} `json:"installPlanRef"`
	} `json:"status"`
}

// Manual reports whether the Subscription makes the InstallPlans of its namespace wait for approval.
func (s *Subscription) Manual() bool { return s.Spec.Approval == "Manual" }

// OperatorGroup says which namespaces the operators of its own namespace serve.
type OperatorGroup struct {
	Object `json:"metadata"`
	Spec   struct {
		TargetNamespaces []string `json:"targetNamespaces"`
		Selector         *struct {
			MatchLabels      map[string]string `json:"matchLabels"`
			MatchExpressions []struct{}        `json:"matchExpressions"`
		} `json:"selector"`
		UpgradeStrategy string `json:"upgradeStrategy"`
	} `json:"spec"`
	Status struct {
		Namespaces []string `json:"namespaces"`
	} `json:"status"`
}

// ExcludesGlobalCatalogs reports whether the namespace sees only its own catalogs.
func (g *OperatorGroup) ExcludesGlobalCatalogs() bool {
	return g.Annotations["olm.operatorframework.io/exclude-global-namespace-resolution"] == "true"
}

// FailsForward reports whether OLM upgrades past a CSV or an InstallPlan that failed.
func (g *OperatorGroup) FailsForward() bool {
	return g.Spec.UpgradeStrategy == "TechPreviewUnsafeFailForward"
}

// Targets returns the target namespaces, where one empty name means all. It returns nil
// if the group has a selector that OLM has not evaluated, or that matches nothing.
func (g *OperatorGroup) Targets() []string {
	selector := g.Spec.Selector
	switch {
	case len(g.Spec.TargetNamespaces) > 0:
		return g.Spec.TargetNamespaces
	case selector == nil || len(selector.MatchLabels)+len(selector.MatchExpressions) == 0:
		return []string{""}
	}
	return g.Status.Namespaces
}

// CatalogSource is a catalog of OLMv0.
type CatalogSource struct {
	Object `json:"metadata"`
	Spec   struct {
		Image    string `json:"image"` // empty for a catalog that is served from an address or a ConfigMap
		Priority int    `json:"priority"`
	} `json:"spec"`
	Status struct {
		Connection struct {
			State string `json:"lastObservedState"`
		} `json:"connectionState"`
	} `json:"status"`
}

// InstallPlan is one round of installs and upgrades in a namespace.
type InstallPlan struct {
	Object `json:"metadata"`
	Spec   struct {
		Approved bool     `json:"approved"`
		CSVs     []string `json:"clusterServiceVersionNames"`
	} `json:"spec"`
	Status struct {
		Phase      string     `json:"phase"`
		Conditions Conditions `json:"conditions"`
	} `json:"status"`
}

// Extension is a ClusterExtension of OLMv1.
type Extension struct {
	Object `json:"metadata"`
	Spec   olmv1.ClusterExtensionSpec `json:"spec"`
	Status struct {
		Install    *olmv1.ClusterExtensionInstallStatus `json:"install"`
		Conditions Conditions                           `json:"conditions"`
	} `json:"status"`
}

// API returns the spec and the installed bundle as the API's own type.
func (e *Extension) API() *olmv1.ClusterExtension {
	return &olmv1.ClusterExtension{Spec: e.Spec, Status: olmv1.ClusterExtensionStatus{Install: e.Status.Install}}
}

// ClusterCatalog is a catalog of OLMv1.
type ClusterCatalog struct {
	Object `json:"metadata"`
	Spec   olmv1.ClusterCatalogSpec `json:"spec"`
	Status struct {
		ResolvedSource *olmv1.ResolvedCatalogSource `json:"resolvedSource"`
	} `json:"status"`
}

// Images returns the image that is served, by digest, and then the one that the spec names.
func (c *ClusterCatalog) Images() []string {
	var images []string
	if resolved := c.Status.ResolvedSource; resolved != nil && resolved.Image != nil {
		images = append(images, resolved.Image.Ref)
	}
	if c.Spec.Source.Image != nil {
		images = append(images, c.Spec.Source.Image.Ref)
	}
	return slices.Compact(images)
}

// ClusterVersion says which OpenShift a cluster runs.
type ClusterVersion struct {
	Object `json:"metadata"`
	Status struct {
		Desired struct {
			Version string `json:"version"`
		} `json:"desired"`
		History []struct {
			Version string `json:"version"`
		} `json:"history"`
	} `json:"status"`
}

// Version returns the version that the cluster has or is updating to. It is empty if that is not known.
func (v *ClusterVersion) Version() string {
	switch {
	case v == nil:
		return ""
	case v.Status.Desired.Version == "" && len(v.Status.History) > 0:
		return v.Status.History[0].Version
	}
	return v.Status.Desired.Version
}

// ClusterOperator is a component of OpenShift, which may refuse an update.
type ClusterOperator struct {
	Object `json:"metadata"`
	Status struct {
		Conditions Conditions `json:"conditions"`
	} `json:"status"`
}
