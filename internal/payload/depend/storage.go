package depend

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// storageWaits returns m's Namespace and CRD, or the operator that makes a Namespace which no manifest does.
func (x *Index) storageWaits(m *payload.Manifest) []Wait {
	var waits []Wait
	if name := x.crds.Identity(m).Namespace; name != "" && !m.Deletes() {
		waits = append(waits, Wait{Needed: ids.Namespace(name)})
		if operator, known := namespaceMakers[name]; known && x.providers[ids.Namespace(name)] == nil {
			if makers := keep(x.operators[operator], isOperator); len(makers) > 0 && isOneObject(makers) {
				waits = append(waits, Wait{Needed: makers[0].ID, Reason: Maker, Doubtful: true})
			}
		}
	}
	// The CVO looks up the kind of a deletion marker too, unless it has a handler for it.
	if crd, known := x.crdOf(m); known && (!m.Deletes() || kinds.IsGeneric(m)) {
		waits = append(waits, Wait{Needed: crd})
	}
	return waits
}

// crdOf returns the CRD of m's kind, if a manifest creates or deletes that.
func (x *Index) crdOf(m *payload.Manifest) (manifest.ID, bool) {
	if crds := x.crds.Of(m); crds != nil {
		return x.crds.Identity(crds[0].Manifest), true
	}
	if !strings.Contains(m.ID.Group, ".") {
		return manifest.ID{}, false
	}
	// A deletion marker is often a stub, which has only the plural.
	guessed, _ := meta.UnsafeGuessKindToResource(kinds.GVKOf(m))
	singular := strings.ToLower(m.ID.Kind)
	for _, plural := range []string{guessed.Resource, singular + "s", singular + "es", singular} {
		if crd := ids.CRD(plural, m.ID.Group); x.markers[crd] != nil {
			return crd, true
		}
	}
	return manifest.ID{}, false
}
