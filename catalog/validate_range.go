package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/blang/semver/v4"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
)

// checkSkipRange takes an entry whose version is known, and the loop that its range closes, if any.
func (c *channelCheck) checkSkipRange(e *Entry, loop []*Entry) {
	contains := e.skipRange()
	if contains == nil {
		return
	}
	report := func(broken diag.Rule, message, remedy string) *diag.Finding {
		return c.reportOnce(broken, e, c.locate(e, "skipRange"), message, remedy)
	}
	if strings.Contains(e.SkipRange, "+") {
		report(skipRangeMetadata, fmt.Sprintf("the skipRange %q of %q has build metadata, which ranges ignore", e.SkipRange, e.Name),
			"remove the metadata, and list earlier releases of the same version in skips")
	}
	own, cuts := e.Bundle.Version, fbc.RangeCuts(e.SkipRange)
	above := func(v semver.Version) bool { return v.GT(own.Semver) && contains(v) }
	switch {
	case slices.ContainsFunc(cuts, above) || above(fbc.JustAbove(own.Semver)):
		message := fmt.Sprintf("the skipRange %q of %q reaches above its own version %s", e.SkipRange, e.Name, own.Base())
		if loop != nil {
			message += ", so " + describeLoop(loop)
		}
		report(skipRangeAbove, message, fmt.Sprintf("end the range at \"<%s\"", own.Base()))
	case loop != nil:
		from := loop[len(loop)-1]
		report(upgradeLoop, fmt.Sprintf("the skipRange %q of %q contains the version of %q, which is nearer the head, so %s",
			e.SkipRange, e.Name, from.Name, describeLoop(loop)),
			fmt.Sprintf("leave %s out of the range", from.Bundle.Version.Base()))
	case c.blamedRanges[e]:
	case !slices.ContainsFunc(cuts, contains):
		report(skipRangeEmpty, emptyRangeProblem(e), "lower its lower bound to the oldest version that can upgrade, or remove it")
	}
	if miss, ok := findNearMiss(e, c.prereleases, false); ok && !c.blamedRanges[e] {
		if severity := c.nearMissSeverity(miss); severity != "" && !e.hasEmptyRange() {
			report(skipRangeNearMiss, miss.problem(e), miss.remedy(e)).Severity = severity
		}
	}
}

// nearMissSeverity is empty for ordinary pre-releases, which their final version follows.
func (c *channelCheck) nearMissSeverity(miss nearMiss) diag.Severity {
	final := miss.missed[0].Version
	final.Semver.Pre = nil
	published := len(c.Releases(final)) > 0
	var severity diag.Severity
	if !published {
		severity = diag.Note
	}
	for _, b := range miss.missed {
		if len(c.graph.StrandedUnder(b)) == 0 {
			continue
		}
		for channel, g := range c.graphs {
			if e := g.entries[b.Name]; e != nil && !fbc.IsPreview(channel.Name) && (!published || e == g.Head()) {
				return diag.Warning
			}
		}
	}
	return severity
}

// loops returns the cycles of OLMv0's upgrades. Each starts at the entry whose skipRange leads back from nearer the head.
func (g *Graph) loops() map[*Entry][]*Entry {
	var loops map[*Entry][]*Entry
	type visit struct{ position, walk int }
	visits := make(map[*Entry]*visit, len(g.selectable))
	for i, e := range g.selectable {
		visits[e] = &visit{position: i}
	}
	for i, e := range g.selectable {
		var path []*Entry
		for e != nil && visits[e].walk == 0 {
			visits[e].walk = i + 1
			path = append(path, e)
			next := g.Next(OLMv0, e.Bundle)
			e = nil
			if next != nil {
				e = g.entries[next.Name]
			}
		}
		if e == nil || visits[e].walk != i+1 {
			continue
		}
		loop := path[slices.Index(path, e):]
		lowest := slices.MaxFunc(loop, func(a, b *Entry) int { return visits[a].position - visits[b].position })
		at := slices.Index(loop, lowest)
		if loops == nil {
			loops = map[*Entry][]*Entry{}
		}
		// A cycle of names alone is a replaces cycle.
		if loop = slices.Concat(loop[at:], loop[:at]); !lowest.names(loop[len(loop)-1].Name) {
			loops[lowest] = loop
		}
	}
	return loops
}

func describeLoop(loop []*Entry) string {
	return "OLMv0's upgrades loop forever: " + strings.Join(shorten(append(entryNames(loop), loop[0].Name)), " -> ")
}
