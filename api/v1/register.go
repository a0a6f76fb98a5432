// Package v1 holds the ClusterExtension and ClusterCatalog types of
// olm.operatorframework.io/v1.
//
// On the wire they are OLMv1's, with two fields more: [CatalogFilter.Release]
// pins one release of a version, and [BundleMetadata.Release] says which is
// installed. Register the types with [AddToScheme].
//
// +kubebuilder:object:generate=true
// +groupName=olm.operatorframework.io
package v1

//go:generate go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.22.0 object crd paths=. output:crd:dir=../../internal/olm/extension/crds
//go:generate go test -run TestGeneratedFilesAreCurrent -count=1 . -update

import (
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of these types.
var GroupVersion = schema.GroupVersion{Group: "olm.operatorframework.io", Version: "v1"}

// AddToScheme registers the types.
func AddToScheme(scheme *runtime.Scheme) error {
	if scheme == nil || scheme.AllKnownTypes() == nil {
		return errors.New("the scheme is not initialized; use runtime.NewScheme")
	}
	scheme.AddKnownTypes(GroupVersion, &ClusterExtension{}, &ClusterExtensionList{}, &ClusterCatalog{}, &ClusterCatalogList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
