package apply

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/purser/purser/internal/document"
)

// ownership is an object's metadata.managedFields, as one manager sees it.
type ownership struct {
	manager string
	entry   metav1.ManagedFieldsEntry // the manager's own, if it has one
	// ours are the fields that the manager has applied, and all those that anybody owns.
	ours, all    *fieldpath.Set
	others       []owner
	subresources []metav1.ManagedFieldsEntry
}

// owner is another manager's entry, with its fields parsed.
type owner struct {
	metav1.ManagedFieldsEntry
	fields *fieldpath.Set
}

func ownershipOf(live *unstructured.Unstructured, manager string) *ownership {
	// Nobody owns an object's name, but metadata is merged field by field even if nobody owns any of it.
	o := &ownership{manager: manager, ours: fieldpath.NewSet(), all: fieldpath.NewSet(fieldpath.MakePathOrDie("metadata", "name"))}
	for _, entry := range live.GetManagedFields() {
		if entry.Subresource != "" {
			o.subresources = append(o.subresources, entry)
			continue
		}
		fields := FieldsOf(entry)
		o.all = o.all.Union(fields)
		if isApplyBy(entry, manager) {
			o.entry, o.ours = entry, fields
		} else {
			o.others = append(o.others, owner{entry, fields})
		}
	}
	return o
}

func isApplyBy(entry metav1.ManagedFieldsEntry, manager string) bool {
	return entry.Manager == manager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == ""
}

// entriesOf returns the managedFields of those owners that have any fields.
func entriesOf(owners []owner) []metav1.ManagedFieldsEntry {
	var entries []metav1.ManagedFieldsEntry
	for _, o := range owners {
		if !o.fields.Empty() {
			data, _ := o.fields.ToJSON() // its keys came from JSON
			o.FieldsV1 = metav1.NewFieldsV1(string(data))
			entries = append(entries, o.ManagedFieldsEntry)
		}
	}
	return entries
}

// FieldsOf returns the fields that an entry of managedFields owns.
func FieldsOf(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	fields := fieldpath.NewSet()
	if entry.FieldsV1 != nil {
		_ = fields.FromJSON(entry.FieldsV1.GetRawReader()) // the server stores only what parses
	}
	return fields
}

func fieldNamed(name string) fieldpath.PathElement { return fieldpath.PathElement{FieldName: &name} }

// topLevel returns the first element of each path in set. One may come twice.
func topLevel(set *fieldpath.Set) []fieldpath.PathElement {
	return slices.AppendSeq(slices.Collect(set.Members.All()), set.Children.All())
}

// find returns the part of value that element names.
func find(value any, element fieldpath.PathElement) (any, bool) {
	if element.FieldName != nil {
		object, _ := value.(map[string]any)
		part, ok := object[*element.FieldName]
		return part, ok
	}
	list, _ := value.([]any)
	if i := indexOf(list, element); i >= 0 {
		return list[i], true
	}
	return nil, false
}

// indexOf returns the index of the item that element names by its keys or its value, or -1.
func indexOf(list []any, element fieldpath.PathElement) int {
	return slices.IndexFunc(list, func(item any) bool {
		if element.Key == nil {
			return element.Value != nil && document.Equal(item, (*element.Value).Unstructured())
		}
		object, _ := item.(map[string]any)
		for _, key := range *element.Key {
			given, ok := object[key.Name]
			// Ports are keyed by a protocol that manifests mostly leave out.
			if !ok && key.Name == "protocol" {
				given = "TCP"
			}
			if !document.Equal(given, key.Value.Unstructured()) {
				return false
			}
		}
		return true
	})
}
