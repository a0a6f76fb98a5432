package crdcheck

import (
	"slices"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"pgregory.net/rapid"
)

// randomSchema is mostly structural, so that a single mistake often decides.
func randomSchema(t *rapid.T, depth int) schema {
	s := schema{Type: "string"}
	if depth > 0 && rapid.Bool().Draw(t, "list") {
		s = schema{Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: new(randomSchema(t, depth-1))}}
	} else if depth > 0 {
		name := rapid.SampledFrom([]string{"spec", "spec", "kind", "metadata"}).Draw(t, "name")
		s = schema{Type: "object", Properties: map[string]schema{name: randomSchema(t, depth-1)}}
	}
	changes := []func(){
		func() { s.Type = "" },
		func() { s.Items = nil },
		func() { s.Pattern = "(" },
		func() { s.Ref = new("other") },
		func() { s.XEmbeddedResource = true },
		func() { s.Type, s.XPreserveUnknownFields = "", new(true) },
		func() { s.XPreserveUnknownFields = new(false) },
		func() { s.Type, s.XIntOrString, s.AnyOf = "", true, intOrString },
		func() { s.XIntOrString, s.XPreserveUnknownFields = true, new(true) },
		func() { s.OneOf = []schema{{Required: []string{"spec"}}} },
		func() { s.AnyOf = []schema{{Properties: map[string]schema{"spec": {}}}} },
		func() { s.Not = &schema{Type: "string"} },
	}
	if i := rapid.IntRange(-2*len(changes), len(changes)-1).Draw(t, "change"); i >= 0 {
		changes[i]()
	}
	return s
}

func TestCheckingPartsAgreesWithCheckingTheWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		root := schema{Type: "object", Properties: map[string]schema{
			rapid.SampledFrom([]string{"spec", "spec", "kind", "metadata"}).Draw(t, "name"): randomSchema(t, rapid.IntRange(0, 3).Draw(t, "depth")),
		}}
		var found violations
		found.schema("schema", &root)
		whole, err := structuralOf(&root)
		if err != nil {
			if len(found) == 0 {
				t.Fatalf("found nothing, but the server says: %v", err)
			}
			return
		}
		var got, want []string
		for _, violation := range found {
			got = append(got, violation.Path)
		}
		for _, err := range structural.ValidateStructural(nil, whole) {
			want = append(want, "schema."+err.Field)
		}
		slices.Sort(want)
		if !slices.Equal(got, slices.Compact(want)) {
			t.Fatalf("found %q, want %q", got, want)
		}
	})
}
