package catalog

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/blang/semver/v4"
)

// checkChain follows replaces from the head as opm does, which stops before a
// skipped entry, and then follows every entry up as the OLMs do.
func (c *channelCheck) checkChain() {
	g := c.graph
	chain := g.chain
	if cut := slices.IndexFunc(chain, func(e *Entry) bool { return g.skipped[e.Name] }); cut >= 0 {
		chain = chain[:cut]
	} else if last := chain[len(chain)-1]; g.replaced(last) != nil {
		cycle := chain[slices.Index(chain, g.replaced(last)):]
		c.closesCycle = namedEdge{last, last.Replaces, -1}
		c.reportEntry(replacesCycle, last, c.locate(last, "replaces"),
			fmt.Sprintf("entries of channel %q replace each other in a cycle: %s", c.channel.Name, quoted(entryNames(cycle))),
			fmt.Sprintf("remove the replaces of %q", last.Name))
	}
	if c.upgradesKnown() {
		c.checkStranded()
		return
	}
	onChain := make(map[string]bool, len(chain))
	for _, e := range chain {
		onChain[e.Name] = true
	}
	for _, e := range c.channel.Entries {
		if g.entries[e.Name] == e && !onChain[e.Name] && !g.skipped[e.Name] {
			c.reportVictims([]victim{{e, offChain}}, offChainProblem, Edge{Entry: g.Head().Name, Skip: e.Name}.String())
		}
	}
}

// upgradesKnown is false if a version or a range does not parse, so that where an upgrade ends is only a guess.
func (c *channelCheck) upgradesKnown() bool {
	return !c.invalidRange && !slices.ContainsFunc(c.channel.Entries, func(e *Entry) bool { return !e.versioned() })
}

func joinOLMs(olms []OLM) string {
	if len(olms) > 1 {
		return "both OLMv0 and OLMv1"
	}
	return olms[0].String()
}

// checkDirection reports the edges that lead down.
func (c *channelCheck) checkDirection() {
	originals := map[string]*Bundle{} // the version that each false pre-release follows
	loops := c.graph.loops()
	for _, e := range ascending(c.channel.Entries) {
		c.checkSkipRange(e, loops[e])
		v := e.Bundle.Version
		for n := range namedEdges(e) {
			from := c.bundles[n.name]
			if from == nil || from.Err != nil {
				continue
			}
			original := cmp.Or(originals[from.Name], from)
			switch {
			case isPrereleaseOf(v.Semver, original.Version.Semver) && originals[e.Name] == nil:
				originals[e.Name] = original
				c.reportOnce(prereleaseAsRelease, e, c.locateEdge(n),
					fmt.Sprintf("%q follows %q like a re-release, but %s is a pre-release and sorts below %s, so OLMv1 "+
						"never takes that step", e.Name, original.Name, v.Base(), original.Version.Base()),
					fmt.Sprintf("publish it as version %s with a release, using \"purser bundle rerelease\"", original.Version.Base()))
			case from.Version.Compare(v) > 0 && n != c.closesCycle:
				c.reportDowngrade(n, from)
			}
		}
	}
}

func isPrereleaseOf(pre, final semver.Version) bool {
	return len(pre.Pre) > 0 && len(final.Pre) == 0 && pre.Major == final.Major && pre.Minor == final.Minor && pre.Patch == final.Patch
}

func (c *channelCheck) reportDowngrade(n namedEdge, from *Bundle) {
	what := "version"
	if from.Version.Semver.EQ(n.entry.Bundle.Version.Semver) {
		what = "release"
	}
	c.reportOnce(downgradeEdge, n.entry, c.locateEdge(n),
		fmt.Sprintf("%q %s %q, so the upgrade goes to a lower %s, from %s to %s", n.entry.Name, n.verb(), from.Name, what,
			from.Version, n.entry.Bundle.Version),
		fmt.Sprintf("reverse the edge, or give %q a higher %s", n.entry.Name, what))
}
