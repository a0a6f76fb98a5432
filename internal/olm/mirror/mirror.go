// Package mirror cuts a catalog down to what a disconnected mirror needs, and checks what oc-mirror would cut.
//
// The source is the whole catalog. A request names packages, channels and versions of it, and [Installations] are
// the bundles that clusters run. Each becomes a want of one channel, and a layout is a valid channel that meets its
// wants with edges of the source only. The requirements of what is kept add more wants.
//
// [Filter] and [Check] decide on the catalog's small model. The result's [Plan.Copy] then takes the source's
// blobs one at a time, so that no more than that model is ever in memory.
package mirror

import (
	"errors"
	"maps"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/imageset"
	"github.com/purser/purser/internal/olm/resolution"
	"github.com/purser/purser/internal/rule"
)

// Request says what a mirror is for. The zero value asks for nothing.
type Request struct {
	// Operators is an entry of an ImageSetConfiguration, or nil.
	Operators *imageset.Operators
	// Packages each ask for the head of the default channel.
	Packages []string
	// Installed may be nil.
	Installed *Installations
}

// ErrNothing is the error of [Filter] for a result that would have no bundle.
var ErrNothing = errors.New("nothing in the catalog is requested or installed")

// planner holds the wants of each package, and their layouts.
type planner struct {
	source    *resolution.Catalog
	installed *Installations
	packages  map[string]*packagePlan
	found     rule.Findings
}

// Filter plans the smallest part of source that serves the request. It fails for a name that source lacks, and for
// a channel that it needs and that is invalid; the error then joins one for each.
func Filter(source *catalog.Catalog, request Request) (*Plan, error) {
	p := &planner{
		source:    &resolution.Catalog{Name: "source", Content: resolution.NewContent(source)},
		installed: request.Installed, packages: map[string]*packagePlan{},
	}
	if p.installed == nil {
		p.installed = NewInstallations(source)
	}
	if err := p.addRequest(request); err != nil {
		return nil, err
	}
	for _, i := range p.installed.list {
		p.addInstalled(i)
	}
	if err := p.solve(); err != nil {
		return nil, err
	}
	if len(p.catalog().Packages) == 0 {
		return nil, p.installed.explainNothing()
	}
	if err := p.addProviders(); err != nil {
		return nil, err
	}
	if err := p.unblockNamespaces(); err != nil {
		return nil, err
	}
	if err := p.dropSpareProviders(); err != nil {
		return nil, err
	}
	plan := newPlan(source, p.catalog())
	for _, pkg := range p.sorted() {
		pkg.explain(plan)
		pkg.report(&p.found)
	}
	p.reportInstalled(plan.Catalog)
	p.reportRequirements()
	plan.found = slices.Concat(p.found, p.installed.findings())
	return plan, nil
}

// plan returns the plan of a package of the source, which it starts if need be.
func (p *planner) plan(name string) *packagePlan {
	if p.packages[name] == nil {
		p.packages[name] = &packagePlan{source: p.source.Content.Package(name), graphs: map[string]*graph{}}
	}
	return p.packages[name]
}

func (p *planner) sorted() []*packagePlan {
	var plans []*packagePlan
	for _, name := range slices.Sorted(maps.Keys(p.packages)) {
		plans = append(plans, p.packages[name])
	}
	return plans
}

// solve lays out the packages whose wants have changed.
func (p *planner) solve() error {
	var errs []error
	for _, pkg := range p.sorted() {
		if pkg.result == nil {
			errs = append(errs, pkg.solve())
		}
	}
	return errors.Join(errs...)
}

// catalog returns the mirror as it is laid out.
func (p *planner) catalog() *catalog.Catalog {
	c := &catalog.Catalog{}
	for _, pkg := range p.sorted() {
		if len(pkg.result.Bundles) > 0 {
			c.Packages = append(c.Packages, pkg.result)
		}
	}
	return c
}
