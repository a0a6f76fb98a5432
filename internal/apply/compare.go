package apply

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// settled reports whether applying desired is sure to leave live as it is:
// live has all that is asked for, and we own nothing that is no longer asked
// for. It knows no defaults, so false means only that the server must be asked.
func settled(desired, live *unstructured.Unstructured, manager string) bool {
	ours, all := ownership(live, manager)
	// Nobody owns an object's name, so that alone never marks metadata as made of parts.
	all = all.union(fields{"f:metadata": map[string]any{"f:name": map[string]any{}}})
	return holds(live.Object, desired.Object, all) && mentions(desired.Object, ours)
}

// holds reports whether live has everything in desired. It may have more only
// where ownership shows that the server merges part by part.
func holds(live, desired any, owned fields) bool {
	if owned.isLeaf() {
		return equal(live, desired)
	}
	switch desired := desired.(type) {
	case map[string]any:
		object, ok := live.(map[string]any)
		for name, value := range desired {
			ok = ok && holds(object[name], value, owned.child("f:"+name))
		}
		return ok
	case []any:
		list, _ := live.([]any)
		return holdsItems(list, desired, owned)
	}
	return equal(live, desired)
}

// holdsItems reports whether live has the desired items, in their order.
func holdsItems(live, desired []any, owned fields) bool {
	keys := make([]string, len(desired))
	for key := range owned {
		if i := indexOf(desired, key); i >= 0 {
			keys[i] = key
		}
	}
	previous := -1
	for i, key := range keys {
		at := indexOf(live, key)
		if at <= previous || !holds(live[at], desired[i], owned.child(key)) {
			return false
		}
		previous = at
	}
	return true
}

// mentions reports whether desired has every field of the set.
func mentions(desired any, set fields) bool {
	for key := range set {
		if key == "." {
			continue
		}
		if part, ok := find(desired, key); !ok || !mentions(part, set.child(key)) {
			return false
		}
	}
	return true
}

// equal compares JSON values. Numbers are equal whatever their Go types.
func equal(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, equal)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equal)
	case int64:
		return b == a || b == float64(a)
	case float64:
		whole, ok := b.(int64)
		return b == a || ok && float64(whole) == a
	case string, bool, nil:
		return a == b
	}
	return false
}

// content returns live without what changes although no client asked for it.
func content(live *unstructured.Unstructured, res resource) map[string]any {
	return intent(live, res).Object
}

// fingerprint identifies all that the outcome of an apply depends on, but for the server's own rules.
func fingerprint(s *step, live *unstructured.Unstructured, manager string) [sha256.Size]byte {
	ours, _ := ownership(live, manager)
	data, _ := encode([]any{s.intent.Object, content(live, s.resource), ours, live.GetUID()}) // each came from JSON, or was sent as such
	return sha256.Sum256(data)
}

// differences returns the sorted paths at which two values differ.
func differences(path string, before, after any) []string {
	if equal(before, after) {
		return nil
	}
	a, b := parts(before), parts(after)
	_, wasList := before.([]any)
	_, isList := after.([]any)
	if a == nil || b == nil || wasList != isList {
		return []string{path}
	}
	names := maps.Clone(a)
	maps.Copy(names, b)
	var paths []string
	for _, name := range slices.Sorted(maps.Keys(names)) {
		paths = append(paths, differences(strings.TrimPrefix(path+name, "."), a[name], b[name])...)
	}
	if len(paths) == 0 {
		return []string{path} // the same items in another order
	}
	return paths
}

// parts returns the fields of an object, or the items of a list, by the text
// that each adds to a path. An item goes by its name if that is unique.
func parts(value any) map[string]any {
	found := map[string]any{}
	switch value := value.(type) {
	case map[string]any:
		for name, part := range value {
			if strings.ContainsAny(name, "./ ") {
				found["["+strconv.Quote(name)+"]"] = part
			} else {
				found["."+name] = part
			}
		}
	case []any:
		for i, item := range value {
			object, ok := item.(map[string]any)
			if !ok {
				return nil
			}
			name, ok := object["name"].(string)
			key := "[name=" + name + "]"
			if !ok || found[key] != nil {
				key = fmt.Sprintf("[%d]", i)
			}
			found[key] = item
		}
	default:
		return nil
	}
	return found
}
