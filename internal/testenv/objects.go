package testenv

import (
	"errors"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// Object parses one YAML or JSON object.
func Object(t testing.TB, text string) *unstructured.Unstructured {
	t.Helper()
	u := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), u); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return u
}

// Get returns a live object, or nil if it or its kind does not exist.
func (c *Cluster) Get(t testing.TB, apiVersion, kind, namespace, name string) *unstructured.Unstructured {
	t.Helper()
	u := &unstructured.Unstructured{}
	u.SetAPIVersion(apiVersion)
	u.SetKind(kind)
	err := c.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, u)
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil
	}
	if err != nil {
		t.Fatalf("get %s %s: %v", kind, name, err)
	}
	return u
}

// Eventually fails the test unless check returns nil within two minutes.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(2 * time.Minute)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting: %v", err)
		}
		time.Sleep(25 * time.Millisecond)
	}
}

// Remove deletes an object if it exists, and returns when it is gone. It finishes
// off a Namespace as the missing controller would, but does not empty it.
func (c *Cluster) Remove(t testing.TB, apiVersion, kind, namespace, name string) {
	t.Helper()
	Eventually(t, func() error {
		live := c.Get(t, apiVersion, kind, namespace, name)
		switch {
		case live == nil:
			return nil
		case live.GetDeletionTimestamp() == nil:
			return errors.Join(errStillThere, c.Client.Delete(t.Context(), live))
		case kind == "Namespace":
			delete(live.Object, "spec")
			return errors.Join(errStillThere, c.Client.SubResource("finalize").Update(t.Context(), live))
		}
		return errStillThere
	})
}

var errStillThere = errors.New("the object is still there")
