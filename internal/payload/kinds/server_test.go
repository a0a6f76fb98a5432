package kinds_test

import (
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/testenv"
	"github.com/purser/purser/payload"
)

func TestMain(m *testing.M) {
	defer testenv.StopCommonCluster()
	m.Run()
}

func parse(t *testing.T, text string) *payload.Manifest {
	t.Helper()
	p, err := payload.Load(fstest.MapFS{"a.yaml": {Data: []byte(text)}}, payload.Options{})
	if err != nil {
		t.Fatal(err)
	}
	all, problems := p.Render(payload.Target{})
	if len(all) != 1 {
		t.Fatalf("%s: %v", text, problems)
	}
	return all[0]
}

// object writes a manifest of the table's kind of that name.
func object(t *testing.T, kind, name, body string) *payload.Manifest {
	t.Helper()
	row := kinds.All()[slices.IndexFunc(kinds.All(), func(k *kinds.Kind) bool { return k.Name == kind })]
	return parse(t, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: default}, %s}", row.APIVersion, kind, name, body))
}

func create(t *testing.T, m *payload.Manifest, opts ...client.CreateOption) *unstructured.Unstructured {
	t.Helper()
	live := testenv.Object(t, string(m.JSON()))
	testenv.Eventually(t, func() error {
		err := testenv.CommonCluster(t).Client.Create(t.Context(), live, opts...)
		if err != nil && !meta.IsNoMatchError(err) && !apierrors.IsNotFound(err) { // its CRD may not be served yet
			t.Fatalf("%s: %v", m.Pos, err)
		}
		return err
	})
	return live
}

func establish(t *testing.T, crd *payload.Manifest) {
	t.Helper()
	testenv.Eventually(t, func() error {
		live := testenv.CommonCluster(t).Get(t, crd.APIVersion, crd.ID.Kind, "", crd.ID.Name)
		if live == nil {
			create(t, crd)
		} else if strings.Contains(fmt.Sprint(live.Object["status"]), "status:True type:Established") {
			return nil
		}
		return fmt.Errorf("%s is not established", crd.ID.Name)
	})
}

const (
	pod      = `template: {metadata: {labels: {a: b, c: d}}, spec: {containers: [{name: c, image: "i:1"}]}}`
	jobPod   = `template: {spec: {restartPolicy: Never, containers: [{name: c, image: "i:1"}]}}`
	crdStart = `spec: {group: example.com, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}], `
)

// updates are changes to an object, each with the field that it is about. The
// body of the update is that of the object with old replaced by new.
var updates = []struct{ kind, field, body, old, new string }{
	{"RoleBinding", "roleRef.name", "roleRef: {kind: Role, name: a}", "name: a", "name: b"},
	{"RoleBinding", "roleRef.kind", "roleRef: {kind: Role, name: a}", "Role,", "ClusterRole,"},
	{"RoleBinding", "", "roleRef: {kind: Role, name: a}", "name: a", "name: a, apiGroup: rbac.authorization.k8s.io"},
	{"ClusterRoleBinding", "roleRef.name", "roleRef: {kind: ClusterRole, name: a}", "name: a", "name: b"},
	{"ClusterRoleBinding", "roleRef.kind", "roleRef: {kind: ClusterRole, name: a}", "ClusterRole", "Role"},
	{"Deployment", "spec.selector", "spec: {selector: {matchLabels: {a: b}}, " + pod + "}", "{a: b}", "{c: d}"},
	{"Deployment", "", "spec: {selector: {matchLabels: {a: b}}, " + pod + "}", "{a: b}", "{a: b}, matchExpressions: []"},
	{"DaemonSet", "spec.selector", "spec: {selector: {matchLabels: {a: b}}, " + pod + "}", "{a: b}", "{c: d}"},
	{"Job", "spec.template.spec", "spec: {" + jobPod + "}", "i:1", "i:2"},
	{"Job", "", "spec: {" + jobPod + "}", "Never", "Never, dnsPolicy: ClusterFirst"},
	{"Job", "", "spec: {" + jobPod + "}", "name: c", "name: c, imagePullPolicy: Always"},
	{"Job", "", "spec: {" + strings.Replace(jobPod, "Never", "Never, hostPID: true", 1) + "}", "hostPID: true", "hostIPC: true"},
	{"Job", "spec.template.spec", "spec: {" + jobPod + "}", "name: c", "name: c, imagePullPolicy: Always, args: [a]"},
	{"Job", "spec.completions", "spec: {completions: 2, " + jobPod + "}", "2", "3"},
	{"Job", "", "spec: {" + jobPod + "}", "template:", "completions: 1, completionMode: NonIndexed, template:"},
	{"Job", "", "spec: {completions: 2, " + jobPod + "}", "2", "2, completionMode: Indexed"},
	{"Secret", "type", "data: {}", "data", "type: example.com/a, data"},
	{"Secret", "", "data: {a: YQ==}", "data: {a: YQ==}", "type: Opaque, data: {a: Yg==}"},
	{"Secret", "data", "immutable: true, data: {a: YQ==}", "YQ", "Yg"},
	{"Secret", "stringData", "immutable: true, stringData: {a: b}", "a: b", "a: c"},
	{"Secret", "immutable", "immutable: true", "true", "false"},
	{"ConfigMap", "data", "immutable: true, data: {a: b}", "a: b", "a: c"},
	{"ConfigMap", "binaryData", "immutable: true, binaryData: {a: YQ==}", "YQ", "Yg"},
	{"ConfigMap", "", "immutable: true", "true", "false"},
	{"ConfigMap", "", "immutable: true, data: {a: b, c: d}", ", c: d", ""},
	{"Secret", "", "type: example.com/a, data: {}", "type: example.com/a, ", ""},
	{"ConfigMap", "", "data: {a: b}", "data: {a: b}", "immutable: true, data: {a: c}"},
	{"Service", "", "spec: {ports: [{port: 1}]}", "ports", "clusterIP: None, ports"},
	{"Service", "", "spec: {clusterIP: None, ports: [{port: 1}]}", "clusterIP: None, ", ""},
	{"Service", "", "spec: {type: ExternalName, externalName: a.example}", "type: ExternalName, externalName: a.example", "clusterIP: None, ports: [{port: 1}]"},
	{"PriorityClass", "value", "value: 1", "1", "2"},
	{"PriorityClass", "preemptionPolicy", "value: 1", "1", "1, preemptionPolicy: Never"},
	{"PriorityClass", "", "value: 1", "1", "1, preemptionPolicy: PreemptLowerPriority"},
	{"CustomResourceDefinition", "spec.scope", crdStart + "scope: Cluster, names: {plural: PLURAL, kind: APLURAL}}", "Cluster", "Namespaced"},
	{"CustomResourceDefinition", "spec.names.kind", crdStart + "scope: Cluster, names: {plural: PLURAL, kind: APLURAL}}", "kind: A", "kind: B"},
}

func TestImmutableFieldsAgreeWithTheServer(t *testing.T) {
	untested := map[string]bool{}
	for _, row := range kinds.All() {
		for _, field := range row.Immutable {
			if !field.Unwritten {
				untested[row.Name+" "+field.Path] = true
			}
		}
	}
	for i, tt := range updates {
		delete(untested, tt.kind+" "+tt.field)
		t.Run(tt.kind+" "+tt.field, func(t *testing.T) {
			name := fmt.Sprintf("update%ds", i)
			body := strings.ReplaceAll(tt.body, "PLURAL", name)
			if tt.kind == "CustomResourceDefinition" {
				name += ".example.com"
			}
			before, after := object(t, tt.kind, name, body), object(t, tt.kind, name, strings.Replace(body, tt.old, tt.new, 1))
			api := testenv.CommonCluster(t).Client
			apply := func(m *payload.Manifest) error {
				desired := testenv.Object(t, string(m.JSON()))
				if live := testenv.CommonCluster(t).Get(t, m.APIVersion, m.ID.Kind, m.ID.Namespace, m.ID.Name); live != nil {
					kinds.Lookup(kinds.GVKOf(m)).KeepUnwritten(desired.Object, live.Object)
				}
				return api.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(desired), client.FieldOwner("test"))
			}
			if err := apply(before); err != nil {
				t.Fatal(err)
			}
			if tt.kind == "CustomResourceDefinition" {
				establish(t, before)
			}
			if err := apply(after); apierrors.IsInvalid(err) != (tt.field != "") || err != nil && !apierrors.IsInvalid(err) {
				t.Errorf("the server answers %v", err)
			}
			if got := fmt.Sprint(kinds.Lookup(kinds.GVKOf(after)).ImmutableChanges(before, after)); got != "["+tt.field+"]" {
				t.Errorf("predicted %s", got)
			}
		})
	}
	if len(untested) > 0 {
		t.Errorf("no case for %v", slices.Sorted(maps.Keys(untested)))
	}
}

// genericHandlerWrites does the comparison of the CVO's generic handler.
func genericHandlerWrites(t *testing.T, m *payload.Manifest, live *unstructured.Unstructured) bool {
	written, stored := testenv.Object(t, string(m.JSON())).Object, maps.Clone(live.Object)
	if _, has := written["status"]; has && stored["status"] == nil {
		return true
	}
	for _, ignored := range []string{"apiVersion", "kind", "metadata", "status"} {
		delete(written, ignored)
		delete(stored, ignored)
	}
	return !reflect.DeepEqual(written, stored)
}

// confirm creates m and holds the prediction against what the server stored.
func confirm(t *testing.T, m *payload.Manifest, predicted []kinds.Rewrite) bool {
	t.Helper()
	live := create(t, m)
	loops := genericHandlerWrites(t, m, live)
	if loops != (len(predicted) > 0) {
		t.Errorf("%s: predicted %v, but the server stored %v", m.JSON(), predicted, live.Object)
	}
	if err := testenv.CommonCluster(t).Client.Delete(t.Context(), live); err != nil {
		t.Fatal(err)
	}
	return loops
}

const widgetCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
 spec: {group: example.com, scope: Cluster, names: {plural: widgets, kind: Widget}, versions: [{name: v1, served: true, storage: true,
  subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, properties: {status: {type: object}, spec: {type: object, properties: {
   size: {type: integer, x-kubernetes-validations: [{rule: self == oldSelf}]}, tags: {type: array, items: {type: string}},
   free: {type: object, x-kubernetes-preserve-unknown-fields: true}, byName: {type: object, additionalProperties: {type: string}},
   parts: {type: array, items: {type: object, properties: {mode: {type: string, default: auto}}}}}}}}}}]}}`

func widget(t *testing.T, name, body string) *payload.Manifest {
	return parse(t, "{apiVersion: example.com/v1, kind: Widget, metadata: {name: "+name+"}, "+body+"}")
}

func widgets(t *testing.T) *kinds.CRD {
	crd, err := kinds.NewCRD(parse(t, widgetCRD))
	if err != nil {
		t.Fatal(err)
	}
	establish(t, crd.Manifest)
	return crd
}

func TestImmutableRuleOfACRDAgreesWithTheServer(t *testing.T) {
	crd, before := widgets(t), widget(t, "fixed", "spec: {size: 1}")
	live := create(t, before)
	for body, want := range map[string]string{"spec: {size: 2}": "[spec.size]", "spec: {size: 1, tags: [a]}": "[]", "spec: {}": "[]"} {
		after := widget(t, "fixed", body)
		live.Object["spec"] = testenv.Object(t, string(after.JSON())).Object["spec"]
		err := testenv.CommonCluster(t).Client.Update(t.Context(), live.DeepCopy(), client.DryRunAll)
		if got := fmt.Sprint(crd.ImmutableChanges(before, after)); got != want || (err == nil) != (want == "[]") {
			t.Errorf("%s: predicted %s, the server answers %v", body, got, err)
		}
	}
}

func TestHotLoopsAgreeWithTheServer(t *testing.T) {
	const rule = `resourceRules: [{apiGroups: [none.example], apiVersions: [v1], operations: [CREATE], resources: [x]`
	const settled = `{matchPolicy: Exact, namespaceSelector: {}, objectSelector: {}, ` + rule + `, scope: "*"}]}`
	for _, tt := range []struct{ kind, body, want string }{
		{"NetworkPolicy", "spec: {podSelector: {}, policyTypes: [Ingress]}", "[]"},
		{"NetworkPolicy", "spec: {podSelector: {}, policyTypes: [Ingress], ingress: [{}]}", "[]"},
		{"NetworkPolicy", "spec: {podSelector: {}, policyTypes: [Ingress], ingress: []}", "[spec.ingress]"},
		{"NetworkPolicy", "spec: {podSelector: {matchLabels: {}}, policyTypes: [Ingress], egress: null}", "[spec.egress spec.podSelector.matchLabels]"},
		{"NetworkPolicy", "spec: {policyTypes: [Ingress]}", "[spec.podSelector]"},
		{"NetworkPolicy", "spec: {podSelector: {}, ingress: [{ports: [{port: 1}]}]}", "[spec.policyTypes spec.ingress[0].ports[0].protocol]"},
		{"NetworkPolicy", "spec: {podSelector: {}, policyTypes: [Ingress]}, status: {}", "[status]"},
		{"Secret", "type: Opaque, data: {a: YQ==}", "[]"},
		{"Secret", "data: {a: YQ==}", "[type]"},
		{"Secret", "type: Opaque, stringData: {a: b}", "[stringData]"},
		{"PriorityClass", "value: 1, preemptionPolicy: Never", "[]"},
		{"PriorityClass", "value: 1, globalDefault: false, colour: red", "[colour globalDefault preemptionPolicy]"},
		{"PodDisruptionBudget", "spec: {maxUnavailable: 1, selector: {}}, status: {}", "[]"},
		{"FlowSchema", "spec: {priorityLevelConfiguration: {name: exempt}, matchingPrecedence: 9}", "[]"},
		{"FlowSchema", "spec: {priorityLevelConfiguration: {name: exempt}}", "[spec.matchingPrecedence]"},
		{"PriorityLevelConfiguration", "spec: {type: Limited, limited: {nominalConcurrencyShares: 1, lendablePercent: 0, limitResponse: {type: Reject}}}", "[]"},
		{"PriorityLevelConfiguration", "spec: {type: Limited, limited: {nominalConcurrencyShares: 1, limitResponse: {type: Reject}}}", "[spec.limited.lendablePercent]"},
		{"ValidatingAdmissionPolicy", `spec: {failurePolicy: Ignore, validations: [{expression: "true"}], matchConstraints: ` + settled + "}", "[]"},
		{"ValidatingAdmissionPolicy", `spec: {validations: [{expression: "true"}], matchConstraints: ` + settled + "}", "[spec.failurePolicy]"},
		{"ValidatingAdmissionPolicyBinding", "spec: {policyName: p, validationActions: [Warn]}", "[]"},
		{"ValidatingAdmissionPolicyBinding", "spec: {policyName: p, validationActions: [Warn], matchResources: " + strings.Replace(settled, `, scope: "*"`, "", 1) + "}",
			"[spec.matchResources.resourceRules[0].scope]"},
		{"Widget", "spec: {size: 0, tags: [], free: {a: {b: null}}, byName: {a: b}, parts: [{mode: x}]}", "[]"},
		{"Widget", "spec: {parts: [{}], colour: red, size: null}", "[spec.colour spec.parts[0].mode spec.size]"},
		{"Widget", "spec: {}, status: {}", "[status]"},
	} {
		var m *payload.Manifest
		var predicted []kinds.Rewrite
		if tt.kind == "Widget" {
			m = widget(t, "loop", tt.body)
			_, predicted = widgets(t).Check(m)
		} else {
			m = object(t, tt.kind, "loop", tt.body)
			predicted = kinds.Lookup(kinds.GVKOf(m)).Rewrites(m)
		}
		confirm(t, m, predicted)
		var fields []kinds.Path
		for _, r := range predicted {
			fields = append(fields, r.Path)
		}
		if got := fmt.Sprint(fields); got != tt.want {
			t.Errorf("%s {%s}: predicted %s, want %s", tt.kind, tt.body, got, tt.want)
		}
	}
}

func TestHotLoopsOfARealPayloadAgreeWithTheServer(t *testing.T) {
	p, err := payload.Load(os.DirFS(testenv.Shared(t, "payload-2026")), payload.Options{})
	if err != nil {
		t.Fatal(err)
	}
	selection, err := p.Select(payload.Target{})
	if err != nil {
		t.Fatal(err)
	}
	crds, established := kinds.Define(selection.Included), map[*kinds.CRD]bool{}
	tried, loops := 0, 0
	for _, m := range selection.Included {
		row := kinds.Lookup(kinds.GVKOf(m))
		if row.CVOTyped || m.CreateOnly() || m.Deletes() || row.Type == nil && crds.Of(m) == nil {
			continue
		}
		if m.ID.Namespace != "" { // the payload does not define every namespace that it uses
			o := testenv.Object(t, string(m.JSON()))
			o.SetNamespace("default")
			text, _ := o.MarshalJSON()
			m = parse(t, string(text))
		}
		var predicted []kinds.Rewrite
		if row.Type != nil {
			predicted = row.Rewrites(m)
		} else {
			crd := crds.Of(m)[0]
			if !established[crd] {
				establish(t, crd.Manifest)
				established[crd] = true
			}
			_, predicted = crd.Check(m)
		}
		if tried++; confirm(t, m, predicted) {
			loops++
		}
	}
	if tried < 150 || loops != 5 {
		t.Errorf("%d of %d objects loop, want 5 of at least 150", loops, tried)
	}
}
