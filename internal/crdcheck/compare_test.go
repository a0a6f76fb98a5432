package crdcheck_test

import (
	"fmt"
	"slices"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/purser/purser/internal/crdcheck"
)

func compare(t *testing.T, before, after string) []string {
	t.Helper()
	toJSON := func(doc string) []byte {
		data, err := yaml.YAMLToJSON([]byte(doc))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	changes, err := crdcheck.CompareJSON(toJSON(before), toJSON(after))
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, c := range changes {
		lines = append(lines, fmt.Sprintf("[%s] %s", c.Kind, c))
	}
	return lines
}

func TestVersions(t *testing.T) {
	const both = `spec: {versions: [{name: v1, served: true}, {name: v2, served: true, storage: true}]}`
	tests := []struct {
		name, before, after string
		want                []string
	}{
		{"a new version is no change", `spec: {versions: [{name: v1, served: true, storage: true}]}`, both, nil},
		{"an unserved version may go", `spec: {versions: [{name: v0}, {name: v2, served: true, storage: true}]}`, both, nil},
		{"a version that stays but is not served", both, `spec: {versions: [{name: v1}, {name: v2, served: true, storage: true}]}`,
			[]string{"[served-version-removed] version v1 is no longer served"}},
		{"the storage version of a file counts as stored", both, `spec: {versions: [{name: v1, served: true, storage: true}]}`,
			[]string{"[stored-version-dropped] stored version v2 is dropped", "[served-version-removed] version v2 is no longer served"}},
		{"a version stored long ago", both + "\nstatus: {storedVersions: [v0, v2]}", both,
			[]string{"[stored-version-dropped] stored version v0 is dropped"}},
		{"scope", `spec: {scope: Cluster}`, `spec: {scope: Namespaced}`,
			[]string{"[scope-changed] scope changes from Cluster to Namespaced"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if got := compare(t, tt.before, tt.after); !slices.Equal(got, tt.want) {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestFields(t *testing.T) {
	const crd = `spec: {versions: [{name: v1, served: true, schema: {openAPIV3Schema: {properties: {spec: %s}}}}]}`
	tests := []struct {
		name, before, after string
		want                []string
	}{
		{"documentation is ignored", `{description: a, title: a, example: 1}`, `{description: b}`, nil},
		{"a new optional field", `{properties: {a: {}}}`, `{properties: {a: {}, b: {required: [c]}}}`, nil},
		{"relaxed constraints", `{enum: [a], pattern: a, maxLength: 1, required: [a], x-kubernetes-validations: [{rule: a}]}`,
			`{nullable: true, maxLength: 2, x-kubernetes-list-type: atomic}`, nil},
		{"a wider enum", `{enum: [a]}`, `{enum: [b, a]}`, nil},
		{"a reworded rule message", `{x-kubernetes-validations: [{rule: a  > 1, message: a}]}`,
			`{x-kubernetes-validations: [{rule: a > 1, message: b}]}`, nil},
		{"descendants fold, namesakes do not",
			`{properties: {gate: {items: {properties: {a: {}, b: {}}}}, gate-x: {}, gates: {}}}`, `{}`, []string{
				"[field-removed] v1: field spec.gate is removed, with 2 below it",
				"[field-removed] v1: field spec.gate-x is removed",
				"[field-removed] v1: field spec.gates is removed",
			}},
		{"the type of map values", `{additionalProperties: {type: string}}`, `{additionalProperties: {type: integer}}`,
			[]string{`[type-changed] v1: field spec[*]: type changed: "string" -> "integer"`}},
		{"each new required field", `{required: [a]}`, `{required: [c, a, b]}`,
			[]string{"[required-added] v1: field spec.b: is now required", "[required-added] v1: field spec.c: is now required"}},
		{"a narrower enum", `{items: {enum: [a, b]}}`, `{items: {enum: [a]}}`,
			[]string{`[enum-narrowed] v1: field spec[*]: allowed enum values removed: ["b"]`}},
		{"a tighter limit", `{maxItems: 5}`, `{maxItems: 4}`,
			[]string{"[limit-tightened] v1: field spec: maximum decreased: 5 -> 4"}},
		{"a default", `{default: 1}`, `{default: 2}`,
			[]string{`[default-changed] v1: field spec: default value changed: "1" -> "2"`}},
		{"constraints that cannot be judged", `{x-kubernetes-preserve-unknown-fields: true}`,
			`{pattern: ^a, x-kubernetes-validations: [{rule: self > 1}]}`, []string{
				"[constraint-changed] v1: field spec: new validation rule self > 1",
				"[constraint-changed] v1: field spec: pattern is now ^a",
				"[constraint-changed] v1: field spec: unknown fields are no longer preserved",
			}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if got := compare(t, fmt.Sprintf(crd, tt.before), fmt.Sprintf(crd, tt.after)); !slices.Equal(got, tt.want) {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestSpellingOfLiteralsIsIgnored(t *testing.T) {
	const crd = `{"spec":{"versions":[{"name":"v1","schema":{"openAPIV3Schema":%s}}]}}`
	changes, err := crdcheck.CompareJSON(
		fmt.Appendf(nil, crd, `{"default":{"a":1,"b":"<"},"enum":["<"]}`),
		fmt.Appendf(nil, crd, `{"default":{"b":"\u003c", "a":1},"enum":["\u003c"]}`))
	if err != nil || len(changes) > 0 {
		t.Errorf("got %v, %v; want no change", changes, err)
	}
}
