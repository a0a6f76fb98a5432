package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/diag"
)

// explainHeads reports each extra head that is due to a bundle left out of the channel, and returns the other heads.
// An edge from a bundle of another channel is no problem in itself: it is the usual way in.
func (c *channelCheck) explainHeads(heads []*Entry) []*Entry {
	var outside []namedEdge
	for n := range namedEdges(ascending(c.channel.Entries)...) {
		if b := c.bundles[n.name]; b != nil && b.Err == nil && c.graph.entries[n.name] == nil {
			outside = append(outside, n)
		}
	}
	if len(outside) == 0 {
		return heads
	}
	ordered := ascending(heads)
	explained := map[*Entry]bool{}
	for i := 0; i+1 < len(ordered) && i < maxTrials; i++ {
		head, higher := ordered[i], ordered[i+1]
		at := slices.IndexFunc(outside, func(n namedEdge) bool {
			missing, v := c.bundles[n.name].Version, n.entry.Bundle.Version
			return head.Bundle.Version.Compare(missing) < 0 && missing.Compare(v) < 0 && v.Compare(higher.Bundle.Version) <= 0
		})
		if at >= 0 {
			explained[head] = true
			c.reportLeftOut(outside[at], head)
		}
	}
	return slices.DeleteFunc(slices.Clone(heads), func(e *Entry) bool { return explained[e] })
}

func (c *channelCheck) reportLeftOut(n namedEdge, head *Entry) {
	names := c.replacesPath(n.name, head)
	var additions []string
	for i, name := range names[:len(names)-1] {
		c.leftOut[name] = c.leftOut[name] || n.skip < 0
		additions = append(additions, fmt.Sprintf("%q, replacing %q", name, names[i+1]))
	}
	remedy := "add to the channel " + strings.Join(additions, ", and ") + "; or " + c.joinHeads([]*Entry{head, n.entry})
	if n.skip >= 0 { // as a skipped entry, the missing bundle would not put head on the chain
		remedy = c.joinHeads([]*Entry{head, n.entry})
	}
	c.report(channelHead, c.blob, c.locateEdge(n),
		fmt.Sprintf(" has %d heads: %q %s %q, which is in the package but not in this channel, so nothing replaces or skips %q",
			len(c.graph.heads), n.entry.Name, n.verb(), n.name, head.Name), remedy).Related = []diag.Pos{c.locate(head)}
}

// replacesPath returns the names from a bundle down to head, along the replaces of another channel if one has that path.
func (c *channelCheck) replacesPath(from string, head *Entry) []string {
	for _, other := range c.Channels {
		g := c.graphs[other]
		var path []string
		for e := g.entries[from]; e != nil && c.graph.entries[e.Name] == nil && len(path) < len(g.entries); e = g.replaced(e) {
			path = append(path, e.Name)
			if e.Replaces == head.Name {
				return append(path, head.Name)
			}
		}
	}
	return []string{from, head.Name}
}
