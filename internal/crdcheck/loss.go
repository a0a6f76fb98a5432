package crdcheck

import (
	"cmp"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
)

// LostFields returns the outermost fields that the server prunes when an object of one version is stored
// in another with no conversion webhook. Paths are as in [Change]; a final ".*" stands for unknown fields.
func LostFields(from, to apiextensionsv1.CustomResourceDefinitionVersion) []string {
	if hasNoSchema(from) || hasNoSchema(to) {
		return nil
	}
	was, now := shapeOf(from.Schema.OpenAPIV3Schema), shapeOf(to.Schema.OpenAPIV3Schema)
	was.resource, now.resource = true, true
	return lostBelow("", was, now)
}

// shape is a schema as the server's pruning sees it.
type shape struct {
	*schema
	// open keeps unknown fields. The items of a list inherit that.
	open bool
	// resource keeps apiVersion, kind and metadata, whatever the schema says.
	resource bool
	// unknown is an unknown field that is kept, and can hold anything.
	unknown bool
}

var (
	anything     = shape{schema: &schema{}, open: true, unknown: true}
	resourceKeys = []string{"apiVersion", "kind", "metadata"}
)

// shapeOf takes nil for a value that has no schema, in which no field is kept.
func shapeOf(s *schema) shape {
	s = cmp.Or(s, &schema{})
	return shape{schema: s, open: ptr.Deref(s.XPreserveUnknownFields, false), resource: s.XEmbeddedResource}
}

func (s shape) field(name string) (value shape, kept bool) {
	if s.resource && slices.Contains(resourceKeys, name) {
		return anything, true
	}
	if declared, ok := s.Properties[name]; ok {
		return shapeOf(&declared), true
	}
	return s.otherField()
}

// otherField is any field that the schema does not name.
func (s shape) otherField() (value shape, kept bool) {
	if other := s.AdditionalProperties; other != nil && (other.Allows || other.Schema != nil) {
		return shapeOf(other.Schema), true
	}
	return anything, s.open
}

func (s shape) isList() bool { return s.Type == "array" || s.Items != nil }

func (s shape) item() shape {
	var items *schema
	if s.Items != nil {
		items = s.Items.Schema
	}
	if items == nil && s.open {
		return anything
	}
	item := shapeOf(items)
	item.open = item.open || s.open
	return item
}

func lostBelow(path string, from, to shape) []string {
	switch {
	case to.unknown:
		return nil
	case from.isList(), from.unknown && to.isList():
		return lostBelow(path+"[*]", from.item(), to.item())
	case from.unknown && (to.XIntOrString || to.Type != "" && to.Type != "object"):
		return nil // a value that suits the new schema has no fields
	}
	wasOther, hadOthers := from.otherField()
	nowOther, keepsOthers := to.otherField()
	names := slices.Collect(maps.Keys(from.Properties))
	if from.resource {
		names = append(names, resourceKeys...)
	}
	if hadOthers && keepsOthers { // a field that gains a schema is pruned by it
		names = slices.AppendSeq(names, maps.Keys(to.Properties))
	}
	slices.Sort(names)
	var lost []string
	for _, name := range slices.Compact(names) {
		was, _ := from.field(name)
		if now, kept := to.field(name); kept {
			lost = append(lost, lostBelow(child(path, name), was, now)...)
		} else {
			lost = append(lost, child(path, name))
		}
	}
	switch {
	case hadOthers && keepsOthers:
		lost = append(lost, lostBelow(path+"[*]", wasOther, nowOther)...)
	case hadOthers:
		lost = append(lost, child(path, "*"))
	}
	return lost
}
