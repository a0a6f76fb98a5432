package apply

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// fields is a set of fields in the form of metadata.managedFields. A key is
// "f:" and a field's name, "k:" and the keys of a list item, "v:" and an item
// of a set, or "." for the node itself. A node with no children is owned whole.
type fields map[string]any

func (f fields) child(key string) fields {
	child, _ := f[key].(map[string]any)
	return child
}

// isLeaf reports whether f says nothing about the parts of its value.
func (f fields) isLeaf() bool { return len(f) == 0 }

// union returns the fields of both sets, and modifies neither.
func (f fields) union(other fields) fields {
	if len(f) == 0 {
		return other
	}
	all := maps.Clone(f)
	for key := range other {
		all[key] = map[string]any(f.child(key).union(other.child(key)))
	}
	return all
}

// without returns the fields that are neither in other nor below one of its leaves.
func (f fields) without(other fields) fields {
	rest := maps.Clone(f)
	for key := range other {
		if below := f.child(key).without(other.child(key)); other.child(key).isLeaf() || len(below) == 0 {
			delete(rest, key)
		} else {
			rest[key] = map[string]any(below)
		}
	}
	return rest
}

// entry is one item of metadata.managedFields.
type entry map[string]any

// entries returns those that are not about a subresource.
func entries(live *unstructured.Unstructured) []entry {
	var found []entry
	for _, item := range managedFields(live) {
		if e, ok := item.(map[string]any); ok && e["subresource"] == nil {
			found = append(found, e)
		}
	}
	return found
}

func managedFields(live *unstructured.Unstructured) []any {
	value, _, _ := unstructured.NestedFieldNoCopy(live.Object, "metadata", "managedFields")
	list, _ := value.([]any)
	return list
}

func (e entry) fields() fields { return fields(e).child("fieldsV1") }

func (e entry) appliedBy(manager string) bool {
	return e["manager"] == manager && e["operation"] == "Apply"
}

// ownership returns the fields that manager has applied, and those that anybody owns.
func ownership(live *unstructured.Unstructured, manager string) (ours, all fields) {
	for _, e := range entries(live) {
		if e.appliedBy(manager) {
			ours = e.fields()
		}
		all = all.union(e.fields())
	}
	return ours, all
}

// find returns the part of value that a key of a field set names.
func find(value any, key string) (any, bool) {
	if name, ok := strings.CutPrefix(key, "f:"); ok {
		object, _ := value.(map[string]any)
		part, ok := object[name]
		return part, ok
	}
	list, _ := value.([]any)
	if i := indexOf(list, key); i >= 0 {
		return list[i], true
	}
	return nil, false
}

// indexOf returns the place in list of the item that a "k:" or "v:" key names, or -1.
func indexOf(list []any, key string) int {
	var want any
	if len(key) < 2 || json.Unmarshal([]byte(key[2:]), &want) != nil {
		return -1
	}
	keys, keyed := want.(map[string]any)
	if !keyed || key[0] != 'k' {
		return slices.IndexFunc(list, func(item any) bool { return equal(item, want) })
	}
	return slices.IndexFunc(list, func(item any) bool {
		object, _ := item.(map[string]any)
		for name, value := range keys {
			given, ok := object[name]
			// Ports are keyed by a protocol that manifests mostly leave out.
			if !ok && name == "protocol" {
				given = "TCP"
			}
			if !equal(given, value) {
				return false
			}
		}
		return true
	})
}
