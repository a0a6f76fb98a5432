package payload

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/suggest"
)

// checkInstallConfigKeys refuses near misses of the keys that selection uses.
// Other keys pass, because each release adds some.
func checkInstallConfigKeys(doc document.Document) error {
	var top map[string]any
	if err := doc.Decode(&top); err != nil {
		return err
	}
	used := []string{"featureSet", "featureGates", "capabilities"}
	inner := []string{"baselineCapabilitySet", "additionalEnabledCapabilities"}
	for _, key := range slices.Sorted(maps.Keys(top)) {
		if !containsAnyCase(used, key) && suggest.IsTypo(key, used) {
			return misspeltKey(doc, used, key)
		}
		capabilities, ok := top[key].(map[string]any)
		if !ok || !strings.EqualFold(key, "capabilities") {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(capabilities)) {
			if _, near := suggest.Nearest(name, inner); near && !containsAnyCase(inner, name) {
				return misspeltKey(doc, inner, key, name)
			}
		}
	}
	return nil
}

func containsAnyCase(names []string, name string) bool {
	return slices.ContainsFunc(names, func(known string) bool { return strings.EqualFold(known, name) })
}

func misspeltKey(doc document.Document, known []string, path ...string) error {
	hint := suggest.Hint(path[len(path)-1], known)
	return diag.Errorf(doc.Locate(path...), "unknown field %s%s", strconv.Quote(strings.Join(path, ".")), hint)
}
