package kinds

import (
	"cmp"
	"slices"
	"strings"

	"github.com/purser/purser/internal/crdcheck"
	"github.com/purser/purser/payload"
)

// Prepare readies the CRD for [CRD.Refusals], given its [Inspection]. Different CRDs may be prepared at once.
func (c *CRD) Prepare(inspected Inspection) {
	if inspected.Definition == nil {
		return
	}
	c.versions()
	c.validators = map[string]*crdcheck.Validator{}
	for _, version := range inspected.Definition.Spec.Versions {
		if validator, err := crdcheck.NewValidator(version); err == nil { // else the inspection has the reason
			c.validators[version.Name] = validator
		}
	}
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
	validator, version := c.validators[m.Version()], c.version(m.Version())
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
	if len(r) == 0 {
		return nil, validator.HasCEL()
	}
	mistyped, _ := c.Check(m)
	mistyped = append(mistyped, row.CheckFields(m)...)
	return slices.DeleteFunc(r, func(refusal Refusal) bool {
		return slices.ContainsFunc(mistyped, func(f FieldProblem) bool {
			return f.Want != "" && strings.Join(f.Path, ".") == strings.Join(refusal.Path, ".")
		})
	}), validator.HasCEL()
}
