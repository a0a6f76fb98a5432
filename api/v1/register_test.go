package v1_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	olmv1 "github.com/purser/purser/api/v1"
)

func TestAddToSchemeRefusesAnUninitializedScheme(t *testing.T) {
	for _, scheme := range []*runtime.Scheme{nil, {}} {
		if olmv1.AddToScheme(scheme) == nil {
			t.Errorf("no error for %v", scheme)
		}
	}
	scheme := runtime.NewScheme()
	if err := olmv1.AddToScheme(scheme); err != nil || !scheme.Recognizes(olmv1.GroupVersion.WithKind("ClusterCatalog")) {
		t.Errorf("a new scheme does not get the types: %v", err)
	}
}
