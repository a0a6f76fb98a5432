package crdcheck

import (
	"cmp"
	"slices"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"k8s.io/utils/ptr"
)

// schema adds what keeps root from being the schema of a version.
func (v *violations) schema(at string, root *schema) {
	s, err := structuralOf(root)
	if err != nil {
		v.add(at, "is not a structural schema: %v", err)
		return
	}
	path := field.NewPath(at)
	var found violations
	for _, err := range structural.ValidateStructural(path, s) {
		found.add(err.Field, "%s", cmp.Or(err.Detail, "is not allowed"))
	}
	// Defaults cannot be judged by a schema that is itself wrong.
	found.keywords(path, s, len(found) == 0)
	slices.SortStableFunc(found, func(a, b Violation) int { return cmp.Compare(a.Path, b.Path) })
	*v = append(*v, found...)
}

var schemaTypes = []string{"array", "boolean", "integer", "number", "object", "string"}

// keywords adds the rules that the server has beside those on structure. Its own package for them would bring in CEL.
func (v *violations) keywords(at *field.Path, s *structural.Structural, withDefaults bool) {
	before := len(*v)
	if s.Type != "" && !slices.Contains(schemaTypes, s.Type) {
		v.add(at.Child("type").String(), "must be one of %s", strings.Join(schemaTypes, ", "))
	}
	if s.ValueValidation != nil && s.ValueValidation.UniqueItems {
		v.add(at.Child("uniqueItems").String(), "must not be true; use x-kubernetes-list-type: set")
	}
	if extra := s.AdditionalProperties; extra != nil && len(s.Properties) > 0 && (extra.Structural != nil || !extra.Bool) {
		v.add(at.Child("additionalProperties").String(), "must not be set together with properties")
	}
	v.listType(at, s)
	for name, property := range s.Properties {
		v.keywords(at.Child("properties").Key(name), &property, withDefaults && name != "metadata")
	}
	if s.Items != nil {
		v.keywords(at.Child("items"), s.Items, withDefaults)
	}
	if extra := s.AdditionalProperties; extra != nil && extra.Structural != nil {
		v.keywords(at.Child("additionalProperties"), extra.Structural, withDefaults)
	}
	if withDefaults && s.Default.Object != nil && len(*v) == before {
		v.defaultValue(at.Child("default").String(), *s)
	}
}

func (v *violations) listType(at *field.Path, s *structural.Structural) {
	listType := ptr.Deref(s.XListType, "")
	if s.XListType == nil && len(s.XListMapKeys) == 0 {
		return
	}
	typeAt, keysAt := at.Child("x-kubernetes-list-type"), at.Child("x-kubernetes-list-map-keys")
	switch {
	case (listType == "map") != (len(s.XListMapKeys) > 0):
		v.add(typeAt.String(), "must be map exactly if x-kubernetes-list-map-keys is set")
	case listType != "atomic" && listType != "set" && listType != "map":
		v.add(typeAt.String(), "must be atomic, set or map")
	case s.Type != "array":
		v.add(typeAt.String(), "must be set only on an array")
	case s.Items == nil:
	case listType == "set" && s.Items.Type == "object" && ptr.Deref(s.Items.XMapType, "") != "atomic":
		v.add(typeAt.String(), "must not be set unless the items are scalars or atomic")
	case listType == "map":
		for _, key := range s.XListMapKeys {
			property, declared := s.Items.Properties[key]
			required := s.Items.ValueValidation != nil && slices.Contains(s.Items.ValueValidation.Required, key)
			if !declared || property.Type == "object" || property.Type == "array" || !required && property.Default.Object == nil {
				v.add(keysAt.String(), "must name scalar properties that are required or have a default, which %q is not", key)
			}
		}
	}
}

func (v *violations) defaultValue(at string, s structural.Structural) {
	value := runtime.DeepCopyJSONValue(s.Default.Object)
	options := structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}
	if unknown := pruning.PruneWithOptions(value, &s, s.XEmbeddedResource, options); len(unknown) > 0 {
		v.add(at, "must not have the unknown field %s", unknown[0])
		return
	}
	if errs := validate.NewSchemaValidator(s.ToKubeOpenAPI(), nil, "", strfmt.Default).Validate(value).Errors; len(errs) > 0 {
		reasons := make([]string, len(errs))
		for i, err := range errs {
			violation := violationOf(err)
			reasons[i] = cmp.Or(violation.Path, "it") + " " + violation.Reason
		}
		v.add(at, "must fit its own schema: %s", slices.Min(reasons))
	}
}
