package catalog

import (
	"cmp"
	"fmt"

	"github.com/purser/purser/internal/text/suggest"
)

// v0Chooser chooses as OLMv0 does: by the graph of one channel, and nothing else.
type v0Chooser struct {
	req     Request
	pkg     *Package
	channel string
	graph   *Graph // nil if there is no such channel
}

func newV0Chooser(req Request, p *Package) *v0Chooser {
	c := &v0Chooser{req: req, pkg: p, channel: cmp.Or(cmp.Or(req.Channels...), p.DefaultChannel)}
	if channel := p.Channel(c.channel); channel != nil {
		c.graph = channel.Graph()
	}
	return c
}

func (c *v0Chooser) choose(installed *Bundle) *Bundle {
	if c.graph == nil || c.graph.Head() == nil {
		return nil
	}
	if installed != nil {
		return cmp.Or(c.graph.Next(OLMv0, installed), c.pkg.Bundle(installed.Name), installed)
	}
	if e := c.graph.entries[c.start()]; e != nil {
		return e.Bundle
	}
	return nil
}

func (c *v0Chooser) start() string { return cmp.Or(c.req.StartingBundle, c.graph.Head().Name) }

func (c *v0Chooser) whyNot(b, chosen, installed *Bundle) string {
	g := c.graph
	switch {
	case g == nil || g.entries[b.Name] == nil:
		return "not in channel " + c.channel
	case g.Head() == nil:
		return "the channel has no single head"
	case installed == nil && c.req.StartingBundle != "":
		return "not the starting CSV"
	case installed == nil:
		return "not the head of the channel"
	case b.Name == installed.Name:
		return "installed, and has a successor"
	case !g.entries[b.Name].Succeeds(installed):
		return "not a successor of " + installed.Name
	case g.skipped[b.Name]:
		return "skipped by another entry, so OLMv0 ignores its edges"
	case !g.isLive[b.Name]:
		return "not on the replaces chain, so OLMv0 ignores its edges"
	}
	return "further from the head than " + chosen.Name
}

func (c *v0Chooser) whyNone(installed *Bundle) *ResolveError {
	switch {
	case c.graph == nil:
		return c.req.unknownChannel(c.pkg, c.channel, installed)
	case c.graph.Head() == nil:
		return failf(NoSingleHead, "channel %q of package %q has %d heads, and OLMv0 needs exactly one", c.channel,
			c.pkg.Name, len(c.graph.heads))
	}
	why := fmt.Sprintf("in channel %s, %v", c.channel, suggest.Unknown("bundle", c.start(), entryNames(c.graph.ranked)))
	return c.req.noBundles(UnknownVersion, installed, why)
}
