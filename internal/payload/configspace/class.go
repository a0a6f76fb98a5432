package configspace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/internal/payload/annotation"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// Class is all that the selector reads of a manifest, so a cluster gets every manifest of a class or none.
type Class struct {
	id          manifest.ID // overrides go by it
	annotations string
	annotated   bool
	// file is set where HyperShift may remove it, or a template may leave it out.
	file string
}

// ClassOf returns the class of one of the release's manifests.
func (r *Release) ClassOf(m *payload.Manifest) Class {
	class, known := r.classes[m]
	if known {
		return class
	}
	var selecting []string
	for key, value := range m.Annotations {
		if annotation.Selects(key) {
			selecting = append(selecting, key+"\x00"+value)
		}
	}
	slices.Sort(selecting)
	class = Class{id: m.ID, annotations: strings.Join(selecting, "\x00"), annotated: m.Annotations != nil}
	if m.Own || r.hostedRemovals[m.File] {
		class.file = fmt.Sprint(m.File, r.renderedFor[m])
	}
	r.classes[m] = class
	return class
}

// Distinct returns the first manifest of each class, in order.
func (r *Release) Distinct(manifests []*payload.Manifest) []*payload.Manifest {
	if len(manifests) < 2 {
		return manifests
	}
	seen := map[Class]bool{}
	return slices.DeleteFunc(slices.Clone(manifests), func(m *payload.Manifest) bool {
		class := r.ClassOf(m)
		repeated := seen[class]
		seen[class] = true
		return repeated
	})
}
