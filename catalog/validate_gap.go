package catalog

import (
	"fmt"
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
)

// checkWayIn reports the channels from which a cluster cannot switch to this one.
func (c *channelCheck) checkWayIn() {
	var gaps []Gap
	for _, gap := range c.gaps(c.graphs) {
		// A head that is an entry here has been reported as stranded.
		if gap.To == c.channel && c.graph.entries[gap.Head.Name] == nil {
			gaps = append(gaps, gap)
		}
	}
	for len(gaps) > 0 {
		head := gaps[0].Head
		sameHead := func(gap Gap) bool { return gap.Head == head }
		f := c.reportGap(gaps[0])
		var others []string
		for _, gap := range gaps[1:] {
			if sameHead(gap) {
				others = append(others, gap.From.Name)
			}
		}
		if len(others) > 0 {
			f.Message += "; that bundle is also the head of " + quoted(others)
		}
		gaps = slices.DeleteFunc(gaps, sameHead)
	}
}

func (c *channelCheck) reportGap(gap Gap) *diag.Finding {
	f := c.found.Add(channelUnreachable, c.channel.Pos, object(fbc.SchemaChannel, c.Name, c.channel.Name)+"/"+gap.Head.Name,
		gap.String(), fmt.Sprintf("add an entry that is not deprecated, and that skips %q", gap.Head.Name))
	f.Related = []diag.Pos{gap.From.Pos}
	if causes := c.graph.Causes(gap.Head); len(causes) > 0 {
		f.Pos, f.Message, f.Remedy = c.blame(causes[0]), f.Message+": "+causes[0].Problem, causes[0].Remedy
	} else if edge, ok := c.graph.Mend(gap.Under[0], gap.Head); ok {
		f.Remedy = edge.String() + ", if that upgrade is supported"
	}
	return f
}

// blame returns the location of a cause, and keeps its edge from being reported again.
func (c *channelCheck) blame(cause Cause) diag.Pos {
	e := c.graph.entries[cause.entry]
	if cause.field[0] == "skipRange" {
		c.blamedRanges[e] = true
	}
	return c.locate(e, cause.field...)
}
