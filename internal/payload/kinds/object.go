package kinds

import (
	"strconv"
	"strings"

	"github.com/purser/purser/internal/document"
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

func nameOf(item any) string {
	named, _ := item.(object)
	name, _ := named["name"].(string)
	return name
}

// Path leads to a field of a manifest.
type Path = document.FieldPath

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
