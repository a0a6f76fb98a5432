package gate

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/openshift"
)

var demo = map[string]string{
	"metadata/annotations.yaml": `annotations:
  operators.operatorframework.io.bundle.mediatype.v1: registry+v1
  operators.operatorframework.io.bundle.manifests.v1: manifests/
  operators.operatorframework.io.bundle.metadata.v1: metadata/
  operators.operatorframework.io.bundle.package.v1: demo
  operators.operatorframework.io.bundle.channels.v1: stable
  operators.operatorframework.io.bundle.channel.default.v1: fast
  com.redhat.openshift.versions: v4.12
`,
	"metadata/dependencies.yaml": "dependencies: []",
	"metadata/properties.yaml":   `properties: [{type: olm.maxOpenShiftVersion, value: "4.30"}]`,
	"manifests/csv.yaml": `apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: demo.v1.1.0
  annotations:
    alm-examples: '[{"apiVersion": "example.com/v1", "kind": "Widget"}]'
    olm.skipRange: <1.1.0
spec:
  version: 1.1.0
  replaces: demo.v1.0.0
  displayName: Demo
  minKubeVersion: 1.20.0
  installModes: [{type: AllNamespaces, supported: true}, {type: OwnNamespace, supported: false}]
  customresourcedefinitions: {owned: [{name: widgets.example.com, kind: Widget, version: v1}]}
  relatedImages: [{name: helper, image: "registry.example/helper:1"}]
  install:
    strategy: deployment
    spec:
      permissions: [{serviceAccountName: op, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}]
      deployments:
      - name: op
        spec:
          selector: {matchLabels: {app: op}}
          template:
            metadata: {labels: {app: op, tier: control}}
            spec: {containers: [{name: main, image: "registry.example/op:1"}]}
  webhookdefinitions:
  - {type: ValidatingAdmissionWebhook, generateName: v.example.com, deploymentName: op, sideEffects: None,
    admissionReviewVersions: [v1], rules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [a]}]}
  - {type: ConversionWebhook, generateName: c.example.com, conversionCRDs: [widgets.example.com], deploymentName: "op",
    sideEffects: "None", admissionReviewVersions: ["v1"]}
`,
	"manifests/crd.yaml": `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`,
	"manifests/map.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}",
}

// judge returns the severity and rule of each finding in the demo bundle, with pairs of old and new text replaced.
// A pair that starts with a file name adds that file.
func judge(t *testing.T, opts Options, edits ...string) (string, []diag.Finding) {
	t.Helper()
	fsys := fstest.MapFS{}
	for name, text := range demo {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	for pair := range slices.Chunk(edits, 2) {
		if strings.HasPrefix(pair[0], "manifests/") || strings.HasPrefix(pair[0], "metadata/") {
			fsys[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
			continue
		}
		matches := 0
		for _, file := range fsys {
			matches += strings.Count(string(file.Data), pair[0])
			file.Data = []byte(strings.Replace(string(file.Data), pair[0], pair[1], 1))
		}
		if matches != 1 {
			t.Fatalf("%q is in the bundle %d times", pair[0], matches)
		}
	}
	found := Validate(fsys, opts)
	var list []string
	for _, f := range found {
		list = append(list, fmt.Sprintf("%s %s", f.Severity, f.Rule))
	}
	slices.Sort(list)
	return strings.Join(list, ", "), found
}

func dependency(text string) []string {
	return []string{"dependencies: []", "dependencies: [" + text + "]"}
}

func renameDeployment(length int) []string {
	name := strings.Repeat("a", length)
	return []string{
		"- name: op", "- name: " + name, "deploymentName: op", "deploymentName: " + name,
		`deploymentName: "op"`, "deploymentName: " + name,
	}
}

func converting(service string) []string {
	return []string{"  scope:", "  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], " +
		"clientConfig: {service: {namespace: a, name: " + service + "}}}}\n  scope:"}
}

// noise returns a ConfigMap whose packed size is close to n.
func noise(n int) []string {
	data := make([]byte, n*3/4)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return []string{"manifests/noise.json", `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "noise"}, "x": {"a": "` +
		base64.StdEncoding.EncodeToString(data) + `"}}`}
}

const oldRole = "{apiVersion: rbac.authorization.k8s.io/v1beta1, kind: Role, metadata: {name: old}}"

func TestOneFaultGivesOneFinding(t *testing.T) {
	for want, cases := range map[string][][]string{
		"": {
			nil,
			{"1.20.0", "v1.20.0"},
			renameDeployment(55),
			{"kind: Widget, version: v1}", "kind: Widget, version: v1, group: example.com}"},
			{"{name: settings}", "{name: settings, namespace: elsewhere}"},
			{`"4.30"`, "4.18"},
			{"manifests/role.yaml", "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: 'a:B'}}"},
			dependency("{type: olm.label, value: {label: a}}"),
			{"{name: main, ", "{name: main, volumeMounts: [{name: cert, mountPath: /tmp/k8s-webhook-server/serving-certs/}], "},
			{"spec: {containers:", "spec: {serviceAccountName: op, containers:"},
			{"spec: {containers:", "spec: {serviceAccountName: settings, containers:", "kind: ConfigMap", "kind: ServiceAccount"},
		},
		"error bundle-annotations": {
			{"registry+v1", "plain"}, {"v1: stable", `v1: ""`}, {"v1: fast", "v1:"}, {"v1: stable", "v1: [stable, fast]"},
			{"  operators.operatorframework.io.bundle.metadata.v1: metadata/\n", ""},
		},
		"warning invalid-deployment": {{"spec: {containers:", "spec: {serviceAccountName: other, containers:"}},
		"warning bundle-annotations": {{"metadata/annotations.yaml", "", "metadata/annotations.yml", demo["metadata/annotations.yaml"]}},
		"warning invalid-edge":       {{"olm.skipRange: <1.1.0", "olm.skipRange: '>1.1.0 <1.0.0'"}},
		"warning openshift-version":  {{"v4.12", "v4.12,v4.13"}},
		"error invalid-dependency": {
			dependency("{type: olm.package, value: {packageName: a, version: ^1.0}}"),
			dependency("{type: olm.package, value: {packageName: a}}"),
			dependency("{type: olm.package, value: {packageName: a, version: '>2.0.0 <1.0.0'}}"),
			dependency("{type: olm.gvk, value: {group: a, kind: A}}"),
			dependency("{type: olm.label, value: {}}"),
			dependency("{type: olm.constraint, value: {failureMessage: a}}"),
			dependency("{type: olm.other, value: {}}"),
			dependency("{type: olm.constraint, value: {cel: {rule: 'properties.exists(p, true'}}}"),
		},
		"note olmv1-refuses": {
			dependency("{type: olm.package, value: {packageName: a, version: '>=1.0.0'}}"),
			dependency("{type: olm.constraint, value: {all: {constraints: [{gvk: {group: a, kind: A, version: v1}}]}}}"),
			{"version: v1}]}", "version: v1}], required: [{name: a.example.com, kind: A, version: v1}]}"},
			{"  install:", "  apiservicedefinitions: {owned: [{name: a, group: a.example, kind: A, version: v1, deploymentName: op}]}\n  install:"},
			{"apiGroups: [example.com]", "apiGroups: [olm.operatorframework.io]"},
		},
		"note invalid-dependency, note olmv1-refuses": {dependency("{type: olm.constraint, value: {cel: {rule: 'true'}}}")},
		"error malformed-bundle":                      {{"dependencies: []", "dependencies: a: b"}, {"1.20.0", "1.20"}},
		"error max-openshift-version": {
			{`"4.30"`, "4.20"}, {`"4.30"`, "5.0"}, {`"4.30"`, "4.2"}, {`"4.30"`, "4.18.1"},
			{"    olm.skipRange", `    olm.properties: '[{"type": "olm.maxOpenShiftVersion", "value": "4.19"}]'` + "\n    olm.skipRange"},
			{"metadata/properties.yaml", "", "    olm.skipRange",
				`    olm.properties: '[{"type": "olm.maxOpenShiftVersion", "value": 4.20}]'` + "\n    olm.skipRange"},
		},
		"note max-openshift-version": {{`"4.30"`, "v4.18"}, {"    olm.skipRange", "    olm.maxOpenShiftVersion: '4.18'\n    olm.skipRange"}},
		"error invalid-csv": {
			{"  displayName: Demo\n", ""}, {"apiVersion: operators.coreos.com/v1alpha1\n", ""}, {"1.20.0", `"1.20"`},
			{"1.20.0", "4.12.0"}, {"strategy: deployment", "strategy: helm"}, {"olm.skipRange", "olm.skiprange"},
			{"name: demo.v1.1.0", "name: " + strings.Repeat("a", 64)}, {"replaces: demo.v1.0.0", "skips: demo.v1.0.0"},
		},
		"error install-modes": {
			{"AllNamespaces, supported: true", "AllNamespaces, supported: false"}, {"type: OwnNamespace", "type: AllNamespaces"},
		},
		"error invalid-examples": {
			{`"Widget"}]`, `"Widget"},]`}, {`"example.com/v1"`, `"example.com/v2"`}, {`[{"apiVersion"`, `[1, {"apiVersion"`},
		},
		"error invalid-edge":  {{"demo.v1.0.0", "demo.v1.1.0"}, {"demo.v1.0.0", "demo.v1.0.0+1"}, {"<1.1.0", "<v1.1"}},
		"error related-image": {{"registry.example/helper:1", ""}, {"registry.example/op:1", "${IMAGE}"}},
		"error invalid-deployment": {
			{"{app: op}}", "{app: other}}"}, {"{matchLabels: {app: op}}", "{}"}, {"tier: control", "tier: a/b"}, {"name: main", "name: Main"},
			{"{name: main, ", "{name: main, volumeMounts: [{name: data, mountPath: /data}], "}, {"registry.example/op:1", ""},
			{"{name: main, ", "{name: main, ports: [{containerPort: 1, name: far-too-long-for-a-port}], "},
			{"serviceAccountName: op", "serviceAccountName: Op"},
			{"          selector:", "          strategy: {type: Recreate, rollingUpdate: {}}\n          selector:"},
			renameDeployment(56),
			{", verbs: [get]", ""}, {`apiGroups: [""], `, ""}, {`apiGroups: [""], resources: [pods]`, "nonResourceURLs: [/a]"},
		},
		"error invalid-webhook": {
			{"sideEffects: None,", ""}, {"sideEffects: None,", "sideEffects: Some,"}, {"v.example.com", "c.example.com"},
			{"v.example.com", "validate"}, {"deploymentName: op", "deploymentName: other"}, {"[example.com]", `["*"]`},
			{"[example.com]", "[operators.coreos.com]"}, {"supported: false", "supported: true"},
			{"sideEffects: None,", "sideEffects: None, failurePolicy: fail,"}, {"sideEffects: None,", "sideEffects: None, webhookPath: a,"},
			{"[CREATE]", "[CREATE, PATCH]"}, {"apiVersions: [v1], ", ""}, {"sideEffects: None,", "sideEffects: None, containerPort: 70000,"},
			{"ValidatingAdmissionWebhook", "MutatingAdmissionWebhook, reinvocationPolicy: never"},
			{"admissionReviewVersions: [v1]", "admissionReviewVersions: [v2]"},
			{"[widgets.example.com]", "[]"}, {"[widgets.example.com]", "[other.example.com]"},
		},
		"warning conversion-defined-twice": {converting("webhook-service")},
		"note conversion-defined-twice":    {converting("op-service")},
		"note olmv1-refuses, warning conversion-defined-twice": {
			{"[widgets.example.com]", "[widgets.example.com, widgets.example.com]"},
		},
		"error invalid-crd": {{"storage: true", "storage: false"}, {"{type: object}", "{}"}, {"{type: object}", "{type: [a]}"}},
		"error invalid-object": {
			{"name: settings", "name: Settings"}, {"name: settings", "name: a, labels: {a: 'b c'}"},
			{"settings}", "settings}, data: {a: 1}"}, {"settings}", "settings}, data: {a/b: c}"}, {"kind: ConfigMap", "kind: Service"},
			{"manifests/role.yaml", strings.Replace(oldRole, "v1beta1", "v2", 1)},
			{"manifests/role.yaml", "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: a}}"},
		},
		"warning invalid-object": {{"manifests/again.yaml", demo["manifests/map.yaml"]}},
		"error unsupported-kind": {{"kind: ConfigMap", "kind: Job"}, {"kind: ConfigMap", "kind: PodMonitor"}},
		"warning removed-api":    {{"manifests/role.yaml", oldRole}},
		"error removed-api":      {{"manifests/role.yaml", oldRole, "1.20.0", "1.22.0"}},
		"error ignored-manifest": {
			{"manifests/README.md", "Some words."}, {"manifests/empty.yaml", ""}, {"manifests/.keep", ""}, {"manifests/more/a.yaml", ""},
		},
		"warning ignored-manifest": {{"manifests/map.yaml", demo["manifests/map.yaml"] + "\n---\n" + oldRole}},
		"error cannot-unpack":      {noise(maxPacked + 9000), {"v1: manifests/", "v1: deploy/"}, {"metadata/more/a.yaml", ""}, {"metadata/map.yaml", "a: b"}},
		"warning cannot-unpack":    {noise(maxPacked - 50000), {"manifests/a:b.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: a}}"}},
	} {
		for _, edits := range cases {
			if got, found := judge(t, Options{}, edits...); got != want {
				t.Errorf("%.200q: got %q, want %q: %v", edits, got, want, found)
			}
		}
	}
}

func TestACSVWithNothingToRun(t *testing.T) {
	csv, _, _ := strings.Cut(demo["manifests/csv.yaml"], "  install:")
	for install, want := range map[string]string{
		"":                                  "error invalid-csv",
		"  install: {strategy: deployment}": "error invalid-csv",
		"  install: {strategy: deployment, spec: {deployments: []}}": "warning invalid-csv",
	} {
		if got, found := judge(t, Options{}, "manifests/csv.yaml", csv+install); got != want {
			t.Errorf("%q: got %q, want %q: %v", install, got, want, found)
		}
	}
}

func TestOptionsRaiseSeverities(t *testing.T) {
	on := func(minor uint64) Options { return Options{OpenShift: openshift.Version{Major: 4, Minor: minor}} }
	role := []string{"manifests/role.yaml", oldRole, "v4.12", "v4.6"}
	for _, c := range []struct {
		opts  Options
		edits []string
		want  string
	}{
		{Options{OLMv1: true}, nil, ""},
		{Options{OLMv1: true}, dependency("{type: olm.gvk, value: {group: a, kind: A, version: v1}}"), "error olmv1-refuses"},
		{Options{OLMv1: true}, []string{`"4.30"`, "v4.18"}, "error max-openshift-version"},
		{Options{OLMv1: true}, role, "error removed-api"},
		{on(8), role, "warning removed-api"},
		{on(9), role, "error removed-api"},
		{on(17), []string{"1.20.0", "1.30.0"}, ""},
		{on(16), []string{"1.20.0", "1.30.0"}, "error openshift-version"},
		{on(11), nil, "warning openshift-version"},
		{on(19), []string{`"4.30"`, `"4.18"`}, "warning openshift-version"},
	} {
		if got, found := judge(t, c.opts, c.edits...); got != c.want {
			t.Errorf("%+v, %q: got %q, want %q: %v", c.opts, c.edits, got, c.want, found)
		}
	}
}

func TestFindingsNameTheTrueCause(t *testing.T) {
	for want, edits := range map[string][]string{
		"limits.memory has an invalid value":  {"{name: main, ", "{name: main, resources: {limits: {memory: 100MB}}, "},
		"data.a is not valid base64":          {"kind: ConfigMap", "kind: Secret, data: {a: 'b c'}"},
		"but that CRD defines only Widget v2": {"[{name: v1, served", "[{name: v2, served"},
	} {
		if _, found := judge(t, Options{}, edits...); len(found) != 1 || !strings.HasSuffix(found[0].Message, want) {
			t.Errorf("want %q, got %v", want, found)
		}
	}
}
