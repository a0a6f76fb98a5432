package rollout

import (
	"crypto/tls"
	"fmt"
	"reflect"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

const injectTLSKey = "config.openshift.io/inject-tls"

// injectTLS writes the cluster's TLS profile into the operator configurations
// that a ConfigMap holds. Applying the manifest as it is would undo that, and
// so weaken a cluster with a strict profile.
func (s *clusterConfig) injectTLS(desired, live *unstructured.Unstructured) error {
	if desired.GetKind() != "ConfigMap" || desired.GetAnnotations()[injectTLSKey] != "true" {
		return nil
	}
	profile := tlsProfile(s.apiServer.Spec.TLSSecurityProfile)
	data, _ := desired.Object["data"].(map[string]any)
	for key, value := range data {
		config := operatorConfig(value)
		if config == nil {
			continue
		}
		serving, _ := config["servingInfo"].(map[string]any)
		if serving == nil {
			serving = map[string]any{}
		}
		serving["minTLSVersion"], serving["cipherSuites"] = string(profile.MinTLSVersion), ianaCiphers(profile.Ciphers)
		config["servingInfo"] = serving
		text, err := yaml.Marshal(config)
		if err != nil {
			return fmt.Errorf("inject the TLS profile into %s: %w", key, err)
		}
		data[key] = string(text)
		// Operators restart when their configuration changes, so the CVO's wording of the same stays.
		if live != nil {
			if current, _, _ := unstructured.NestedString(live.Object, "data", key); reflect.DeepEqual(operatorConfig(current), config) {
				data[key] = current
			}
		}
	}
	return nil
}

// operatorConfig parses a ConfigMap's value, or returns nil if it is something else.
func operatorConfig(value any) map[string]any {
	text, _ := value.(string)
	var config map[string]any
	if yaml.Unmarshal([]byte(text), &config) == nil &&
		(config["apiVersion"] == "operator.openshift.io/v1alpha1" && config["kind"] == "GenericOperatorConfig" ||
			config["apiVersion"] == configV1 && config["kind"] == "GenericControllerConfig") {
		return config
	}
	return nil
}

func tlsProfile(chosen *configv1.TLSSecurityProfile) *configv1.TLSProfileSpec {
	switch {
	case chosen == nil:
	case chosen.Type == configv1.TLSProfileCustomType && chosen.Custom != nil:
		return &chosen.Custom.TLSProfileSpec
	case configv1.TLSProfiles[chosen.Type] != nil:
		return configv1.TLSProfiles[chosen.Type]
	}
	return configv1.TLSProfiles[configv1.TLSProfileIntermediateType]
}

// ianaCiphers translates a profile's OpenSSL names, and sorts them. It drops
// those that Go lacks, as an operator would refuse to start with one.
func ianaCiphers(names []string) []any {
	suites := slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites())
	slices.SortFunc(suites, func(a, b *tls.CipherSuite) int { return strings.Compare(a.Name, b.Name) })
	toOpenSSL := strings.NewReplacer(
		"TLS_RSA_WITH_3DES_EDE_CBC", "DES-CBC3", "TLS_RSA_WITH_", "", "TLS_", "", "_WITH_", "-", "3DES_EDE_CBC", "DES-CBC3",
		"AES_", "AES", "_CBC", "", "POLY1305_SHA256", "POLY1305", "_", "-")
	ciphers := []any{}
	for _, suite := range suites {
		// The suites of TLS 1.3 have one name in both schemes.
		if slices.Contains(names, suite.Name) || slices.Contains(names, toOpenSSL.Replace(suite.Name)) {
			ciphers = append(ciphers, suite.Name)
		}
	}
	return ciphers
}
