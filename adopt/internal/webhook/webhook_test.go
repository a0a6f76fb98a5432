package webhook

import (
	"fmt"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/purser/purser/adopt/internal/crd"
)

func resource(plural, group string, scope apiextensionsv1.ResourceScope) *crd.CRD {
	var c crd.CRD
	c.Spec.Names.Plural, c.Spec.Group, c.Spec.Scope = plural, group, scope
	return &c
}

func configuration(t *testing.T, webhook string) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{kind: X, webhooks: [{name: w, "+webhook+"}]}"), u); err != nil {
		t.Fatal(err)
	}
	return u
}

func TestScope(t *testing.T) {
	const (
		elsewhere = "kubernetes.io/metadata.name notin (openshift-cluster-api)"
		unmarked  = "!capi-operator.openshift.io/managed-by"
		machines  = "rules: [{apiGroups: [core.test], resources: [machines]}]"
	)
	scope := Scope{Resources: []*crd.CRD{resource("machines", "core.test", "Namespaced"), resource("identities", "infra.test", "Cluster")}}
	tests := []struct{ name, webhook, want string }{
		{"another group", "rules: [{apiGroups: [apps], resources: ['*']}]", ""},
		{"another resource", "rules: [{apiGroups: ['*'], resources: [pods]}]", ""},
		{"a subresource that no CRD has", "rules: [{apiGroups: ['*'], resources: ['*/exec']}]", ""},
		{"another scope", "rules: [{apiGroups: [core.test], resources: ['*'], scope: Cluster}]", ""},
		{"a namespaced resource", machines, elsewhere + " | <none>"},
		{"its status", "rules: [{apiGroups: ['*'], resources: [machines/status]}]", elsewhere + " | <none>"},
		{"a cluster-scoped resource", "rules: [{apiGroups: [infra.test], resources: [identities]}]", elsewhere + " | " + unmarked},
		{"everything", "rules: [{apiGroups: ['*'], resources: ['*/*']}]", elsewhere + " | " + unmarked},
		{"its own selectors stay", machines + ", namespaceSelector: {matchLabels: {a: b}}, objectSelector: {matchLabels: {c: d}}", "a=b," + elsewhere + " | c=d"},
		{"CCAPIO's namespace alone", machines + ", namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: openshift-cluster-api}}", "nothing"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			u := configuration(t, tt.webhook)
			// Input that was scoped before must not be scoped twice.
			for range 2 {
				scoped, err := scope.Edit(u, nil)
				if err != nil {
					t.Fatal(err)
				}
				got := ""
				if edited, _ := Of(u); len(scoped) > 0 && scoped[0].MatchesNothing() {
					got = "nothing"
				} else if w := edited.Webhooks[0]; w.NamespaceSelector.Size() > 0 {
					got = metav1.FormatLabelSelector(&w.NamespaceSelector) + " | " + metav1.FormatLabelSelector(&w.ObjectSelector)
				}
				if got != tt.want {
					t.Errorf("got %q, want %q", got, tt.want)
				}
			}
		})
	}
}

func TestPlaceholderNeverReplacesABundle(t *testing.T) {
	for live, want := range map[string]string{"clientConfig: {caBundle: bGl2ZQ==}": "bGl2ZQ==", "clientConfig: {}": ""} {
		u := configuration(t, "clientConfig: {caBundle: Cg==}")
		if _, err := new(Scope).Edit(u, configuration(t, live)); err != nil {
			t.Fatal(err)
		}
		if edited, _ := Of(u); edited.Webhooks[0].ClientConfig.CABundle != want {
			t.Errorf("over %s, got %v, want the bundle %q", live, u, want)
		}
	}
}

func TestParseSelector(t *testing.T) {
	for text, want := range map[string]string{
		"":                    "<none>",
		"a=b,c!=d,e,!f":       "a=b,c notin (d),e,!f",
		"a in (c,b)":          "a in (b,c)",
		"a=b,a=c":             "a=b,a in (c)",
		"a>1":                 "a webhook cannot select by a>1",
		"{{ .Values.label }}": "error",
	} {
		selector, err := ParseSelector(text)
		if got := metav1.FormatLabelSelector(&selector); err == nil && got != want || err != nil && want != "error" && fmt.Sprint(err) != want {
			t.Errorf("%q: got %q and %v, want %q", text, got, err, want)
		}
	}
}
