package lint

import (
	"strings"

	"github.com/purser/purser/internal/payload/annotation"
	"github.com/purser/purser/payload"
)

// componentOf names the component that m belongs to. Files are named more freely than that, so
// all those of a lone directory are taken for one component's, and so are those of an overlay
// together with the release's files that have the same component in their names.
func (p *pass) componentOf(m *payload.Manifest) string {
	if p.overlaidComponents == nil {
		p.overlaidComponents = map[string]bool{}
		for _, m := range p.Manifests {
			if m.Overlaid && m.Component != "" {
				p.overlaidComponents[m.Component] = true
			}
		}
	}
	if p.Version == "" && !m.Own || m.Overlaid || p.overlaidComponents[m.Component] {
		return "."
	}
	return m.Component
}

// goesWherever reports that the annotations alone show that each cluster which gets other gets m,
// unless it lacks a capability. That is the usual case, and spares a search.
func (p *pass) goesWherever(m, other *payload.Manifest) bool {
	if m.Own || m.Annotations == nil {
		return false
	}
	for key, value := range other.Annotations {
		if strings.HasPrefix(key, annotation.ProfilePrefix) && value == "true" && m.Annotations[key] != value {
			return false
		}
	}
	for key, value := range m.Annotations {
		narrows := annotation.Selects(key) && key != annotation.CapabilityKey && !strings.HasPrefix(key, annotation.ProfilePrefix)
		if same, has := other.Annotations[key]; narrows && (!has || same != value) {
			return false
		}
	}
	return true
}
