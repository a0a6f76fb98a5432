package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/blang/semver/v4"

	"github.com/purser/purser/diag"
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
		c.reportEntry(replacesCycle, last, c.locate(last, "replaces"),
			fmt.Sprintf("entries of channel %q replace each other in a cycle: %s", c.channel.Name, quoted(entryNames(cycle))),
			fmt.Sprintf("remove the replaces of %q", last.Name))
	}
	onChain := make(map[string]bool, len(chain))
	for _, e := range chain {
		onChain[e.Name] = true
	}
	// Without every version and range, where an upgrade ends is only a guess.
	known := !slices.ContainsFunc(c.channel.Entries, func(e *Entry) bool {
		return !e.versioned() || e.SkipRange != "" && e.skipRange() == nil
	})
	for _, e := range c.channel.Entries {
		switch {
		case g.entries[e.Name] != e:
		case !onChain[e.Name] && !g.skipped[e.Name]:
			c.reportOffChain(e, known)
		case known:
			c.checkStranded(e)
		}
	}
}

func (c *channelCheck) reportOffChain(e *Entry, known bool) {
	message := fmt.Sprintf("%q is stranded in channel %q", e.Name, c.channel.Name)
	edge := Edge{Entry: c.graph.Head().Name, Skip: e.Name}
	if known {
		if olms := c.graph.StrandedUnder(e.Bundle); len(olms) > 0 {
			message += " under " + joinOLMs(olms)
		}
		edge.Entry = c.graph.nearestTarget(OLMv0, e.Bundle).Name
	}
	c.reportEntry(stranded, e, c.locate(e), message+": nothing skips it, and the replaces chain from the head stops before it, "+
		"since it ends at any skipped entry", edge.String())
}

func joinOLMs(olms []OLM) string {
	if len(olms) > 1 {
		return "both OLMv0 and OLMv1"
	}
	return olms[0].String()
}

func (c *channelCheck) checkStranded(e *Entry) {
	olms := c.graph.StrandedUnder(e.Bundle)
	if len(olms) == 0 {
		return
	}
	var ends, remedies []string
	for _, olm := range olms {
		end, remedy := "it has no upgrade", "every bundle that it could upgrade to is deprecated; add one that is not, or "+
			"deprecate this one too"
		if last := c.graph.End(olm, e.Bundle); last != e.Bundle {
			end = fmt.Sprintf("its upgrades end at %q", last.Name)
		}
		if edge, ok := c.graph.Mend(olm, e.Bundle); ok {
			remedy = edge.String()
		}
		ends, remedies = append(ends, end), append(remedies, remedy)
	}
	c.reportEntry(stranded, e, c.locate(e),
		fmt.Sprintf("%q is stranded in channel %q under %s: %s, and the head is %q", e.Name, c.channel.Name, joinOLMs(olms),
			strings.Join(slices.Compact(ends), " or "), c.graph.Head().Name),
		strings.Join(slices.Compact(remedies), "; ")).Severity = diag.Warning
}

// checkDirection reports the edges that lead down.
func (c *channelCheck) checkDirection() {
	originals := map[string]*Bundle{} // the version that each false pre-release follows
	for _, e := range ascending(c.channel.Entries) {
		c.checkSkipRange(e)
		v := e.Bundle.Version
		for n := range namedEdges(e) {
			from := c.bundles[n.name]
			if from == nil || from.Err != nil {
				continue
			}
			if from.Version.Compare(v) > 0 {
				c.reportDowngrade(n, from)
			}
			if original := originals[from.Name]; original != nil {
				from = original
			}
			if isPrereleaseOf(v.Semver, from.Version.Semver) && originals[e.Name] == nil {
				originals[e.Name] = from
				c.reportOnce(prereleaseAsRelease, e, c.locateEdge(n),
					fmt.Sprintf("%q follows %q like a re-release, but %s is a pre-release and sorts below %s, so OLMv1 "+
						"never takes that step", e.Name, from.Name, v.Base(), from.Version.Base()),
					fmt.Sprintf("publish it as version %s with a release, using \"purser bundle rerelease\"", from.Version.Base()))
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

func (c *channelCheck) checkSkipRange(e *Entry) {
	contains := e.skipRange()
	if contains == nil {
		return
	}
	if strings.Contains(e.SkipRange, "+") {
		c.reportOnce(skipRangeMetadata, e, c.locate(e, "skipRange"),
			fmt.Sprintf("the skipRange %q of %q has build metadata, which ranges ignore", e.SkipRange, e.Name),
			"remove the metadata, and list earlier releases of the same version in skips")
	}
	own := e.Bundle.Version
	above := func(v semver.Version) bool { return v.GT(own.Semver) && contains(v) }
	if slices.ContainsFunc(append(rangeCuts(e.SkipRange), justAbove(own.Semver)), above) {
		c.reportOnce(skipRangeAbove, e, c.locate(e, "skipRange"),
			fmt.Sprintf("the skipRange %q of %q reaches above its own version %s", e.SkipRange, e.Name, own.Base()),
			fmt.Sprintf("end the range at \"<%s\"", own.Base()))
	}
}
