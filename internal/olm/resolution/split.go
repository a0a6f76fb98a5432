package resolution

import (
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/requirement"
)

// Split divides a namespace into parts that have no say in each other's bundles, whatever channels they follow and
// whichever of the catalogs they come to use. They still share their rounds, and a failure of one stops all.
func Split(ns Namespace, catalogs []*Catalog) []Namespace {
	if len(ns.Subscriptions) <= 1 {
		return []Namespace{ns}
	}
	s := &splitter{sets: map[slotKey]*node{}, needs: map[string]*node{}}
	for _, c := range catalogs {
		if c.Content != nil && !slices.Contains(s.contents, c.Content) {
			s.contents = append(s.contents, c.Content)
		}
	}
	for _, o := range ns.Installed {
		s.installed.Add(o, o.Properties)
	}
	for _, o := range ns.Installed {
		csv := s.set(slotKey{csv: o.Name})
		s.tie(csv, ties{o.Properties.APIs, o.Properties.Requires})
		if o.Properties.Package != "" {
			join(csv, s.set(slotKey{pkg: o.Properties.Package}))
		}
	}
	for _, sub := range ns.Subscriptions {
		if pkg := s.set(slotKey{pkg: sub.Package}); sub.Installed != "" {
			join(pkg, s.set(slotKey{csv: sub.Installed}))
		}
	}
	for i := 0; i < len(s.packages); i++ {
		for _, c := range s.contents {
			s.tie(s.set(slotKey{pkg: s.packages[i]}), c.tiesOf(c.Package(s.packages[i])))
		}
	}
	return s.parts(ns)
}

// splitter uses bare nodes for its disjoint sets.
type splitter struct {
	contents  []*Content
	installed requirement.Index[*Operator]
	sets      map[slotKey]*node
	needs     map[string]*node // by the text of a requirement
	packages  []string         // all that have been reached
}

func (s *splitter) set(key slotKey) *node {
	if s.sets[key] == nil {
		s.sets[key] = &node{}
		if key.pkg != "" {
			s.packages = append(s.packages, key.pkg)
		}
	}
	return s.sets[key]
}

func (s *splitter) tie(owner *node, t ties) {
	for _, api := range t.apis {
		join(s.set(slotKey{api: api}), owner)
	}
	for _, r := range t.requires {
		join(owner, s.providers(r))
	}
}

// providers returns the set of everything that may meet r.
func (s *splitter) providers(r requirement.Requirement) *node {
	text := r.String()
	if known := s.needs[text]; known != nil {
		return known
	}
	all := &node{}
	// A catalog that was not given may have the package or the API.
	if key := (slotKey{pkg: r.Package, api: r.API}); key != (slotKey{}) {
		all = s.set(key)
	}
	for o := range s.installed.Candidates(r) {
		join(s.set(slotKey{csv: o.Name}), all)
	}
	for _, c := range s.contents {
		for b := range c.index().Candidates(r) {
			join(s.set(slotKey{pkg: b.Package}), all)
		}
	}
	s.needs[text] = all
	return all
}

func (s *splitter) parts(ns Namespace) []Namespace {
	var parts []Namespace
	index := map[*node]int{}
	partOf := func(key slotKey) *Namespace {
		root := s.set(key).root()
		if _, ok := index[root]; !ok {
			index[root] = len(parts)
			parts = append(parts, Namespace{Name: ns.Name, Catalogs: ns.Catalogs})
		}
		return &parts[index[root]]
	}
	for _, sub := range ns.Subscriptions {
		part := partOf(slotKey{pkg: sub.Package})
		part.Subscriptions = append(part.Subscriptions, sub)
	}
	for _, o := range ns.Installed {
		part := partOf(slotKey{csv: o.Name})
		part.Installed = append(part.Installed, o)
	}
	return parts
}

// ties are what an operator provides and requires.
type ties struct {
	apis     []fbc.GVK
	requires []requirement.Requirement
}

// tiesOf gathers those of all the bundles of a package, each once.
func (c *Content) tiesOf(p *catalog.Package) ties {
	if p == nil {
		return ties{}
	}
	if known, ok := c.ties.Load(p); ok {
		return known.(ties)
	}
	var t ties
	provided, required := map[fbc.GVK]bool{}, map[string]bool{}
	for _, b := range p.Bundles {
		properties := c.properties(b)
		for _, api := range properties.APIs {
			if !provided[api] {
				provided[api], t.apis = true, append(t.apis, api)
			}
		}
		for _, r := range properties.Requires {
			if text := r.String(); !required[text] {
				required[text], t.requires = true, append(t.requires, r)
			}
		}
	}
	c.ties.Store(p, t)
	return t
}
