package kinds

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/purser/purser/payload"
)

// object is a manifest's content, whose shape only its kind knows.
type object = map[string]any

func objectOf(m *payload.Manifest) object {
	var o object
	_ = m.Decode(&o) // every manifest is a JSON object
	return o
}

// valueAt returns the value at a dotted path that passes through no list, or nil.
func valueAt(o object, path string) any {
	var value any = o
	for key := range strings.SplitSeq(path, ".") {
		parent, _ := value.(object)
		value = parent[key]
	}
	return value
}

// Path leads to a field, by keys and list indexes in decimal.
type Path []string

func isIndex(step string) bool { return step != "" && strings.Trim(step, "0123456789") == "" }

// String gives, for example, spec.ports[0].name or metadata.labels["a.io/b"].
func (p Path) String() string {
	var b strings.Builder
	for _, step := range p {
		switch {
		case isIndex(step):
			b.WriteString("[" + step + "]")
		case step == "" || strings.ContainsAny(step, `./[]" `):
			b.WriteString("[" + strconv.Quote(step) + "]")
		default:
			b.WriteString("." + step)
		}
	}
	return strings.TrimPrefix(b.String(), ".")
}

func (p Path) child(step string) Path { return append(slices.Clip(p), step) }

// names drops the list indexes.
func (p Path) names() []string { return slices.DeleteFunc(slices.Clone(p), isIndex) }

// difference is a field at which two values part.
type difference struct {
	path     Path
	a, b     any
	inA, inB bool
}

// differences lists the outermost fields at which a and b part, in order.
func differences(path Path, a, b any) []difference {
	var found []difference
	mapA, isMapA := a.(object)
	mapB, isMapB := b.(object)
	listA, isListA := a.([]any)
	listB, isListB := b.([]any)
	switch {
	case isMapA && isMapB:
		keys := slices.AppendSeq(slices.Collect(maps.Keys(mapA)), maps.Keys(mapB))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			valueA, inA := mapA[key]
			valueB, inB := mapB[key]
			if inA && inB {
				found = append(found, differences(path.child(key), valueA, valueB)...)
			} else {
				found = append(found, difference{path.child(key), valueA, valueB, inA, inB})
			}
		}
	case isListA && isListB && len(listA) == len(listB):
		for i := range listA {
			found = append(found, differences(path.child(strconv.Itoa(i)), listA[i], listB[i])...)
		}
	case !reflect.DeepEqual(a, b):
		found = append(found, difference{path, a, b, true, true})
	}
	return found
}

// withoutBlanks drops nulls and empty lists, which mean the same as absence.
// An empty map may not: an empty selector selects everything.
func withoutBlanks(value any) any {
	switch value := value.(type) {
	case object:
		for key, item := range value {
			if list, isList := item.([]any); item == nil || isList && len(list) == 0 {
				delete(value, key)
			} else {
				withoutBlanks(item)
			}
		}
	case []any:
		for _, item := range value {
			withoutBlanks(item)
		}
	}
	return value
}

// IsEmptyAt reports that m has nothing at path, or only a null, an empty string or an empty list.
func IsEmptyAt(m *payload.Manifest, path Path) bool {
	var value any = objectOf(m)
	for _, step := range path {
		list, isList := value.([]any)
		if i, err := strconv.Atoi(step); isList && err == nil && i < len(list) {
			value = list[i]
			continue
		}
		parent, _ := value.(object)
		value = parent[step]
	}
	list, isList := value.([]any)
	return value == nil || value == "" || isList && len(list) == 0
}
