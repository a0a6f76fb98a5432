package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/rule"
	"github.com/purser/purser/internal/text/phrase"
)

var olms = []catalog.OLM{catalog.OLMv0, catalog.OLMv1}

// channelComparison is the work on one channel that both catalogs have.
type channelComparison struct {
	*comparison
	channel       *catalog.Channel // the new one
	before, after *catalog.Graph
}

func (c *comparison) compareChannel(was, now *catalog.Channel) {
	cc := channelComparison{c, now, c.graph(was), c.graph(now)}
	if old, head := headOf(cc.before), headOf(cc.after); old != nil && head != nil && head.Version.Compare(old.Version) < 0 {
		c.report(headMovedDown, now.Pos, now.Name+"/"+head.Name,
			fmt.Sprintf("the head of channel %q moves down from %q to %q", now.Name, old.Name, head.Name),
			fmt.Sprintf("to withdraw %q, publish a higher version or release that skips it", old.Name))
	}
	installed := offered(was)
	cc.recordMoves(installed)
	cc.reportStranded(installed)
}

// checkLoop reports a channel whose head OLMv0 now leaves. No other rule sees it, since upgrades count as ending there.
func (c *comparison) checkLoop(was, now *catalog.Channel) {
	leaves := func(g *catalog.Graph) (head, next *catalog.Bundle) {
		if head = headOf(g); head != nil {
			next = g.Next(catalog.OLMv0, head)
		}
		return head, next
	}
	head, next := leaves(c.graph(now))
	if _, before := leaves(c.graph(was)); next == nil || before != nil {
		return
	}
	c.report(upgradeLoop, now.Pos, now.Name+"/"+next.Name,
		fmt.Sprintf("OLMv0 now upgrades in a loop in channel %q: it goes from the head %q back to %q", now.Name, head.Name, next.Name),
		fmt.Sprintf("leave %s out of the skipRange of %q", head.Version.Base(), next.Name))
}

// headOf returns nil unless there is one head, and its version is known.
func headOf(g *catalog.Graph) *catalog.Bundle {
	if head := g.Head(); head != nil && head.Bundle != nil && head.Bundle.Err == nil {
		return head.Bundle
	}
	return nil
}

// perOLM calls verdict for each OLM, and add once if they agree or else once for each. The zero verdict is not added.
func perOLM[V comparable](verdict func(catalog.OLM) V, add func(olm string, v V)) {
	var none V
	verdicts := []V{verdict(olms[0]), verdict(olms[1])}
	if verdicts[0] == verdicts[1] && verdicts[0] != none {
		add(bothOLMs, verdicts[0])
		return
	}
	for i, v := range verdicts {
		if v != none {
			add(olms[i].String(), v)
		}
	}
}

const bothOLMs = "OLMv0 and OLMv1"

// recordMoves notes the bundles whose upgrades end elsewhere than before.
func (c *channelComparison) recordMoves(installed []*catalog.Bundle) {
	type ends struct{ was, now string }
	type key struct {
		olm string
		ends
	}
	var moves rule.Groups[key, string]
	for _, b := range installed {
		perOLM(func(olm catalog.OLM) ends {
			// A bundle that goes nowhere does not move. If it should, a finding says so.
			if e := (ends{c.before.End(olm, b).Name, c.after.End(olm, b).Name}); e.was != e.now && e.now != b.Name {
				return e
			}
			return ends{}
		}, func(olm string, e ends) { moves.Add(key{olm, e}, b.Name) })
	}
	for _, k := range moves.Keys {
		c.changes.Moves = append(c.changes.Moves, Move{
			Channel: c.channel.Name, OLM: strings.Split(k.olm, " and "), From: moves.Values[k], To: k.now, Was: k.was,
		})
	}
}

// stranding is how a bundle is stranded under one OLM.
type stranding struct {
	severity diag.Severity
	edge     catalog.Edge // zero if none helps
}

func (c *channelComparison) strandingOf(olm catalog.OLM, b *catalog.Bundle) (p stranding) {
	was, now := c.before.End(olm, b), c.after.End(olm, b)
	head := headOf(c.after)
	above := head != nil && now.Version.Compare(head.Version) > 0
	// OLMv1 does not count a bundle above the head as stranded, but it has lost an upgrade all the same.
	lostUpgrade := above && now.Version.Compare(was.Version) < 0
	wasStranded := c.before.Stranded(olm, b)
	switch {
	case lostUpgrade:
		p.severity = diag.Error
	case !c.after.Stranded(olm, b), above && !wasStranded && was == b && now == b:
		return p // the second is a head that was withdrawn, which has its own rule
	case !wasStranded, now.Version.Compare(was.Version) < 0 && was != b:
		p.severity = diag.Error
	default:
		p.severity = diag.Note
	}
	if !above {
		p.edge, _ = c.after.Mend(olm, b)
	}
	return p
}

// strandedGroup is the bundles that additions to one entry would let reach the head.
type strandedGroup struct {
	olm, entry string
	severity   diag.Severity
}

type strandedBundle struct {
	*catalog.Bundle
	edge catalog.Edge
}

// reportStranded gives one finding for each wrong edge, and one for all the bundles that additions to one entry would fix.
func (c *channelComparison) reportStranded(installed []*catalog.Bundle) {
	var found rule.Groups[strandedGroup, strandedBundle]
	var all []*catalog.Bundle
	for _, b := range installed {
		perOLM(func(olm catalog.OLM) stranding { return c.strandingOf(olm, b) },
			func(olm string, p stranding) {
				found.Add(strandedGroup{olm, p.edge.Entry, p.severity}, strandedBundle{b, p.edge})
				all = append(all, b)
			})
	}
	causes := c.after.Causes(slices.Compact(all)...)
	type key struct {
		strandedGroup
		cause int // or -1
	}
	var merged rule.Groups[key, strandedGroup]
	for _, group := range found.Keys {
		k := key{group, slices.IndexFunc(causes, func(cause catalog.Cause) bool {
			return explainsAll(cause, group.olm, found.Values[group])
		})}
		if k.cause >= 0 {
			k.entry = ""
		}
		merged.Add(k, group)
	}
	for _, k := range merged.Keys {
		var objects []string
		var victims []strandedBundle
		for _, group := range merged.Values[k] {
			objects = append(objects, c.channel.Name+"/"+k.olm+"/"+strings.Join(namesOf(found.Values[group]), ","))
			victims = append(victims, found.Values[group]...)
		}
		f := c.report(stranded, c.channel.Pos, objects[0], c.describeStranded(k.strandedGroup, victims), c.remedy(victims))
		f.Severity = k.severity
		if k.cause >= 0 {
			f.Message, f.Remedy = f.Message+": "+causes[k.cause].Problem, causes[k.cause].Remedy
		}
		if len(objects) > 1 {
			for _, object := range objects {
				f.Objects = append(f.Objects, c.was.Name+"/"+object)
			}
		}
	}
}

func explainsAll(cause catalog.Cause, under string, victims []strandedBundle) bool {
	for _, olm := range olms {
		unexplained := func(v strandedBundle) bool { return !cause.Strands(olm, v.Name) }
		if strings.Contains(under, olm.String()) && slices.ContainsFunc(victims, unexplained) {
			return false
		}
	}
	return true
}

func namesOf(victims []strandedBundle) []string {
	names := make([]string, len(victims))
	for i, v := range victims {
		names[i] = v.Name
	}
	return names
}

func (c *channelComparison) describeStranded(group strandedGroup, victims []strandedBundle) string {
	verb, head := "can no longer", "the head"
	if group.severity == diag.Note {
		verb = "still cannot"
	}
	if e := c.after.Head(); e != nil {
		head += fmt.Sprintf(" %q", e.Name)
	}
	return fmt.Sprintf("%s %s upgrade to %s of channel %q under %s", brief(phrase.Quoted(namesOf(victims))), verb, head,
		c.channel.Name, group.olm)
}

const noEdgeHelps = "publish a higher version or release that is not deprecated, and that skips the last bundle that these reach"

func (c *channelComparison) remedy(victims []strandedBundle) string {
	switch {
	case c.after.Head() == nil:
		return `give the channel exactly one head; "purser catalog validate" says how`
	case victims[0].edge.Entry == "":
		return noEdgeHelps
	}
	edges := make([]catalog.Edge, len(victims))
	for i, v := range victims {
		edges[i] = v.edge
	}
	return fbc.DescribeEdges(edges)
}
