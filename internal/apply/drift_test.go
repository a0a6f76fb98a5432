package apply_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/purser/purser/internal/apply"
)

func TestDriftAndManifestChanges(t *testing.T) {
	const (
		pod     = "/spec/template/spec"
		account = `{apiVersion: v1, kind: ServiceAccount, metadata: {name: a, namespace: NS}, automountServiceAccountToken: false}`
		secret  = `{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: NS}, stringData: {a: b, c: d}}`
	)
	for name, c := range map[string]struct {
		manifest, patch string
		old, new        string // an edit of the manifest
		fields          []string
	}{
		"edited label":           {manifest: configMap, patch: `[{"op":"replace","path":"/metadata/labels/app","value":"b"}]`, fields: []string{"metadata.labels.app"}},
		"removed false":          {manifest: account, patch: `[{"op":"remove","path":"/automountServiceAccountToken"}]`, fields: []string{"automountServiceAccountToken"}},
		"longer atomic list":     {manifest: deployment, patch: `[{"op":"add","path":"` + pod + `/containers/0/args/-","value":"c"}]`, fields: []string{"spec.template.spec.containers[name=web].args"}},
		"reordered containers":   {manifest: deployment, patch: `[{"op":"move","from":"` + pod + `/containers/0","path":"` + pod + `/containers/1"}]`, fields: []string{"spec.template.spec.containers"}},
		"another's key stays":    {manifest: configMap, patch: `[{"op":"add","path":"/data/more","value":"x"}]`},
		"another's item stays":   {manifest: deployment, patch: `[{"op":"add","path":"` + pod + `/containers/0","value":{"name":"sidecar","image":"registry.invalid/s"}}]`},
		"dropped label":          {manifest: configMap, old: "{app: a}", new: "{}", fields: []string{"metadata.labels"}},
		"dropped container":      {manifest: deployment, old: "- {name: old, image: registry.invalid/old}", fields: []string{"spec.template.spec.containers[name=old]"}},
		"dropped key of Secret":  {manifest: secret, old: ", c: d", fields: []string{"data.c"}},
		"dropped part of atomic": {manifest: widgetCRD, old: ", properties: {size: {type: integer}}", fields: []string{"spec.versions[name=v1].schema.openAPIV3Schema.properties.spec.properties"}},
		"added zero in atomic":   {manifest: widgetCRD, old: "type: integer", new: "type: integer, minimum: 0", fields: []string{"spec.versions[name=v1].schema.openAPIV3Schema.properties.spec.properties.size.minimum"}},
		"another protocol":       {manifest: deployment, old: "80}", new: "80, protocol: UDP}", fields: []string{"spec.template.spec.containers[name=web].ports[0].protocol"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.apply(f.objects(c.manifest)...)
			if c.patch != "" {
				f.patch("someone", c.manifest, c.patch)
			}
			f.audit.Reset()
			next := f.objects(strings.Replace(c.manifest, c.old, c.new, 1))
			if got := f.apply(next...)[0].Fields; !slices.Equal(got, c.fields) {
				t.Errorf("fields = %v, want %v", got, c.fields)
			}
			f.wantRequests(len(c.fields), len(c.fields))
			f.wantActions(f.apply(next...), apply.Unchanged)
			f.wantRequests(0, 0)
		})
	}
}

func TestWhatAMergeWouldMakeInvalidIsDisplaced(t *testing.T) {
	const (
		service = `{apiVersion: v1, kind: Service, metadata: {name: a, namespace: NS}, spec: {ports: [{name: web, port: 80}]}}`
		volume  = "/spec/template/spec/volumes/0"
		web     = "/spec/template/spec/containers/0"
		budget  = `{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: a, namespace: NS}, spec: {minAvailable: 1}}`
		binding = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: NS},
  spec: {policyName: NS, validationActions: [Deny]}}`
	)
	confined := strings.Replace(deployment, "args:", "securityContext: {allowPrivilegeEscalation: false}, resources: {requests: {cpu: 2}}, args:", 1)
	for name, c := range map[string]struct{ manifest, patch, next, gone, kept string }{
		"renumbered port": {
			manifest: service, next: service, gone: "port:81", kept: "port:99",
			patch: `[{"op":"replace","path":"/spec/ports","value":[{"name":"web","port":81},{"name":"theirs","port":99}]}]`,
		},
		"volume of another type": {
			manifest: deployment, next: deployment, gone: "emptyDir", kept: "configMap",
			patch: `[{"op":"replace","path":"` + volume + `","value":{"name":"cache","emptyDir":{}}}]`,
		},
		"softened binding": {
			manifest: binding, next: binding, gone: "Warn", kept: "Deny",
			patch: `[{"op":"replace","path":"/spec/validationActions","value":["Warn"]}]`,
		},
		"budget turned round": {
			manifest: budget, next: budget, gone: "maxUnavailable", kept: "minAvailable",
			patch: `[{"op":"replace","path":"/spec","value":{"maxUnavailable":1}}]`,
		},
		"container made privileged": {
			manifest: confined, next: confined, gone: "privileged", kept: "allowPrivilegeEscalation:false",
			patch: `[{"op":"replace","path":"` + web + `/securityContext","value":{"privileged":true}}]`,
		},
		"limit below the request": {
			manifest: confined, next: confined, gone: "limits", kept: "cpu:2",
			patch: `[{"op":"replace","path":"` + web + `/resources","value":{"limits":{"cpu":"1"},"requests":{"cpu":"1"}}}]`,
		},
		"defaults of the old strategy": {
			manifest: deployment, next: deployment + "\n  strategy: {type: Recreate}", gone: "maxSurge", kept: "Recreate", patch: "[]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.apply(f.objects(c.manifest)...)
			f.patch("someone", c.manifest, c.patch)
			f.wantActions(f.apply(f.objects(c.next)...), apply.Changed)
			if spec := fmt.Sprint(f.live(c.manifest).Object["spec"]); strings.Contains(spec, c.gone) || !strings.Contains(spec, c.kept) {
				t.Errorf("want %s and not %s in %s", c.kept, c.gone, spec)
			}
			f.wantActions(f.apply(f.objects(c.next)...), apply.Unchanged)
		})
	}
}

func TestWhatTheServerRewritesIsNoChange(t *testing.T) {
	f := newFixture(t)
	objects := f.objects(`
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: deny, namespace: NS}
spec: {podSelector: {}, ingress: [], egress: [{ports: [{port: 53}]}]}`)
	f.apply(objects...)
	f.wantRequests(1, 1)
	engine := f.engine(apply.Options{})
	for range 3 {
		f.wantActions(engine.Converge(f.Context(), objects), apply.Unchanged)
	}
	f.wantRequests(0, 1)
}

func TestTextSurvivesTheServersYAMLParser(t *testing.T) {
	f := newFixture(t)
	const text = "a\u0085b\u2028c\u007fd\ufeff<&>é😀\t"
	objects := f.objects(configMap)
	objects[0].Desired.Object["data"] = map[string]any{"text": text}
	f.apply(objects...)
	if got, _, _ := unstructured.NestedString(f.live(configMap).Object, "data", "text"); got != text {
		t.Errorf("stored %q, want %q", got, text)
	}
}

func TestTakeoverRemovesOnlyWhatThePredecessorLeft(t *testing.T) {
	f := newFixture(t)
	f.create("predecessor", strings.Replace(deployment, "name: web, namespace", "labels: {kept: a}, name: web, namespace", 1))
	f.patch("someone", deployment, `[{"op":"add","path":"/spec/template/spec/volumes/-","value":{"name":"theirs","emptyDir":{}}}]`)
	objects := f.objects(strings.NewReplacer("- {name: old, image: registry.invalid/old}", "", "configMap: {name: cache}", "emptyDir: {}").Replace(deployment))
	objects[0].Takeover = &apply.Takeover{
		From:  func(w apply.Writer) bool { return w.Name == "predecessor" },
		Field: func(path []string) bool { return path[0] == "spec" },
	}
	f.wantActions(f.apply(objects...), apply.Changed)

	live := f.live(deployment)
	containers, _, _ := unstructured.NestedSlice(live.Object, "spec", "template", "spec", "containers")
	volumes, _, _ := unstructured.NestedSlice(live.Object, "spec", "template", "spec", "volumes")
	const want = "[map[emptyDir:map[] name:cache] map[emptyDir:map[] name:theirs]]"
	if len(containers) != 1 || fmt.Sprint(volumes) != want || live.GetLabels()["kept"] != "a" {
		t.Errorf("containers %v, volumes %v, labels %v", containers, volumes, live.GetLabels())
	}
	f.audit.Reset()
	f.wantActions(f.apply(objects...), apply.Unchanged)
	f.wantRequests(0, 0)
}
