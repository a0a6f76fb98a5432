package catalog

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/requirement"
	"github.com/purser/purser/internal/rule"
)

// checkRequirements reports the properties of a bundle that opm accepts and OLMv0 fails on.
func (c blobCheck) checkRequirements() {
	// The package and the APIs have been decoded already, and are most of a bundle's properties.
	c.declared = requirement.Parse(func(yield func(string, []byte) bool) {
		for propertyType, value := range c.bundle.Properties() {
			if propertyType != fbc.TypeGVK && propertyType != fbc.TypePackage && !yield(propertyType, value) {
				return
			}
		}
	})
	c.declared.Package, c.declared.APIs = c.pkg, c.facts.APIs
	if c.bundle.Err == nil {
		c.declared.Version = &c.bundle.Version.Semver
	}
	repeated := c.declared.RepeatedAPIs()
	if len(c.declared.Invalid) == 0 && len(repeated) == 0 {
		return
	}
	seen := map[fbc.GVK]int{}
	for i := range c.blob.Bundle.Properties {
		path := []string{"properties", strconv.Itoa(i), "value"}
		if slices.ContainsFunc(c.facts.Problems, func(p fbc.Problem) bool { return p.Path[1] == path[1] }) {
			continue // opm refuses it, which is reported
		}
		one := requirement.Parse(requirement.Properties(c.blob.Bundle.Properties[i : i+1]))
		for _, err := range one.Invalid {
			c.report(invalidRequirement, path,
				fmt.Sprintf(" fails OLMv0's resolution of any namespace that considers it: %v", err),
				`correct the property; a range has whole versions, separated by spaces, such as ">=1.0.0 <2.0.0"`)
		}
		for _, api := range one.APIs {
			seen[api]++
			if seen[api] == 2 {
				c.report(repeatedAPI, path, fmt.Sprintf(" provides the API %s more than once, so OLMv0 finds that it "+
					"conflicts with itself and never installs it", requirement.APIName(api)), "remove the repeated "+fbc.TypeGVK)
			}
		}
	}
}

// requirementCheck finds the requirements that no bundle meets.
type requirementCheck struct {
	// selectable is what OLMv0 can install for a requirement, and others is the rest.
	selectable, others requirement.Index[*Bundle]
	// complete says that these are all the catalogs of a cluster.
	complete bool
	found    rule.Findings
}

func checkUnmet(packages []*packageCheck, with []*Catalog) rule.Findings {
	if !slices.ContainsFunc(packages, (*packageCheck).hasRequirements) {
		return nil
	}
	c := requirementCheck{complete: len(with) > 0}
	for _, p := range packages {
		c.add(p.Package, func(ch *Channel) *Graph { return p.graphs[ch] }, p.declaredBy)
	}
	for _, other := range with {
		if other == nil {
			continue
		}
		for _, p := range other.Packages {
			c.add(p, (*Channel).Graph, func(b *Bundle) *requirement.Bundle { return requirement.Parse(b.Properties()) })
		}
	}
	for _, p := range packages {
		c.checkPackage(p)
	}
	return c.found
}

func (c *packageCheck) declaredBy(b *Bundle) *requirement.Bundle {
	if declared := c.record(fbc.SchemaBundle, b.Name).declared; declared != nil {
		return declared
	}
	return &requirement.Bundle{}
}

func (c *packageCheck) hasRequirements() bool {
	return slices.ContainsFunc(c.records, func(r *record) bool { return r.declared != nil && len(r.declared.Requires) > 0 })
}

func (c *requirementCheck) add(p *Package, graph func(*Channel) *Graph, declared func(*Bundle) *requirement.Bundle) {
	selectable := map[*Bundle]bool{}
	for _, channel := range p.Channels {
		entries := channel.Entries // without a single head, which is reported, any might be
		if g := graph(channel); g.Head() != nil {
			entries = g.selectable
		}
		for _, e := range entries {
			selectable[e.Bundle] = true
		}
	}
	for _, b := range slices.Backward(p.Bundles) {
		if selectable[b] {
			c.selectable.Add(b, declared(b))
		} else {
			c.others.Add(b, declared(b))
		}
	}
}

func (c *requirementCheck) checkPackage(p *packageCheck) {
	var needs requirement.Needs[*Bundle]
	for _, b := range p.Bundles {
		needs.Add(b, p.declaredBy(b))
	}
	for _, need := range needs.List {
		_, verdict := c.selectable.BestFor(p.Name, need.Requirement)
		if verdict == requirement.Met {
			continue
		}
		verb := "requires"
		if len(need.By) > 1 {
			verb = "require"
		}
		message := fmt.Sprintf("%s %s %s", quoted(namesOf(need.By, func(b *Bundle) string { return b.Name })), verb, need.Requirement)
		f := diag.Finding{Pos: need.By[len(need.By)-1].Pos, Object: p.Name + "/" + need.Requirement.String(), Message: message}
		if max(verdict, need.Own) == requirement.NotEvaluated {
			f.Message += ", which was not checked, because purser does not evaluate CEL"
			f.Remedy = "test the installation on a cluster"
			c.found.Report(requirementNotEvaluated, f)
			continue
		}
		c.reportUnmet(f, p.Name, need.Requirement)
	}
}

func (c *requirementCheck) reportUnmet(f diag.Finding, pkg string, r requirement.Requirement) {
	switch {
	case r.Kind == requirement.Package && fbc.IsEmptyRange(r.Range):
		f.Message, f.Remedy = f.Message+", a range that no version can meet", "correct the range"
		c.found.Report(unmetRequirement, f)
		return
	case c.complete:
		f.Message += ", which nothing that OLMv0 can install from these catalogs meets"
		f.Remedy = "publish a bundle that meets it, or correct the requirement"
	default:
		f.Severity = diag.Note
		f.Message += ", which nothing that OLMv0 can install from this catalog meets"
		f.Remedy = "publish a bundle that meets it, or check the cluster's other catalogs with --with"
	}
	if b, verdict := c.others.BestFor(pkg, r); verdict == requirement.Met {
		f.Message += fmt.Sprintf("; %q does, but it is skipped, off the replaces chain or marked %s", b.Name, fbc.TypeDeprecated)
	}
	c.found.Report(unmetRequirement, f)
}
