package compose

import (
	"fmt"
	"slices"

	"github.com/purser/purser/catalog"
)

// substitute puts next into every channel of pkg for which baseIn gives an entry
// to supersede. The other channels keep their edges.
func (d *draft) substitute(pkg *catalog.Package, next *catalog.Bundle, baseIn func(*catalog.Channel) *catalog.Entry) error {
	var bases []*catalog.Bundle
	var untouched []*catalog.Channel
	for _, channel := range pkg.Channels {
		base := baseIn(channel)
		if base == nil {
			untouched = append(untouched, channel)
			continue
		}
		strandedBefore := strandedIn(channel)
		entry := &catalog.Entry{Name: next.Name, SkipRange: base.SkipRange, Bundle: next}
		base.SkipRange = ""
		channel.Entries = append(channel.Entries, entry)
		takeEdges(entry, base)
		redirect(channel, base, entry, true)
		d.changed[channel], bases = true, append(bases, base.Bundle)

		if err := d.verifySubstitution(channel, base, entry, strandedBefore); err != nil {
			return fmt.Errorf("channel %q: %w", channel.Name, err)
		}
	}
	for _, channel := range untouched {
		d.noteLostChannelSwitch(channel, bases, next)
	}
	return nil
}

// takeEdges moves the named edges that lead into old over to next, and makes
// next skip old.
func takeEdges(next, old *catalog.Entry) {
	if next.Replaces == "" && old.Replaces != next.Name {
		next.Replaces, old.Replaces = old.Replaces, ""
	}
	for _, name := range append(old.Skips, old.Replaces, old.Name) {
		if name != "" && name != next.Name {
			skip(next, name)
		}
	}
	old.Replaces, old.Skips = "", nil
}

// redirect gives next the edges that lead out of old, which keeps an edge to each
// of their targets: a cluster that has old installed must upgrade as before.
func redirect(c *catalog.Channel, old, next *catalog.Entry, skips bool) {
	for _, e := range c.Entries {
		if e == next || e == old {
			continue
		}
		if skips && slices.Contains(e.Skips, old.Name) {
			skip(e, next.Name)
		}
		if e.Replaces == old.Name {
			e.Replaces = next.Name
			skip(e, old.Name)
		}
	}
}

func skip(e *catalog.Entry, name string) {
	if !slices.Contains(e.Skips, name) {
		e.Skips = append(slices.Clip(e.Skips), name)
	}
}

// noteLostChannelSwitch reports a channel that a cluster can switch to from a base, and
// not from its re-release.
func (d *draft) noteLostChannelSwitch(c *catalog.Channel, bases []*catalog.Bundle, next *catalog.Bundle) {
	if entryOf(c, next) != nil {
		return
	}
	g := c.Graph()
	for _, base := range bases {
		if to := g.Next(catalog.OLMv0, base); to != nil && g.Next(catalog.OLMv0, next) == nil {
			d.notef("channel %q lacks %q and is unchanged, "+
				"so a cluster can switch to it from that bundle but not from %q; to allow that, %s",
				c.Name, base.Name, next.Name, catalog.Edge{Entry: to.Name, Skip: next.Name})
			return
		}
	}
}

// stranding is a bundle that cannot upgrade to the head of its channel under one OLM.
type stranding struct {
	olm    catalog.OLM
	bundle *catalog.Bundle
}

// eachStranded lists the strandings of a channel, in the order of its entries.
func eachStranded(c *catalog.Channel, g *catalog.Graph) []stranding {
	var list []stranding
	for _, e := range c.Entries {
		if e.Bundle != nil && e.Bundle.Err == nil {
			for _, olm := range g.StrandedUnder(e.Bundle) {
				list = append(list, stranding{olm, e.Bundle})
			}
		}
	}
	return list
}

func strandedIn(c *catalog.Channel) map[stranding]bool {
	set := map[stranding]bool{}
	for _, s := range eachStranded(c, c.Graph()) {
		set[s] = true
	}
	return set
}

// verifySubstitution follows every entry to its last upgrade under both OLMs, and fails if
// one is stranded that was not before. A base that was stranded already gets an
// upgrade path, and so does its re-release, unless no edge helps.
func (d *draft) verifySubstitution(c *catalog.Channel, base, next *catalog.Entry, before map[stranding]bool) error {
	for _, s := range d.addMissingEdges(c, func(s stranding) bool { return !before[s] || s.bundle == base.Bundle }) {
		if (s.bundle != next.Bundle && s.bundle != base.Bundle) || !before[stranding{s.olm, base.Bundle}] {
			return fmt.Errorf("%q could not upgrade to the channel head under %s, "+
				"which never upgrades from a supported bundle to a deprecated one; "+
				"first add %q to the package's deprecations, or add a later bundle that is not deprecated",
				s.bundle.Name, s.olm, next.Name)
		}
	}
	head := c.Graph().Head()
	if head == nil || head.Bundle == nil {
		return nil
	}
	if v := head.Bundle.Version; v.Semver.EQ(next.Bundle.Version.Semver) && v.Compare(next.Bundle.Version) < 0 {
		return fmt.Errorf("clusters would be downgraded to its head %q from the higher release %q; "+
			"first reverse the edge that leads from a higher release to a lower one", head.Name, next.Name)
	}
	return nil
}

// addMissingEdges adds edges until none of the strandings that matter is left, and returns
// those that no edge fixes. A channel without a head is left to validation.
func (d *draft) addMissingEdges(c *catalog.Channel, matters func(stranding) bool) (left []stranding) {
	// Edges are identified by their ends, as a skipRange that did not help would
	// come back longer each time.
	type ends struct{ from, to string }
	tried := map[ends]bool{}
	for again := true; again; {
		g := c.Graph()
		if g.Head() == nil {
			return nil
		}
		again, left = false, nil
		for _, s := range eachStranded(c, g) {
			if !matters(s) {
				continue
			}
			edge, ok := g.Mend(s.olm, s.bundle)
			link := ends{g.End(s.olm, s.bundle).Name, edge.Entry}
			if !ok || tried[link] {
				left = append(left, s)
				continue
			}
			addEdge(c, edge)
			d.notef("channel %q: so that %q can upgrade to the head under %s, purser had to %s",
				c.Name, s.bundle.Name, s.olm, edge)
			d.changed[c], tried[link], again = true, true, true
			break
		}
	}
	return left
}

func addEdge(c *catalog.Channel, edge catalog.Edge) {
	e := c.Entries[slices.IndexFunc(c.Entries, func(e *catalog.Entry) bool { return e.Name == edge.Entry })]
	if edge.Skip != "" {
		skip(e, edge.Skip)
	} else {
		e.SkipRange = edge.SkipRange
	}
}
