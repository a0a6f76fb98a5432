package compose

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/release"
)

var (
	versionInName     = regexp.MustCompile(`([.-])(v?)(\d+\.\d+\.\d+(?:[-+].*)?)$`)
	freshmakerRelease = regexp.MustCompile(`-(0\.\d+\.p)$`)
)

// VersionInName returns the version that a bundle's name gives by convention: demo.v1.2.3, demo-v1.2.3-1 for a
// release, or demo.v1.2.3-0.1718225063.p for a freshmaker rebuild. It also returns the text of that version.
func VersionInName(name string) (v release.Version, text string, ok bool) {
	parts := versionInName.FindStringSubmatch(name)
	if parts == nil {
		return v, "", false
	}
	text = parts[3]
	version := freshmakerRelease.ReplaceAllString(text, "+$1")
	if at := strings.LastIndex(text, "-"); at >= 0 && parts[1]+parts[2] == "-v" {
		version = text[:at] + "+" + text[at+1:]
	}
	v, err := release.ParseVersion(version)
	return v, text, err == nil
}

// waysUp lists, for each channel that stays, the bundles that must be able to reach its head: those
// that can now, and the pruned ones that get to such a bundle through emptied channels.
func (p *pruner) waysUp() map[*catalog.Channel][]stranding {
	type member struct {
		channel *catalog.Channel
		name    string
	}
	members := map[member]bool{}
	for _, c := range p.pkg.Channels {
		for _, e := range c.Entries {
			members[member{c, e.Name}] = true
		}
	}
	installed := p.installed()
	ways := map[*catalog.Channel][]stranding{}
	for _, olm := range []catalog.OLM{catalog.OLMv0, catalog.OLMv1} {
		into := map[string]*catalog.Channel{} // the channel that each bundle is led into
		lead := func(b *catalog.Bundle, c *catalog.Channel) {
			into[b.Name], ways[c] = c, append(ways[c], stranding{olm, b})
			if p.Rereleased[b.Name] {
				ways[c] = append(ways[c], stranding{olm, &catalog.Bundle{Version: b.Version}})
			}
		}
		for _, b := range slices.Backward(installed) {
			for _, c := range p.kept {
				if g := p.graph(c); (members[member{c, b.Name}] || g.Next(olm, b) != nil) && !g.Stranded(olm, b) {
					lead(b, c)
				}
			}
			for _, c := range p.emptied {
				if onward := into[p.graph(c).End(olm, b).Name]; into[b.Name] == nil && onward != nil && p.place(b) < 0 {
					lead(b, onward)
				}
			}
		}
	}
	return ways
}

// installed lists in ascending order the bundles that are not above the range, and those that only the edges of
// pruned entries still name.
func (p *pruner) installed() []*catalog.Bundle {
	var bundles []*catalog.Bundle
	seen := map[string]bool{}
	for _, b := range p.pkg.Bundles {
		if seen[b.Name] = true; b.Err == nil && p.place(b) <= 0 {
			bundles = append(bundles, b)
		}
	}
	for _, c := range p.pkg.Channels {
		for _, e := range c.Entries {
			for _, name := range slices.Concat([]string{e.Replaces}, e.Skips) {
				if seen[name] || p.keeps(e) {
					continue
				}
				if v, _, ok := VersionInName(name); ok && p.Place(v) <= 0 {
					seen[name], bundles = true, append(bundles, &catalog.Bundle{Name: name, Version: v})
				}
			}
		}
	}
	release.Sort(bundles, func(b *catalog.Bundle) (release.Version, string) { return b.Version, b.Name })
	return bundles
}

// restore adds the edges that lead bundles to the head of a channel that has been cut.
// A bundle without a name stands for all the releases of its version, which only a range can reach.
func (p *pruner) restore(c *catalog.Channel, ways []stranding) {
	var led []string
	for _, olm := range []catalog.OLM{catalog.OLMv0, catalog.OLMv1} {
		g, added := p.graph(c), map[string]bool{}
		head := g.Head()
		if head == nil || !versioned(head) {
			return // validation has the better message
		}
		for _, s := range slices.Backward(ways) {
			if s.olm != olm || s.bundle.Version.Compare(head.Bundle.Version) >= 0 || !g.Stranded(olm, s.bundle) {
				continue
			}
			end := g.End(olm, s.bundle)
			from := cmp.Or(end.Name, "the re-releases of "+end.Version.Base().String())
			edge, ok := g.Mend(olm, s.bundle)
			if !ok || added[from] {
				continue
			}
			if end.Name == "" {
				edge.SkipRange = widened(c, edge.Entry, end.Version)
			}
			addEdge(c, edge)
			added[from], led, p.changed[c] = true, append(led, from), true
			delete(p.graphs, c)
		}
	}
	if len(led) > 0 {
		p.notef("channel %q gains edges from %s, whose upgrade path was pruned", c.Name, phrase.Few(led, 3))
	}
}

// widened returns the skipRange of an entry with v added.
func widened(c *catalog.Channel, entry string, v release.Version) string {
	e := c.Entries[slices.IndexFunc(c.Entries, func(e *catalog.Entry) bool { return e.Name == entry })]
	if e.SkipRange == "" {
		return v.Base().String()
	}
	return e.SkipRange + " || " + v.Base().String()
}
