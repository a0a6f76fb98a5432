// Package standin plays the Cluster CAPI Operator (CCAPIO) on a test cluster:
// its real APIs, an admission webhook that enforces CompatibilityRequirements,
// and the operator in each of the ways that it may behave. Start with [Start].
//
// It shares no code with package adopt, whose tests it judges.
package standin

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purser/purser/internal/testenv"
)

// Mode is how the operator answers a change of the unmanaged list.
type Mode string

// The modes.
const (
	// Releasing makes a requirement for each listed CRD, lets go of it and acknowledges.
	Releasing Mode = "releasing"
	// Reverting acknowledges, and goes on restoring its own CRDs.
	Reverting Mode = "reverting"
	// Silent never answers.
	Silent Mode = "silent"
)

const (
	installer  = "capi-operator.openshift.io/InstallerController"
	clusterAPI = "{apiVersion: operator.openshift.io/v1alpha1, kind: ClusterAPI, metadata: {name: cluster}}"
)

// Operator is a running stand-in.
type Operator struct {
	*Checker
	t       testing.TB
	client  client.Client
	shipped map[string]*unstructured.Unstructured

	mu   sync.Mutex
	mode Mode
}

// Start installs CCAPIO's APIs, its ClusterAPI object and the CRDs that it
// ships, and runs until the test ends. Then it removes all but the CRDs and APIs.
func Start(t testing.TB, cluster *testenv.Cluster, mode Mode, shipped ...*unstructured.Unstructured) *Operator {
	t.Helper()
	InstallAPIs(t, cluster)
	o := &Operator{t: t, client: cluster.Client, mode: mode, shipped: map[string]*unstructured.Unstructured{}}
	for _, crd := range shipped {
		crd = crd.DeepCopy()
		_ = unstructured.SetNestedField(crd.Object, "cluster-api", "metadata", "labels", "capi-operator.openshift.io/managed-by")
		_ = unstructured.SetNestedField(crd.Object, "boxcutter", "metadata", "labels", "app.kubernetes.io/managed-by")
		_ = unstructured.SetNestedField(crd.Object, "1", "metadata", "annotations", "capi-operator.openshift.io/revision")
		o.shipped[crd.GetName()] = crd
		Install(t, cluster, installer, crd)
	}
	singleton := testenv.Object(t, clusterAPI)
	singleton.Object["spec"] = map[string]any{}
	Install(t, cluster, "cluster-version-operator", singleton)
	o.Checker = startChecker(t, cluster)
	testenv.Eventually(t, func() error { return o.reconcile(t.Context()) })

	var running sync.WaitGroup
	running.Go(func() {
		for ctx := t.Context(); ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			_ = o.reconcile(ctx) // as in any controller, the next round tries again
		}
	})
	t.Cleanup(func() {
		running.Wait()
		remove(t, o.client, singleton)
	})
	return o
}

// SetMode changes the operator's behaviour from its next round on.
func (o *Operator) SetMode(mode Mode) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.mode = mode
}

// Withhold deletes a CRD that the operator ships, as if it had not come to install it yet.
func (o *Operator) Withhold(name string) { remove(o.t, o.client, o.shipped[name]) }

// Unmanaged returns the unmanaged list, in its order.
func (o *Operator) Unmanaged() []string {
	o.t.Helper()
	_, list, err := o.read(o.t.Context())
	if err != nil {
		o.t.Fatal(err)
	}
	return list
}

func (o *Operator) read(ctx context.Context) (*unstructured.Unstructured, []string, error) {
	live := testenv.Object(o.t, clusterAPI)
	err := o.client.Get(ctx, client.ObjectKeyFromObject(live), live)
	list, _, _ := unstructured.NestedStringSlice(live.Object, "spec", "unmanagedCustomResourceDefinitions")
	return live, list, err
}

func (o *Operator) reconcile(ctx context.Context) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	live, list, err := o.read(ctx)
	if err != nil || o.mode == Silent {
		return err
	}
	if o.mode == Reverting {
		for _, crd := range o.shipped {
			if err := apply(ctx, o.client, installer, crd); err != nil {
				return err
			}
		}
		list = nil
	}
	if observed, _, _ := unstructured.NestedInt64(live.Object, "status", "observedRevisionGeneration"); observed == live.GetGeneration() {
		return nil
	}
	if err := o.release(ctx, list); err != nil {
		return err
	}
	name := fmt.Sprint("revision-", live.GetGeneration())
	revision := map[string]any{"name": name, "revision": live.GetGeneration(), "contentID": name}
	if len(list) > 0 {
		_ = unstructured.SetNestedStringSlice(revision, list, "unmanagedCustomResourceDefinitions")
	}
	live.Object["status"] = map[string]any{
		"observedRevisionGeneration": live.GetGeneration(),
		"desiredRevision":            name, "currentRevision": name, "revisions": []any{revision},
	}
	return o.client.Status().Update(ctx, live)
}

// release fails, and so withholds the acknowledgement, for a CRD that is foreign or absent.
func (o *Operator) release(ctx context.Context, names []string) error {
	for _, name := range slices.Sorted(slices.Values(names)) {
		crd, ok := o.shipped[name]
		if !ok {
			return fmt.Errorf("%s is not ours to release", name)
		}
		if err := o.client.Get(ctx, client.ObjectKeyFromObject(crd), crd.DeepCopy()); err != nil {
			return err
		}
		if err := o.require(ctx, "ccapio-"+name, "Deny", crd); err != nil {
			return err
		}
	}
	return nil
}

// InstallAPIs installs the ClusterAPI and CompatibilityRequirement CRDs of the openshift/api module.
func InstallAPIs(t testing.TB, cluster *testenv.Cluster) {
	t.Helper()
	if cluster.Get(t, "apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "clusterapis.operator.openshift.io") != nil {
		return
	}
	find := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/openshift/api")
	find.Dir = testenv.Root(t)
	module, err := find.Output()
	if err != nil {
		t.Fatalf("find the openshift/api module: %v", err)
	}
	for _, file := range []string{
		"apiextensions/v1alpha1/zz_generated.crd-manifests/0000_20_crd-compatibility-checker_01_compatibilityrequirements.crd.yaml",
		"operator/v1alpha1/zz_generated.crd-manifests/0000_30_cluster-api_01_clusterapis.crd.yaml",
	} {
		Install(t, cluster, "cluster-version-operator", Load(t, filepath.Join(strings.TrimSpace(string(module)), file))...)
	}
}

// Load reads the files that match a pattern, each of which holds one object.
func Load(t testing.TB, pattern string) []*unstructured.Unstructured {
	t.Helper()
	files, err := filepath.Glob(pattern)
	if err != nil || len(files) == 0 {
		t.Fatalf("no file matches %s (%v)", pattern, err)
	}
	var objects []*unstructured.Unstructured
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		objects = append(objects, testenv.Object(t, string(data)))
	}
	return objects
}

// Install applies objects by force as a field manager, waiting for their kinds to be served.
func Install(t testing.TB, cluster *testenv.Cluster, manager string, objects ...*unstructured.Unstructured) {
	t.Helper()
	for _, object := range objects {
		testenv.Eventually(t, func() error { return apply(t.Context(), cluster.Client, manager, object) })
	}
}

func apply(ctx context.Context, c client.Client, manager string, object *unstructured.Unstructured, options ...client.ApplyOption) error {
	options = append(options, client.FieldOwner(manager), client.ForceOwnership)
	return c.Apply(ctx, client.ApplyConfigurationFromUnstructured(object.DeepCopy()), options...)
}

// Remove deletes objects and waits until they are gone. It suits a test's cleanup.
func Remove(t testing.TB, cluster *testenv.Cluster, objects ...*unstructured.Unstructured) {
	t.Helper()
	remove(t, cluster.Client, objects...)
}

func remove(t testing.TB, c client.Client, objects ...*unstructured.Unstructured) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context())
	testenv.Eventually(t, func() (pending error) {
		for _, object := range objects {
			if err := c.Delete(ctx, object.DeepCopy()); err == nil || client.IgnoreNotFound(err) != nil {
				pending = fmt.Errorf("%s is not gone: %w", object.GetName(), err)
			}
		}
		return pending
	})
}
