package forecast

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/cluster"
	"github.com/purser/purser/internal/olm/request"
	"github.com/purser/purser/internal/olm/resolution"
	"github.com/purser/purser/internal/text/suggest"
)

// CatalogID names a CatalogSource or, with no namespace, a ClusterCatalog.
type CatalogID struct{ Namespace, Name string }

func (id CatalogID) String() string { return strings.TrimPrefix(id.Namespace+"/"+id.Name, "/") }

func (id CatalogID) object() *cluster.Object {
	if id.Namespace == "" {
		return &cluster.Object{Kind: cluster.ClusterCatalogs.Name, Name: id.Name}
	}
	return &cluster.Object{Kind: cluster.CatalogSources.Name, Namespace: id.Namespace, Name: id.Name}
}

func sourceOf(sub *cluster.Subscription) CatalogID {
	return CatalogID{sub.Spec.SourceNamespace, sub.Spec.Source}
}

// Catalogs has the content of each catalog that is known.
type Catalogs map[CatalogID]*Source

// Source is the content of a catalog.
type Source struct {
	content *resolution.Content
	files   fs.FS
}

// NewSource takes a catalog and the files that it was loaded from, in which [Check] looks up manifests.
func NewSource(c *catalog.Catalog, files fs.FS) *Source {
	return &Source{content: resolution.NewContent(c), files: files}
}

// Match returns the catalogs that a user means by "NAMESPACE/NAME" or "NAME". The latter is the ClusterCatalog of that
// name, and the CatalogSource of that name in the global namespace or else the only other one.
func Match(state *cluster.State, global, name string) ([]CatalogID, error) {
	var ids []CatalogID
	for _, c := range state.CatalogSources {
		ids = append(ids, CatalogID{c.Namespace, c.Name})
	}
	for _, sub := range state.Subscriptions {
		if id := sourceOf(sub); id.Namespace != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	namespace, short, qualified := strings.Cut(name, "/")
	if !qualified {
		namespace, short = global, name
	}
	var known []string
	var matched []CatalogID
	for _, id := range ids {
		known = append(known, id.Name, id.String())
		if id.Name == short && (!qualified || id.Namespace == namespace) {
			matched = append(matched, id)
		}
	}
	if exact := (CatalogID{namespace, short}); slices.Contains(matched, exact) {
		matched = []CatalogID{exact}
	}
	if len(matched) > 1 {
		return nil, fmt.Errorf("both %s and %s are called %q; add the namespace", matched[0], matched[1], name)
	}
	for _, c := range state.ClusterCatalogs {
		known = append(known, c.Name)
		if c.Name == name {
			matched = append(matched, CatalogID{Name: name})
		}
	}
	if len(matched) > 0 {
		return matched, nil
	}
	// Where the catalogs' objects were not read, the user's word stands for them.
	if len(state.Subscriptions) > 0 && !knowsCatalogsIn(state, namespace, global) {
		matched = append(matched, CatalogID{namespace, short})
	}
	if !qualified && len(state.Extensions) > 0 && !state.Knows(cluster.ClusterCatalogs) {
		matched = append(matched, CatalogID{Name: name})
	}
	if len(matched) == 0 {
		slices.Sort(known)
		return nil, suggest.Unknown("catalog", name, slices.Compact(known))
	}
	return matched, nil
}

// knowsCatalogsIn reports whether the CatalogSources of a namespace were read. Saved output may be that of one
// namespace, and then lacks the global ones.
func knowsCatalogsIn(state *cluster.State, namespace, global string) bool {
	if state.Saved && namespace == global {
		return slices.ContainsFunc(state.CatalogSources, func(c *cluster.CatalogSource) bool { return c.Namespace == global })
	}
	return state.Knows(cluster.CatalogSources)
}

// Pullable is a catalog, and the images that may serve it, best first.
type Pullable struct {
	ID     CatalogID
	Images []string
}

// ToPull lists the catalogs that have an image and that some operator can see, except for those in given.
func ToPull(state *cluster.State, global string, given Catalogs) []Pullable {
	subscribed := map[string]bool{global: len(state.Subscriptions) > 0}
	for _, sub := range state.Subscriptions {
		subscribed[sub.Namespace] = true
	}
	var list []Pullable
	for _, c := range state.CatalogSources {
		if id := (CatalogID{c.Namespace, c.Name}); given[id] == nil && subscribed[c.Namespace] && c.Spec.Image != "" {
			list = append(list, Pullable{id, []string{c.Spec.Image}})
		}
	}
	for _, c := range state.ClusterCatalogs {
		selected := slices.ContainsFunc(state.Extensions, func(e *cluster.Extension) bool {
			selects, err := request.Selector(e.Spec.Source.Catalog) // Check reports the error
			return err == nil && selects(c.Name, c.Labels)
		})
		if id := (CatalogID{Name: c.Name}); given[id] == nil && selected && available(c) && len(c.Images()) > 0 {
			list = append(list, Pullable{id, c.Images()})
		}
	}
	return list
}
