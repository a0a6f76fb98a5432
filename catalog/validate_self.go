package catalog

import (
	"fmt"
	"slices"
)

// selfEdge is an entry's own name in its replaces or skips, as copying an entry often leaves it.
type selfEdge struct {
	namedEdge
	below *Entry // the next lower entry, or nil
}

func (c *channelCheck) findSelfEdge(entries ...*Entry) (selfEdge, bool) {
	for n := range namedEdges(entries...) {
		if n.name != n.entry.Name {
			continue
		}
		edge, ordered := selfEdge{namedEdge: n}, ascending(c.channel.Entries)
		if i := slices.Index(ordered, n.entry); i > 0 {
			edge.below = ordered[i-1]
		}
		return edge, true
	}
	return selfEdge{}, false
}

func (e selfEdge) problem() string { return fmt.Sprintf("%q %s itself", e.name, e.verb()) }

func (e selfEdge) remedy() string {
	switch {
	case e.below == nil || e.entry.names(e.below.Name):
		return fmt.Sprintf("remove %q from its own %s", e.name, e.verb())
	case e.skip >= 0 && e.entry.Replaces != "":
		return fmt.Sprintf("in the skips of %q, write %q in place of its own name", e.name, e.below.Name)
	case e.skip >= 0:
		return fmt.Sprintf("remove %q from its own skips, and set its replaces to %q", e.name, e.below.Name)
	}
	return fmt.Sprintf("set the replaces of %q to %q", e.name, e.below.Name)
}

// blameSelfEdge reports an entry that names itself, if that is why the channel has no head or one too many.
func (c *channelCheck) blameSelfEdge(heads []*Entry) bool {
	edge, found := c.findSelfEdge(c.channel.Entries...)
	var effect string
	switch {
	case found && len(heads) == 0:
		effect = " has no head: " + edge.problem()
	case found && len(heads) == 2 && slices.Contains(heads, edge.below):
		effect = fmt.Sprintf(" has 2 heads: %s, so nothing replaces or skips %q", edge.problem(), edge.below.Name)
	default:
		return false
	}
	c.report(channelHead, c.blob, c.locateEdge(edge.namedEdge), effect, edge.remedy())
	return true
}
