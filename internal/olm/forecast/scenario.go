package forecast

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/cluster"
	"github.com/purser/purser/internal/olm/resolution"
	"github.com/purser/purser/internal/parallel"
	"github.com/purser/purser/internal/rule"
	"github.com/purser/purser/internal/text/phrase"
)

// scenario is the cluster with one set of catalogs.
type scenario struct {
	*checker
	sources Catalogs
	// v0 has the CatalogSources of each namespace, and down those among them that OLM cannot reach.
	v0   map[string][]*resolution.Catalog
	down map[*resolution.Catalog]bool

	namespaces []*resolved
	// operators has the Subscriptions and then the ClusterExtensions, in the state's order.
	operators []*operator
	// wanted has, for each catalog that was not given, what could not be judged without it.
	wanted map[CatalogID][]string
	// gone has the Subscriptions that name each CatalogSource that does not exist.
	gone     map[CatalogID][]string
	findings rule.Findings
}

func (c *checker) newScenario(changed Catalogs) *scenario {
	s := &scenario{checker: c, sources: Catalogs{}, v0: map[string][]*resolution.Catalog{},
		down: map[*resolution.Catalog]bool{}, wanted: map[CatalogID][]string{}, gone: map[CatalogID][]string{}}
	maps.Copy(s.sources, c.Catalogs)
	maps.Copy(s.sources, changed)
	added := map[CatalogID]*resolution.Catalog{}
	add := func(id CatalogID) *resolution.Catalog {
		if added[id] == nil {
			added[id] = &resolution.Catalog{Namespace: id.Namespace, Name: id.Name}
			if source := s.sources[id]; source != nil {
				added[id].Content = source.content
			}
			s.v0[id.Namespace] = append(s.v0[id.Namespace], added[id])
		}
		return added[id]
	}
	for _, source := range c.state.CatalogSources {
		id := CatalogID{source.Namespace, source.Name}
		made := add(id)
		made.Priority = source.Spec.Priority
		s.down[made] = source.Status.Connection.State == "TRANSIENT_FAILURE" && changed[id] == nil
	}
	others := slices.Collect(maps.Keys(s.sources))
	for _, sub := range c.state.Subscriptions {
		others = append(others, sourceOf(sub))
	}
	slices.SortFunc(others, compareIDs)
	for _, id := range slices.Compact(others) {
		if id.Namespace != "" && (changed[id] != nil || !knowsCatalogsIn(c.state, id.Namespace, c.Global())) {
			add(id)
		}
	}
	return s
}

func compareIDs(a, b CatalogID) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// visibleFrom returns the CatalogSources that a namespace sees.
func (s *scenario) visibleFrom(ns *namespace) []*resolution.Catalog {
	if ns.name == s.Global() || ns.group != nil && ns.group.ExcludesGlobalCatalogs() {
		return s.v0[ns.name]
	}
	return slices.Concat(s.v0[ns.name], s.v0[s.Global()])
}

func (s *scenario) sourceOf(c *resolution.Catalog) *Source {
	if c == nil {
		return nil
	}
	return s.sources[CatalogID{c.Namespace, c.Name}]
}

func (s *scenario) hop(b *catalog.Bundle, source *Source) hop {
	return hop{bundle: b, source: source, updated: s == s.next && s.updating()}
}

// resolve finds where every operator goes, and reports what that alone shows.
func (s *scenario) resolve() {
	s.namespaces = parallel.Map(s.checker.namespaces, s.resolveNamespace)
	for _, r := range s.namespaces {
		s.operators = append(s.operators, r.operators...)
		s.reportNamespace(r)
	}
	for _, ext := range s.state.Extensions {
		s.operators = append(s.operators, s.resolveExtension(ext))
	}
	s.reportDeletedCatalogs()
	s.reportUnreachableCatalogs()
	s.reportMissingCatalogs()
}

func (s *scenario) exists(id CatalogID) bool {
	return slices.ContainsFunc(s.v0[id.Namespace], func(c *resolution.Catalog) bool { return c.Name == id.Name })
}

func (s *scenario) reportDeletedCatalogs() {
	for id, victims := range s.gone {
		f := about(id.object(), "",
			fmt.Sprintf("catalog %s does not exist, so no namespace resolves that has a Subscription to it: %s", id, phrase.Few(victims, 10)),
			"restore the CatalogSource, or set spec.source and spec.sourceNamespace to one that has the package")
		s.findings.Report(catalogGone, f)
	}
}

func (s *scenario) reportUnreachableCatalogs() {
	victims := map[CatalogID][]string{}
	for _, r := range s.namespaces {
		for _, c := range r.unreachable {
			id := CatalogID{c.Namespace, c.Name}
			victims[id] = append(victims[id], r.name)
		}
	}
	for id, names := range victims {
		s.findings.Report(unresolved, about(id.object(), "",
			fmt.Sprintf("OLM cannot reach catalog %s, and resolves no namespace that can see it, used or not: %s", id, phrase.Few(names, 5)),
			"repair the catalog's pod or image, or delete the CatalogSource if no Subscription uses it"))
	}
}

func (s *scenario) reportMissingCatalogs() {
	unused := map[CatalogID]bool{}
	for _, r := range s.namespaces {
		for _, c := range r.Start.Catalogs {
			if id := (CatalogID{c.Namespace, c.Name}); c.Content == nil && s.wanted[id] == nil && len(r.subscriptions) > 0 {
				unused[id] = true
			}
		}
	}
	for id := range unused {
		s.reportMissingCatalog(id, "; no answer here depends on its content").Severity = diag.Note
	}
	for id, victims := range s.wanted {
		s.reportMissingCatalog(id, ", so there is no prediction for "+phrase.Few(slices.Compact(victims), 5))
	}
}

func (s *scenario) reportMissingCatalog(id CatalogID, effect string) *diag.Finding {
	f := about(id.object(), "", fmt.Sprintf("catalog %s was not given%s", id, effect),
		fmt.Sprintf("give --catalog %s=SOURCE, or --pull with a live cluster", id))
	if err := s.Unpulled[id]; err != nil {
		f.Message = fmt.Sprintf("catalog %s could not be pulled%s: %v", id, effect, err)
		f.Remedy = fmt.Sprintf("fix that, or give --catalog %s=SOURCE", id)
	}
	return s.findings.Report(notChecked, f)
}

func available(c *cluster.ClusterCatalog) bool { return c.Spec.AvailabilityMode != "Unavailable" }
