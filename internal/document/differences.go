package document

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// FieldPath leads to a field, by keys and list indexes in decimal. A list item
// that is matched by name is the step "[name=NAME]".
type FieldPath []string

const namedItem = "[name="

func isListIndex(step string) bool { return step != "" && strings.Trim(step, "0123456789") == "" }

// String gives, for example, spec.ports[0].name or metadata.labels["a.io/b"].
func (p FieldPath) String() string {
	var b strings.Builder
	for _, step := range p {
		switch {
		case isListIndex(step):
			b.WriteString("[" + step + "]")
		case strings.HasPrefix(step, namedItem):
			b.WriteString(step)
		case step == "" || strings.ContainsAny(step, `./[]" `):
			b.WriteString("[" + strconv.Quote(step) + "]")
		default:
			b.WriteString("." + step)
		}
	}
	return strings.TrimPrefix(b.String(), ".")
}

// Child returns a new path with one more step.
func (p FieldPath) Child(step string) FieldPath { return append(slices.Clip(p), step) }

// Names returns the path without its list indexes.
func (p FieldPath) Names() []string { return slices.DeleteFunc(slices.Clone(p), isListIndex) }

// Difference is a field at which two values differ.
type Difference struct {
	Path     FieldPath
	A, B     any
	InA, InB bool
}

// ListMatch says which items of two lists are compared with each other.
type ListMatch int

const (
	// ByIndex pairs the items of lists that have the same length.
	ByIndex ListMatch = iota
	// ByName pairs the items of lists of objects by name, or by index where they have no unique name.
	ByName
)

// Differences lists, in order, the fields at which two decoded JSON values
// differ. Lists whose items cannot be paired, or differ only in order, are one field.
func Differences(a, b any, match ListMatch) []Difference { return match.differences(nil, a, b) }

func (m ListMatch) differences(path FieldPath, a, b any) []Difference {
	if Equal(a, b) {
		return nil
	}
	mapA, _ := a.(map[string]any)
	mapB, _ := b.(map[string]any)
	listA, isListA := a.([]any)
	listB, isListB := b.([]any)
	if m == ByName && isListA && isListB {
		mapA, mapB = itemsByName(listA), itemsByName(listB)
	}
	var found []Difference
	switch {
	case mapA != nil && mapB != nil:
		keys := slices.AppendSeq(slices.Collect(maps.Keys(mapA)), maps.Keys(mapB))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			valueA, inA := mapA[key]
			valueB, inB := mapB[key]
			if inA && inB {
				found = append(found, m.differences(path.Child(key), valueA, valueB)...)
			} else {
				found = append(found, Difference{path.Child(key), valueA, valueB, inA, inB})
			}
		}
	case m == ByIndex && len(listA) == len(listB):
		for i := range listA {
			found = append(found, m.differences(path.Child(strconv.Itoa(i)), listA[i], listB[i])...)
		}
	}
	if found == nil {
		return []Difference{{path, a, b, true, true}}
	}
	return found
}

// itemsByName returns the items by their step in a path, or nil unless all are objects.
func itemsByName(list []any) map[string]any {
	items := map[string]any{}
	for i, item := range list {
		object, ok := item.(map[string]any)
		if !ok {
			return nil
		}
		name, named := object["name"].(string)
		step := namedItem + name + "]"
		if !named || items[step] != nil {
			step = strconv.Itoa(i)
		}
		items[step] = item
	}
	return items
}

// Equal compares decoded JSON values. A number may be an int64 or a float64.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, Equal)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case int64:
		return b == a || b == float64(a)
	case float64:
		whole, ok := b.(int64)
		return b == a || ok && float64(whole) == a
	case string, bool, nil:
		return a == b
	}
	return reflect.DeepEqual(a, b)
}
