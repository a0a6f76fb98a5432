package kinds

import (
	"cmp"
	"slices"
	"strings"

	"github.com/purser/purser/internal/crdcheck"
	"github.com/purser/purser/payload"
)

// validatorsOf has none for a CRD that is malformed or older than v1.
func validatorsOf(m *payload.Manifest) map[string]*crdcheck.Validator {
	crd, err := crdcheck.Decode(m.Version(), m.JSON())
	if err != nil || m.Version() != "v1" {
		return nil
	}
	validators := map[string]*crdcheck.Validator{}
	for _, version := range crd.Spec.Versions {
		if validator, err := crdcheck.NewValidator(version); err == nil {
			validators[version.Name] = validator
		}
	}
	return validators
}

// Prepare does ahead of time the work that the first custom resource would cause. It is safe for concurrent use.
func (c *CRD) Prepare() {
	c.versions()
	c.validators()
}

// Refusals returns the fields of m that the CRD refuses, except for the wrong types that [CRD.Check] finds.
// It also reports whether the schema has CEL rules, which it does not evaluate.
func (c *CRD) Refusals(m *payload.Manifest) (found []Refusal, hasCEL bool) {
	var r refusals
	if len(c.versions()) > 0 && !c.Serves(m.Version()) {
		var served []string
		for _, version := range c.versions() {
			if version.Served {
				served = append(served, version.Name)
			}
		}
		r.add(Path{"apiVersion"}, "must be a version that is served (%s)", cmp.Or(strings.Join(served, ", "), "none is"))
		return r, false
	}
	validator, version := c.validators()[m.Version()], c.version(m.Version())
	row := Lookup(GVKOf(m))
	if row == nil {
		row = &Kind{}
	}
	// Of a deletion marker only the name is sent, and the CVO builds a ClusterOperator itself.
	if validator == nil || version == nil || m.Deletes() || row.Health == HealthClusterOperator {
		return nil, false
	}
	content, _ := row.Decode(m, nil)
	if version.Subresources.Status != nil {
		delete(content, "status")
	}
	r.addAll(validator.Check(content).Invalid)
	mistyped, _ := c.Check(m)
	mistyped = append(mistyped, row.CheckFields(m)...)
	return slices.DeleteFunc(r, func(refusal Refusal) bool {
		return slices.ContainsFunc(mistyped, func(f FieldProblem) bool {
			return f.Want != "" && strings.Join(f.Path, ".") == strings.Join(refusal.Path, ".")
		})
	}), validator.HasCEL()
}
