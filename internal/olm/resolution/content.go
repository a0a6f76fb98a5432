package resolution

import (
	"slices"
	"sync"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/requirement"
)

// Content is a catalog with what its bundles provide and require. It remembers what it has looked up,
// and is safe for concurrent use.
type Content struct {
	*catalog.Catalog

	index     func() *requirement.Index[*catalog.Bundle]
	parsed    *sync.Map // *catalog.Bundle to *requirement.Bundle
	byPackage sync.Map  // *catalog.Package to []*channel
	ties      sync.Map  // *catalog.Package to its ties
	found     sync.Map  // the text of a requirement to its *providers
}

// NewContent prepares a catalog. The work is done only for the parts that are asked about.
func NewContent(from *catalog.Catalog) *Content { return newContent(from, &sync.Map{}) }

// Part is [NewContent] for a catalog whose bundles are among those of c. Their properties are parsed once for both.
func (c *Content) Part(part *catalog.Catalog) *Content { return newContent(part, c.parsed) }

func newContent(from *catalog.Catalog, parsed *sync.Map) *Content {
	c := &Content{Catalog: from, parsed: parsed}
	c.index = sync.OnceValue(func() *requirement.Index[*catalog.Bundle] {
		var index requirement.Index[*catalog.Bundle]
		for _, p := range c.Packages {
			for _, b := range p.Bundles {
				index.Add(b, c.properties(b))
			}
		}
		return &index
	})
	return c
}

func (c *Content) properties(b *catalog.Bundle) *requirement.Bundle {
	known, ok := c.parsed.Load(b)
	if !ok {
		known, _ = c.parsed.LoadOrStore(b, requirement.Parse(b.Properties()))
	}
	return known.(*requirement.Bundle)
}

// Graph returns the upgrades of a package's channel, or nil if there is no such channel.
func (c *Content) Graph(pkg, channel string) *catalog.Graph {
	for _, found := range c.channels(c.Package(pkg)) {
		if found.Name == channel {
			return found.graph
		}
	}
	return nil
}

// channel is a channel that has at least one bundle, which is the only kind that OLM sees.
type channel struct {
	*catalog.Channel
	pkg     *catalog.Package
	graph   *catalog.Graph
	entries map[string]*catalog.Entry
	// problem continues a sentence about a channel that OLM cannot order.
	problem string
}

// channels returns those of a package, in order of preference.
func (c *Content) channels(p *catalog.Package) []*channel {
	if p == nil {
		return nil
	}
	if known, ok := c.byPackage.Load(p); ok {
		return known.([]*channel)
	}
	var channels []*channel
	for _, each := range p.Channels {
		if made := newChannel(p, each); len(made.entries) > 0 {
			channels = append(channels, made)
		}
	}
	slices.SortFunc(channels, compareChannels)
	known, _ := c.byPackage.LoadOrStore(p, channels)
	return known.([]*channel)
}

func newChannel(p *catalog.Package, from *catalog.Channel) *channel {
	c := &channel{Channel: from, pkg: p, graph: from.Graph(), entries: map[string]*catalog.Entry{}}
	for _, e := range slices.Backward(from.Entries) {
		if e.Bundle != nil {
			c.entries[e.Name] = e
		}
	}
	if c.graph.Head() == nil {
		c.problem = "has no single head"
	}
	for e, length := c.graph.Head(), 0; e != nil; e, length = c.entries[e.Replaces], length+1 {
		if length > len(from.Entries) {
			c.problem = "has a cycle in its replaces chain"
			break
		}
	}
	return c
}

// providers is what one catalog has for a requirement.
type providers struct {
	entries   []entry // in order of preference
	evaluated bool    // no bundle's verdict depends on CEL
	broken    *channel
	example   *catalog.Bundle // one that meets it, whether or not OLM can choose that
}

func (c *Content) providers(r requirement.Requirement) *providers {
	if c == nil {
		return &providers{}
	}
	key := r.String()
	if known, ok := c.found.Load(key); ok {
		return known.(*providers)
	}
	found := &providers{evaluated: true}
	meets, packages := map[*catalog.Bundle]bool{}, map[string]bool{}
	var channels []*channel
	for b, verdict := range c.index().Candidates(r) {
		if verdict != requirement.Met {
			found.evaluated = false
			continue
		}
		meets[b], found.example = true, b
		if !packages[b.Package] {
			packages[b.Package] = true
			channels = append(channels, c.channels(c.Package(b.Package))...)
		}
	}
	slices.SortFunc(channels, compareChannels)
	for _, each := range channels {
		if each.problem != "" && slices.ContainsFunc(each.Entries, func(e *catalog.Entry) bool { return meets[e.Bundle] }) {
			found.broken = each
			continue
		}
		for _, e := range each.graph.Candidates() {
			if meets[e.Bundle] {
				found.entries = append(found.entries, entry{e, each.Name})
			}
		}
	}
	c.found.Store(key, found)
	return found
}
