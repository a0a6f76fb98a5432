package rehearsal

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/payload/rollout"
	"github.com/purser/purser/internal/testenv"
	"github.com/purser/purser/payload"
)

func TestMain(m *testing.M) {
	defer testenv.StopCommonCluster()
	m.Run()
}

// files maps "LEVEL_COMPONENT_NAME" to a manifest. In that, "@" stands for a name
// that no other rehearsal uses, and "+" for the annotation of the default profile.
type files map[string]string

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

var uniqueNames atomic.Int32

func uniqueName() string { return fmt.Sprintf("u%d", uniqueNames.Add(1)) }

type fataler interface{ Fatal(...any) }

func (f files) load(t fataler, version, unique string) *Release {
	if f == nil {
		return nil
	}
	fsys := fstest.MapFS{"release-metadata": {Data: fmt.Appendf(nil, `{"kind": "cincinnati-metadata-v0", "version": %q}`, version)}}
	expand := strings.NewReplacer("@", unique, "+", "include.release.openshift.io/"+payload.DefaultProfile+": 'true'")
	for name, text := range f {
		fsys["0000_"+name+".yaml"] = &fstest.MapFile{Data: []byte("---\n" + expand.Replace(text))}
	}
	p, err := payload.Load(fsys, payload.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return &Release{p, fsys}
}

// play rehearses on the server that all tests here share, since one of its own takes seconds to start.
func play(t *testing.T, before, after *Release) (*cluster, error) {
	engine, err := apply.New(testenv.CommonCluster(t).Unaudited.Config, rollout.EngineOptions())
	if err != nil {
		return nil, err
	}
	s, err := newScript(before, after, payload.Target{})
	if err != nil {
		return nil, err
	}
	c := newCluster(engine, func() error { return nil }, func(string) {})
	return c, c.play(t.Context(), s)
}

func object(apiVersion, kind, name, rest string) string {
	if namespace, short, ok := strings.Cut(name, "/"); ok {
		name = short + ", namespace: " + namespace
	}
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, annotations: {+}}, %s}", apiVersion, kind, name, rest)
}

func annotated(manifest, annotation string) string {
	return strings.Replace(manifest, "{+", "{+, "+annotation, 1)
}

func namespace(name string) string       { return object("v1", "Namespace", name, "") }
func configMap(name, data string) string { return object("v1", "ConfigMap", name, "data: {"+data+"}") }

const group = "@.example.com"

// crd defines the kind Thing.
func crd(spec string) string {
	return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "things."+group, "spec: {group: "+group+
		", scope: Cluster, names: {kind: Thing, plural: things}, versions: [{name: v1, served: true, storage: true, "+
		"schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, "+spec+"}}}}}]}")
}

func thing(spec string) string {
	return object(group+"/v1", "Thing", "t", "spec: {"+spec+"}")
}

func deployment(name, app, pod string) string {
	return object("apps/v1", "Deployment", name, "spec: {selector: {matchLabels: {app: "+app+"}}, template: {metadata: {labels: {app: "+
		app+"}}, spec: {containers: [{name: c, image: example.invalid/c}], "+pod+"}}}")
}

func operator(name string) string {
	return object("config.openshift.io/v1", "ClusterOperator", name, "status: {versions: [{name: operator, version: '1'}]}")
}

func webhook(clientConfig string) string {
	return object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "@",
		"webhooks: [{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {"+clientConfig+
			"}, rules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]}]")
}

func TestFindings(t *testing.T) {
	const (
		size       = "properties: {size: {type: integer, maximum: %d}}"
		marker     = "release.openshift.io/delete: 'true'"
		createOnly = "release.openshift.io/create-only: 'true'"
	)
	base := files{"10_a_0": namespace("@")}
	sized := base.with(files{"10_a_1": crd(fmt.Sprintf(size, 3))})
	service := object("v1", "Service", "@/hook", "spec: {selector: {app: hook}, ports: [{port: 443}]}")
	for name, tc := range map[string]struct {
		old, new files
		// want has a pattern for each warning and error, and for the notes that matter.
		want []string
	}{
		"an install takes run levels in any order": {nil, files{"10_a_1": configMap("@/c", ""), "50_b_1": namespace("@")}, nil},
		"an update does not": {files{"10_a_0": namespace("@-old")}, files{"10_a_1": configMap("@/c", ""), "50_b_1": namespace("@")},
			[]string{`10_a_1.yaml:2: error: .* waits for Namespace .*50_b_1.yaml.* the update stops there, with 1 manifest behind it \[stalled`}},
		"the old release has the namespace": {base, files{"10_a_1": configMap("@/c", ""), "50_b_1": namespace("@")}, nil},
		"one late namespace is one finding": {nil, files{"10_a_1": configMap("@/c", ""), "10_a_2": configMap("@/d", ""), "10_a_3": namespace("@")},
			[]string{`10_a_1.yaml:2: error: .*likewise ConfigMap .*/d`}},
		"a refused namespace is one finding": {nil, files{
			"10_a_1": configMap("@/c", ""), "10_c_1": configMap("@/d", ""),
			"10_b_1": strings.Replace(namespace("@"), "annotations", "labels: {a: 'b c'}, annotations", 1),
		}, []string{`10_b_1.yaml:2: error: the server refuses Namespace`}},
		"components that wait for each other": {nil, files{
			"10_a_1": configMap("@-b/c", ""), "10_a_2": namespace("@-a"), "10_b_1": configMap("@-a/c", ""), "10_b_2": namespace("@-b"),
		}, []string{`10_a_1.yaml:2: error: .*10_b_2.yaml.*itself waiting`}},
		"a namespace that nothing makes": {nil, base.with(files{"20_a_1": configMap("@x/c", "")}),
			[]string{`20_a_1.yaml:2: error: .*namespaces ".*x" not found`}},
		"one that an operator makes": {nil, files{"20_a_1": configMap("openshift-dns/@", "")}, []string{`note: .*provided.*: openshift-dns`}},
		"one that the old release relies on": {files{"20_a_1": configMap("@/c", "")}, files{"20_a_1": configMap("@/c", ""), "50_a_1": namespace("@")},
			[]string{`20_a_1.yaml:2: warning: in the old release, .*taken to exist`}},
		"a kind that nothing serves": {nil, files{"10_a_1": thing("")}, []string{`error: .*does not serve Thing`}},
		"a removed API":              {nil, base.with(files{"20_a_1": object("policy/v1beta1", "PodDisruptionBudget", "@/p", "")}), []string{`error: .*policy/v1beta1`}},
		"an aggregated API":          {nil, base.with(files{"20_a_1": object("route.openshift.io/v1", "Route", "@/r", "")}), []string{`note: .*no schema.*Route`}},
		"one of the release's own": {nil, files{
			"10_a_1": object("apiregistration.k8s.io/v1", "APIService", "v1."+group, "spec: {group: "+group+
				", version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: @, name: api}}"),
			"10_a_2": thing(""),
		}, []string{`note: .*no schema.*Thing`, `10_a_1.yaml:2: note: .*withheld`}},
		"a port twice": {nil, base.with(files{
			"20_a_1": strings.Replace(deployment("@/d", "a", ""), "name: c,", "name: c, ports: [{containerPort: 1}, {containerPort: 1}],", 1),
		}), []string{`20_a_1.yaml:2: warning: .*a port twice`}},
		"a resourceVersion": {nil, base.with(files{
			"20_a_1": strings.Replace(configMap("@/c", ""), "annotations", "resourceVersion: '7', annotations", 1),
		}), []string{`20_a_1.yaml:2: error: .*resourceVersion`}},
		"a CEL rule": {nil, files{
			"10_a_1": crd(fmt.Sprintf(size, 9) + ", x-kubernetes-validations: [{rule: 'self.size != 4', message: unlucky}]"),
			"10_a_2": thing("size: 4"),
		}, []string{`10_a_2.yaml:2: error: .*unlucky`}},
		"a value that only the later CRD allows": {sized, base.with(files{"10_a_1": thing("size: 5"), "50_a_1": crd(fmt.Sprintf(size, 9))}),
			[]string{`10_a_1.yaml:2: error: .*waits for CustomResourceDefinition .*until then is refused`}},
		"a field that only the later CRD has": {sized, base.with(files{
			"10_a_1": thing("shape: round"), "50_a_1": crd("properties: {shape: {type: string}}"),
		}), nil},
		"an immutable field": {base.with(files{"20_a_1": deployment("@/d", "a", "")}), base.with(files{"20_a_1": deployment("@/d", "b", "")}),
			[]string{`20_a_1.yaml:2: error: .*immutable`}},
		"a strategy that replaces the default": {base.with(files{"20_a_1": deployment("@/d", "a", "")}),
			base.with(files{"20_a_1": strings.Replace(deployment("@/d", "a", ""), "selector", "strategy: {type: Recreate}, selector", 1)}), nil},
		"a create-only manifest that the update passes over": {sized.with(files{"20_a_1": annotated(thing("size: 1"), createOnly)}),
			sized.with(files{"20_a_1": annotated(thing("size: 5"), createOnly)}), []string{`20_a_1.yaml:2: error: .*new installs only`}},
		"a value that does not decode": {nil, base.with(files{
			"20_a_1": strings.Replace(deployment("@/d", "a", "overhead: {cpu: lots}"), "overhead", "\n overhead", 1),
		}), []string{`20_a_1.yaml:3: error: .*quantities`}},
		"a broken old release": {base.with(files{"20_a_1": configMap("@/c", "'a b': c")}), base.with(files{"20_a_1": configMap("@/c", "a: c")}),
			[]string{`warning: in the old release, the server refuses`}},
		"copies that disagree": {nil, base.with(files{"20_a_1": configMap("@/c", "a: b"), "30_b_1": configMap("@/c", "a: c")}),
			[]string{`30_b_1.yaml:2: error: .*data.a.*20_a_1.yaml.*\[unsettled`}},
		"copies that add to each other": {nil, base.with(files{"20_a_1": configMap("@/c", "a: b"), "30_b_1": configMap("@/c", "c: d")}), nil},
		"an object that is also deleted": {base, base.with(files{"20_a_1": configMap("@/c", ""), "30_b_1": annotated(configMap("@/c", ""), marker)}),
			[]string{`30_b_1.yaml:2: error: .*\[unsettled`}},
		"a default that the manifest omits": {nil, files{"10_a_1": crd("properties: {size: {type: integer, default: 1}}"), "10_a_2": thing("")},
			[]string{`warning: the CVO rewrites .*spec.size`}},
		"a marker before its CRD": {nil, files{"10_a_1": annotated(thing(""), marker), "10_a_2": crd("")},
			[]string{`10_a_1.yaml:2: error: .*\[stalled`}},
		"a marker whose CRD is deleted after it": {sized, base.with(files{
			"10_a_1": annotated(thing(""), marker), "10_a_2": annotated(crd(""), marker),
		}), []string{`10_a_1.yaml:2: error: .*the update deletes CustomResourceDefinition .*each later pass`}},
		"objects in a deleted namespace": {base.with(files{"20_a_1": configMap("@/c", "")}), files{
			"20_a_1": configMap("@/c", ""), "20_a_2": configMap("@/d", ""), "90_a_1": annotated(namespace("@"), marker),
		}, []string{`20_a_1.yaml:2: error: .*the update deletes Namespace .*90_a_1.yaml.*likewise ConfigMap`}},
		"a namespace that a later operator makes": {nil, base.with(files{
			"20_a_1": configMap("openshift-dns/@", ""), "20_a_2": deployment("@/dns-operator", "a", ""),
		}), []string{`20_a_1.yaml:2: warning: .*waits for Deployment .*makes the namespace`}},
		"a webhook whose server cannot start yet": {nil, base.with(files{
			"20_b_1": service, "20_b_2": deployment("@/hook", "hook", "serviceAccountName: s"),
			"20_b_3": webhook("service: {namespace: @, name: hook}"), "20_b_4": configMap("@/c", ""),
			"20_b_5": object("v1", "ServiceAccount", "@/s", ""),
		}), []string{`20_b_4.yaml:2: error: .*waits for ServiceAccount`}},
		"a ClusterOperator before its Deployment": {nil, base.with(files{"20_b_1": operator("@"), "20_b_2": deployment("@/@-operator", "a", "")}),
			[]string{`20_b_1.yaml:2: error: ClusterOperator .* waits for Deployment`}},
		"and before its ServiceAccount": {nil, base.with(files{
			"20_b_1": deployment("@/@-operator", "a", "serviceAccountName: s"), "20_b_2": operator("@"), "20_b_3": object("v1", "ServiceAccount", "@/s", ""),
		}), []string{`20_b_2.yaml:2: error: .*through Deployment .* waits for ServiceAccount`}},
		"a webhook that is called before it runs": {nil, base.with(files{
			"20_b_1": service, "20_b_2": webhook("service: {namespace: @, name: hook}"), "20_b_3": configMap("@/c", ""), "20_b_4": deployment("@/hook", "hook", ""),
		}), []string{`20_b_3.yaml:2: error: .*through ValidatingWebhookConfiguration .* waits for Deployment`}},
		"a webhook that runs first": {nil, base.with(files{
			"20_b_1": service, "20_b_2": deployment("@/hook", "hook", ""), "20_b_3": webhook("service: {namespace: @, name: hook}"), "20_b_4": configMap("@/c", ""),
		}), []string{`20_b_3.yaml:2: note: .*withheld`}},
		"a withheld webhook is still validated": {nil, files{"10_a_1": webhook("url: 'http://127.0.0.1:1'")}, []string{`error: .*'https' is the only allowed`}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			unique := uniqueName()
			c, err := play(t, tc.old.load(t, "4.20.0", unique), tc.new.load(t, "4.21.0", unique))
			if err != nil {
				t.Fatal(err)
			}
			found := slices.Clone(c.findings)
			for _, pattern := range tc.want {
				i := slices.IndexFunc(found, func(f diag.Finding) bool { return regexp.MustCompile(pattern).MatchString(f.String()) })
				if i < 0 {
					t.Errorf("no finding matches %s", pattern)
					continue
				}
				found = slices.Delete(found, i, i+1)
			}
			for _, f := range found {
				if f.Severity != diag.Note {
					t.Errorf("unexpected: %s", f)
				}
			}
		})
	}
}

func TestAllTargets(t *testing.T) {
	both := files{"10_a_1": annotated(namespace("@"), "include.release.openshift.io/ibm-cloud-managed: 'true', "+
		"include.release.openshift.io/single-node-developer: 'true', release.openshift.io/feature-set: 'Default,TechPreviewNoUpgrade'")}
	for from, want := range map[string]string{
		"4.20.0": "Default false, Default true",
		"4.21.1": "Default false, Default true, TechPreviewNoUpgrade false, TechPreviewNoUpgrade true",
	} {
		scripts, err := newScripts(both.load(t, from, "a"), both.load(t, "4.21.2", "a"), Options{All: true})
		var got []string
		for _, s := range scripts {
			got = append(got, fmt.Sprint(s.target.FeatureSet, " ", s.target.Hosted))
		}
		if err != nil || strings.Join(got, ", ") != want {
			t.Errorf("from %s: got %q and %v, want %s", from, got, err, want)
		}
	}
}
