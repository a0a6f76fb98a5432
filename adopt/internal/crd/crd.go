// Package crd decides what a Cluster API CRD should look like once it is
// adopted, given the input and the live CRD: its contract labels and its
// conversion. It talks to no cluster. Start with [Of].
package crd

import (
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/purser/purser/internal/crdcheck"
)

// GVK is the kind of a CRD.
var GVK = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")

// CRD is a CustomResourceDefinition without its schemas, which are most of its
// bulk and play no part in these decisions. The zero value is an absent CRD.
type CRD struct {
	Metadata struct {
		Name        string            `json:"name"`
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		crdcheck.Identity `json:",inline"`
		Conversion        Conversion `json:"conversion"`
	} `json:"spec"`
	Status struct {
		AcceptedNames  apiextensionsv1.CustomResourceDefinitionNames `json:"acceptedNames"`
		StoredVersions []string                                      `json:"storedVersions"`
	} `json:"status"`
}

// Version is one API version of a CRD.
type Version = crdcheck.APIVersion

// Of reads u, which may be nil.
func Of(u *unstructured.Unstructured) (CRD, error) {
	var c CRD
	if u == nil {
		return c, nil
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &c); err != nil {
		return c, fmt.Errorf("read CRD %s: %w", u.GetName(), err)
	}
	return c, nil
}

// Name is PLURAL.GROUP.
func (c *CRD) Name() string { return c.Metadata.Name }

// Group returns the API group of the CRD called name.
func Group(name string) string {
	_, group, _ := strings.Cut(name, ".")
	return group
}

// Served returns the served versions, in the CRD's order.
func (c *CRD) Served() []string {
	var names []string
	for _, v := range c.Spec.Versions {
		if v.Served {
			names = append(names, v.Name)
		}
	}
	return names
}

// Storage returns the version in which objects are written.
func (c *CRD) Storage() string {
	for _, v := range c.Spec.Versions {
		if v.Storage {
			return v.Name
		}
	}
	return ""
}

// Unmigrated returns the versions, other than storage, in which objects of this live CRD may be stored.
func (c *CRD) Unmigrated(storage string) []string {
	return slices.DeleteFunc(slices.Clone(c.Status.StoredVersions), func(v string) bool { return v == storage })
}

// IsIPAM reports whether name is one of the two CRDs that OpenShift installs even without CCAPIO.
func IsIPAM(name string) bool {
	return name == "ipaddresses.ipam.cluster.x-k8s.io" || name == "ipaddressclaims.ipam.cluster.x-k8s.io"
}

// isCore reports whether Cluster API itself, and not a provider, defines the
// CRD called name. Providers share the addons and ipam groups.
func isCore(name string) bool {
	switch name {
	case "clusterresourcesets.addons.cluster.x-k8s.io", "clusterresourcesetbindings.addons.cluster.x-k8s.io",
		"extensionconfigs.runtime.cluster.x-k8s.io":
		return true
	}
	return IsIPAM(name) || Group(name) == "cluster.x-k8s.io" || Group(name) == "clusterctl.cluster.x-k8s.io"
}

// Clash returns a name that both CRDs claim within one group, if there is one.
// The server accepts the second of such CRDs, even in a dry run, and then never serves it.
func (c *CRD) Clash(other *CRD) (string, bool) {
	if c.Spec.Group != other.Spec.Group || c.Name() == other.Name() {
		return "", false
	}
	theirs := claims(other.Spec.Names)
	if other.Status.StoredVersions != nil {
		theirs = claims(other.Status.AcceptedNames) // a live CRD holds only what it was granted
	}
	for _, claim := range claims(c.Spec.Names) {
		if slices.Contains(theirs, claim) {
			return claim, true
		}
	}
	return "", false
}

func claims(names apiextensionsv1.CustomResourceDefinitionNames) []string {
	spec := apiextensionsv1.CustomResourceDefinitionSpec{Names: names}
	apiextensionsv1.SetDefaults_CustomResourceDefinitionSpec(&spec)
	var all []string
	add := func(what string, names ...string) {
		for _, name := range names {
			if name != "" {
				all = append(all, what+" "+name)
			}
		}
	}
	add("kind", spec.Names.Kind, spec.Names.ListKind)
	add("resource name", spec.Names.Plural, spec.Names.Singular)
	add("resource name", spec.Names.ShortNames...)
	return all
}
