package crd

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/purser/purser/adopt/internal/marks"
)

// Adopted is how a CRD on the cluster differs from its input.
type Adopted struct {
	Contracts  Contracts
	Conversion ConversionChoice
}

// Edit turns u, a copy of the input, into the object to apply.
func (a *Adopted) Edit(u *unstructured.Unstructured) error {
	u.SetLabels(marks.Merge(u.GetLabels(), a.Contracts))
	annotations := u.GetAnnotations()
	for key := range Injectors(annotations) {
		delete(annotations, key)
	}
	u.SetAnnotations(marks.Merge(annotations, a.Conversion.Injectors))
	if a.Conversion.Route == NoWebhook || a.Conversion.Route == Dropped {
		return nil
	}
	conversion, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&a.Conversion.Conversion)
	if err != nil {
		return err
	}
	return unstructured.SetNestedField(u.Object, conversion, "spec", "conversion")
}

// Leftovers returns the paths of the live fields that have to go. Leaving them
// out of an apply is not enough, because other managers own them.
func (a *Adopted) Leftovers(live *CRD) [][]string {
	var paths [][]string
	for _, key := range missing(live.Contracts(), a.Contracts) {
		paths = append(paths, []string{"metadata", "labels", key})
	}
	if a.Conversion.Route != Redirected && a.Conversion.Route != Dropped {
		return paths
	}
	for _, key := range missing(Injectors(live.Metadata.Annotations), a.Conversion.Injectors) {
		paths = append(paths, []string{"metadata", "annotations", key})
	}
	if a.Conversion.Route == Dropped {
		return append(paths, []string{"spec", "conversion"})
	}
	return append(paths, []string{"spec", "conversion", "webhook", "clientConfig"})
}

// Changes describes, for a person, how the labels and the conversion of live change.
func (a *Adopted) Changes(live *CRD) []string {
	var lines []string
	was := live.Contracts()
	for _, key := range slices.Sorted(maps.Keys(a.Contracts)) {
		if old, ok := was[key]; !ok {
			lines = append(lines, fmt.Sprintf("add label %s=%s", key, a.Contracts[key]))
		} else if old != a.Contracts[key] {
			lines = append(lines, fmt.Sprintf("change label %s from %s to %s", key, old, a.Contracts[key]))
		}
	}
	for _, key := range missing(was, a.Contracts) {
		lines = append(lines, fmt.Sprintf("remove label %s=%s, which names no served version", key, was[key]))
	}
	from, to := live.Spec.Conversion.Endpoint(), a.Conversion.Endpoint()
	switch route := a.Conversion.Route; {
	case route == Inherited, route == Overruled:
		lines = append(lines, fmt.Sprintf("keep conversion by %s", from))
	case route == Asked && !live.Spec.Conversion.IsWebhook():
		lines = append(lines, fmt.Sprintf("convert by %s", to))
	case route == Redirected:
		lines = append(lines, fmt.Sprintf("convert by %s instead of %s", to, from))
		if from.CABundle != "" && to.CABundle == "" {
			lines = append(lines, "remove the caBundle of the old conversion webhook")
		}
	case route == Dropped:
		lines = append(lines, fmt.Sprintf("remove conversion by %s", from))
	}
	if route := a.Conversion.Route; route == Redirected || route == Dropped {
		for _, key := range missing(Injectors(live.Metadata.Annotations), a.Conversion.Injectors) {
			lines = append(lines, "remove annotation "+key)
		}
	}
	return lines
}

// missing returns the sorted keys of before that after lacks.
func missing(before, after map[string]string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(before)), func(key string) bool {
		_, ok := after[key]
		return ok
	})
}
