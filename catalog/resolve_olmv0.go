package catalog

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/text/suggest"
)

// v0Chooser chooses as OLMv0 does: by the graphs of channels, and never by version.
type v0Chooser struct {
	req Request
	pkg *Package
	// channels is the one that is asked for or else all, in order of preference. It is empty if there is no such channel.
	channels []v0Channel
}

type v0Channel struct {
	name string
	*Graph
}

func newV0Chooser(req Request, p *Package) *v0Chooser {
	c := &v0Chooser{req: req, pkg: p}
	wanted := cmp.Or(req.Channels...)
	for _, channel := range p.Channels {
		switch {
		case wanted != "" && channel.Name != wanted:
		case channel.Name == p.DefaultChannel:
			c.channels = slices.Insert(c.channels, 0, v0Channel{channel.Name, channel.Graph()})
		default:
			c.channels = append(c.channels, v0Channel{channel.Name, channel.Graph()})
		}
	}
	return c
}

// headless returns a channel that OLMv0 cannot put in order, which fails the Subscription, or nil.
func (c *v0Chooser) headless() *v0Channel {
	if i := slices.IndexFunc(c.channels, func(ch v0Channel) bool { return ch.Head() == nil }); i >= 0 {
		return &c.channels[i]
	}
	return nil
}

func (c *v0Chooser) choose(installed *Bundle) *Bundle {
	if len(c.channels) == 0 || c.headless() != nil {
		return nil
	}
	for _, channel := range c.channels {
		if b := c.chooseIn(channel, installed); b != nil {
			return b
		}
	}
	if installed == nil {
		return nil
	}
	return cmp.Or(c.pkg.Bundle(installed.Name), installed)
}

// chooseIn returns nil if the channel has nothing to install or upgrade to.
func (c *v0Chooser) chooseIn(channel v0Channel, installed *Bundle) *Bundle {
	if installed != nil {
		return channel.Next(OLMv0, installed)
	}
	e := cmp.Or(channel.selectable...)
	if c.req.StartingBundle != "" {
		e = channel.entries[c.req.StartingBundle]
	}
	if e == nil || e.Bundle.prohibited() {
		return nil
	}
	return e.Bundle
}

func (c *v0Chooser) whyNot(b, chosen, installed *Bundle) string {
	listing := slices.DeleteFunc(slices.Clone(c.channels), func(ch v0Channel) bool { return ch.entries[b.Name] == nil })
	switch wanted := cmp.Or(c.req.Channels...); {
	case len(listing) == 0 && wanted == "":
		return "in no channel"
	case len(listing) == 0:
		return "not in channel " + wanted
	case c.headless() != nil && wanted == "":
		return "channel " + c.headless().name + " has no single head"
	case c.headless() != nil:
		return "the channel has no single head"
	case installed != nil && b.Name == installed.Name:
		return "installed, and has a successor"
	case b.prohibited():
		return "has the property " + fbc.TypeDeprecated + ", so OLMv0 never selects it"
	case installed == nil && c.req.StartingBundle != "":
		return "not the starting CSV"
	}
	// The channel in which b came closest to being chosen has the reason.
	i := slices.IndexFunc(listing, func(ch v0Channel) bool { return ch.entries[b.Name].Succeeds(installed) })
	return c.whyNotIn(listing[max(i, 0)], b, chosen, installed)
}

func (c *v0Chooser) whyNotIn(channel v0Channel, b, chosen, installed *Bundle) string {
	switch {
	case installed != nil && !channel.entries[b.Name].Succeeds(installed):
		return "not a successor of " + installed.Name
	case installed != nil && channel.skipped[b.Name]:
		return "skipped by another entry, so OLMv0 ignores its edges"
	case installed != nil && !channel.isLive[b.Name]:
		return "not on the replaces chain, so OLMv0 ignores its edges"
	case chosen != nil && c.chooseIn(channel, installed) != chosen:
		return fmt.Sprintf("in channel %s, and OLMv0 tries the channel of %s first", channel.name, chosen.Name)
	case installed == nil:
		return "not the head of the channel"
	}
	return "further from the head than " + chosen.Name
}

func (c *v0Chooser) whyNone(installed *Bundle) *ResolveError {
	if len(c.channels) == 0 {
		return c.req.unknownChannel(c.pkg, cmp.Or(cmp.Or(c.req.Channels...), c.pkg.DefaultChannel), installed)
	}
	if channel := c.headless(); channel != nil {
		return failf(NoSingleHead, "channel %q of package %q has %d heads, and OLMv0 needs exactly one", channel.name,
			c.pkg.Name, len(channel.heads))
	}
	start := cmp.Or(c.req.StartingBundle, c.channels[0].Head().Name)
	var known []string
	for _, channel := range c.channels {
		if e := channel.entries[start]; e != nil && e.Bundle.prohibited() {
			return c.req.noBundles(Deprecated, installed,
				fmt.Sprintf("%q has the property %s, so OLMv0 never selects it", start, fbc.TypeDeprecated))
		}
		known = append(known, entryNames(channel.ranked)...)
	}
	why := suggest.Unknown("bundle", start, known).Error()
	if len(c.channels) == 1 {
		why = "in channel " + c.channels[0].name + ", " + why
	}
	return c.req.noBundles(UnknownVersion, installed, why)
}
