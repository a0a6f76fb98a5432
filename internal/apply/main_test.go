package apply_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/testenv"
)

func TestMain(m *testing.M) {
	defer testenv.StopCommonCluster()
	m.Run()
}

// fixture is one test's share of the cluster: a user, a namespace and a name
// for all else, which manifests spell NS.
type fixture struct {
	*testing.T
	cluster *testenv.Cluster
	access  testenv.Access
	audit   *testenv.Audit
	name    string
}

var fixtures atomic.Int32

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{T: t, cluster: testenv.CommonCluster(t), name: fmt.Sprintf("test%d", fixtures.Add(1))}
	f.access = f.cluster.User(t, f.name, "system:masters")
	f.audit = f.cluster.Audit(t, f.name)
	f.create("someone", `{apiVersion: v1, kind: Namespace, metadata: {name: NS}}`)
	return f
}

func (f *fixture) engine(options apply.Options) *apply.Engine {
	f.Helper()
	engine, err := apply.New(f.access.Config, options)
	if err != nil {
		f.Fatal(err)
	}
	return engine
}

func (f *fixture) parse(text string) *unstructured.Unstructured {
	return testenv.Object(f, strings.ReplaceAll(text, "NS", f.name))
}

func (f *fixture) objects(texts ...string) []apply.Object {
	objects := make([]apply.Object, len(texts))
	for i, text := range texts {
		objects[i] = apply.Object{Desired: f.parse(text), Source: fmt.Sprintf("file%d.yaml:1", i)}
	}
	return objects
}

// apply uses a new engine, as a new process would.
func (f *fixture) apply(objects ...apply.Object) apply.Results {
	f.Helper()
	results, err := f.engine(apply.Options{}).Apply(f.within(time.Minute), objects)
	if err != nil {
		f.Fatal(err)
	}
	return results
}

func (f *fixture) within(d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(f.Context(), d)
	f.Cleanup(cancel)
	return ctx
}

func (f *fixture) create(manager, text string) {
	f.Helper()
	if err := f.cluster.Client.Create(f.Context(), f.parse(text), client.FieldOwner(manager)); err != nil {
		f.Fatal(err)
	}
}

// patch edits the object that text names, by a JSON patch.
func (f *fixture) patch(manager, text, patch string) {
	f.Helper()
	if err := f.cluster.Client.Patch(f.Context(), f.parse(text), client.RawPatch(types.JSONPatchType, []byte(patch)), client.FieldOwner(manager)); err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) live(text string) *unstructured.Unstructured {
	u := f.parse(text)
	return f.cluster.Get(f, u.GetAPIVersion(), u.GetKind(), u.GetNamespace(), u.GetName())
}

func (f *fixture) wantActions(results apply.Results, want ...apply.Action) {
	f.Helper()
	var got []apply.Action
	for _, r := range results {
		got = append(got, r.Action)
	}
	if !slices.Equal(got, want) {
		f.Fatalf("actions = %v, want %v (%v)", got, want, results.Err())
	}
}

// wantRequests counts the writes and the dry runs since the last call.
func (f *fixture) wantRequests(writes, dryRuns int) {
	f.Helper()
	gotWrites, gotDry := f.audit.Writes(), f.audit.Where(func(r testenv.Request) bool { return r.DryRun })
	if len(gotWrites) != writes || len(gotDry) != dryRuns {
		f.Errorf("want %d writes and %d dry runs, got %v and %v", writes, dryRuns, gotWrites, gotDry)
	}
	f.audit.Reset()
}

const (
	configMap = `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: NS, labels: {app: a}}, data: {colour: red}}`
	namespace = `{apiVersion: v1, kind: Namespace, metadata: {name: NS-new}}`
	widget    = `{apiVersion: NS.example.com/v1, kind: Widget, metadata: {name: w, namespace: NS-new}, spec: {size: 1}}`
	widgetCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.NS.example.com}
spec:
  group: NS.example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, properties: {size: {type: integer}}}`
	deployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: NS}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - {name: web, image: registry.invalid/web, ports: [{containerPort: 80}], args: [a, b]}
      - {name: old, image: registry.invalid/old}
      volumes:
      - {name: cache, configMap: {name: cache}}`
)
