package apply

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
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

// succession is the ownership of an object after a takeover.
type succession struct {
	managedFields []any
	taken         fields
}

// succeed works out the takeover of live. It returns nil if there is nothing to take.
func (t *Takeover) succeed(live *unstructured.Unstructured, manager string) *succession {
	if t == nil || live == nil {
		return nil
	}
	ours, _ := ownership(live, manager)
	return transfer(live, manager, nil, func(e entry) (taken, left fields) {
		writer := Writer{BeforeUs: ours == nil}
		writer.Name, _ = e["manager"].(string)
		for key := range e.fields().child("f:metadata").child("f:annotations") {
			if annotation, ok := strings.CutPrefix(key, "f:"); ok {
				writer.Annotations = append(writer.Annotations, annotation)
			}
		}
		if !t.From(writer) {
			return nil, e.fields()
		}
		return split(e.fields(), nil, t.Field)
	})
}

// transfer gives manager the claimed fields, and those that divide takes from
// each other entry. It returns nil if that comes to nothing.
func transfer(live *unstructured.Unstructured, manager string, claimed fields, divide func(entry) (taken, left fields)) *succession {
	next := &succession{taken: claimed}
	var ours fields
	for _, item := range managedFields(live) {
		e, _ := item.(map[string]any)
		switch {
		case e["subresource"] != nil:
			next.managedFields = append(next.managedFields, e)
		case entry(e).appliedBy(manager):
			ours = entry(e).fields()
		default:
			taken, left := divide(e)
			next.taken = next.taken.union(taken)
			if len(left) > 0 {
				e = maps.Clone(e)
				e["fieldsV1"] = left
				next.managedFields = append(next.managedFields, e)
			}
		}
	}
	if len(next.taken) == 0 {
		return nil
	}
	next.managedFields = append(next.managedFields, entry{
		"manager": manager, "operation": "Apply", "apiVersion": live.GetAPIVersion(),
		"fieldsType": "FieldsV1", "fieldsV1": ours.union(next.taken),
	})
	return next
}

// split divides a set into the fields that take picks and the rest.
func split(set fields, path []string, take func([]string) bool) (taken, left fields) {
	taken, left = fields{}, fields{}
	for key := range set {
		below := path
		if name, ok := strings.CutPrefix(key, "f:"); ok {
			below = slices.Concat(path, []string{name})
		}
		switch child := set.child(key); {
		case !child.isLeaf():
			t, l := split(child, below, take)
			if len(t) > 0 {
				taken[key] = map[string]any(t)
			}
			if len(l) > 0 {
				left[key] = map[string]any(l)
			}
		case take(below):
			taken[key] = map[string]any{}
		default:
			left[key] = map[string]any{}
		}
	}
	return taken, left
}

// takeOver records the succession on the server. It changes no field: the
// apply that follows does, or else that of the next run.
func (e *Engine) takeOver(ctx context.Context, s *step) error {
	request := s.resource.at(e.client.Patch(types.MergePatchType), s.result.Ref).Param("fieldManager", e.options.FieldManager)
	live, _, err := e.send(ctx, request, map[string]any{"metadata": map[string]any{
		"resourceVersion": s.result.Live.GetResourceVersion(),
		"managedFields":   s.succession.managedFields,
	}})
	if err == nil {
		s.result.Live = live
	}
	return err
}
