package apply

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Takeover says which fields of other managers become ours. Server-side apply
// removes only what we alone own, so without it a volume that our predecessor
// wrote would outlive the manifest that had it.
type Takeover struct {
	// From reports whether a manager is a predecessor.
	From func(Writer) bool
	// Field reports whether to take a field, given as the names that lead to
	// it, such as spec, ports, name. List items add nothing to the path.
	Field func(path []string) bool
}

// Writer is another manager of an object.
type Writer struct {
	Name string
	// Annotations are the keys of those that it owns.
	Annotations []string
	// BeforeUs is true until we have applied the object once.
	BeforeUs bool
}

// handover is the ownership of an object after a takeover.
type handover struct {
	managedFields []metav1.ManagedFieldsEntry
	taken         *fieldpath.Set
}

// plan works out the takeover of live. It returns nil if there is nothing to take.
func (t *Takeover) plan(live *unstructured.Unstructured, owners *ownership) *handover {
	if t == nil {
		return nil
	}
	return owners.transfer(live, func(other owner) *fieldpath.Set { return t.from(other, owners) }, fieldpath.NewSet())
}

// from returns the fields to take from one other owner. A nil Takeover takes none.
func (t *Takeover) from(other owner, owners *ownership) *fieldpath.Set {
	writer := Writer{Name: other.Manager, BeforeUs: owners.ours.Empty()}
	for _, key := range topLevel(other.fields.WithPrefix(fieldNamed("metadata")).WithPrefix(fieldNamed("annotations"))) {
		writer.Annotations = append(writer.Annotations, fieldNames(fieldpath.Path{key})...)
	}
	taken := fieldpath.NewSet()
	if t != nil && t.From(writer) {
		for path := range other.fields.All() {
			if t.Field(fieldNames(path)) {
				taken.Insert(path)
			}
		}
	}
	return taken
}

// fieldNames returns a path without its list items.
func fieldNames(path fieldpath.Path) []string {
	var names []string
	for _, element := range path {
		if element.FieldName != nil {
			names = append(names, *element.FieldName)
		}
	}
	return names
}

// transfer makes ours the fields that take picks from each other owner, and the
// claimed ones with all below them. It returns nil if that comes to nothing.
func (o *ownership) transfer(live *unstructured.Unstructured, take func(owner) *fieldpath.Set, claimed *fieldpath.Set) *handover {
	next := &handover{managedFields: slices.Clone(o.subresources), taken: claimed}
	var remaining []owner
	for _, other := range o.others {
		taken := take(other)
		next.taken = next.taken.Union(taken)
		remaining = append(remaining, owner{other.ManagedFieldsEntry, other.fields.Difference(taken).RecursiveDifference(claimed)})
	}
	if next.taken.Empty() {
		return nil
	}
	us := metav1.ManagedFieldsEntry{
		Manager: o.manager, Operation: metav1.ManagedFieldsOperationApply, APIVersion: live.GetAPIVersion(), FieldsType: "FieldsV1",
	}
	next.managedFields = append(next.managedFields, entriesOf(append(remaining, owner{us, o.ours.Union(next.taken)}))...)
	return next
}

// setOwners replaces the managedFields of s's object, if it is still as in seen. It changes no field.
func (e *Engine) setOwners(
	ctx context.Context, s *step, seen *unstructured.Unstructured, entries []metav1.ManagedFieldsEntry,
) (*unstructured.Unstructured, error) {
	request := s.resource.at(e.client.Patch(types.MergePatchType), s.result.Ref).Param("fieldManager", e.options.FieldManager)
	live, _, err := e.send(ctx, request, map[string]any{"metadata": map[string]any{
		"resourceVersion": seen.GetResourceVersion(),
		"managedFields":   entries,
	}})
	return live, err
}
