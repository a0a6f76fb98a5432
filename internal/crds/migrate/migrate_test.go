package migrate

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purser/purser/internal/testenv"
)

func TestMain(m *testing.M) {
	defer testenv.StopCommonCluster()
	m.Run()
}

// nets is a CRD whose objects were stored as v1, and whose storage version is now v2.
type nets struct {
	t       *testing.T
	cluster *testenv.Cluster
	group   string
	objects int
	access  testenv.Access
	audit   *testenv.Audit
}

func storeNets(t *testing.T, name string, objects int, change ...func(*apiextensionsv1.CustomResourceDefinition)) *nets {
	t.Helper()
	cluster := testenv.CommonCluster(t)
	n := &nets{t: t, cluster: cluster, group: name + ".example.com", objects: objects}
	n.access, n.audit = cluster.User(t, name, "system:masters"), cluster.Audit(t, name)
	const schema = `subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, properties:
	  {spec: {type: object, properties: {mesh: {type: integer}, knots: {type: string}}}}}}`
	crd := testenv.Object(t, strings.ReplaceAll(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
	  metadata: {name: nets.%[1]s}, spec: {group: %[1]s, scope: Namespaced, names: {kind: Net, plural: nets}, versions: [
	  {name: v1, served: true, storage: true, %[2]s}, {name: v2, served: true, storage: false, %[2]s}]}}`, n.group, schema), "\t", ""))
	if err := cluster.Client.Create(t.Context(), crd); err != nil {
		t.Fatal(err)
	}
	for i := range objects {
		testenv.Eventually(t, func() error { return n.apply("v1", i) })
	}
	n.edit(func(crd *apiextensionsv1.CustomResourceDefinition) {
		crd.Spec.Versions[0].Storage, crd.Spec.Versions[1].Storage = false, true
		for _, change := range change {
			change(crd)
		}
	})
	return n
}

func (n *nets) object(version string, i int) *unstructured.Unstructured {
	return testenv.Object(n.t, fmt.Sprintf(
		`{apiVersion: %s/%s, kind: Net, metadata: {namespace: default, name: net-%d}, spec: {mesh: %[3]d, knots: reef}}`, n.group, version, i))
}

func (n *nets) apply(version string, i int) error {
	return n.cluster.Client.Apply(n.t.Context(), client.ApplyConfigurationFromUnstructured(n.object(version, i)), client.FieldOwner("fisher"))
}

// edit changes the CRD, and returns when the server works with the change.
func (n *nets) edit(change func(*apiextensionsv1.CustomResourceDefinition)) {
	n.t.Helper()
	crds := apiextensions.NewForConfigOrDie(n.cluster.Unaudited.Config).CustomResourceDefinitions()
	var storage, witness string
	testenv.Eventually(n.t, func() error {
		crd, err := crds.Get(n.t.Context(), "nets."+n.group, metav1.GetOptions{})
		if err != nil {
			return err
		}
		change(crd)
		storage, witness = crd.Spec.Versions[len(crd.Spec.Versions)-1].Name, fmt.Sprint("generation", crd.Generation)
		crd.Spec.Versions[len(crd.Spec.Versions)-1].Schema.OpenAPIV3Schema.Properties[witness] = apiextensionsv1.JSONSchemaProps{Type: "boolean"}
		_, err = crds.Update(n.t.Context(), crd, metav1.UpdateOptions{})
		return err
	})
	testenv.Eventually(n.t, func() error {
		probe := n.object(storage, -1)
		probe.Object[witness], probe.Object["spec"] = true, map[string]any{}
		return n.cluster.Client.Create(n.t.Context(), probe, client.DryRunAll, client.FieldValidation("Strict"))
	})
}

func (n *nets) run(ctx context.Context, access testenv.Access, options Options) Result {
	n.t.Helper()
	options.Names = []string{"nets." + n.group}
	results, err := Run(ctx, access.Config, options)
	if err != nil {
		n.t.Fatal(err)
	}
	return results[0]
}

// dropV1 wants every object to outlive v1: one that was left behind fails the list,
// and a managedFields entry that was left behind fails the apply.
func (n *nets) dropV1() {
	n.t.Helper()
	n.edit(func(crd *apiextensionsv1.CustomResourceDefinition) { crd.Spec.Versions = crd.Spec.Versions[1:] })
	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": n.group + "/v2", "kind": "NetList"}}
	if err := n.cluster.Client.List(n.t.Context(), list); err != nil || len(list.Items) != n.objects {
		n.t.Fatalf("listed %d of %d objects: %v", len(list.Items), n.objects, err)
	}
	for i := range n.objects {
		if err := n.apply("v2", i); err != nil {
			n.t.Fatal(err)
		}
	}
}

var retireV1 = Options{Retire: []string{"v1"}, PageSize: 2}

func TestTheOldVersionCanBeDroppedAfterwards(t *testing.T) {
	t.Parallel()
	n := storeNets(t, "dropped", 5)
	for _, mode := range []Mode{ReadOnly, DryRun} {
		if r := n.run(t.Context(), n.access, Options{Mode: mode}); r.Outcome != Migrated || r.Rewritten != 5 || len(n.audit.Writes()) > 0 {
			t.Fatalf("mode %d: %+v, with the writes %v", mode, r, n.audit.Writes())
		}
	}
	if r := n.run(t.Context(), n.access, Options{PageSize: 2}); r.Rewritten != 5 || r.Cleaned != 0 || !slices.Equal(r.StoredVersions, []string{"v2"}) {
		t.Fatalf("%+v", r)
	}
	if r := n.run(t.Context(), n.access, retireV1); r.Outcome != Migrated || r.Cleaned != 5 {
		t.Fatalf("retiring after storedVersions is short: %+v", r)
	}
	n.audit.Reset()
	if r := n.run(t.Context(), n.access, retireV1); r.Outcome != Unchanged || len(n.audit.Writes()) > 0 {
		t.Fatalf("a rerun: %+v, with the writes %v", r, n.audit.Writes())
	}
	n.dropV1()
}

func TestARerunFinishesARunThatWasKilledAtAnyWrite(t *testing.T) {
	t.Parallel()
	const objects = 3
	for writes := 1; writes <= objects+1; writes++ {
		t.Run(fmt.Sprint(writes), func(t *testing.T) {
			t.Parallel()
			n := storeNets(t, fmt.Sprint("killed", writes), objects)
			ctx, kill := context.WithCancel(t.Context())
			defer kill()
			if r := n.run(ctx, n.access.Proxy(t, testenv.StopAfterWrites(writes, kill)).Access, retireV1); r.Outcome != Failed {
				t.Fatalf("the killed run: %+v", r)
			}
			if r := n.run(t.Context(), n.access, retireV1); r.Err != nil {
				t.Fatal(r.Err)
			}
			n.dropV1()
		})
	}
}

func TestObjectsMayChangeMeanwhile(t *testing.T) {
	t.Parallel()
	n := storeNets(t, "changing", 4)
	meddled := map[string]bool{}
	proxy := n.access.Proxy(t, func(r *http.Request) testenv.Fault {
		if !testenv.IsWrite(r) || meddled[r.URL.Path] {
			return testenv.NoFault
		}
		meddled[r.URL.Path] = true
		var err error
		switch {
		case strings.HasSuffix(r.URL.Path, "/net-1"):
			label := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"mended":"yes"}}}`))
			err = n.cluster.Client.Patch(r.Context(), n.object("v1", 1), label)
		case strings.HasSuffix(r.URL.Path, "/net-3"):
			err = n.cluster.Client.Delete(r.Context(), n.object("v1", 3))
		}
		if err != nil {
			t.Error(err)
		}
		return testenv.NoFault
	})
	if r := n.run(t.Context(), proxy.Access, retireV1); r.Err != nil || r.Objects != 4 || r.Cleaned != 3 {
		t.Fatalf("%+v", r)
	}
	if labels := n.cluster.Get(t, n.group+"/v2", "Net", "default", "net-1").GetLabels(); labels["mended"] != "yes" {
		t.Errorf("the other writer's label is lost: %v", labels)
	}
	n.objects--
	n.dropV1()
}

func TestAnExpiredListGoesOn(t *testing.T) {
	t.Parallel()
	n := storeNets(t, "expired", 5)
	// The server resumes from the token in its answer, or from the start if that has none.
	for _, withToken := range []bool{true, false} {
		pages := 0
		list := func(ctx context.Context, opts metav1.ListOptions) ([]unstructured.Unstructured, metav1.ListMeta, error) {
			pages++
			if pages == 2 {
				expired := apierrors.NewResourceExpired("the continue token is too old")
				if withToken {
					expired.ErrStatus.Continue = opts.Continue
				}
				return nil, metav1.ListMeta{}, expired
			}
			page := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": n.group + "/v2", "kind": "NetList"}}
			err := n.cluster.Client.List(ctx, page, client.Limit(opts.Limit), client.Continue(opts.Continue))
			return page.Items, metav1.ListMeta{Continue: page.GetContinue()}, err
		}
		var names []string
		err := EachPage(t.Context(), 2, list, func(items []unstructured.Unstructured, _ int64) {
			for _, item := range items {
				names = append(names, item.GetName())
			}
		})
		if got := strings.Join(names, " "); err != nil || got != "net-0 net-1 net-2 net-3 net-4" {
			t.Errorf("with a token: %t: visited %s: %v", withToken, got, err)
		}
	}
}

func TestFieldsAreLostOnlyOnRequest(t *testing.T) {
	t.Parallel()
	n := storeNets(t, "lossy", 2, func(crd *apiextensionsv1.CustomResourceDefinition) {
		delete(crd.Spec.Versions[1].Schema.OpenAPIV3Schema.Properties["spec"].Properties, "knots")
	})
	r := n.run(t.Context(), n.access, Options{})
	if !errors.Is(r.Err, ErrFieldLoss) || !slices.Equal(r.LostFields, []string{"spec.knots"}) || len(n.audit.Writes()) > 0 {
		t.Fatalf("%+v, with the writes %v", r, n.audit.Writes())
	}
	if r := n.run(t.Context(), n.access, Options{AllowFieldLoss: true}); r.Outcome != Migrated {
		t.Fatalf("%+v", r)
	}
}

func TestAWebhookMustAnswer(t *testing.T) {
	t.Parallel()
	webhook := testenv.StartConversionWebhook(t, nil)
	n := storeNets(t, "converted", 2, func(crd *apiextensionsv1.CustomResourceDefinition) { crd.Spec.Conversion = webhook.Conversion() })
	webhook.SetDown(true)
	if r := n.run(t.Context(), n.access, retireV1); r.Outcome != Refused || len(n.audit.Writes()) > 0 {
		t.Fatalf("%+v, with the writes %v", r, n.audit.Writes())
	}
	webhook.SetDown(false)
	if r := n.run(t.Context(), n.access, retireV1); r.Outcome != Migrated {
		t.Fatalf("%+v", r)
	}
	n.dropV1()
}

func TestWarningsAreNotRepeatedForEachObject(t *testing.T) {
	t.Parallel()
	n := storeNets(t, "deprecated", 1, func(crd *apiextensionsv1.CustomResourceDefinition) { crd.Spec.Versions[1].Deprecated = true })
	var warnings strings.Builder
	access := n.access
	access.Config = rest.CopyConfig(access.Config)
	access.Config.WarningHandlerWithContext, access.Config.WarningHandler = nil, rest.NewWarningWriter(&warnings, rest.WarningWriterOptions{})
	if r := n.run(t.Context(), access, Options{}); r.Outcome != Migrated || warnings.Len() > 0 {
		t.Fatalf("%+v, with the warnings %s", r, &warnings)
	}
}

// owners returns the managers of the first object, with their versions.
func (n *nets) owners() (owners string) {
	for _, entry := range n.cluster.Get(n.t, n.group+"/v2", "Net", "default", "net-0").GetManagedFields() {
		owners += entry.Manager + strings.TrimPrefix(entry.APIVersion, n.group) + " "
	}
	return strings.TrimSpace(owners)
}

func TestOwnersOutliveAWriteThatErasesThem(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		field, owners string
		schema        apiextensionsv1.JSONSchemaProps
		erased        int
	}{
		"defaulted": {"tarred", "fisher/v2", apiextensionsv1.JSONSchemaProps{Type: "boolean", Default: &apiextensionsv1.JSON{Raw: []byte("true")}}, 0},
		"retyped":   {"knots", "", apiextensionsv1.JSONSchemaProps{Type: "integer"}, 1},
	} {
		n := storeNets(t, name, 1, func(crd *apiextensionsv1.CustomResourceDefinition) {
			crd.Spec.Versions[1].Schema.OpenAPIV3Schema.Properties["spec"].Properties[c.field] = c.schema
		})
		for _, mode := range []Mode{DryRun, Write} {
			if r := n.run(t.Context(), n.access, Options{Mode: mode}); r.Outcome != Migrated || r.Erased != c.erased {
				t.Errorf("%s, mode %d: %+v", name, mode, r)
			}
		}
		if got := n.owners(); got != c.owners {
			t.Errorf("%s: the owners are %q, want %q", name, got, c.owners)
		}
	}
}

func TestCleaningWaitsForTheWebhookThatOtherEntriesNeed(t *testing.T) {
	t.Parallel()
	webhook := testenv.StartConversionWebhook(t, nil)
	n := storeNets(t, "three", 1, func(crd *apiextensionsv1.CustomResourceDefinition) {
		v0 := *crd.Spec.Versions[0].DeepCopy()
		v0.Name = "v0"
		crd.Spec.Versions, crd.Spec.Conversion = slices.Insert(crd.Spec.Versions, 0, v0), webhook.Conversion()
	})
	testenv.Eventually(t, func() error {
		return n.cluster.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(n.object("v0", 0)), client.FieldOwner("mender"))
	})
	if r := n.run(t.Context(), n.access, Options{}); r.Outcome != Migrated {
		t.Fatalf("%+v", r)
	}
	before := n.owners()
	webhook.SetDown(true)
	if r := n.run(t.Context(), n.access, retireV1); r.Failed != 1 || n.owners() != before {
		t.Fatalf("%+v, and the owners are %q", r, n.owners())
	}
	webhook.SetDown(false)
	if r := n.run(t.Context(), n.access, retireV1); r.Cleaned != 1 || n.owners() != "mender/v0" {
		t.Fatalf("%+v, and the owners are %q", r, n.owners())
	}
}

func TestAChangeOfTheCRDKeepsStoredVersions(t *testing.T) {
	t.Parallel()
	n := storeNets(t, "rival", 1)
	proxy := n.access.Proxy(t, func(r *http.Request) testenv.Fault {
		if testenv.IsWrite(r) {
			n.edit(func(crd *apiextensionsv1.CustomResourceDefinition) {
				crd.Spec.Versions[0].Storage, crd.Spec.Versions[1].Storage = true, false
			})
		}
		return testenv.NoFault
	})
	if r := n.run(t.Context(), proxy.Access, Options{}); r.Outcome != Failed || len(r.StoredVersions) != 2 {
		t.Fatalf("%+v", r)
	}
}
