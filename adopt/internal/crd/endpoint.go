package crd

import (
	"encoding/base64"
	"encoding/pem"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

// Endpoint is a webhook's clientConfig. The bundle stays text because
// generated manifests hold placeholders there that are not even base64.
type Endpoint struct {
	URL      string  `json:"url,omitempty"`
	Service  Service `json:"service,omitzero"`
	CABundle string  `json:"caBundle,omitempty"`
}

// Service is the address of a webhook within the cluster.
type Service struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Path      string `json:"path,omitempty"`
	Port      int32  `json:"port,omitempty"`
}

// Key names the Service object.
func (s Service) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: s.Namespace, Name: s.Name}
}

// String names the server behind e. Two endpoints with one name share a certificate.
func (e Endpoint) String() string {
	if e.URL != "" {
		return e.URL
	}
	return "Service " + e.Service.Key().String()
}

// HasCertificate tells a real bundle from a placeholder, such as kubebuilder's "Cg==".
func (e Endpoint) HasCertificate() bool {
	data, err := base64.StdEncoding.DecodeString(e.CABundle)
	block, _ := pem.Decode(data)
	return err == nil && block != nil
}

// HasPlaceholder reports whether the bundle is set to something that is not a certificate.
func (e Endpoint) HasPlaceholder() bool { return e.CABundle != "" && !e.HasCertificate() }

// serviceCAInjector asks OpenShift to keep writing its service CA into caBundle.
const serviceCAInjector = "service.beta.openshift.io/inject-cabundle"

// Injectors returns those annotations that have a controller write caBundle.
func Injectors(annotations map[string]string) map[string]string {
	found := maps.Clone(annotations)
	maps.DeleteFunc(found, func(key, _ string) bool {
		return key != serviceCAInjector && key != "service.alpha.openshift.io/inject-cabundle" &&
			!strings.HasPrefix(key, "cert-manager.io/inject-")
	})
	return found
}
