package mirror

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/imageset"
)

// packagePlan is what is kept of one package.
type packagePlan struct {
	source  *catalog.Package
	request imageset.Package // zero unless a configuration asks for the package
	ranged  []string         // the channels of which it asks for a range of versions
	wants   []*want
	graphs  map[string]*graph

	// result is nil until the wants are laid out.
	result  *catalog.Package
	layouts []*layout // by channel name
}

// want is one reason for one channel to have something.
type want struct {
	role    role
	channel string
	bundle  *catalog.Bundle
	reason  string
}

type role int

const (
	wantEntry    role = iota // the bundle is an entry
	wantHead                 // the source's head stays the head
	wantPath                 // the bundle has a path to the head
	wantProvider             // the bundle is one that OLMv0 can select
	wantStep                 // likewise, so that the operators of a namespace can upgrade together
	wantAnywhere             // the bundle is in some channel
)

func (p *packagePlan) want(role role, channel string, b *catalog.Bundle, reason string) *want {
	w := &want{role, channel, b, reason}
	p.wants, p.result = append(p.wants, w), nil
	return w
}

func (p *packagePlan) unwant(w *want) {
	p.wants, p.result = slices.DeleteFunc(slices.Clone(p.wants), func(other *want) bool { return other == w }), nil
}

// holders returns the channels of a package that hold the named bundle, the default first.
func holders(p *catalog.Package, bundle string) []string {
	var names []string
	for _, c := range p.Channels {
		switch {
		case !slices.ContainsFunc(c.Entries, func(e *catalog.Entry) bool { return e.Name == bundle }):
		case c.Name == p.DefaultChannel:
			names = slices.Insert(names, 0, c.Name)
		default:
			names = append(names, c.Name)
		}
	}
	return names
}

func (p *packagePlan) invalid(channel, problem string) error {
	return fmt.Errorf(`%s: channel %q of package %q %s; "purser catalog validate" says more`,
		p.source.Channel(channel).Pos, channel, p.source.Name, problem)
}

// graph must not be called until every installed bundle has its want.
func (p *packagePlan) graph(name string) (*graph, error) {
	if p.graphs[name] != nil {
		return p.graphs[name], nil
	}
	channel, seen := p.source.Channel(name), map[string]bool{}
	for _, e := range channel.Entries {
		switch {
		case seen[e.Name]:
			return nil, p.invalid(name, fmt.Sprintf("lists %q twice", e.Name))
		case e.Bundle == nil:
			return nil, p.invalid(name, fmt.Sprintf("lists %q, which has no bundle", e.Name))
		case e.Bundle.Err != nil:
			return nil, p.invalid(name, fmt.Sprintf("lists %q, which has no valid version", e.Name))
		}
		seen[e.Name] = true
	}
	source := channel.Graph()
	if source.Head() == nil {
		return nil, p.invalid(name, "has no single head")
	}
	var installed []*catalog.Bundle
	for _, w := range p.wants {
		if w.role == wantPath && w.channel == name {
			installed = append(installed, w.bundle)
		}
	}
	p.graphs[name] = newGraph(channel, source, installed)
	return p.graphs[name], nil
}

func (p *packagePlan) demands(wants []*want) ([]*demand, error) {
	byChannel := map[string]*demand{}
	for _, w := range wants {
		if w.channel == "" {
			continue
		}
		g, err := p.graph(w.channel)
		if err != nil {
			return nil, err
		}
		if byChannel[w.channel] == nil {
			byChannel[w.channel] = &demand{graph: g, members: g.newSet(), links: g.newSet(), installed: g.newSet()}
		}
		switch d := byChannel[w.channel]; w.role {
		case wantHead:
			d.members.add(g.head)
			if n, ok := g.standIn(); ok {
				d.members.add(n)
				d.links.add(n)
			}
		case wantPath:
			d.installed.add(g.byName[w.bundle.Name])
		case wantProvider, wantStep:
			d.links.add(g.byName[w.bundle.Name])
			fallthrough
		case wantEntry, wantAnywhere:
			n := g.byName[w.bundle.Name]
			d.members.add(n)
			d.members.add(g.nodes[n].newest)
		}
	}
	var demands []*demand
	for _, name := range slices.Sorted(maps.Keys(byChannel)) {
		demands = append(demands, byChannel[name])
	}
	return demands, nil
}

func (p *packagePlan) solve() error {
	wants := slices.Clone(p.wants)
	if err := p.layOut(wants); err != nil {
		return err
	}
	// A bundle that the others have not brought along goes where it needs no more: to a channel that is not kept yet.
	kept := p.kept(nil)
	for _, w := range p.wants {
		if w.role != wantAnywhere || kept[w.bundle] {
			continue
		}
		channels := holders(p.source, w.bundle.Name)
		if len(channels) == 0 {
			return fmt.Errorf(`%s: bundle %q is in no channel; "purser catalog validate" says more`, w.bundle.Pos, w.bundle.Name)
		}
		unused := slices.IndexFunc(channels, func(name string) bool { return p.layout(name) == nil })
		wants = append(wants, &want{role: wantAnywhere, channel: channels[max(unused, 0)], bundle: w.bundle})
	}
	if len(wants) > len(p.wants) {
		if err := p.layOut(wants); err != nil {
			return err
		}
		kept = p.kept(nil)
	}
	result := *p.source
	result.Channels = nil
	result.Bundles = slices.DeleteFunc(slices.Clone(p.source.Bundles), func(b *catalog.Bundle) bool { return !kept[b] })
	for _, l := range p.layouts {
		result.Channels = append(result.Channels, l.channel)
	}
	result.DefaultChannel = p.defaultChannel()
	p.result = &result
	return nil
}

func (p *packagePlan) layout(channel string) *layout {
	if i := slices.IndexFunc(p.layouts, func(l *layout) bool { return l.channel.Name == channel }); i >= 0 {
		return p.layouts[i]
	}
	return nil
}

// layOut lets each channel use for free what the others keep, until none gains by it.
func (p *packagePlan) layOut(wants []*want) error {
	demands, err := p.demands(wants)
	if err != nil {
		return err
	}
	p.layouts = nil
	taken := map[*catalog.Bundle]bool{}
	for _, d := range demands {
		d.collect(d.members, taken)
	}
	for _, d := range demands {
		l := d.solve(d.among(taken))
		if l == nil {
			return p.invalid(d.channel.Name, "has entries that lead to no head")
		}
		d.collect(l.kept, taken)
		p.layouts = append(p.layouts, l)
	}
	for p.share() || p.prune() {
	}
	return nil
}

func (g *graph) collect(nodes set, into map[*catalog.Bundle]bool) {
	for n := range nodes.all() {
		into[g.nodes[n].Bundle] = true
	}
}

// among returns the entries whose bundle is one of the given.
func (g *graph) among(bundles map[*catalog.Bundle]bool) set {
	found := g.newSet()
	for n := range g.entries.all() {
		if bundles[g.nodes[n].Bundle] {
			found.add(n)
		}
	}
	return found
}

// kept returns the bundles of all layouts but one, which may be nil.
func (p *packagePlan) kept(except *layout) map[*catalog.Bundle]bool {
	bundles := map[*catalog.Bundle]bool{}
	for _, l := range p.layouts {
		if l != except {
			l.collect(l.kept, bundles)
		}
	}
	return bundles
}

// share lays out each channel again in view of the others, and reports whether that saved a bundle.
func (p *packagePlan) share() (saved bool) {
	for i, l := range p.layouts {
		if len(p.layouts) == 1 || l.kept.within(l.members) {
			continue
		}
		free := l.among(p.kept(l))
		if other := l.meet(l.entries, free); other != nil && other.beside(free) < l.beside(free) {
			p.layouts[i], saved = other, true
		}
	}
	return saved
}

// prune takes out one bundle that every channel can do without, and reports whether there was one.
func (p *packagePlan) prune() bool {
	kept, needed := p.kept(nil), map[*catalog.Bundle]bool{}
	for _, l := range p.layouts {
		l.collect(l.indispensable(l.among(kept)), needed)
	}
	for _, b := range p.source.Bundles {
		if !kept[b] || needed[b] {
			continue
		}
		delete(kept, b)
		if layouts := p.without(b, kept); layouts != nil {
			p.layouts = layouts
			return true
		}
		kept[b] = true
	}
	return false
}

func (p *packagePlan) without(b *catalog.Bundle, others map[*catalog.Bundle]bool) []*layout {
	layouts := slices.Clone(p.layouts)
	for i, l := range layouts {
		if n, ok := l.byName[b.Name]; !ok || !l.kept.has(n) {
			continue
		}
		if layouts[i] = l.meet(l.among(others), l.newSet()); layouts[i] == nil {
			return nil
		}
	}
	return layouts
}

// defaultChannel is the configuration's if that is kept. Otherwise it is one that someone follows: the source's
// default, or else the one with the highest head that is no preview.
func (p *packagePlan) defaultChannel() string {
	if len(p.layouts) == 0 {
		return ""
	}
	followed := map[string]bool{}
	for _, w := range p.wants {
		followed[w.channel] = followed[w.channel] || w.role == wantEntry || w.role == wantHead
	}
	rank := func(l *layout) (rank int) {
		name := l.channel.Name
		for _, good := range []bool{name == p.request.DefaultChannel, followed[name], name == p.source.DefaultChannel, !fbc.IsPreview(name)} {
			if rank *= 2; good {
				rank++
			}
		}
		return rank
	}
	return slices.MaxFunc(p.layouts, func(a, b *layout) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), a.nodes[a.top].Version.Compare(b.nodes[b.top].Version))
	}).channel.Name
}
