package edge

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/bundle"
	"github.com/purser/purser/internal/olm/bundle/render"
	"github.com/purser/purser/internal/olm/fbc"
)

var demo = map[string]string{
	"metadata/annotations.yaml":  "annotations: {operators.operatorframework.io.bundle.package.v1: demo}",
	"metadata/dependencies.yaml": "dependencies: []",
	"manifests/csv.yaml": `apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: demo.vVERSION}
spec:
  version: VERSION
  installModes: [{type: AllNamespaces, supported: true}, {type: OwnNamespace, supported: true}]
  customresourcedefinitions: {owned: [{name: widgets.example.com, kind: Widget, version: v2}]}
  install:
    spec:
      permissions: [{rules: [{apiGroups: [""], resources: [pods], verbs: [get, list]}]}]
      clusterPermissions: [{rules: [{apiGroups: [apps], resources: ["*"], verbs: [get]}]}]
      deployments: [{name: op, spec: {selector: {matchLabels: {app: op}}}}]
`,
	"manifests/crd.yaml": `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions:
  - {name: v1, served: false, storage: false}
  - name: v2
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, properties: {size: {type: string}, color: {type: string}}}}
`,
	"manifests/binding.yaml": `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: read},
  roleRef: {kind: ClusterRole, name: view}}`,
}

var (
	needsOther = []string{"dependencies: []", "dependencies: [{type: olm.package, value: {packageName: other, version: 1.0.0}}]"}
	dropsV1    = []string{"  - {name: v1, served: false, storage: false}\n", ""}
	renamesCRD = []string{"widgets", "gadgets", "Widget", "Gadget"}
)

// files returns the demo bundle with pairs of old and new text replaced.
func files(version string, edits ...string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range demo {
		fsys[name] = &fstest.MapFile{Data: []byte(strings.NewReplacer(slices.Concat(edits, []string{"VERSION", version})...).Replace(text))}
	}
	return fsys
}

func content(t *testing.T, version string, edits ...string) *bundle.Bundle {
	t.Helper()
	return must(bundle.Load(files(version, edits...)))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func end(t *testing.T, version string, edits ...string) *Bundle {
	t.Helper()
	return must(FromBundle(content(t, version, edits...)))
}

func verdicts(found []diag.Finding) string {
	var list []string
	for _, f := range found {
		list = append(list, fmt.Sprintf("%s %s", f.Severity, f.Rule))
	}
	slices.Sort(list)
	return strings.Join(list, ", ")
}

func TestPairs(t *testing.T) {
	removesField := []string{", color: {type: string}", ""}
	secret := func(fields string) []string {
		return []string{"apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, ", "apiVersion: v1, kind: Secret, " + fields}
	}
	marksAtomic := []string{"{type: object, ", "{type: object, x-kubernetes-map-type: atomic, "}
	servesOtherV1 := []string{"served: false", "served: true, schema: {openAPIV3Schema: {type: object, properties: {old: {type: string}}}}"}
	tightens := []string{"size: {type: string}", "size: {type: integer}"}
	for name, c := range map[string]struct {
		old, updated []string
		want         string
	}{
		"nothing changes":         {},
		"a selector gains a key":  {nil, []string{"{app: op}", "{app: op, tier: a}"}, "error selector-changed"},
		"a selector is respelled": {nil, []string{"{app: op}", "{app: op}, matchExpressions: []"}, ""},
		"a renamed Deployment":    {nil, []string{"{app: op}", "{app: new}", "name: op,", "name: new,"}, ""},
		"a binding changes role":  {nil, []string{"name: view", "name: edit"}, "error immutable-field-changed"},
		"a Secret changes type":   {secret(""), secret("type: kubernetes.io/tls, "), "error immutable-field-changed"},
		"a Secret names its type": {secret(""), secret("type: Opaque, "), ""},
		"a CRD changes kind":      {nil, []string{"kind: Widget", "kind: Gadget"}, "error immutable-field-changed"},
		"a CRD changes scope":     {nil, []string{"Namespaced", "Cluster"}, "error scope-changed"},
		"the storage version goes": {nil, []string{"name: v2", "name: v3", "version: v2", "version: v3"},
			"error stored-version-dropped"},
		"an older version goes":           {nil, dropsV1, "note stored-version-dropped"},
		"a mode is lost":                  {nil, []string{"OwnNamespace, supported: true", "OwnNamespace"}, "warning install-mode-lost"},
		"a mode is gained":                {[]string{"OwnNamespace, supported: true", "OwnNamespace"}, nil, ""},
		"a field is added":                {removesField, nil, ""},
		"a field is removed":              {nil, removesField, "warning crd-schema-changed"},
		"a field is removed, OLMv0 alone": {needsOther, removesField, "note crd-schema-changed"},
		"a type changes, OLMv0 alone":     {needsOther, tightens, "warning crd-schema-changed"},
		"a harmless keyword":              {nil, marksAtomic, "note crd-schema-changed"},
		"a harmless keyword, OLMv0 alone": {needsOther, marksAtomic, ""},
		"a description":                   {nil, []string{"size: {", "size: {description: a, "}, ""},
		"served versions newly differ":    {nil, servesOtherV1, "note crd-schema-changed"},
		"served versions still differ":    {servesOtherV1, append([]string{"size: {", "size: {description: a, "}, servesOtherV1...), ""},
		"a first dependency":              {nil, needsOther, "warning olmv1-upgrade-refused"},
		"the same dependency":             {needsOther, needsOther, ""},
		"a CRD is dropped":                {nil, renamesCRD, "warning crd-dropped"},
		"a CRD is dropped, OLMv0 alone":   {needsOther, renamesCRD, "note crd-dropped"},
	} {
		found := Check(end(t, "1.0.0", c.old...), end(t, "2.0.0", c.updated...), Cluster{})
		if got := verdicts(found); got != c.want {
			t.Errorf("%s: got %q, want %q: %v", name, got, c.want, found)
		}
	}
}

func TestALiveClusterDecides(t *testing.T) {
	installed := must(FromCSV(content(t, "1.0.0").CSV))
	storing := func(versions ...string) map[string]*apiextensionsv1.CustomResourceDefinition {
		live := must(end(t, "1.0.0").crds["widgets.example.com"].decode())
		live.Status.StoredVersions = versions
		return map[string]*apiextensionsv1.CustomResourceDefinition{live.Name: live}
	}
	losesOwn := []string{"OwnNamespace, supported: true", "OwnNamespace"}
	v0, v1 := []catalog.OLM{catalog.OLMv0}, []catalog.OLM{catalog.OLMv1}
	for name, c := range map[string]struct {
		edits []string
		on    Cluster
		want  string
	}{
		"stored once":    {dropsV1, Cluster{CRDs: storing("v1", "v2")}, "error stored-version-dropped"},
		"migrated":       {dropsV1, Cluster{CRDs: storing("v2")}, ""},
		"mode in use":    {losesOwn, Cluster{InstallModes: InstallModes("a", []string{"a"})}, "error install-mode-lost"},
		"mode not used":  {losesOwn, Cluster{InstallModes: InstallModes("a", nil)}, ""},
		"OLMv0 resolves": {needsOther, Cluster{OLMs: v0, CRDs: storing("v2")}, ""},
		"OLMv1 stops":    {needsOther, Cluster{OLMs: v1, CRDs: storing("v2")}, "error olmv1-upgrade-refused"},
		"selector":       {[]string{"app: op", "app: new"}, Cluster{OLMs: v0}, "error selector-changed"},
	} {
		if got := verdicts(Check(installed, end(t, "2.0.0", c.edits...), c.on)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOLMv1RefusesTheSameInEveryForm(t *testing.T) {
	b := content(t, "1.0.0", slices.Concat(needsOther, []string{"AllNamespaces, supported: true", "AllNamespaces"})...)
	embedded, _ := fbc.DecodeAs[fbc.Bundle](must(b.Blob("registry.example/demo:1")).JSON)
	summary := *embedded
	summary.Properties = slices.Clone(summary.Properties)
	if err := summary.Migrate(); err != nil {
		t.Fatal(err)
	}
	for form, described := range map[string]*Bundle{
		"files":    must(FromBundle(b)),
		"embedded": must(FromBlob(embedded, diag.Pos{}, nil)),
		"summary":  must(FromBlob(&summary, diag.Pos{}, nil)),
	} {
		refusals := described.OLMv1Refusals(render.Options{})
		if len(refusals) != 2 || !errors.Is(refusals[0], ErrDependencies) || !strings.Contains(refusals[1].Error(), fbc.AllNamespaces) {
			t.Errorf("%s: got %v", form, refusals)
		}
		if own := described.OLMv1Refusals(render.Options{Namespace: "a", WatchNamespace: "a"}); len(own) != 1 {
			t.Errorf("%s, in its own namespace: got %v", form, own)
		}
		if described.Complete != (form != "summary") {
			t.Errorf("%s: Complete is %t", form, described.Complete)
		}
	}
}
