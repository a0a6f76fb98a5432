package manifest_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/manifest"
)

func ExampleFromObject() {
	m, err := manifest.FromObject("memory", &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "harbour", Name: "tides"},
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(m.ID)
	// Output: ConfigMap harbour/tides
}

func TestNilAndZeroValuesDoNotPanic(t *testing.T) {
	for _, object := range []any{nil, (*corev1.ConfigMap)(nil), corev1.ConfigMap{}, make(chan int)} {
		if _, err := manifest.FromObject("memory", object); err == nil {
			t.Errorf("%T was accepted", object)
		}
	}
	if _, err := manifest.Read("memory", nil); err == nil {
		t.Error("a nil reader was accepted")
	}
	for _, m := range []*manifest.Manifest{nil, {}} {
		if m.Version() != "" || m.JSON() != nil || m.Locate("spec") != (diag.Pos{}) || m.Decode(&struct{}{}) == nil {
			t.Errorf("%#v is not empty", m)
		}
	}
	for _, err := range []*diag.PosError{nil, {}} {
		if err.Error() == "" || err.Unwrap() != nil {
			t.Errorf("%#v has a cause, or no text", err)
		}
	}
}
