package payload

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/suggest"
	"github.com/purser/purser/manifest"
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

// usedKeys are the keys that we read from one map of a configuration object.
type usedKeys struct {
	path []string
	keys []string
}

var featureGateKeys = []usedKeys{
	{nil, []string{"spec", "status"}},
	{[]string{"spec"}, []string{"featureSet", "customNoUpgrade"}},
	{[]string{"spec", "customNoUpgrade"}, []string{"enabled", "disabled"}},
	{[]string{"status"}, []string{"featureGates"}},
}

var clusterVersionKeys = []usedKeys{
	{nil, []string{"spec", "status"}},
	{[]string{"spec"}, []string{"capabilities", "overrides"}},
	{[]string{"spec", "capabilities"}, []string{"baselineCapabilitySet", "additionalEnabledCapabilities"}},
	{[]string{"status"}, []string{"capabilities"}},
	{[]string{"status", "capabilities"}, []string{"enabledCapabilities"}},
}

// checkObjectKeys refuses keys within two letters of one that we use.
func checkObjectKeys(m *manifest.Manifest, parts []usedKeys) error {
	var object map[string]any
	if err := m.Decode(&object); err != nil {
		return err
	}
	for _, part := range parts {
		fields := object
		for _, step := range part.path {
			fields, _ = fields[step].(map[string]any)
		}
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			if suggest.IsTypo(key, part.keys) {
				path := append(slices.Clone(part.path), key)
				return diag.Errorf(m.Locate(path...), "unknown field %q%s", strings.Join(path, "."), suggest.Hint(key, part.keys))
			}
		}
	}
	return nil
}
