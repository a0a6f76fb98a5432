package diff

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/rule"
	"github.com/purser/purser/internal/text/phrase"
)

var channelUnreachable = diag.Rule{ID: "channel-unreachable", Severity: diag.Warning,
	Doc: "Switching channel no longer upgrades a cluster, or does not for a new channel. Either a cluster at the head of " +
		"one channel cannot enter a channel with the next higher head, or a bundle loses the head of a channel that it " +
		"could switch to, at once or after its own upgrades. Channels named alpha, beta, candidate, preview or nightly " +
		"do not count."}

// olmSet has a bit for each OLM.
type olmSet uint8

func (s olmSet) has(olm catalog.OLM) bool { return s&(1<<olm) != 0 }

func (s olmSet) String() string {
	switch {
	case !s.has(catalog.OLMv1):
		return catalog.OLMv0.String()
	case !s.has(catalog.OLMv0):
		return catalog.OLMv1.String()
	}
	return bothOLMs
}

// loss is a bundle that cannot upgrade by switching to some channel.
type loss struct {
	bundle *catalog.Bundle
	under  olmSet
	// from is where an edge would start: the bundle, or the end of its own upgrades.
	from *catalog.Bundle
}

// compareSwitches gives one finding for each channel that clusters can no longer switch to.
func (c *comparison) compareSwitches() {
	changed := map[string]bool{}
	for _, channel := range slices.Concat(c.was.Channels, c.now.Channels) {
		changed[channel.Name] = !sameUpgrades(c.was.Channel(channel.Name), c.now.Channel(channel.Name))
	}
	if !slices.Contains(slices.Collect(maps.Values(changed)), true) {
		return
	}
	gaps := c.newGaps()
	installed := map[*catalog.Channel][]subscriber{}
	for _, from := range c.was.Channels {
		if !fbc.IsPreview(from.Name) {
			installed[from] = c.subscribers(from)
		}
	}
	for _, to := range c.now.Channels {
		var losses []loss
		if was := c.was.Channel(to.Name); was != nil && !fbc.IsPreview(to.Name) {
			members := byName(offered(was))
			for _, from := range c.was.Channels {
				if from != was && (changed[from.Name] || changed[to.Name]) {
					losses = append(losses, c.lostSwitches(installed[from], to, members, changed[to.Name])...)
				}
			}
		}
		if len(gaps[to]) > 0 || len(losses) > 0 {
			c.reportUnreachable(to, gaps[to], losses)
		}
	}
}

// sameUpgrades reports whether two channels take every bundle to the same place.
func sameUpgrades(a, b *catalog.Channel) bool {
	return a != nil && b != nil && slices.EqualFunc(a.Entries, b.Entries, func(a, b *catalog.Entry) bool {
		return a.Name == b.Name && a.Replaces == b.Replaces && a.SkipRange == b.SkipRange && slices.Equal(a.Skips, b.Skips) &&
			a.Bundle != nil && b.Bundle != nil && a.Bundle.Version.Compare(b.Bundle.Version) == 0 &&
			a.Bundle.Deprecation == b.Bundle.Deprecation && isProhibited(a.Bundle) == isProhibited(b.Bundle)
	})
}

// newGaps returns the gaps that the old package did not have, by the channel that cannot be entered.
func (c *comparison) newGaps() map[*catalog.Channel][]catalog.Gap {
	now := append(c.now.Gaps(), c.gapsFromRemoved()...)
	if len(now) == 0 {
		return nil
	}
	before := map[[2]string][]catalog.OLM{}
	for _, gap := range c.was.Gaps() {
		before[[2]string{gap.From.Name, gap.To.Name}] = gap.Under
	}
	gaps := map[*catalog.Channel][]catalog.Gap{}
	for _, gap := range now {
		known := before[[2]string{gap.From.Name, gap.To.Name}]
		isNew := slices.ContainsFunc(gap.Under, func(olm catalog.OLM) bool { return !slices.Contains(known, olm) })
		// What the channel itself had is reported as stranded.
		if isNew && !lists(c.was.Channel(gap.To.Name), gap.Head.Name) {
			gaps[gap.To] = append(gaps[gap.To], gap)
		}
	}
	return gaps
}

// gapsFromRemoved returns the gaps between a channel that is removed and a new one, as when each OpenShift version's
// catalog has a channel of its own. Clusters are still at the removed channel's head, and have to switch.
func (c *comparison) gapsFromRemoved() []catalog.Gap {
	removed := slices.DeleteFunc(slices.Clone(c.was.Channels), func(was *catalog.Channel) bool {
		return c.now.Channel(was.Name) != nil
	})
	if len(removed) == 0 {
		return nil
	}
	both := catalog.Package{Channels: slices.Concat(c.now.Channels, removed)}
	return slices.DeleteFunc(both.Gaps(), func(gap catalog.Gap) bool {
		return c.now.Channel(gap.From.Name) != nil || c.was.Channel(gap.To.Name) != nil
	})
}

func lists(channel *catalog.Channel, name string) bool {
	return channel != nil && slices.ContainsFunc(channel.Entries, func(e *catalog.Entry) bool { return e.Name == name })
}

// subscriber is a bundle of an old channel, with where that channel's upgrades take it in each catalog, by OLM.
type subscriber struct {
	bundle            *catalog.Bundle
	endBefore, endNow [2]*catalog.Bundle
}

// subscribers returns them in ascending order.
func (c *comparison) subscribers(channel *catalog.Channel) []subscriber {
	before, after := c.graph(channel), c.graph(c.now.Channel(channel.Name))
	var list []subscriber
	for _, b := range offered(channel) {
		s := subscriber{bundle: b}
		for _, olm := range olms {
			s.endBefore[olm], s.endNow[olm] = before.End(olm, b), after.End(olm, b)
		}
		list = append(list, s)
	}
	return list
}

// lostSwitches returns the subscribers of one channel that could reach the head of another, and no longer can.
// That channel's own members are left to the rule stranded.
func (c *comparison) lostSwitches(subscribers []subscriber, to *catalog.Channel, members map[string]*catalog.Bundle,
	changed bool,
) []loss {
	before, after := c.graph(c.was.Channel(to.Name)), c.graph(to)
	head := headOf(after)
	if head == nil || headOf(before) == nil {
		return nil
	}
	var losses []loss
	for _, s := range subscribers {
		b := s.bundle
		if b.Version.Compare(head.Version) >= 0 {
			break
		}
		l := loss{bundle: b, from: b}
		for _, olm := range olms {
			end := s.endNow[olm]
			// If its own channel now leads that far, only a direct switch can have been lost.
			passes := end.Version.Compare(head.Version) >= 0
			switch {
			case passes && !changed, members[b.Name] != nil, reaches(after, olm, b), reaches(after, olm, end):
			case passes && reaches(before, olm, b):
				l.under |= 1 << olm
			case !passes && (reaches(before, olm, b) || reaches(before, olm, s.endBefore[olm])):
				l.under, l.from = l.under|1<<olm, end
			}
		}
		if l.under != 0 {
			losses = append(losses, l)
		}
	}
	return losses
}

// reaches reports whether b is a channel's head, or upgrades to it.
func reaches(g *catalog.Graph, olm catalog.OLM, b *catalog.Bundle) bool {
	head := headOf(g)
	return b.Name == head.Name || b.Version.Compare(head.Version) < 0 && !g.Stranded(olm, b)
}

func (c *comparison) reportUnreachable(to *catalog.Channel, gaps []catalog.Gap, losses []loss) {
	var sentences []string
	var victims []loss
	under := map[string]olmSet{}
	for _, gap := range gaps {
		l := loss{bundle: gap.Head, from: gap.Head}
		for _, olm := range gap.Under {
			l.under |= 1 << olm
		}
		if under[gap.Head.Name] == 0 {
			sentences, victims = append(sentences, gap.String()), append(victims, l)
		}
		under[gap.Head.Name] |= l.under
	}
	var lost rule.Groups[olmSet, string]
	for _, l := range losses {
		if unsaid := l.under &^ under[l.bundle.Name]; unsaid != 0 {
			lost.Add(unsaid, l.bundle.Name)
			victims = append(victims, l)
			under[l.bundle.Name] |= unsaid
		}
	}
	for _, set := range lost.Keys {
		sentences = append(sentences, fmt.Sprintf("%s can no longer upgrade to the head %q by switching to channel %q under %s",
			brief(phrase.Quoted(lost.Values[set])), c.graph(to).Head().Name, to.Name, set))
	}
	problems, remedy := c.wayIn(c.graph(to), victims)
	message := strings.Join(sentences, "; ")
	if problems != "" {
		message += ": " + problems
	}
	f := c.report(channelUnreachable, to.Pos, to.Name, message, remedy)
	for _, name := range slices.Sorted(maps.Keys(under)) {
		f.Objects = append(f.Objects, f.Object+"/"+name)
	}
}

// wayIn names the wrong edges that keep the victims out of a channel, and says how to let them all in.
func (c *comparison) wayIn(g *catalog.Graph, victims []loss) (problems, remedy string) {
	starts := make([]*catalog.Bundle, len(victims))
	for i, l := range victims {
		starts[i] = l.from
	}
	causes := g.Causes(starts...)
	var named, steps []string
	for _, cause := range causes {
		named, steps = append(named, cause.Problem), append(steps, cause.Remedy)
	}
	var edges []catalog.Edge
	for _, l := range victims {
		for _, olm := range olms {
			explained := slices.ContainsFunc(causes, func(cause catalog.Cause) bool { return cause.Strands(olm, l.from.Name) })
			if edge, ok := g.Mend(olm, l.from); ok && l.under.has(olm) && !explained {
				edges = append(edges, edge)
			}
		}
	}
	if len(edges) > 0 {
		steps = append(steps, fbc.DescribeEdges(edges)+", if that upgrade is supported")
	}
	if len(steps) == 0 {
		steps = []string{noEdgeHelps}
	}
	return strings.Join(named, "; "), strings.Join(steps, "; ")
}
