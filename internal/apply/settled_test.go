package apply_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purser/purser/internal/apply"
)

// randomDeployment has a part of each shape that server-side apply knows: a map,
// a keyed list, a set, an atomic list, an atomic struct, and zero values.
func randomDeployment(choices []int) string {
	options := [][]string{
		{``, `labels: {a: "1"},`, `labels: {a: "2", b: ""},`},
		{``, `finalizers: [example.com/a],`, `finalizers: [example.com/b, example.com/a],`},
		{``, `hostNetwork: false,`, `hostNetwork: true,`},
		{``, `automountServiceAccountToken: null,`, `automountServiceAccountToken: false,`},
		{``, `tolerations: [],`, `tolerations: [{key: a}],`, `tolerations: [{key: a, effect: NoSchedule}],`},
		{``, `nodeSelector: {a: b},`, `nodeSelector: {a: b, c: d},`},
		{``, `env: [{name: A, value: "1"}, {name: B}],`, `env: [{name: B, value: "2"}, {name: A, value: "1"}],`,
			`env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}],`},
		{``, `resources: {},`, `resources: {limits: {cpu: 1000m}},`, `resources: {limits: {cpu: "1", memory: 1Gi}},`},
	}
	parts := make([]any, len(options))
	for i, o := range options {
		parts[i] = o[choices[i]%len(o)]
	}
	return strings.ReplaceAll(fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {%s %s name: web, namespace: NS},
		spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}},
		spec: {%s %s %s %s containers: [{%s %s name: web, image: registry.invalid/web}]}}}}`, parts...), "\t", " ")
}

// Whatever manifests and other writers do, the engine never calls an object
// done that a plain apply would still change, and never writes it twice.
func TestEngineAgreesWithTheServer(t *testing.T) {
	f := newFixture(t)
	engine, random := f.engine(apply.Options{}), rand.New(rand.NewPCG(1, 2))
	choices := make([]int, 8)
	for range 60 {
		// Mostly one small change, as only that can be taken for none.
		edited := append([]int{}, choices...)
		edited[random.IntN(len(edited))] = random.IntN(12)
		if live := f.live(deployment); live != nil && random.IntN(2) == 0 {
			edit := f.parse(randomDeployment(edited))
			edit.SetResourceVersion(live.GetResourceVersion())
			if err := f.cluster.Client.Update(f.Context(), edit, client.FieldOwner("someone")); err != nil {
				t.Fatal(err)
			}
		} else {
			choices = edited
		}
		text := randomDeployment(choices)
		if r := engine.Sync(f.Context(), f.objects(text)[0]); r.Err != nil {
			t.Fatalf("%v for %s", r.Err, text)
		}
		live, plain := f.live(text), f.parse(text)
		if err := f.cluster.Client.Apply(f.Context(), client.ApplyConfigurationFromUnstructured(plain),
			client.FieldOwner(apply.FieldManager), client.ForceOwnership, client.DryRunAll); err != nil {
			t.Fatal(err)
		}
		got := []any{live.Object["spec"], live.GetLabels(), live.GetFinalizers()}
		if want := []any{plain.Object["spec"], plain.GetLabels(), plain.GetFinalizers()}; !reflect.DeepEqual(got, want) {
			t.Fatalf("for %s\nthe cluster has %v\nand should have %v", text, got, want)
		}
		f.wantActions(f.apply(f.objects(text)...), apply.Unchanged)
	}
}
