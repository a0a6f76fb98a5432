package bootstrap_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"testing"
	"testing/fstest"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/purser/purser/internal/testenv"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
	"github.com/purser/purser/payload/bootstrap"
)

var release = os.DirFS("../../examples/hosted-release")

func ExamplePlan() {
	// With a cluster's *rest.Config in place of nil, Plan asks its API server, and Run writes.
	report, err := bootstrap.Plan(context.Background(), nil, os.DirFS("../../examples/hosted-release"), bootstrap.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, object := range report.Objects {
		if object.Kind == "Namespace" || object.Kind == "ClusterVersion" {
			fmt.Println(object.Action, object.Kind, object.Name)
		}
	}
	// Output:
	// selected Namespace openshift-config
	// selected Namespace openshift-config-managed
	// selected Namespace openshift-cluster-version
	// selected ClusterVersion version
}

func clusterVersion(t *testing.T, spec configv1.ClusterVersionSpec) *manifest.Manifest {
	t.Helper()
	m, err := manifest.FromObject("version", &configv1.ClusterVersion{
		TypeMeta:   metav1.TypeMeta{APIVersion: "config.openshift.io/v1", Kind: "ClusterVersion"},
		ObjectMeta: metav1.ObjectMeta{Name: "version"},
		Spec:       spec,
	})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestRunWithAClusterVersionInMemory(t *testing.T) {
	const id = "1b4e28ba-2fa1-41d2-883f-0016d3cca427"
	c := testenv.StartCluster(t)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	options := bootstrap.Options{ClusterVersion: clusterVersion(t, configv1.ClusterVersionSpec{ClusterID: id})}
	expect := func(want bootstrap.Action) func(*bootstrap.Report, error) {
		return func(report *bootstrap.Report, err error) {
			t.Helper()
			if err != nil || len(report.Objects) != 7 ||
				slices.ContainsFunc(report.Objects, func(r bootstrap.Result) bool { return r.Action != want }) {
				t.Fatalf("got %+v, %v; want 7 objects %s", report, err, want)
			}
		}
	}
	if _, err := bootstrap.Run(ctx, c.User(t, "nobody").Config, release, options); !apierrors.IsForbidden(err) {
		t.Errorf("without permissions: %v", err)
	}
	expect(bootstrap.Created)(bootstrap.Plan(ctx, c.Config, release, options))
	expect(bootstrap.Created)(bootstrap.Run(ctx, c.Config, release, options))
	expect(bootstrap.Unchanged)(bootstrap.Run(ctx, c.Config, release, options))
	live := c.Get(t, "config.openshift.io/v1", "ClusterVersion", "", "version")
	if got, _, _ := unstructured.NestedString(live.Object, "spec", "clusterID"); got != id {
		t.Errorf("the cluster ID is %q", got)
	}
}

var console = fstest.MapFS{
	"release-manifests/release-metadata": {Data: []byte(`{"kind":"cincinnati-metadata-v0","version":"4.21.0"}`)},
	"manifests/0000_00_cluster-version-operator_00.yaml": {Data: []byte(`
apiVersion: v1
kind: ConfigMap
metadata:
  name: console
  namespace: openshift-config
  annotations: {include.release.openshift.io/ibm-cloud-managed: "true", capability.openshift.io/name: Console}
data: {image: "{{.ReleaseImage}}"}
`)},
}

func TestSelectionFollowsTheClusterVersion(t *testing.T) {
	none := clusterVersion(t, configv1.ClusterVersionSpec{
		Capabilities: &configv1.ClusterVersionCapabilitiesSpec{BaselineCapabilitySet: "None"},
	})
	for name, c := range map[string]struct {
		options bootstrap.Options
		leftOut int
	}{
		"default":           {bootstrap.Options{}, 0},
		"disabled":          {bootstrap.Options{ClusterVersion: none}, 1},
		"disabled by field": {bootstrap.Options{BaselineCapabilities: "None"}, 1},
		"field wins":        {bootstrap.Options{ClusterVersion: none, Capabilities: []string{"Console"}}, 0},
	} {
		if report, err := bootstrap.Plan(t.Context(), nil, console, c.options); err != nil || len(report.LeftOut) != c.leftOut {
			t.Errorf("%s: got %+v, %v", name, report, err)
		}
	}
}

func TestPlaceholderReleaseImageIsNotWritten(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel() // so that no request is sent
	_, err := bootstrap.Run(ctx, &rest.Config{Host: "cluster.invalid"}, console, bootstrap.Options{})
	if !errors.Is(err, bootstrap.ErrNoReleaseImage) {
		t.Errorf("got %v", err)
	}
}

func TestZeroValuesAreErrors(t *testing.T) {
	ctx := t.Context()
	for name, call := range map[string]func() (*bootstrap.Report, error){
		"Plan":          func() (*bootstrap.Report, error) { return bootstrap.Plan(ctx, nil, nil, bootstrap.Options{}) },
		"Run":           func() (*bootstrap.Report, error) { return bootstrap.Run(ctx, nil, release, bootstrap.Options{}) },
		"Run, no files": func() (*bootstrap.Report, error) { return bootstrap.Run(ctx, &rest.Config{}, nil, bootstrap.Options{}) },
		"empty payload": func() (*bootstrap.Report, error) {
			return bootstrap.Plan(ctx, nil, release, bootstrap.Options{Payload: &payload.Payload{}})
		},
		"empty manifest": func() (*bootstrap.Report, error) {
			return bootstrap.Plan(ctx, nil, release, bootstrap.Options{ClusterVersion: &manifest.Manifest{}})
		},
	} {
		if report, err := call(); report != nil || err == nil {
			t.Errorf("%s: got %v, %v", name, report, err)
		}
	}
}
