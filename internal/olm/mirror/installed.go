package mirror

import (
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/request"
	"github.com/purser/purser/internal/olm/requirement"
	"github.com/purser/purser/internal/olm/resolution"
	"github.com/purser/purser/internal/rule"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/internal/text/suggest"
)

// Installations are the operators that a mirror must go on serving. One belongs to the source if that has its package.
type Installations struct {
	source *catalog.Catalog
	list   []*installed
	// namespaces have no catalogs, and only the Subscriptions to packages of the source.
	namespaces []resolution.Namespace
	// foreign are those whose package the source lacks.
	foreign []foreign
	bundles map[string][]*catalog.Bundle // of the source, by name
}

// installed is one operator on one cluster, or a bundle of the previous mirror.
type installed struct {
	pkg *catalog.Package
	// bundle is nil if nothing is installed yet. It is the source's own if listed is set.
	bundle *catalog.Bundle
	listed bool
	// channels are those that it follows. The source may lack them.
	channels []string
	// implied says that nobody named the channels, so that a cluster may follow any one of them.
	implied bool
	// next are the bundles that it is bound for, whatever the head is.
	next []*catalog.Bundle
	// request is set if a path to the head does not settle what it gets: it is yet to be installed, or limits its version.
	request  *catalog.Request
	previous bool
	owner    string // "Subscription team-a/anvil"
	pos      diag.Pos
}

// resolveIn returns the bundles that its request leads to in a catalog, or why there is none.
func (i *installed) resolveIn(c *catalog.Catalog) ([]*catalog.Bundle, error) {
	if i.request == nil {
		return nil, nil
	}
	res, err := catalog.Resolve(*i.request, catalog.Source{Name: "source", Catalog: c})
	if err != nil {
		return nil, err
	}
	return res.Path, nil
}

type foreign struct {
	name, owner string // of the package, or else of the bundle
	pos         diag.Pos
	// dropped says that it was most likely in an earlier revision of the source.
	dropped bool
}

// NewInstallations returns an empty set of the operators that come from source.
func NewInstallations(source *catalog.Catalog) *Installations {
	in := &Installations{source: source, bundles: map[string][]*catalog.Bundle{}}
	for _, p := range source.Packages {
		for _, b := range p.Bundles {
			in.bundles[b.Name] = append(in.bundles[b.Name], b)
		}
	}
	return in
}

// add takes the source's bundle in place of i's, if it has one of that name. Without channels, every channel counts
// that holds the bundle; failing that, every one with an edge from it; and failing that, the default.
func (in *Installations) add(i *installed) {
	if i.bundle != nil {
		for _, b := range in.bundles[i.bundle.Name] {
			if b.Package == i.pkg.Name {
				i.bundle, i.listed = b, true
			}
		}
	}
	i.implied = i.implied || len(i.channels) == 0
	if len(i.channels) == 0 && i.bundle != nil {
		i.channels = holders(i.pkg, i.bundle.Name)
	}
	if len(i.channels) == 0 {
		i.channels = entrances(i.pkg, i.bundle)
	}
	if len(i.channels) == 0 {
		i.channels = []string{i.pkg.DefaultChannel}
	}
	in.list = append(in.list, i)
}

// entrances returns the channels that have an edge from b.
func entrances(p *catalog.Package, b *catalog.Bundle) []string {
	var names []string
	for _, c := range p.Channels {
		if slices.ContainsFunc(c.Entries, func(e *catalog.Entry) bool { return e.Succeeds(b) }) {
			names = append(names, c.Name)
		}
	}
	return names
}

// named returns a bundle of a package that is known only by its name, which may say its version.
func (in *Installations) named(pkg, name string) *catalog.Bundle {
	b, _, err := request.FindInstalled(pkg, name, []catalog.Source{{Catalog: in.source}})
	if b == nil {
		return &catalog.Bundle{Package: pkg, Name: name, Err: fmt.Errorf("its version is not known: %w", err)}
	}
	return b
}

// byName returns the bundles of that name in any package. If the source no longer has one, it returns
// those from which it has an edge.
func (in *Installations) byName(name string) []*catalog.Bundle {
	if found := in.bundles[name]; len(found) > 0 {
		return found
	}
	var found []*catalog.Bundle
	for _, p := range in.source.Packages {
		if b := in.named(p.Name, name); len(entrances(p, b)) > 0 {
			found = append(found, b)
		}
	}
	return found
}

// AddBundle adds an installed bundle by its name. It fails if the source neither has it nor has an upgrade from it.
func (in *Installations) AddBundle(name string) error {
	found := in.byName(name)
	if len(found) == 0 {
		var names []string
		for known := range in.bundles {
			names = append(names, known)
		}
		slices.Sort(names)
		return suggest.Unknown("bundle", name, names)
	}
	for _, b := range found {
		pkg := in.source.Package(b.Package)
		i := &installed{pkg: pkg, bundle: b, owner: "--installed", pos: diag.Pos{File: name}}
		in.add(i)
		for _, channel := range i.channels {
			in.namespaces = append(in.namespaces, resolution.Namespace{
				Subscriptions: []resolution.Subscription{{Name: pkg.Name, Package: pkg.Name, Channel: channel, Installed: name}},
				Installed:     []*resolution.Operator{operatorOf(b)},
			})
		}
	}
	return nil
}

// operatorOf returns a bundle as if it were installed.
func operatorOf(b *catalog.Bundle) *resolution.Operator {
	properties := requirement.Parse(b.Properties())
	properties.Package, properties.Version = b.Package, &b.Version.Semver
	return &resolution.Operator{Bundle: b, Properties: properties}
}

// AddPrevious adds every entry of an earlier mirror, in the channels that hold it there: clusters can have
// subscribed to no others. path leads to a file of that catalog.
func (in *Installations) AddPrevious(previous *catalog.Catalog, path func(file string) string) {
	const owner = "the previous mirror"
	for _, p := range previous.Packages {
		pkg := in.source.Package(p.Name)
		if pkg == nil {
			in.foreign = append(in.foreign, foreign{p.Name, owner, diag.Pos{File: path(p.Pos.File), Line: p.Pos.Line}, true})
			continue
		}
		for _, c := range p.Channels {
			for _, e := range c.Entries {
				b := e.Bundle
				if b == nil {
					b = in.named(p.Name, e.Name)
				}
				in.add(&installed{pkg: pkg, bundle: b, channels: []string{c.Name}, implied: true, previous: true, owner: owner,
					pos: diag.Pos{File: path(c.Pos.File), Line: c.Pos.Line}})
			}
		}
	}
}

// findings says what was left out.
func (in *Installations) findings() []diag.Finding {
	var found rule.Findings
	seen := map[foreign]bool{}
	for _, f := range in.foreign {
		if seen[f] {
			continue
		}
		seen[f] = true
		finding := found.Add(notInSource, f.pos, f.name,
			fmt.Sprintf("%s has %s, which is not in this catalog and is left out", f.owner, f.name),
			"filter the catalog that it comes from too")
		if finding.Severity = diag.Note; f.dropped {
			finding.Severity = diag.Warning
			finding.Remedy = "if the publisher has removed it, go on serving the old catalog for it, or uninstall it"
		}
	}
	return found
}

func (in *Installations) explainNothing() error {
	var names []string
	for _, f := range in.foreign {
		names = append(names, f.name)
	}
	for _, i := range in.list {
		names = append(names, fmt.Sprintf("channel %s of %s", strings.Join(i.channels, " or "), i.pkg.Name))
	}
	if len(names) == 0 {
		return ErrNothing
	}
	slices.Sort(names)
	return fmt.Errorf("%w; it does not have %s", ErrNothing, phrase.Few(slices.Compact(names), 8))
}
