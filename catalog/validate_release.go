package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/blang/semver/v4"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
)

// checkReleases checks each version of which the package has several releases.
func (c *channelCheck) checkReleases() {
	for entries := ascending(c.channel.Entries); len(entries) > 0; {
		n := 1
		for n < len(entries) && entries[n].Bundle.Version.Semver.EQ(entries[0].Bundle.Version.Semver) {
			n++
		}
		c.checkVersion(entries[:n])
		entries = entries[n:]
	}
}

// checkVersion takes the channel's entries of one version, in ascending order.
func (c *channelCheck) checkVersion(family []*Entry) {
	top := family[len(family)-1]
	all := c.Releases(top.Bundle.Version)
	if newest := all[len(all)-1]; newest.Err == nil && newest.Version.Compare(top.Bundle.Version) > 0 {
		c.reportEntry(releaseNotSuperseding, top, c.locate(top),
			fmt.Sprintf("channel %q has %q but not its re-release %q", c.channel.Name, top.Name, newest.Name),
			`if the channel should have it, run "purser catalog rerelease" with its image`).Severity = diag.Note
	}
	if len(family) == 1 {
		return
	}
	highestFirst := slices.Clone(family)
	slices.Reverse(highestFirst)
	higher := newSuccessors(highestFirst)
	for _, base := range family {
		if base.Bundle.Version.Compare(top.Bundle.Version) == 0 {
			break
		}
		if next := higher.first(base.Bundle); next == nil || next.Bundle.Version.Compare(base.Bundle.Version) <= 0 {
			c.reportEntry(releaseNotSuperseding, base, c.locate(top),
				fmt.Sprintf("%q does not supersede %q in channel %q: no edge leads from one to the other", top.Name,
					base.Name, c.channel.Name), c.supersede(top, base))
		}
		if lacking := c.lackingEdges(top, base); len(lacking) > 0 {
			c.reportEntry(releaseLacksEdges, base, c.locate(top),
				fmt.Sprintf("%q lacks edges that its base %q has in channel %q: %s", top.Name, base.Name, c.channel.Name,
					strings.Join(lacking, ", ")),
				fmt.Sprintf("move those edges to %q, and make it skip %q", top.Name, base.Name))
		}
	}
}

func (c *channelCheck) supersede(top, base *Entry) string {
	switch {
	case top.Bundle.SubstitutesFor != "":
		return `an olm.substitutesFor annotation creates no upgrade edge; "purser catalog convert" adds the edges`
	case c.graph.isLive[base.Name]:
		return fmt.Sprintf("use %q instead of %q on the replaces chain, and make it skip that entry", top.Name, base.Name)
	}
	return Edge{Entry: top.Name, Skip: base.Name}.String()
}

// lackingEdges lists the ways into base, from lower versions, that top lacks.
func (c *channelCheck) lackingEdges(top, base *Entry) []string {
	var lacking []string
	own := top.Bundle.Version.Semver
	for n := range namedEdges(base) {
		from := c.bundles[n.name]
		if from == nil && !top.names(n.name) || from != nil && from.Version.Semver.LT(own) && !top.Succeeds(from) {
			lacking = append(lacking, fmt.Sprintf("%s %q", n.verb(), n.name))
		}
	}
	if base.SkipRange == top.SkipRange {
		return lacking
	}
	inBase, inTop := base.skipRange(), top.skipRange()
	missed := func(v semver.Version) bool { return v.LT(own) && inBase(v) && (inTop == nil || !inTop(v)) }
	if inBase != nil && slices.ContainsFunc(fbc.RangeCuts(base.SkipRange+" "+top.SkipRange), missed) {
		lacking = append(lacking, fmt.Sprintf("skipRange %q", base.SkipRange))
	}
	return lacking
}
