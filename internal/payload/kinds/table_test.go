package kinds_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/purser/purser/internal/payload/cvo"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/testenv"
	"github.com/purser/purser/payload"
)

// hasField follows JSON names through a Go type.
func hasField(t reflect.Type, names []string) bool {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if len(names) == 0 || t.Kind() != reflect.Struct {
		return len(names) == 0
	}
	return slices.ContainsFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		return name == names[0] && hasField(f.Type, names[1:])
	})
}

func TestEveryRowIsSound(t *testing.T) {
	typed := 0
	for _, row := range kinds.All() {
		if kinds.Lookup(row.GVK()) != row {
			t.Errorf("%s has two rows", row)
		}
		if row.CVOTyped {
			typed++
		}
		if row.Type == nil {
			if strings.Contains(row.APIVersion, ".k8s.io/v1beta") {
				t.Errorf("client-go does not know %s", row)
			}
			continue
		}
		fields := slices.Concat(row.Owned, row.Shared, row.Defaults)
		for _, field := range row.Immutable {
			fields = append(fields, field.Path)
		}
		for _, field := range fields {
			if row.Type.Name() != row.Name || !hasField(row.Type, strings.Split(field, ".")) {
				t.Errorf("%s: %v has no field %s", row, row.Type, field)
			}
		}
		if mapping, err := testenv.CommonCluster(t).Client.RESTMapper().RESTMapping(row.GVK().GroupKind(), row.GVK().Version); err == nil {
			if namespaced := mapping.Scope.Name() == "namespace"; namespaced != row.Namespaced {
				t.Errorf("%s: the server has the other scope", row)
			}
		}
	}
	if typed != 18 {
		t.Errorf("%d rows claim a typed handler; the CVO has 18", typed)
	}
}

func TestRefusalNamesWhatWasMeant(t *testing.T) {
	for written, want := range map[string]string{
		"operator.openshift.io/v1 ClusterAPI":    "supports this kind only as operator.openshift.io/v1alpha1",
		"policy/v1beta1 PodDisruptionBudget":     "its successor is policy/v1",
		"extensions/v1beta1 Deployment":          "its successor is apps/v1",
		"console.openshift.io/v1 ConsolePlugin":  "is not a supported kind",
		"authorization.openshift.io/v1 Role":     "is not a supported kind",
		"apps/v2 Deployment":                     "did you mean apps/v1",
		"v1 Configmap":                           "did you mean v1 ConfigMap?",
		"v1 RoleBinding":                         "did you mean rbac.authorization.k8s.io/v1 RoleBinding?",
		"monitoring.coreos.co/v1 ServiceMonitor": "did you mean monitoring.coreos.com/v1 ServiceMonitor?",
		"networking.k8s.io/v1 Ingress":           "Ingress is not a supported kind; let the component's own operator",
		"route.openshift.io/v1 Route":            "Route is not a supported kind; let the component's own operator",
		"config.openshift.io/v1 Proxy":           "only as create-only",
	} {
		apiVersion, kind, _ := strings.Cut(written, " ")
		_, err := (*kinds.Allowlist)(nil).Handles(parse(t, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: a}}", apiVersion, kind)), nil, cvo.Version{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", written, err, want)
		}
	}
}

func TestCreateOnlyObjectOfAShippedCRDNeedsNoRow(t *testing.T) {
	const createOnly = `release.openshift.io/create-only: "true"`
	shipped := kinds.Define([]*payload.Manifest{parse(t, widgetCRD)})
	for name, c := range map[string]struct {
		version, annotations string
		definitions          kinds.Definitions
		handled              bool
	}{
		"create-only":        {"v1", createOnly, shipped, true},
		"reconciled":         {"v1", "", shipped, false},
		"CRD not shipped":    {"v1", createOnly, nil, false},
		"version not served": {"v2", createOnly, shipped, false},
		"deletion marker":    {"v1", `release.openshift.io/delete: "true"`, nil, true},
	} {
		m := parse(t, fmt.Sprintf("{apiVersion: example.com/%s, kind: Widget, metadata: {name: a, annotations: {%s}}}", c.version, c.annotations))
		if _, err := (*kinds.Allowlist)(nil).Handles(m, c.definitions, cvo.Version{}); (err == nil) != c.handled {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestCompare(t *testing.T) {
	const deleted = `, annotations: {release.openshift.io/delete: "true"}}`
	const createOnly = `, annotations: {release.openshift.io/create-only: "true"}}`
	for _, tt := range []struct {
		kind, first, second string
		want                kinds.Effect
	}{
		{"v1 ConfigMap", ", creationTimestamp: null}, data: {a: b}", "}, data: {a: b}", kinds.Identical},
		{"v1 ConfigMap", "}, data: {a: b}", "}, data: {c: d}", kinds.Merge},
		{"v1 ConfigMap", "}", "}, data: {c: d}", kinds.Merge},
		{"v1 ConfigMap", "}, data: {a: b}", "}, data: {a: c}", kinds.Overwrite},
		{"v1 ConfigMap", createOnly + ", data: {a: b}", createOnly + ", data: {a: c}", kinds.FirstWins},
		{"v1 ConfigMap", "}", deleted, kinds.DeleteAndCreate},
		{"v1 Namespace", ", labels: {a: b}}", "}, spec: {}", kinds.Merge},
		{"v1 Namespace", ", labels: {a: b}}", ", labels: {a: c}}", kinds.Overwrite},
		{"rbac.authorization.k8s.io/v1 Role", "}, rules: [{verbs: [get]}]", "}", kinds.Overwrite},
		{"networking.k8s.io/v1 NetworkPolicy", ", labels: {a: b}}", ", labels: {a: c}}", kinds.FirstWins},
		{"networking.k8s.io/v1 NetworkPolicy", "}, spec: {policyTypes: [Egress]}", "}, spec: {}", kinds.Overwrite},
	} {
		apiVersion, kind, _ := strings.Cut(tt.kind, " ")
		start := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: a", apiVersion, kind)
		if got := kinds.Compare(parse(t, start+tt.first+"}"), parse(t, start+tt.second+"}")); got.Effect != tt.want {
			t.Errorf("%+v: got %+v", tt, got)
		}
	}
}
