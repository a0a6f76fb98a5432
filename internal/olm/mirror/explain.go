package mirror

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/imageset"
	"github.com/purser/purser/internal/rule"
)

// explain gives each kept bundle its reasons.
func (p *packagePlan) explain(plan *Plan) {
	for _, w := range p.wants {
		if w.reason != "" {
			plan.addReason(w.bundle, w.reason)
		}
	}
	for _, l := range p.layouts {
		if l.top == l.head {
			plan.addReason(l.nodes[l.top].Bundle, "head of channel "+l.channel.Name)
			if n, ok := l.standIn(); ok && l.kept.has(n) {
				plan.addReason(l.nodes[n].Bundle, "what OLMv0 installs in place of the head of channel "+l.channel.Name)
			}
		}
	}
	// The rest is said only of a bundle that nobody asked for.
	otherwise := func(b *catalog.Bundle, format string, args ...any) {
		if len(plan.reasons[b]) == 0 {
			plan.addReason(b, fmt.Sprintf(format, args...))
		}
	}
	for _, l := range p.layouts {
		if l.installed.has(l.top) {
			otherwise(l.nodes[l.top].Bundle, "the newest bundle of channel %s in the previous mirror", l.channel.Name)
		}
		for _, olm := range bothOLMs {
			seen := map[*catalog.Bundle]bool{}
			for _, n := range slices.Concat(slices.Collect(l.installed.all()), slices.Collect(l.members.all())) {
				from := l.nodes[n].Bundle
				for b := l.result.Next(olm, from); b != nil && !seen[b] && l.owed[olm].has(n); b = l.result.Next(olm, b) {
					seen[b] = true
					otherwise(b, "on the path from %s in channel %s", from.Name, l.channel.Name)
				}
			}
		}
	}
	for _, l := range p.layouts {
		for n := range l.kept.all() {
			if newest := l.nodes[n].newest; newest != n {
				otherwise(l.nodes[newest].Bundle, "the highest release of %s", l.nodes[n].Version.Base())
			}
		}
		for n := range l.kept.all() {
			otherwise(l.nodes[n].Bundle, "joins the entries of channel %s to one head", l.channel.Name)
		}
	}
}

// allows reports whether a bundle is within the configuration's maxVersion for a channel.
func (p *packagePlan) allows(channel string, b *catalog.Bundle) bool {
	return imageset.Range{Max: p.bounds(channel).Max}.Matcher()(b.Version)
}

// report says where the package departs from the configuration or from the source.
func (p *packagePlan) report(found *rule.Findings) {
	name := p.source.Name
	for _, l := range p.layouts {
		if head, bounds := l.nodes[l.top].Bundle, p.bounds(l.channel.Name); !p.allows(l.channel.Name, head) {
			found.Add(aboveRange, bounds.RangePos, name+"/"+l.channel.Name,
				fmt.Sprintf("channel %q of package %q ends at %s, above maxVersion %s, since no lower head leaves it valid with "+
					"all that is requested, installed or required", l.channel.Name, name, head.Name, bounds.Max),
				"approve upgrades by hand on clusters that must stay at or below "+bounds.Max)
		}
	}
	wanted := cmp.Or(p.request.DefaultChannel, p.source.DefaultChannel)
	if len(p.layouts) == 0 || p.result.DefaultChannel == wanted {
		return
	}
	f := found.Add(defaultMoved, cmp.Or(p.request.DefaultPos, p.source.Pos), name,
		fmt.Sprintf("the default channel of package %q becomes %q, as nothing that is requested or installed is in %q", name,
			p.result.DefaultChannel, wanted),
		"to choose another, set defaultChannel in a configuration, and keep a version of that channel")
	if p.request.DefaultChannel == "" {
		f.Severity = diag.Note
	}
}
