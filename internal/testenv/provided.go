package testenv

import "testing"

// ProvidedNamespaces are those that a release uses and leaves to the installer
// and the operators to create.
var ProvidedNamespaces = []string{
	"openshift", "openshift-apiserver", "openshift-authentication", "openshift-controller-manager",
	"openshift-kube-apiserver", "openshift-kube-controller-manager", "openshift-kube-scheduler",
	"openshift-oauth-apiserver", "openshift-route-controller-manager",
}

// ProvidedCRDs stand in for the aggregated APIs that a release uses.
var ProvidedCRDs = []string{`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: imagestreams.image.openshift.io}
spec:
  group: image.openshift.io
  scope: Namespaced
  names: {kind: ImageStream, plural: imagestreams}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`}

// Provide adds what a whole release expects to find on a cluster.
func (c *Cluster) Provide(t testing.TB) {
	t.Helper()
	create := func(text string) {
		if err := c.Client.Create(t.Context(), Object(t, text)); err != nil {
			t.Fatal(err)
		}
	}
	for _, crd := range ProvidedCRDs {
		create(crd)
	}
	for _, name := range ProvidedNamespaces {
		create("{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "}}")
	}
}
