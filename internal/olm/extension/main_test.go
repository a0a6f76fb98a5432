package extension

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	olmv1 "github.com/purser/purser/api/v1"
	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/oci"
	"github.com/purser/purser/internal/olm/catalogtest"
	"github.com/purser/purser/internal/olm/request"
	"github.com/purser/purser/internal/testenv"
	"github.com/purser/purser/manifest"
)

func TestMain(m *testing.M) {
	defer testenv.StopCommonCluster()
	m.Run()
}

// The controller runs with no more than the permissions that Manifests gives it.
const serviceAccount = "system:serviceaccount:purser-system:" + name

// fixture is one test's turn on the cluster. A controller sees the whole
// cluster, so tests take turns. In manifests, NS stands for the test's name,
// which its namespace and its extension have too.
type fixture struct {
	*testing.T
	cluster  *testenv.Cluster
	access   testenv.Access
	registry *testenv.Registry
	name     string
}

var fixtures int

func newFixture(t *testing.T) *fixture {
	fixtures++
	f := &fixture{T: t, cluster: testenv.CommonCluster(t), registry: testenv.NewRegistry(t), name: fmt.Sprint("test", fixtures)}
	t.Cleanup(f.registry.Close)
	var deployment bytes.Buffer
	f.must(Manifests{Namespace: "purser-system", Image: "registry.invalid/purser", PullSecret: "pull"}.Write(&deployment))
	f.apply(deployment.String(), `{apiVersion: v1, kind: Namespace, metadata: {name: NS}}`)
	f.access = f.cluster.User(t, serviceAccount)
	t.Cleanup(func() {
		for _, kind := range []string{"ClusterExtension", "ClusterCatalog"} {
			list := &unstructured.UnstructuredList{}
			list.SetGroupVersionKind(olmv1.GroupVersion.WithKind(kind + "List"))
			f.must(f.cluster.Client.List(context.Background(), list))
			for _, u := range list.Items {
				f.must(f.cluster.Client.Patch(context.Background(), &u, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))))
				f.must(client.IgnoreNotFound(f.cluster.Client.Delete(context.Background(), &u)))
			}
		}
	})
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) expand(text string) string {
	return strings.NewReplacer("DNS", "DNS", "NS", f.name, "REGISTRY", f.registry.Host).Replace(text)
}

func (f *fixture) apply(texts ...string) {
	f.Helper()
	f.must(f.tryApply(texts...))
}

func (f *fixture) tryApply(texts ...string) error {
	f.Helper()
	file, err := manifest.Read("test", strings.NewReader("---\n"+f.expand(strings.Join(texts, "\n---\n"))))
	f.must(err)
	var objects []apply.Object
	for _, m := range file.Manifests {
		objects = append(objects, apply.Object{Desired: testenv.Object(f, string(m.JSON()))})
	}
	engine, err := apply.New(f.cluster.Unaudited.Config, apply.Options{FieldManager: "test"})
	f.must(err)
	return engine.Converge(f.Context(), objects).Err()
}

func (f *fixture) delete(text string) {
	f.Helper()
	f.must(f.cluster.Client.Delete(f.Context(), testenv.Object(f, f.expand(text))))
}

// live returns the object that text names, or nil.
func (f *fixture) live(text string) *unstructured.Unstructured {
	u := testenv.Object(f, f.expand(text))
	return f.cluster.Get(f, u.GetAPIVersion(), u.GetKind(), u.GetNamespace(), u.GetName())
}

func (f *fixture) awaitExists(want bool, texts ...string) {
	f.Helper()
	for _, text := range texts {
		testenv.Eventually(f, func() error {
			if got := f.live(text) != nil; got != want {
				return fmt.Errorf("exists is %v for %s", got, text)
			}
			return nil
		})
	}
}

var gateOn = Options{Gates: request.Gates{BundleReleaseSupport: true}}

// start runs the controller until stop is called, or the test ends.
func (f *fixture) start(access testenv.Access, opts Options) (stop func()) {
	opts.minute = 300 * time.Millisecond
	ctx, cancel := context.WithCancel(f.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := Run(ctx, access.Config, opts); err != nil && ctx.Err() == nil {
			f.Errorf("Run: %v", err)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	f.Cleanup(stop)
	return stop
}

const (
	deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: operator, namespace: NS}}`
	csv        = `
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: BUNDLE, annotations: {bundle: BUNDLE}}
spec:
  installModes: [{type: AllNamespaces, supported: true}, {type: OwnNamespace, supported: true}]
  install:
    spec:
      permissions: [{serviceAccountName: NS, rules: [{apiGroups: [""], resources: [pods], resourceNames: [NS, BUNDLE], verbs: [get]}]}]
      deployments:
      - name: operator
        spec:
          selector: {matchLabels: {app: operator}}
          template:
            metadata: {labels: {app: operator}}
            spec: {containers: [{name: operator, image: registry.invalid/operator}]}`
)

// pushBundle pushes a bundle of a sketch, with manifests beside its CSV.
func (f *fixture) pushBundle(word string, manifests ...string) {
	f.pushFiles(word, append([]string{csv}, manifests...)...)
}

func (f *fixture) pushFiles(word string, manifests ...string) {
	bundle := catalogtest.Sketched(word).Name
	files := []testenv.Entry{{Name: "metadata/annotations.yaml", Content: "annotations: {" + oci.PackageLabel + ": demo}"}}
	for i, text := range manifests {
		files = append(files, testenv.Entry{Name: fmt.Sprintf("manifests/%d.yaml", i), Content: "---\n" + strings.ReplaceAll(f.expand(text), "BUNDLE", bundle)})
	}
	f.registry.Push("demo:"+bundle, testenv.Image(f, nil, testenv.Layer(f, files...)))
}

// publish pushes a catalog of one sketched channel, and makes a ClusterCatalog of that name poll it.
func (f *fixture) publish(catalog, channel string, spec ...string) {
	f.Helper()
	c := catalogtest.Sketch(channel)
	for i := range c.Bundles {
		c.Bundles[i].Image = f.registry.Host + "/" + path.Base(c.Bundles[i].Image)
	}
	f.publishText(catalog, string(c.FS("json")["catalog.json"].Data), spec...)
}

func (f *fixture) publishText(catalog, text string, spec ...string) {
	f.Helper()
	layer := testenv.Layer(f, testenv.Entry{Name: "configs/catalog.json", Content: text})
	f.registry.Push("catalogs/"+catalog+":latest", testenv.Image(f, map[string]string{oci.ConfigsLabel: "/configs"}, layer))
	f.apply(fmt.Sprintf(`{apiVersion: olm.operatorframework.io/v1, kind: ClusterCatalog, metadata: {name: %s},
  spec: {source: {type: Image, image: {ref: "REGISTRY/catalogs/%[1]s:latest", pollIntervalMinutes: 1}}, %s}}`, catalog, strings.Join(spec, ", ")))
}

// extension returns the test's extension, with more fields in its filter and its spec.
func extension(filter string, spec ...string) string {
	return fmt.Sprintf(`{apiVersion: olm.operatorframework.io/v1, kind: ClusterExtension, metadata: {name: NS},
  spec: {namespace: NS, source: {sourceType: Catalog, catalog: {packageName: demo, %s}}, %s}}`, filter, strings.Join(spec, ", "))
}

// summary gives an object's installed bundle, and its conditions for the present generation, as text.
func (f *fixture) summary(text string) string {
	var ext olmv1.ClusterExtension // a catalog's conditions are in the same place
	f.must(runtime.DefaultUnstructuredConverter.FromUnstructured(f.live(text).Object, &ext))
	summary := "installed=none\n"
	if install := ext.Status.Install; install != nil {
		release := "none"
		if install.Bundle.Release != nil {
			release = *install.Bundle.Release
		}
		summary = fmt.Sprintf("installed=%s version=%s release=%s\n", install.Bundle.Name, install.Bundle.Version, release)
	}
	for _, c := range ext.Status.Conditions {
		if c.ObservedGeneration == ext.Generation {
			summary += fmt.Sprintf(" %s=%s/%s %s\n", c.Type, c.Status, c.Reason, c.Message)
		}
	}
	return summary
}

const succeeded = "Progressing=True/Succeeded"

// await waits until the summary of the test's extension has all the parts.
func (f *fixture) await(parts ...string) {
	f.Helper()
	f.awaitOf(extension(""), parts...)
}

func (f *fixture) awaitCatalog(name string, parts ...string) {
	f.Helper()
	f.awaitOf(`{apiVersion: olm.operatorframework.io/v1, kind: ClusterCatalog, metadata: {name: `+name+`}}`, parts...)
}

func (f *fixture) awaitOf(object string, parts ...string) {
	f.Helper()
	testenv.Eventually(f, func() error {
		summary := f.summary(object)
		for _, part := range parts {
			if !strings.Contains(summary, f.expand(part)) {
				return fmt.Errorf("no %q in:\n%s", part, summary)
			}
		}
		return nil
	})
}

// wantRunning checks which bundle the operator's Deployment is from.
func (f *fixture) wantRunning(bundle string) {
	f.Helper()
	if got, _, _ := unstructured.NestedString(f.live(deployment).Object, "spec", "template", "metadata", "annotations", "bundle"); got != bundle {
		f.Errorf("the Deployment is that of %s, want %s", got, bundle)
	}
}
