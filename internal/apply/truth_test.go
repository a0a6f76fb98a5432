package apply_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/testenv"
)

const cvo = "cluster-version-operator"

func takingOver(objects []apply.Object) []apply.Object {
	objects[0].Takeover = &apply.Takeover{
		From:  func(w apply.Writer) bool { return w.Name == cvo || w.BeforeUs && w.Name != "kubectl-edit" },
		Field: func(path []string) bool { return path[0] != "metadata" },
	}
	return objects
}

// generate returns a Deployment. With flaws it may be invalid, or have another selector.
func generate(random *rand.Rand, name string, flaws bool) string {
	pick := func(flawed string, options ...string) string {
		if flaws && flawed != "" && random.IntN(10) == 0 {
			return flawed
		}
		return options[random.IntN(len(options))]
	}
	app := pick("other", "web")
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {%s name: %s, namespace: NS},
  spec: {%s selector: {matchLabels: {app: %s}}, template: {metadata: {labels: {app: %[4]s}},
  spec: {%s containers: [%s {%s %s %s name: web, image: registry.invalid/%s}]}}}}`,
		pick("", ``, `labels: {a: b},`), name,
		pick(`colour: red,`, ``, `strategy: {type: Recreate},`, `minReadySeconds: 5,`), app,
		pick("", ``, `volumes: [{name: v, emptyDir: {}}],`, `volumes: [{name: v, secret: {secretName: s}}, {name: w, emptyDir: {}}],`),
		pick(`{name: imageless},`, ``, `{name: side, image: registry.invalid/side},`),
		pick("", ``, `env: [{name: A, value: a}],`, `env: [{name: B}, {name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}],`),
		pick(`resources: {requests: {cpu: "-1"}},`, ``, `resources: {requests: {cpu: 2}},`, `resources: {limits: {cpu: 1, memory: 1Gi}},`),
		pick(`ports: [{containerPort: 70000}],`, ``, `ports: [{name: a, containerPort: 80}],`, `ports: [{name: a, containerPort: 81}],`),
		pick("", "one", "two"))
}

// writeAs writes an object as a manager would. The server may refuse it, which leaves the object as it was.
func (f *fixture) writeAs(manager, text string) {
	object, live := f.parse(text), f.live(text)
	switch {
	case manager == apply.FieldManager:
		f.engine(apply.Options{}).Sync(f.Context(), takingOver(f.objects(text))[0])
	case manager == "kubectl":
		_ = f.cluster.Client.Apply(f.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner(manager), client.ForceOwnership)
	case live == nil:
		f.create(manager, text)
	default:
		object.SetResourceVersion(live.GetResourceVersion())
		_ = f.cluster.Client.Update(f.Context(), object, client.FieldOwner(manager))
	}
}

func TestDryRunEqualsTheRun(t *testing.T) {
	f := newFixture(t)
	planner, runner := f.engine(apply.Options{}), f.engine(apply.Options{})
	random := rand.New(rand.NewPCG(3, 4))
	managers := []string{cvo, cvo, "kubectl", "kubectl-client-side-apply", "kubectl-edit", apply.FieldManager}
	seen := map[apply.Action]int{}
	for i := range 120 {
		name := fmt.Sprint("web", i)
		text := generate(random, name, true)
		for range 1 + random.IntN(3) {
			earlier := generate(random, name, false)
			f.writeAs(managers[random.IntN(len(managers))], earlier)
			if random.IntN(8) == 0 {
				text = earlier
			}
		}
		objects, before := takingOver(f.objects(text)), f.live(text)
		planned := planner.Plan(f.Context(), objects).Results[0]
		if !reflect.DeepEqual(f.live(text), before) {
			t.Fatalf("the dry run changed %s", name)
		}
		done := runner.Sync(f.Context(), objects[0])
		if planned.Action != done.Action || !slices.Equal(planned.Fields, done.Fields) || planned.Reason != done.Reason {
			t.Errorf("for %s\nplanned %s %v %s\nand did %s %v %s",
				text, planned.Action, planned.Fields, planned.Reason, done.Action, done.Fields, done.Reason)
		}
		seen[done.Action]++
		if after := f.live(text); done.Wrote() == reflect.DeepEqual(after, before) {
			t.Errorf("%s is %s, but went from\n%v to\n%v", name, done.Action, before, after)
		}
		if again := runner.Sync(f.Context(), objects[0]); again.Wrote() {
			t.Errorf("a second run changed %v of %s", again.Fields, text)
		}
	}
	if seen[apply.Changed] < 40 || seen[apply.Failed] < 20 || seen[apply.Unchanged] == 0 {
		t.Errorf("too little variety: %v", seen)
	}
}

func TestDryRunKnowsWhatATakeoverRemoves(t *testing.T) {
	const secret = `{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: NS}, data: {a: YQ==}}`
	mounted := strings.Replace(deployment, "args:", "volumeMounts: [{name: cache, mountPath: /c}], args:", 1)
	for name, c := range map[string]struct{ live, old, new, field, refusal string }{
		"a container":      {live: deployment, old: "- {name: old, image: registry.invalid/old}", field: "spec.template.spec.containers[name=old]"},
		"only defaults":    {live: deployment, field: "metadata.managedFields"},
		"a top field":      {live: secret, old: ", data: {a: YQ==}", field: "data"},
		"part of a CRD":    {live: strings.Replace(widgetCRD, "plural:", "shortNames: [NS], plural:", 1), old: "shortNames: [NS], ", field: "spec.names.shortNames"},
		"a mounted volume": {live: mounted, old: "- {name: cache, configMap: {name: cache}}", new: "- {name: b, emptyDir: {}}", refusal: `Not found: "cache"`},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.create(cvo, c.live)
			objects := takingOver(f.objects(strings.Replace(c.live, c.old, c.new, 1)))
			engine := f.engine(apply.Options{})
			for _, r := range []apply.Result{engine.Plan(f.Context(), objects).Results[0], engine.Sync(f.Context(), objects[0])} {
				if strings.Join(r.Fields, " ") != c.field || !strings.Contains(r.Reason, c.refusal) || (r.Reason == "") != (c.refusal == "") {
					t.Errorf("%s %v: %s; want %s", r.Action, r.Fields, r.Reason, cmp.Or(c.field, c.refusal))
				}
			}
		})
	}
}

func TestFailedWriteGivesFieldsBack(t *testing.T) {
	f := newFixture(t)
	f.create(cvo, deployment)
	f.patch("someone", deployment, `[{"op":"add","path":"/spec/minReadySeconds","value":3}]`)
	before := f.live(deployment)
	f.access = f.access.Proxy(t, func(r *http.Request) testenv.Fault {
		if testenv.IsWrite(r) && strings.Contains(r.Header.Get("Content-Type"), "apply-patch") {
			return testenv.ServerError
		}
		return testenv.NoFault
	}).Access
	objects := takingOver(f.objects(strings.Replace(deployment, "- {name: old, image: registry.invalid/old}", "", 1)))
	f.wantActions(f.engine(apply.Options{Attempts: 2}).Converge(f.Context(), objects), apply.Failed)
	after := f.live(deployment)
	if after.GetResourceVersion() == before.GetResourceVersion() {
		t.Error("no takeover was made")
	}
	for _, u := range []*unstructured.Unstructured{before, after} {
		u.SetResourceVersion("")
	}
	if !reflect.DeepEqual(after, before) {
		t.Errorf("it went from\n%v to\n%v", before, after)
	}
}

func TestBindingToANewRoleIsTried(t *testing.T) {
	const (
		role    = `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: new, namespace: NS}}`
		binding = `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: a, namespace: NS},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: new}}`
	)
	f := newFixture(t)
	f.create("someone", strings.Replace(binding, "name: new", "name: old", 1))
	f.wantActions(f.engine(apply.Options{}).Plan(f.Context(), f.objects(role, binding)).Results, apply.Created, apply.Failed)

	f.create("someone", `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: old, namespace: NS},
  rules: [{apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [get, create, patch]}]}`)
	f.patch("someone", binding, `[{"op":"add","path":"/subjects","value":[{"kind":"User","name":"`+f.name+`-limited"}]}]`)
	f.access = f.cluster.User(t, f.name+"-limited")
	testenv.Eventually(t, func() error {
		results := f.engine(apply.Options{}).Plan(f.Context(), f.objects(role, strings.Replace(binding, "name: a", "name: b", 1))).Results
		if !strings.HasPrefix(results[1].Reason, "not tried") {
			return fmt.Errorf("reason = %q", results[1].Reason)
		}
		return results.Err()
	})
}

func TestDryRunFailsWhatNoEarlierWriteCanHelp(t *testing.T) {
	for refusal, manifests := range map[string][]string{
		"does not serve":                {namespace, widget},
		"will not serve the version v2": {namespace, widgetCRD, strings.Replace(widget, "/v1", "/v2", 1)},
		`-new" not found`:               {widgetCRD, widget},
		"namespace is missing":          {widgetCRD, strings.Replace(widget, ", namespace: NS-new", "", 1)},
	} {
		t.Run(refusal, func(t *testing.T) {
			f := newFixture(t)
			results := f.engine(apply.Options{Permanent: apply.IsNotServed}).Plan(f.Context(), f.objects(manifests...)).Results
			if r := results[len(results)-1]; r.Action != apply.Failed || !strings.Contains(r.Reason, refusal) {
				t.Errorf("%s: %s", r.Action, r.Reason)
			}
		})
	}
}
