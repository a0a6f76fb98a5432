package kinds

import (
	"slices"

	"github.com/purser/purser/internal/apply/validity"
	"github.com/purser/purser/internal/payload/cvo"
	"github.com/purser/purser/payload"
)

// Unwritable returns the fields for which every server refuses to apply m, whatever the live object is: an invalid
// name, namespace, label or annotation, and a value of the wrong type. Any other rule may be met by the live fields.
func (d Definitions) Unwritable(m *payload.Manifest, release cvo.Version) []Refusal {
	var r refusals
	r.identity(m, d, release)
	if m.CreateOnly() { // nothing is sent if the object exists
		return r
	}
	var resource anyResource
	if m.Decode(&resource) == nil {
		r.byServer(validity.Metadata(Path{"metadata"}, resource.Metadata))
	}
	for _, problem := range Lookup(GVKOf(m)).CheckFields(m) {
		if problem.Want != "" && isAlwaysSent(problem.Path) {
			r.add(problem.Path, "must be %s", problem.Want)
		}
	}
	return r
}

// isAlwaysSent is false for the fields that an apply may leave to the server or to an injector.
func isAlwaysSent(path Path) bool {
	if len(path) > 1 && path[0] == "metadata" {
		return path[1] == "labels" || path[1] == "annotations"
	}
	return len(path) > 0 && path[0] != "status" && !slices.Contains(path, "caBundle")
}
