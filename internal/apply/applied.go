package apply

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Applied reports whether [FieldManager] has applied the field at path, so that leaving it out may remove it.
func Applied(live *unstructured.Unstructured, path ...string) bool {
	var elements fieldpath.Path
	for _, name := range path {
		elements = append(elements, fieldNamed(name))
	}
	return ownershipOf(live, FieldManager).ours.Has(elements)
}
