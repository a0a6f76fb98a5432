package crdcheck

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"k8s.io/utils/ptr"
)

// schema adds what keeps root from being the schema of a version.
//
// The server's check of structure copies a schema twice and compiles each pattern again, which is too slow
// for all the CRDs of a release. So it gets only the root, and the parts that are not plainly structural.
func (v *violations) schema(at string, root *schema) {
	var found violations
	path, whole := field.NewPath(at), !isPlain(root)
	head := *root
	if !whole {
		head.Properties = map[string]schema{}
		for _, name := range []string{"apiVersion", "kind", "metadata"} {
			if property, declared := root.Properties[name]; declared {
				head.Properties[name] = property
			}
		}
	}
	found.structure(at, &head, "")
	found.walk(path, root, whole)
	slices.SortStableFunc(found, func(a, b Violation) int { return cmp.Compare(a.Path, b.Path) })
	// A mistake in the root's metadata is found twice, and one field's first reason is enough.
	*v = append(*v, slices.CompactFunc(found, func(a, b Violation) bool { return a.Path == b.Path })...)
}

// structure runs the server's check on root. The part of it at the path within is the one at the path at.
func (v *violations) structure(at string, root *schema, within string) {
	s, err := structuralOf(root)
	if err != nil {
		v.add(at, "is not a structural schema: %v", err)
		return
	}
	for _, err := range structural.ValidateStructural(field.NewPath("root"), s) {
		reason := strings.TrimSuffix(cmp.Or(err.Detail, "is not allowed"), " for specified object fields")
		v.add(at+strings.TrimPrefix(err.Field, "root"+within), "%s", strings.ReplaceAll(reason, "root"+within, at))
	}
}

var intOrString = []schema{{Type: "integer"}, {Type: "string"}}

// isPlain reports that s, apart from the schemas of its fields and items, has nothing that could keep it from being structural.
func isPlain(s *schema) bool {
	typed := s.Type != "" && !s.XIntOrString && len(s.AnyOf) == 0 ||
		s.XIntOrString && s.XPreserveUnknownFields == nil && (len(s.AnyOf) == 0 || reflect.DeepEqual(s.AnyOf, intOrString))
	return typed && len(s.AllOf)+len(s.OneOf) == 0 && s.Not == nil && !s.XEmbeddedResource && compiles(s.Pattern) &&
		ptr.Deref(s.XPreserveUnknownFields, true) && (s.Items == nil && s.Type != "array" || s.Items != nil && s.Items.Schema != nil) &&
		s.ID == "" && s.Schema == "" && s.Ref == nil && s.AdditionalItems == nil &&
		len(s.PatternProperties)+len(s.Dependencies)+len(s.Definitions) == 0
}

var patterns sync.Map // a pattern to whether it compiles

func compiles(pattern string) bool {
	if pattern == "" {
		return true
	}
	if valid, known := patterns.Load(pattern); known {
		return valid.(bool)
	}
	_, err := regexp.Compile(pattern)
	patterns.Store(pattern, err == nil)
	return err == nil
}

// walk visits s and the schemas below it. If judged is set, their structure has been checked already.
func (v *violations) walk(at *field.Path, s *schema, judged bool) {
	before := len(*v)
	if !judged && !isPlain(s) {
		v.structure(at.String(), &schema{Type: "object", Properties: map[string]schema{"part": *s}}, ".properties[part]")
		judged = true
	}
	v.keywords(at, s)
	if len(s.Properties) > 0 {
		var property schema
		properties := at.Child("properties")
		for name := range s.Properties {
			property = s.Properties[name]
			if name == "metadata" {
				property.Default = nil // the server has rules of its own for that of an embedded object
			}
			v.walk(properties.Key(name), &property, judged)
		}
	}
	if s.Items != nil && s.Items.Schema != nil {
		v.walk(at.Child("items"), s.Items.Schema, judged)
	}
	if extra := s.AdditionalProperties; extra != nil && extra.Schema != nil {
		v.walk(at.Child("additionalProperties"), extra.Schema, judged)
	}
	if s.Default != nil && len(*v) == before { // a schema that is wrong cannot judge its default
		v.defaultValue(at.Child("default"), s)
	}
}

var schemaTypes = []string{"array", "boolean", "integer", "number", "object", "string"}

// keywords adds the rules that the server has beside those on structure. Its own package for them would bring in CEL.
func (v *violations) keywords(at *field.Path, s *schema) {
	if s.Type != "" && !slices.Contains(schemaTypes, s.Type) {
		v.add(at.Child("type").String(), "must be one of %s", strings.Join(schemaTypes, ", "))
	}
	if s.UniqueItems {
		v.add(at.Child("uniqueItems").String(), "must not be true; use x-kubernetes-list-type: set")
	}
	if extra := s.AdditionalProperties; extra != nil && len(s.Properties) > 0 && (extra.Schema != nil || !extra.Allows) {
		v.add(at.Child("additionalProperties").String(), "must not be set together with properties")
	}
	if s.XListType != nil || len(s.XListMapKeys) > 0 {
		v.listType(at, s)
	}
}

func (v *violations) listType(at *field.Path, s *schema) {
	listType := ptr.Deref(s.XListType, "")
	refuse := func(reason string) { v.add(at.Child("x-kubernetes-list-type").String(), "%s", reason) }
	switch {
	case (listType == "map") != (len(s.XListMapKeys) > 0):
		refuse("must be map exactly if x-kubernetes-list-map-keys is set")
	case listType != "atomic" && listType != "set" && listType != "map":
		refuse("must be atomic, set or map")
	case s.Type != "array":
		refuse("is allowed only on an array")
	case s.Items == nil || s.Items.Schema == nil:
	case listType == "set" && s.Items.Schema.Type == "object" && ptr.Deref(s.Items.Schema.XMapType, "") != "atomic":
		refuse(`can be "set" only if the items are scalars or atomic`)
	case listType == "map":
		for _, key := range s.XListMapKeys {
			property, declared := s.Items.Schema.Properties[key]
			present := slices.Contains(s.Items.Schema.Required, key) || property.Default != nil
			if !declared || !present || property.Type == "object" || property.Type == "array" {
				v.add(at.Child("x-kubernetes-list-map-keys").String(),
					"must name scalar properties that are required or have a default, which %q is not", key)
			}
		}
	}
}

func (v *violations) defaultValue(at *field.Path, written *schema) {
	s, err := structuralOf(written)
	if err != nil || s.Default.Object == nil {
		return // the first is reported for the part of the schema that causes it
	}
	options := structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}
	if unknown := pruning.PruneWithOptions(s.Default.Object, s, s.XEmbeddedResource, options); len(unknown) > 0 {
		v.add(at.String(), "must not have the unknown field %s", unknown[0])
		return
	}
	var reasons []string
	for _, err := range validate.NewSchemaValidator(s.ToKubeOpenAPI(), nil, "", strfmt.Default).Validate(s.Default.Object).Errors {
		violation := violationOf(err)
		reasons = append(reasons, cmp.Or(violation.Path, "it")+" "+violation.Reason)
	}
	if reasons != nil {
		v.add(at.String(), "must fit its own schema: %s", slices.Min(reasons))
	}
}
