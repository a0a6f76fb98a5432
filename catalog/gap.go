package catalog

import (
	"fmt"
	"slices"

	"github.com/purser/purser/internal/olm/fbc"
)

// Gap says that a cluster at the head of one channel gets no upgrade by switching to a channel with the next higher head.
type Gap struct {
	From, To *Channel
	Head     *Bundle // of From
	Under    []OLM
}

// String describes the gap.
func (g Gap) String() string {
	if g.From == nil || g.To == nil || g.Head == nil || len(g.Under) == 0 {
		return "no gap"
	}
	return fmt.Sprintf("a cluster at %q, the head of channel %q, cannot enter channel %q under %s", g.Head.Name,
		g.From.Name, g.To.Name, joinOLMs(g.Under))
}

// Gaps returns the package's gaps, from the lowest head up. Where heads tie, each of their channels counts. A channel
// does not count if it lacks a single head, or is named as a preview: alpha, beta, candidate, preview or nightly.
func (p *Package) Gaps() []Gap {
	if p == nil || len(p.Channels) < 2 {
		return nil
	}
	graphs := map[*Channel]*Graph{}
	for _, c := range p.Channels {
		graphs[c] = c.Graph()
	}
	return p.gaps(graphs)
}

func (p *Package) gaps(graphs map[*Channel]*Graph) []Gap {
	channels := slices.DeleteFunc(slices.Clone(p.Channels), func(c *Channel) bool {
		return fbc.IsPreview(c.Name) || !graphs[c].Head().versioned()
	})
	head := func(c *Channel) *Bundle { return graphs[c].Head().Bundle }
	compare := func(a, b *Channel) int { return head(a).Version.Compare(head(b).Version) }
	slices.SortStableFunc(channels, compare)

	var gaps []Gap
	var lower []*Channel
	for len(channels) > 0 {
		n := 1
		for n < len(channels) && compare(channels[0], channels[n]) == 0 {
			n++
		}
		for _, to := range channels[:n] {
			for _, from := range lower {
				enters := func(olm OLM) bool { return graphs[to].Next(olm, head(from)) != nil }
				if under := slices.DeleteFunc([]OLM{OLMv0, OLMv1}, enters); len(under) > 0 {
					gaps = append(gaps, Gap{from, to, head(from), under})
				}
			}
		}
		lower, channels = channels[:n], channels[n:]
	}
	return gaps
}
