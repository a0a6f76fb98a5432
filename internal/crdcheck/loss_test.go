package crdcheck_test

import (
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/purser/purser/internal/crdcheck"
)

func TestLostFields(t *testing.T) {
	withSpec := func(spec string) (v apiextensionsv1.CustomResourceDefinitionVersion) {
		if err := yaml.Unmarshal([]byte("schema: {openAPIV3Schema: {properties: {spec: "+spec+"}}}"), &v); err != nil {
			t.Fatal(err)
		}
		return v
	}
	const open = "{x-kubernetes-preserve-unknown-fields: true}"
	for name, c := range map[string]struct{ from, to, want string }{
		"an added field loses nothing":    {"{properties: {a: {}}}", "{properties: {a: {}, b: {}}}", ""},
		"only the outermost is named":     {"{properties: {a: {properties: {b: {}}}, c: {}}}", "{properties: {c: {}}}", "spec.a"},
		"within a list":                   {"{items: {properties: {a: {}}}}", "{items: {type: object}}", "spec[*].a"},
		"within a map":                    {"{additionalProperties: {properties: {a: {}}}}", "{additionalProperties: {type: object}}", "spec[*].a"},
		"unknown fields are kept":         {"{properties: {a: {}}}", open, ""},
		"unknown fields are no longer so": {open, "{properties: {a: {}}}", "spec.*"},
		"an unknown field gains a schema": {open,
			"{x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: object}, b: {type: string}}}", "spec.a.*"},
		"unknown fields become a map":        {open, "{additionalProperties: {type: object}}", "spec[*].*"},
		"a map of no schema keeps only keys": {"{properties: {a: {properties: {b: {}}}}}", "{additionalProperties: true}", "spec.a.b"},
		"a list becomes an object":           {"{items: {properties: {a: {}}}}", "{properties: {a: {}}}", "spec[*].a"},
		"an open list has open items": {"{items: {properties: {a: {}}}}",
			"{x-kubernetes-preserve-unknown-fields: true, items: {type: object}}", ""},
		"a resource is no longer embedded": {"{x-kubernetes-embedded-resource: true, properties: {a: {}}}",
			"{properties: {a: {}, kind: {type: string}}}", "spec.apiVersion spec.metadata"},
	} {
		if got := strings.Join(crdcheck.LostFields(withSpec(c.from), withSpec(c.to)), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
