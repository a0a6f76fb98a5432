package marks

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/document"
)

// overriddenKey lists the fields that the adopter took from CCAPIO by changing or removing them. Where the two
// have the same schemas they own spec.versions together, and only these fields can show a revert.
const overriddenKey = recordPrefix + "overridden"

// HeldByCCAPIO reports whether a live CRD is CCAPIO's: it was never
// adopted, or CCAPIO has since put back something that the adopter had changed.
func HeldByCCAPIO(crd metav1.Object) bool {
	adopter := RecordOf(crd).Adopter
	if adopter == "" {
		return ByCCAPIO(crd)
	}
	writers := managersOf(crd, "spec", "versions")
	if slices.ContainsFunc(writers, isCCAPIO) && !slices.Contains(writers, adopter) {
		return true
	}
	overridden := overriddenOf(crd)
	return slices.ContainsFunc(ccapioFields(crd), func(path []string) bool {
		return slices.Contains(overridden, strings.Join(path, "."))
	})
}

// RewrittenByCCAPIO reports whether CCAPIO has changed an adopted CRD, in any field, later than the adopter did.
// The server records these times in whole seconds.
func RewrittenByCCAPIO(crd metav1.Object) bool {
	var theirs, ours time.Time
	for _, entry := range crd.GetManagedFields() {
		switch {
		case entry.Subresource != "" || entry.Time == nil:
		case entry.Manager == RecordOf(crd).Adopter && entry.Time.After(ours):
			ours = entry.Time.Time
		case (isCCAPIO(entry.Manager) || entry.Manager == legacyManager) && entry.Time.After(theirs):
			theirs = entry.Time.Time
		}
	}
	return !ours.IsZero() && theirs.After(ours)
}

// RecordOverrides notes in desired which fields applying it over live takes from CCAPIO. The fields
// at or below the paths in leftovers go if desired lacks them, and all others stay.
func RecordOverrides(desired, live *unstructured.Unstructured, leftovers [][]string) {
	overridden := overriddenOf(live)
	for _, path := range ccapioFields(live) {
		name := strings.Join(path, ".")
		overridden = slices.DeleteFunc(overridden, func(other string) bool { return other == name })
		theirs, _, _ := unstructured.NestedFieldNoCopy(live.Object, path...)
		ours, set, _ := unstructured.NestedFieldNoCopy(desired.Object, path...)
		if _, isParent := theirs.(map[string]any); isParent || name == "spec.versions" {
			continue
		}
		if set && !document.Equal(theirs, ours) || !set && Below(path, leftovers) {
			overridden = append(overridden, name)
		}
	}
	// An empty value replaces an earlier adopter's.
	if _, present := live.GetAnnotations()[overriddenKey]; present || len(overridden) > 0 {
		slices.Sort(overridden)
		desired.SetAnnotations(Merge(desired.GetAnnotations(), map[string]string{overriddenKey: strings.Join(overridden, ",")}))
	}
}

// Below reports whether path is one of parents, or leads through one.
func Below(path []string, parents [][]string) bool {
	return slices.ContainsFunc(parents, func(parent []string) bool {
		return slices.Equal(parent, path[:min(len(path), len(parent))])
	})
}

func overriddenOf(live metav1.Object) []string {
	return strings.FieldsFunc(live.GetAnnotations()[overriddenKey], func(r rune) bool { return r == ',' })
}

// ccapioFields returns the paths of the fields that CCAPIO owns, except for those within lists.
func ccapioFields(live metav1.Object) [][]string {
	var paths [][]string
	for _, entry := range live.GetManagedFields() {
		if !isCCAPIO(entry.Manager) || entry.Subresource != "" {
			continue
		}
		apply.FieldsOf(entry).Iterate(func(path fieldpath.Path) {
			var names []string
			for _, element := range path {
				if element.FieldName == nil {
					return
				}
				names = append(names, *element.FieldName)
			}
			paths = append(paths, names)
		})
	}
	return paths
}
