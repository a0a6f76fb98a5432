package extension

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	dto "github.com/prometheus/client_model/go"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	olmv1 "github.com/purser/purser/api/v1"
	"github.com/purser/purser/internal/testenv"
)

const (
	settings = `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: NS}, data: {colour: red}}`
	legacy   = `{apiVersion: v1, kind: ConfigMap, metadata: {name: legacy, namespace: NS}}`
	widget   = `{apiVersion: NS.example.com/v1, kind: Widget, metadata: {name: w}}`
	twoHops  = "stable: 1.0.0; 1.1.0 replaces=1.0.0; 1.2.0 replaces=1.1.0"
)

func widgetCRD(properties string) string {
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.NS.example.com},
  spec: {group: NS.example.com, scope: Cluster, names: {kind: Widget, plural: widgets},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {` + properties + `}}}}]}}`
}

func TestPins(t *testing.T) {
	f := newFixture(t)
	for _, word := range []string{"1.0.0", "1.0.0+1", "1.0.0+2"} {
		f.pushBundle(word)
	}
	f.publish("main", "stable: 1.0.0")
	f.apply(extension(""))
	stop := f.start(f.access, gateOn)
	f.await(succeeded, "installed=demo.v1.0.0 version=1.0.0 release=none", "Installed=True/Succeeded Installed bundle REGISTRY/demo:demo.v1.0.0 successfully")

	f.publish("main", "stable: 1.0.0; 1.0.0+1 skips=1.0.0")
	f.await(succeeded, "installed=demo-v1.0.0-1 version=1.0.0 release=1")

	f.apply(extension(`version: 1.0.0, release: "1"`))
	f.publish("main", "stable: 1.0.0; 1.0.0+1 deprecated; 1.0.0+2 skips=1.0.0,1.0.0+1")
	f.await(succeeded, "installed=demo-v1.0.0-1", "BundleDeprecated=True/Deprecated demo-v1.0.0-1 is old", " Deprecated=True", "PackageDeprecated=False/NotDeprecated")

	f.apply(extension(`version: 1.0.0+9`))
	f.await(`Progressing=True/Retrying release "9"`, `"" (the original), "1", "2"`, "installed=demo-v1.0.0-1", "Installed=True")
	f.wantRunning("demo-v1.0.0-1")
	testenv.Eventually(t, func() error {
		var events corev1.EventList
		f.must(f.cluster.Client.List(t.Context(), &events, client.MatchingFields{"involvedObject.name": f.name, "reason": "UnknownRelease", "type": "Warning"}))
		if len(events.Items) != 1 {
			return fmt.Errorf("%d events", len(events.Items))
		}
		return nil
	})

	f.apply(extension(""))
	f.await(succeeded, "installed=demo-v1.0.0-2", " Deprecated=False")
	f.apply(extension(`version: 1.0.0, release: ""`))
	f.await("lower than the installed release")

	// With the gate off, a pin is refused and nothing moves down, even when release 2 is withdrawn.
	stop()
	f.publish("main", "stable: 1.0.0; 1.0.0+1 skips=1.0.0")
	stop = f.start(f.access, Options{})
	f.await("Progressing=False/InvalidConfiguration", "BundleReleaseSupport")
	f.apply(extension(""))
	f.await(succeeded, "installed=demo-v1.0.0-2 version=1.0.0 release=none")
	f.wantRunning("demo-v1.0.0-2")

	stop()
	f.apply(extension(`version: 1.0.0, release: "", upgradeConstraintPolicy: SelfCertified`))
	f.start(f.access, gateOn)
	f.await(succeeded, "installed=demo.v1.0.0")
	f.wantRunning("demo.v1.0.0")
}

func TestLifeOfAnExtension(t *testing.T) {
	f := newFixture(t)
	// A bundle may ship objects of its own kind, if that has the name of an allowed one.
	const namesake = `{apiVersion: NS.example.com/v1, kind: Secret, metadata: {name: sample, namespace: NS}}`
	namesakeCRD := strings.NewReplacer("widget", "secret", "Widget", "Secret", "Cluster", "Namespaced").Replace(widgetCRD(""))
	f.pushBundle("1.0.0", settings, legacy, namesakeCRD, namesake, widgetCRD("a: {type: string}"))
	f.pushBundle("1.1.0", settings, namesakeCRD, widgetCRD("a: {type: string}, b: {type: string}"))
	// Server-side apply would refuse the repeated variable and the unknown keyword.
	f.pushFiles("1.2.0", strings.Replace(csv, "image:", "env: [{name: A}, {name: A}], image:", 1),
		settings, namesakeCRD, widgetCRD("a: {type: string, examples: [x]}, b: {type: string}"))
	f.publish("main", twoHops)
	f.apply(extension("version: 1.0.0"))
	stop := f.start(f.access, gateOn)
	f.await(succeeded, "installed=demo.v1.0.0")
	const listByLabels = `{apiVersion: v1, kind: ConfigMap, metadata: {name: copy, namespace: NS,
  labels: {olm.operatorframework.io/owner-kind: ClusterExtension, olm.operatorframework.io/owner-name: NS}}}`
	f.apply(widget, listByLabels)
	f.awaitExists(true, legacy, namesake)

	f.apply(extension("version: 1.2.0"))
	f.await("not a direct successor", "demo.v1.0.0 -> demo.v1.1.0 -> demo.v1.2.0")
	f.apply(extension(""))
	f.await(succeeded, "installed=demo.v1.2.0")
	var roles rbacv1.ClusterRoleList
	f.must(f.cluster.Client.List(t.Context(), &roles, client.MatchingLabels{ownerNameLabel: f.name}))
	if len(roles.Items) != 1 || f.live(legacy) != nil || f.live(namesake) != nil {
		t.Errorf("the upgrades left %d roles, %v and %v", len(roles.Items), f.live(legacy), f.live(namesake))
	}

	// Drift is put back.
	f.delete(settings)
	f.awaitExists(true, settings)

	// Neither polling, nor an edit that changes nothing, nor a restart, writes anything.
	stop()
	audit := f.cluster.Audit(t, serviceAccount)
	f.start(f.access, gateOn)
	testenv.Eventually(t, func() error {
		if reads := audit.Where(func(r testenv.Request) bool { return r.Name == "operator" && r.Verb == "get" }); len(reads) < 3 {
			f.apply(strings.Replace(extension(""), "name: NS", fmt.Sprintf(`name: NS, annotations: {poke: "%d"}`, time.Now().UnixNano()), 1))
			return errors.New("too few reconciles")
		}
		return nil
	})
	if writes := audit.Writes(); len(writes) > 0 {
		t.Errorf("a settled extension caused %v", writes)
	}

	f.delete(extension(""))
	f.awaitExists(false, extension(""), deployment, settings, widgetCRD(""))
	if f.live(listByLabels) == nil {
		t.Error("an object that only has the labels was deleted")
	}
}

func TestRefusals(t *testing.T) {
	f := newFixture(t)
	f.pushBundle("1.0.0", settings, widgetCRD("a: {type: string}"))
	f.pushBundle("1.1.0", settings, widgetCRD("b: {type: string}"))
	f.pushBundle("1.2.0", settings)
	f.pushBundle("2.0.0", `{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}}`)
	f.publish("main", twoHops+"; 2.0.0 replaces=1.2.0")
	f.apply(strings.Replace(settings, "red", "mine", 1), extension("version: 1.0.0"))
	f.start(f.access, gateOn)

	f.await("Progressing=True/Retrying", "ConfigMap NS/settings: it already exists", "Installed=False/Failed No bundle installed", "BundleDeprecated=Unknown/Absent")
	if colour, _, _ := unstructured.NestedString(f.live(settings).Object, "data", "colour"); colour != "mine" || f.live(deployment) != nil {
		t.Errorf("a refused bundle was written: the colour is %s", colour)
	}
	f.delete(settings)
	f.await(succeeded)

	second := strings.Replace(extension("version: 1.0.0"), "name: NS", "name: NS-second", 1)
	f.apply(second)
	f.awaitOf(second, "belongs to ClusterExtension NS")
	f.delete(second)
	f.awaitExists(false, second)

	const waived = "install: {preflight: {crdUpgradeSafety: {enforcement: None}}}"
	f.apply(widget, extension("version: 1.1.0"))
	f.await("CRD upgrade safety check failed: v1: field a is removed", "installed=demo.v1.0.0")
	f.wantRunning("demo.v1.0.0")
	f.apply(extension("version: 1.1.0", waived))
	f.await(succeeded, "installed=demo.v1.1.0")

	f.apply(extension("version: 1.2.0"))
	f.await("drops the CRD widgets.NS.example.com, which would delete Widget w")
	f.delete(widget)
	f.await(succeeded, "installed=demo.v1.2.0")
	f.awaitExists(false, widgetCRD(""))

	f.apply(extension(""))
	f.await("Progressing=False/Blocked", "Job.batch migrate has a kind")
	f.apply(extension("version: 1.2.0", "config: {configType: Inline, inline: {watchNamespace: NS}}"))
	f.await("Progressing=False/InvalidConfiguration", "SingleOwnNamespaceInstallSupport")
}

func TestANewSelectorWaitsForTheDeploymentToBeDeleted(t *testing.T) {
	f := newFixture(t)
	f.pushBundle("1.0.0")
	f.pushFiles("1.1.0", strings.ReplaceAll(csv, "app: operator", "app: renamed"))
	f.publish("main", "stable: 1.0.0; 1.1.0 replaces=1.0.0")
	f.apply(extension("version: 1.0.0"))
	f.start(f.access, gateOn)
	f.await(succeeded)
	f.apply(extension(""))
	f.await("installed=demo.v1.0.0", "spec.selector", "delete the object with the immutable field")
	f.delete(deployment)
	f.await(succeeded, "installed=demo.v1.1.0")
}

func TestFinalizersThatOLMv1LeftDoNotBlockDeletion(t *testing.T) {
	f := newFixture(t)
	ext := strings.Replace(extension(""), "name: NS", "name: NS, finalizers: [olm.operatorframework.io/cleanup-unpack-cache, example.com/audit]", 1)
	const catalog = `{apiVersion: olm.operatorframework.io/v1, kind: ClusterCatalog, metadata: {name: old, finalizers: [olm.operatorframework.io/delete-server-cache]},
  spec: {availabilityMode: Unavailable, source: {type: Image, image: {ref: "REGISTRY/old:latest"}}}}`
	f.apply(ext, catalog)
	f.delete(ext)
	f.delete(catalog)
	f.start(f.access, gateOn)
	f.awaitExists(false, catalog)
	testenv.Eventually(t, func() error {
		if left := f.live(ext).GetFinalizers(); !slices.Equal(left, []string{"example.com/audit"}) {
			return fmt.Errorf("the finalizers are %v", left)
		}
		return nil
	})
}

func TestCatalogs(t *testing.T) {
	f := newFixture(t)
	f.pushBundle("1.0.0")
	f.pushBundle("2.0.0")
	f.publish("one", "stable: 1.0.0")
	f.publish("two", "stable: 2.0.0")
	const free = "upgradeConstraintPolicy: SelfCertified"
	f.apply(extension(free))
	f.start(f.access, gateOn)
	f.await("multiple catalogs with the same priority [one two]")

	f.publish("one", "stable: 1.0.0", "priority: 1")
	f.await(succeeded, "installed=demo.v1.0.0")
	f.apply(extension(free + ", selector: {matchLabels: {" + olmv1.MetadataNameLabel + ": two}}"))
	f.await(succeeded, "installed=demo.v2.0.0")

	// A broken image leaves the content before it in use. With none before it, nothing resolves.
	f.publishText("two", "not a catalog")
	f.awaitCatalog("two", "Serving=True/Available", "Progressing=False/Blocked", "catalog.json")
	f.publishText("three", "not a catalog")
	f.awaitCatalog("three", "Serving=False/Unavailable")
	f.apply(extension(free))
	f.await(`catalog "three" is not serving`, "installed=demo.v2.0.0")
	f.publishText("three", "not a catalog", "availabilityMode: Unavailable")
	f.awaitCatalog("three", "Serving=False/UserSpecifiedUnavailable")
	f.await(succeeded, "installed=demo.v1.0.0")

	f.apply(extension("selector: {matchLabels: {matches: nothing}}"))
	f.await(succeeded, "installed=demo.v1.0.0", "PackageDeprecated=Unknown/DeprecationStatusUnknown")
}

func TestAnUpgradeCutShortAtAnyWriteIsFinished(t *testing.T) {
	f := newFixture(t)
	f.pushBundle("1.0.0", legacy)
	f.pushBundle("1.1.0", settings)
	f.publish("main", "stable: 1.0.0; 1.1.0 replaces=1.0.0")
	move := func(version, gone string) {
		f.await(succeeded, "installed=demo.v"+version)
		if f.wantRunning("demo.v" + version); f.live(gone) != nil {
			t.Errorf("%s is left over", gone)
		}
	}
	// Going up and down in turn. An upgrade is nine writes: two of status, and seven of objects.
	versions, gone := []string{"1.0.0", "1.1.0"}, []string{settings, legacy}
	want := func(i int) { f.apply(extension("upgradeConstraintPolicy: SelfCertified, version: " + versions[i%2])) }
	want(0)
	stop := f.start(f.access, gateOn)
	move(versions[0], gone[0])
	for n := 1; n <= 8; n++ {
		stop()
		want(n)
		cut := make(chan struct{})
		stop = f.start(f.access.Proxy(t, testenv.StopAfterWrites(n, func() { close(cut) })).Access, gateOn)
		select {
		case <-cut:
		case <-time.After(2 * time.Minute):
			t.Fatalf("write %d never came", n)
		}
		stop()
		// Whoever changes their mind half-way gets no leftovers either.
		if n == 6 {
			want(n + 1)
			stop = f.start(f.access, gateOn)
			move(versions[(n+1)%2], gone[(n+1)%2])
			stop()
			want(n)
		}
		stop = f.start(f.access, gateOn)
		move(versions[n%2], gone[n%2])
	}
}

func TestFaultyServerAndRegistry(t *testing.T) {
	f := newFixture(t)
	for _, word := range []string{"1.0.0", "1.1.0", "1.2.0"} {
		f.pushBundle(word, settings)
	}
	f.publish("main", twoHops)
	var requests atomic.Int32
	f.registry.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if requests.Add(1)%4 == 0 {
			panic(http.ErrAbortHandler)
		}
		next.ServeHTTP(w, r)
	})
	proxy := f.access.Proxy(t, testenv.EveryNth(11, testenv.ServerError, testenv.Cut, testenv.CutAfter, testenv.TooManyRequests))
	f.apply(extension("version: 1.0.0"))
	f.start(proxy.Access, gateOn)
	f.await(succeeded, "installed=demo.v1.0.0")
	f.apply(extension(""))
	f.await(succeeded, "installed=demo.v1.2.0")
	f.delete(extension(""))
	f.awaitExists(false, extension(""), deployment, settings)
}

func TestManyExtensionsShareOneParse(t *testing.T) {
	f := newFixture(t)
	loads := func() float64 {
		var m dto.Metric
		f.must(catalogLoads().Write(&m))
		return m.GetCounter().GetValue()
	}
	before := loads()
	// These install no object, since each can have only one owner.
	bare, _, _ := strings.Cut(csv, "  install:")
	f.pushFiles("1.0.0", bare)
	f.publish("main", "stable: 1.0.0")
	f.publish("twin", "stable: 1.0.0", "priority: -1")
	var objects []string
	for i := range 200 {
		objects = append(objects, strings.Replace(extension(""), "NS", fmt.Sprint("NS-", i), 1))
	}
	f.apply(objects...)
	opts := gateOn
	opts.LeaseNamespace = f.name
	f.start(f.access, opts)
	testenv.Eventually(t, func() error {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(olmv1.GroupVersion.WithKind("ClusterExtensionList"))
		f.must(f.cluster.Client.List(t.Context(), list))
		waiting := slices.DeleteFunc(list.Items, func(u unstructured.Unstructured) bool {
			_, installed, _ := unstructured.NestedMap(u.Object, "status", "install")
			return installed
		})
		if len(waiting) > 0 {
			time.Sleep(500 * time.Millisecond) // the list is costly
			return fmt.Errorf("%d are not installed, such as %v", len(waiting), waiting[0])
		}
		return nil
	})
	if got := loads() - before; got != 1 {
		t.Errorf("the catalog was parsed %v times", got)
	}
	f.awaitExists(true, `{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: `+name+`, namespace: NS}}`)
}

func TestAnAddressInUseIsAFailureToStart(t *testing.T) {
	f := newFixture(t)
	for _, opts := range []Options{{MetricsAddr: f.registry.Host}, {HealthAddr: f.registry.Host}} {
		err := Run(t.Context(), f.access.Config, opts)
		if _, ok := errors.AsType[*NotReadyError](err); !ok || !strings.Contains(err.Error(), "listen") {
			t.Errorf("got %v", err)
		}
	}
}

func TestItDoesNotRunBesideOLMv1(t *testing.T) {
	f := newFixture(t)
	conflict := func(replicas int) string {
		return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: catalogd-controller-manager, namespace: NS},
  spec: {replicas: %d, selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: registry.invalid/c}]}}}}`, replicas)
	}
	f.apply(conflict(0))
	defer f.delete(conflict(0))
	ended := make(chan error)
	run := func() { ended <- Run(t.Context(), f.access.Config, Options{minute: 50 * time.Millisecond}) }
	go run()
	f.apply(extension(""))
	f.await("there is no catalog")

	f.apply(conflict(1))
	go run()
	for _, which := range []string{"first", "second"} {
		if err, ok := errors.AsType[*OLMv1RunningError](<-ended); !ok || err.Deployment.Namespace != f.name {
			t.Errorf("the %s controller to end gave %v", which, err)
		}
	}
}
