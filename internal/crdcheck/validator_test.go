package crdcheck_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/purser/purser/internal/crdcheck"
)

const kiteVersion = `
name: v1
schema:
  openAPIV3Schema:
    type: object
    required: [spec]
    properties:
      spec:
        type: object
        required: [size]
        not: {required: [color, since]}
        x-kubernetes-validations: [{rule: "false"}]
        properties:
          size: {type: integer, minimum: 1, default: 1}
          color: {type: string, enum: [red, blue]}
          since: {type: string, format: date-time}
          port: {x-kubernetes-int-or-string: true}
          tails: {type: array, x-kubernetes-list-type: set, items: {type: string, pattern: "^t"}}
`

func TestValidator(t *testing.T) {
	var version apiextensionsv1.CustomResourceDefinitionVersion
	if err := yaml.Unmarshal([]byte(kiteVersion), &version); err != nil {
		t.Fatal(err)
	}
	validator, err := crdcheck.NewValidator(version)
	if err != nil {
		t.Fatal(err)
	}
	if !validator.HasCEL() {
		t.Error("the CEL rule was not seen")
	}
	for name, c := range map[string]struct {
		object, invalid string
		pruned          []string
	}{
		"a default meets required": {object: `spec: {port: http}`},
		"null counts as missing":   {object: `spec: {size: null, color: null, port: 80}`},
		"a missing field":          {object: `metadata: {name: a}`, invalid: "spec is required"},
		"an unknown field":         {object: `spec: {colour: hidden}`, pruned: []string{"spec.colour"}},
		"a value outside the enum": {object: `spec: {color: hidden}`, invalid: "spec.color should be one of [red blue]"},
		"a wrong type":             {object: `spec: {size: hidden}`, invalid: "spec.size must be of type integer"},
		"a wrong format":           {object: `spec: {since: hidden}`, invalid: "spec.since must be of type date-time"},
		"a list item":              {object: `spec: {tails: [t, hidden]}`, invalid: "spec.tails[1] should match '^t'"},
		"a repeated item of a set": {object: `spec: {tails: [t, t]}`, invalid: "spec.tails[1] repeats an earlier item of the list"},
		"fields that exclude each other": {
			object: `spec: {color: red, since: "2026-01-01T00:00:00Z"}`, invalid: "spec must not validate the schema (not)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var object map[string]any
			if err := yaml.Unmarshal([]byte(c.object), &object); err != nil {
				t.Fatal(err)
			}
			before := fmt.Sprint(object)
			verdict := validator.Check(object)
			if got := strings.Trim(fmt.Sprint(verdict.Invalid), "[]"); got != strings.Trim(c.invalid, "[]") {
				t.Errorf("invalid: %q, want %q", got, c.invalid)
			}
			if !slices.Equal(verdict.Pruned, c.pruned) {
				t.Errorf("pruned: %q, want %q", verdict.Pruned, c.pruned)
			}
			if after := fmt.Sprint(object); after != before {
				t.Errorf("the object was changed to %s", after)
			}
		})
	}
}
