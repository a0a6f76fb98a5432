package mirror

import (
	"fmt"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/lookup"
	"github.com/purser/purser/internal/olm/requirement"
	"github.com/purser/purser/internal/olm/resolution"
	"github.com/purser/purser/internal/text/phrase"
)

// asMirror gives a part of the source the priority over the whole.
func (p *planner) asMirror(part *catalog.Catalog) *resolution.Catalog {
	return &resolution.Catalog{Name: "mirror", Priority: 1, Content: p.source.Content.Part(part)}
}

// providersFor returns what OLMv0 can select from a catalog for a requirement of a bundle of pkg, best first.
// It never selects two bundles of one package.
func providersFor(pkg string, r requirement.Requirement, from *resolution.Catalog) ([]*resolution.Operator, bool) {
	providers, evaluated := resolution.Providers(r, from, []*resolution.Catalog{from})
	return slices.DeleteFunc(providers, func(o *resolution.Operator) bool { return o.Package == pkg }), evaluated
}

// needsOf returns what the bundles of a package require of other bundles.
func needsOf(p *catalog.Package) []*requirement.Need[*catalog.Bundle] {
	var needs requirement.Needs[*catalog.Bundle]
	for _, b := range p.Bundles {
		needs.Add(b, requirement.Parse(b.Properties()))
	}
	return needs.List
}

// meetable returns the requirements of each bundle that have a provider. One that has none is reported, and must not
// keep the others from being met.
func (p *planner) meetable(pkg *catalog.Package, mirror *resolution.Catalog) map[*catalog.Bundle][]requirement.Requirement {
	meetable := map[*catalog.Bundle][]requirement.Requirement{}
	for _, need := range needsOf(pkg) {
		if p.provider(pkg.Name, need.Requirement, mirror) != nil {
			for _, b := range need.By {
				meetable[b] = append(meetable[b], need.Requirement)
			}
		}
	}
	return meetable
}

// dependencies is [resolution.Dependencies] for a bundle that has just the given requirements.
func dependencies(b *catalog.Bundle, requires []requirement.Requirement,
	from ...*resolution.Catalog) ([]resolution.Step, []resolution.Failure, *resolution.Doubt) {
	o := operatorOf(b)
	o.Properties.Requires, o.Properties.Invalid, o.Properties.Deprecated = requires, nil, false
	return resolution.Dependencies(o, from)
}

// lacking returns what OLMv0 would take from the source to install the bundles of a package, on a cluster
// that prefers the mirror. It also returns why the requirements of a bundle cannot be met together.
func (p *planner) lacking(pkg *catalog.Package, mirror *resolution.Catalog) ([]resolution.Step, map[*catalog.Bundle]string) {
	meetable := p.meetable(pkg, mirror)
	var steps []resolution.Step
	conflicts := map[*catalog.Bundle]string{}
	for _, b := range slices.Backward(pkg.Bundles) {
		if meetable[b] == nil {
			continue
		}
		selected, failures, doubt := dependencies(b, meetable[b], mirror, p.source)
		if len(failures) > 0 {
			conflicts[b] = failures[0].Message
		}
		if len(failures) > 0 || doubt != nil {
			for _, r := range meetable[b] {
				selected = append(selected, resolution.Step{Operator: p.provider(pkg.Name, r, mirror), RequiredBy: b.Name, Requirement: &r})
			}
		}
		// What a new provider requires is looked for in the next round, when the mirror comes first for it too.
		fromSource := slices.DeleteFunc(selected, func(s resolution.Step) bool { return s.Catalog != p.source })
		for _, s := range fromSource {
			if s.RequiredBy == b.Name || !slices.ContainsFunc(fromSource, func(by resolution.Step) bool { return by.Name == s.RequiredBy }) {
				steps = append(steps, s)
			}
		}
	}
	return steps, conflicts
}

// provider returns OLMv0's first choice for one requirement, from the mirror if that has one, or nil.
func (p *planner) provider(pkg string, r requirement.Requirement, mirror *resolution.Catalog) *resolution.Operator {
	for _, from := range []*resolution.Catalog{mirror, p.source} {
		if providers, _ := providersFor(pkg, r, from); len(providers) > 0 {
			return providers[0]
		}
	}
	return nil
}

func (p *packagePlan) links(channel string, b *catalog.Bundle) bool {
	return slices.ContainsFunc(p.wants, func(w *want) bool {
		return (w.role == wantProvider || w.role == wantStep) && w.channel == channel && w.bundle == b
	})
}

// addProviders keeps what the kept bundles require, and what that requires.
func (p *planner) addProviders() error {
	for added := true; added; {
		added = false
		mirror := p.asMirror(p.catalog())
		for _, pkg := range mirror.Content.Packages {
			steps, _ := p.lacking(pkg, mirror)
			for _, s := range steps {
				if plan := p.plan(s.Package); !plan.links(s.Channel, s.Bundle) {
					plan.want(wantProvider, s.Channel, s.Bundle, fmt.Sprintf("%s requires %s", s.RequiredBy, s.Requirement))
					added = true
				}
			}
		}
		if err := p.solve(); err != nil {
			return err
		}
	}
	return nil
}

// dropSpareProviders takes out the providers that later ones, or a change of layout, have made needless.
func (p *planner) dropSpareProviders() error {
	for dropped := true; dropped; {
		dropped = false
		sole := soleProviders(p.asMirror(p.catalog()))
		for _, plan := range p.sorted() {
			for _, w := range plan.wants {
				if w.role != wantProvider || sole[w.bundle] {
					continue
				}
				gone, err := p.tryWithout(plan, w)
				if err != nil {
					return err
				}
				dropped = dropped || gone
			}
		}
	}
	return nil
}

// soleProviders returns the bundles that alone meet a requirement of another.
func soleProviders(mirror *resolution.Catalog) map[*catalog.Bundle]bool {
	sole := map[*catalog.Bundle]bool{}
	for _, pkg := range mirror.Content.Packages {
		for _, need := range needsOf(pkg) {
			providers, _ := providersFor(pkg.Name, need.Requirement, mirror)
			another := func(o *resolution.Operator) bool { return o.Bundle != providers[0].Bundle }
			if len(providers) > 0 && !slices.ContainsFunc(providers, another) {
				sole[providers[0].Bundle] = true
			}
		}
	}
	return sole
}

// tryWithout drops a want for good if that saves a bundle, and everything still resolves as it did.
func (p *planner) tryWithout(plan *packagePlan, w *want) (dropped bool, err error) {
	before, blocked := *plan, p.blockedNamespaces()
	plan.unwant(w)
	if err := plan.solve(); err != nil {
		return false, err
	}
	dropped = len(plan.result.Bundles) < len(before.result.Bundles)
	if dropped {
		mirror := p.asMirror(p.catalog())
		dropped = p.blockedNamespaces() <= blocked && !slices.ContainsFunc(mirror.Content.Packages, func(pkg *catalog.Package) bool {
			steps, _ := p.lacking(pkg, mirror)
			return len(steps) > 0
		})
	}
	if !dropped {
		*plan = before
	}
	return dropped, nil
}

func (p *planner) reportRequirements() {
	mirror := p.asMirror(p.catalog())
	for _, pkg := range mirror.Content.Packages {
		for _, need := range needsOf(pkg) {
			if providers, _ := providersFor(pkg.Name, need.Requirement, mirror); len(providers) == 0 {
				p.found = append(p.found, unmet(pkg, need, need.By[len(need.By)-1].Pos, p.source))
			}
		}
		_, conflicts := p.lacking(pkg, mirror)
		var conflicting []*catalog.Bundle
		for _, b := range slices.Backward(pkg.Bundles) {
			for _, err := range requirement.Parse(b.Properties()).Invalid {
				p.found.Add(missingDependency, b.Pos, pkg.Name+"/"+b.Name,
					fmt.Sprintf("%s has a requirement that does not parse, so OLMv0 cannot install it: %v", b.Name, err),
					"ask the catalog's publisher to correct it").Severity = diag.Warning
			}
			if conflicts[b] != "" {
				conflicting = append(conflicting, b)
			}
		}
		if len(conflicting) > 0 {
			p.found.Add(missingDependency, conflicting[0].Pos, pkg.Name,
				fmt.Sprintf("OLMv0 cannot install %s from this catalog alone: %s",
					phrase.Few(lookup.BundleNames(conflicting), 3), conflicts[conflicting[0]]),
				"mirror the catalog that has the rest, or ask the publisher to correct the requirements").Severity = diag.Warning
		}
	}
}

// unmet is the finding for a requirement that nothing in the source is known to meet.
func unmet(pkg *catalog.Package, need *requirement.Need[*catalog.Bundle], pos diag.Pos, source *resolution.Catalog) diag.Finding {
	f := diag.Finding{Rule: missingDependency.ID, Severity: diag.Warning, Pos: pos, Object: pkg.Name + "/" + need.Requirement.String(),
		Message: requires(need) + ", and this catalog has no provider that OLMv0 would choose",
		Remedy:  "mirror a provider from another catalog"}
	if _, evaluated := providersFor(pkg.Name, need.Requirement, source); !evaluated || need.Own == requirement.NotEvaluated {
		f.Rule, f.Message = notEvaluated.ID, requires(need)+", and no provider was looked for, because purser does not evaluate CEL"
		f.Remedy = "add the package that meets it to the request"
	}
	return f
}

func requires(need *requirement.Need[*catalog.Bundle]) string {
	verb := "requires"
	if len(need.By) > 1 {
		verb = "require"
	}
	return fmt.Sprintf("%s %s %s", phrase.Few(lookup.BundleNames(need.By), 3), verb, need.Requirement)
}
