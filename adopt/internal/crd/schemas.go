package crd

import (
	"fmt"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/purser/purser/internal/crdcheck"
)

// Schemas is a CRD with its schemas, but without its metadata and conversion.
type Schemas = apiextensionsv1.CustomResourceDefinition

// SchemasOf reads u. It leaves out the conversion, whose caBundle may be a placeholder that does not decode.
func SchemasOf(u *unstructured.Unstructured) (*Schemas, error) {
	spec, _ := u.Object["spec"].(map[string]any)
	spec = maps.Clone(spec)
	delete(spec, "conversion")
	var s Schemas
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(
		map[string]any{"spec": spec, "status": u.Object["status"]}, &s)
	if err != nil {
		return nil, fmt.Errorf("read CRD %s: %w", u.GetName(), err)
	}
	return &s, nil
}

// SetStorage makes version, which u must define, the storage version of u.
func SetStorage(u *unstructured.Unstructured, version string) {
	editVersions(u, func(fields map[string]any) { fields["storage"] = fields["name"] == version })
}

// SetServed makes u serve version.
func SetServed(u *unstructured.Unstructured, version string) {
	editVersions(u, func(fields map[string]any) { fields["served"] = fields["served"] == true || fields["name"] == version })
}

func editVersions(u *unstructured.Unstructured, edit func(fields map[string]any)) {
	versions, _, _ := unstructured.NestedFieldNoCopy(u.Object, "spec", "versions")
	list, _ := versions.([]any)
	for _, item := range list {
		if fields, ok := item.(map[string]any); ok {
			edit(fields)
		}
	}
}

// Shortfall compares a live CRD with the input that it is to stand in for. The gaps are the served versions and
// fields of the input that it lacks, and stricter has the limits and defaults in which it differs.
func Shortfall(input, live *Schemas) (gaps, stricter []string) {
	if input.Spec.Names.Kind != live.Spec.Names.Kind {
		gaps = append(gaps, "the kind "+input.Spec.Names.Kind)
	}
	var shared Schemas
	shared.Spec.Scope = input.Spec.Scope
	for _, wanted := range input.Spec.Versions {
		i := slices.IndexFunc(live.Spec.Versions,
			func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == wanted.Name && v.Served })
		switch {
		case !wanted.Served:
		case i < 0:
			gaps = append(gaps, "version "+wanted.Name)
		default:
			shared.Spec.Versions = append(shared.Spec.Versions, wanted)
			for _, part := range missingParts(wanted, live.Spec.Versions[i]) {
				gaps = append(gaps, part+" in "+wanted.Name)
			}
		}
	}
	for _, change := range crdcheck.Compare(&shared, live) {
		switch change.Kind {
		case crdcheck.ScopeChanged:
			gaps = append(gaps, "the scope "+string(input.Spec.Scope))
		case crdcheck.TypeChanged:
			gaps = append(gaps, fmt.Sprintf("the input's type of %s in %s", change.Path, change.Version))
		case crdcheck.FieldRemoved: // among the missing parts, unless the live schema keeps unknown fields there
		default:
			stricter = append(stricter, change.String())
		}
	}
	return gaps, stricter
}

func missingParts(wanted, live apiextensionsv1.CustomResourceDefinitionVersion) []string {
	parts := crdcheck.LostFields(wanted, live)
	if want, have := wanted.Subresources, live.Subresources; want != nil {
		if want.Status != nil && (have == nil || have.Status == nil) {
			parts = append(parts, "the status subresource")
		}
		if want.Scale != nil && (have == nil || have.Scale == nil) {
			parts = append(parts, "the scale subresource")
		}
	}
	return parts
}
