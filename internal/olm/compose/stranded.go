package compose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/catalog"
)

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

// endsIn returns where OLMv1 takes each entry of a channel.
func endsIn(c *catalog.Channel) map[*catalog.Bundle]*catalog.Bundle {
	g, ends := c.Graph(), map[*catalog.Bundle]*catalog.Bundle{}
	for _, e := range c.Entries {
		if versioned(e) {
			ends[e.Bundle] = g.End(catalog.OLMv1, e.Bundle)
		}
	}
	return ends
}

// restoreEnds adds edges until OLMv1 takes no entry less far than before, or no edge helps. Below a deprecated
// head nobody counts as newly stranded, yet a supported re-release of a deprecated bundle can be a new dead end.
func (d *draft) restoreEnds(c *catalog.Channel, before map[*catalog.Bundle]*catalog.Bundle) {
	tried := map[*catalog.Bundle]bool{}
	for g, i := c.Graph(), 0; i < len(c.Entries); i++ {
		b := c.Entries[i].Bundle
		was, now := before[b], g.End(catalog.OLMv1, b)
		if was == nil || now.Version.Compare(was.Version) >= 0 || tried[now] {
			continue
		}
		tried[now] = true
		for _, to := range c.Ascending() {
			if !versioned(to) || to.Bundle.Deprecation != "" || to.Bundle.Version.Compare(now.Version) <= 0 ||
				g.End(catalog.OLMv1, to.Bundle).Version.Compare(was.Version) < 0 {
				continue
			}
			// A skip could cut the replaces chain.
			edge := catalog.Edge{Entry: to.Name, SkipRange: strings.TrimPrefix(to.SkipRange+" || ", " || ") + now.Version.Base().String()}
			addEdge(c, edge)
			d.notef("channel %q: so that %q still upgrades to %q under OLMv1, purser had to %s", c.Name, b.Name, was.Name, edge)
			g, d.changed[c] = c.Graph(), true
			break
		}
	}
}

func addEdge(c *catalog.Channel, edge catalog.Edge) {
	e := c.Entries[slices.IndexFunc(c.Entries, func(e *catalog.Entry) bool { return e.Name == edge.Entry })]
	if edge.Skip != "" {
		skip(e, edge.Skip)
	} else {
		e.SkipRange = edge.SkipRange
	}
}

func skip(e *catalog.Entry, name string) {
	if !slices.Contains(e.Skips, name) {
		e.Skips = append(slices.Clip(e.Skips), name)
	}
}

// requireNoneStranded fails if an entry is stranded that was not before. With addEdges, it first adds the edges that help.
func (d *draft) requireNoneStranded(c *catalog.Channel, before map[stranding]bool, addEdges bool) error {
	isNew := func(s stranding) bool { return !before[s] }
	if addEdges {
		d.addMissingEdges(c, isNew)
	}
	g := c.Graph()
	if g.Head() == nil {
		return nil // validation has the better message
	}
	for _, s := range eachStranded(c, g) {
		if !isNew(s) {
			continue
		}
		remedy := "every bundle that it could upgrade to is deprecated"
		if edge, ok := g.Mend(s.olm, s.bundle); ok {
			remedy = "to allow that, " + edge.String()
		}
		return fmt.Errorf("%q could not upgrade to the channel head under %s; %s", s.bundle.Name, s.olm, remedy)
	}
	return nil
}
