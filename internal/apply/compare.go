package apply

import (
	"crypto/sha256"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/purser/purser/internal/document"
)

// settled reports whether applying desired is sure to leave live as it is:
// live has all that is asked for, and we own nothing that is no longer asked
// for. It knows no defaults, so false means only that the server must be asked.
func settled(desired, live *unstructured.Unstructured, owners *ownership) bool {
	return holds(live.Object, desired.Object, owners.all) && mentions(desired.Object, owners.ours)
}

// holds reports whether live has everything in desired. It may have more only
// where ownership shows that the server merges part by part.
func holds(live, desired any, owned *fieldpath.Set) bool {
	if owned.Empty() {
		return document.Equal(live, desired)
	}
	switch desired := desired.(type) {
	case map[string]any:
		object, ok := live.(map[string]any)
		for name, value := range desired {
			ok = ok && holds(object[name], value, owned.WithPrefix(fieldNamed(name)))
		}
		return ok
	case []any:
		list, _ := live.([]any)
		return holdsItems(list, desired, owned)
	}
	return document.Equal(live, desired)
}

// holdsItems reports whether live has the desired items, in their order.
func holdsItems(live, desired []any, owned *fieldpath.Set) bool {
	keys := make([]fieldpath.PathElement, len(desired))
	for _, key := range topLevel(owned) {
		if i := indexOf(desired, key); i >= 0 {
			keys[i] = key
		}
	}
	previous := -1
	for i, key := range keys {
		at := indexOf(live, key)
		if at <= previous || !holds(live[at], desired[i], owned.WithPrefix(key)) {
			return false
		}
		previous = at
	}
	return true
}

// mentions reports whether desired has every field of the set.
func mentions(desired any, set *fieldpath.Set) bool {
	// The iterators of fieldpath panic if a loop ends early.
	all := true
	set.Members.Iterate(func(element fieldpath.PathElement) {
		_, found := find(desired, element)
		all = all && found
	})
	set.Children.Iterate(func(element fieldpath.PathElement) {
		part, _ := find(desired, element)
		all = all && mentions(part, set.WithPrefix(element))
	})
	return all
}

// fingerprint identifies all that the outcome of an apply depends on, except for the server's own rules.
func fingerprint(s *step, live *unstructured.Unstructured, owners *ownership) [sha256.Size]byte {
	// Each value came from JSON, or was sent as such.
	data, _ := encode([]any{s.intent.Object, intent(live, s.resource).Object, owners.ours.String(), live.GetUID()})
	return sha256.Sum256(data)
}

// changedFields returns the sorted paths at which two states of an object
// differ, except for those that change although no client asked for it.
func changedFields(before, after *unstructured.Unstructured, res resource) []string {
	var paths []string
	for _, d := range document.Differences(intent(before, res).Object, intent(after, res).Object, document.ByName) {
		paths = append(paths, d.Path.String())
	}
	slices.Sort(paths)
	return paths
}
