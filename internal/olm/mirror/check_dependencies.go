package mirror

import (
	"fmt"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/requirement"
	"github.com/purser/purser/internal/olm/resolution"
)

// checkDependencies judges each requirement alone, and then those of each bundle together.
func (c *check) checkDependencies() {
	explained := map[string]bool{}
	for _, pkg := range c.mirror.Content.Packages {
		before := len(c.found)
		c.checkRequirements(pkg)
		explained[pkg.Name] = len(c.found) > before
	}
	for _, pkg := range c.mirror.Content.Packages {
		c.checkTogether(pkg, explained)
	}
}

// checkTogether reports the newest bundle of a package whose providers fit each other in the source, and not in the
// mirror. It passes over what follows from a requirement that has no provider, in one of the explained packages.
func (c *check) checkTogether(pkg *catalog.Package, explained map[string]bool) {
	meetable := c.meetable(pkg, c.mirror)
	for _, b := range slices.Backward(pkg.Bundles) {
		unprovided := func(r requirement.Requirement) bool {
			providers, _ := providersFor(pkg.Name, r, c.mirror)
			return len(providers) == 0
		}
		if meetable[b] == nil || slices.ContainsFunc(meetable[b], unprovided) {
			continue
		}
		_, failures, _ := dependencies(b, meetable[b], c.mirror)
		if len(failures) == 0 {
			continue
		}
		steps, _, _ := dependencies(b, meetable[b], c.mirror, c.source)
		if slices.ContainsFunc(steps, func(s resolution.Step) bool { return explained[s.Package] || c.refused(s.Package) }) {
			continue
		}
		i := slices.IndexFunc(steps, func(s resolution.Step) bool { return s.Catalog == c.source })
		if i < 0 {
			continue
		}
		c.reportMissing(pkg, pkg.Name+"/"+b.Name, steps[i].Operator,
			fmt.Sprintf("oc-mirror keeps no set of providers that meets all requirements of %s together", b.Name))
		return
	}
}

// reportMissing reports what a package lacks because oc-mirror leaves out a provider.
func (c *check) reportMissing(pkg *catalog.Package, object string, provider *resolution.Operator, message string) {
	f := c.found.Add(missingDependency, c.packages[pkg.Name].Request.Pos, object, message,
		fmt.Sprintf("keep version %s of package %q in channel %q", provider.Version.Base(), provider.Package, provider.Channel))
	if c.elsewhere(provider.Package) {
		f.Severity, f.Message = diag.Warning, f.Message+" from this catalog; another of the configuration may have one"
	}
}

func (c *check) checkRequirements(pkg *catalog.Package) {
	pos := c.packages[pkg.Name].Request.Pos
	for _, need := range needsOf(pkg) {
		if providers, _ := providersFor(pkg.Name, need.Requirement, c.mirror); len(providers) > 0 {
			continue
		}
		providers, _ := providersFor(pkg.Name, need.Requirement, c.source)
		if len(providers) == 0 {
			c.found = append(c.found, unmet(pkg, need, pos, c.source))
			continue
		}
		if slices.ContainsFunc(providers, func(o *resolution.Operator) bool { return c.refused(o.Package) }) {
			continue
		}
		c.reportMissing(pkg, pkg.Name+"/"+need.Requirement.String(), providers[0],
			requires(need)+", and oc-mirror keeps no provider that OLMv0 would choose")
	}
}
