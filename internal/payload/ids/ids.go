// Package ids makes and recognizes the identities of the kinds that order a payload: Namespaces, CRDs and bindings.
package ids

import (
	"strings"

	"github.com/purser/purser/manifest"
)

const (
	crdGroup  = "apiextensions.k8s.io"
	crdKind   = "CustomResourceDefinition"
	rbacGroup = "rbac.authorization.k8s.io"
)

// Short is an object's name without its group, for lists.
func Short(id manifest.ID) string {
	id.Group = ""
	return id.String()
}

// Namespace returns the identity of a Namespace.
func Namespace(name string) manifest.ID { return manifest.ID{Kind: "Namespace", Name: name} }

// IsNamespace reports whether id is a Namespace's.
func IsNamespace(id manifest.ID) bool { return id.Group == "" && id.Kind == "Namespace" }

// CRD returns the identity of the CustomResourceDefinition of a resource.
func CRD(resource, group string) manifest.ID {
	return manifest.ID{Group: crdGroup, Kind: crdKind, Name: resource + "." + group}
}

// IsCRD reports whether id is a CustomResourceDefinition's.
func IsCRD(id manifest.ID) bool { return id.Group == crdGroup && id.Kind == crdKind }

// DefinedGroup returns the API group that a CustomResourceDefinition has in its name.
func DefinedGroup(crd manifest.ID) string {
	_, group, _ := strings.Cut(crd.Name, ".")
	return group
}

// IsBinding reports whether id is a RoleBinding's or a ClusterRoleBinding's.
func IsBinding(id manifest.ID) bool {
	return id.Group == rbacGroup && (id.Kind == "RoleBinding" || id.Kind == "ClusterRoleBinding")
}
