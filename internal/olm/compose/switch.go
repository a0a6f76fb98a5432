package compose

import (
	"fmt"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/lookup"
)

// Switch is a skip that lets clusters switch to a channel from a re-release, as they could from its base.
type Switch struct {
	Channel string
	catalog.Edge
}

// String says what was added, and why.
func (s Switch) String() string {
	return fmt.Sprintf("channel %q: so that clusters can still switch to it, purser had to %s", s.Channel, s.Edge)
}

// keepSwitches gives the channels that lack the version of next a skip from it, where a cluster could switch to them
// from an earlier release, and now cannot even after its own upgrades. It asks only what the channels are, and not
// what has just changed, so that it also finishes a run that was interrupted.
func (d *draft) keepSwitches(pkg *catalog.Package, next *catalog.Bundle) {
	releases := family(pkg.Releases(next.Version))
	var own []*catalog.Graph
	var earlier []*catalog.Bundle
	for _, c := range pkg.Channels {
		if lookup.Entry(c, next) == nil {
			continue
		}
		own = append(own, c.Graph())
		for _, e := range releases.in(c) {
			if !slices.Contains(earlier, e.Bundle) && e.Bundle != next && checkSupersedes(next, e.Bundle) == nil {
				earlier = append(earlier, e.Bundle)
			}
		}
	}
	for _, c := range pkg.Channels {
		if len(releases.in(c)) > 0 {
			continue
		}
		for _, base := range earlier {
			if slices.ContainsFunc(c.Entries, func(e *catalog.Entry) bool { return names(e, base.Name) }) {
				d.keepSwitch(c, own, base, next)
			}
		}
	}
}

func (d *draft) keepSwitch(c *catalog.Channel, own []*catalog.Graph, base, next *catalog.Bundle) {
	for _, olm := range []catalog.OLM{catalog.OLMv0, catalog.OLMv1} {
		g := c.Graph()
		to := g.Next(olm, base)
		if to == nil || to.Version.Compare(next.Version) <= 0 || !names(lookup.Entry(c, to), base.Name) {
			continue
		}
		shutOut := func(from *catalog.Graph) bool { return !canSwitch(olm, from, g, next) }
		if names(lookup.Entry(c, to), next.Name) || !slices.ContainsFunc(own, shutOut) {
			continue
		}
		s := Switch{c.Name, catalog.Edge{Entry: to.Name, Skip: next.Name}}
		addEdge(c, s.Edge)
		d.changed[c], d.switches = true, append(d.switches, s)
		d.notef("%s", s)
	}
}

// canSwitch reports whether b, or a bundle that it upgrades to in one channel, has a way into another.
func canSwitch(olm catalog.OLM, from, to *catalog.Graph, b *catalog.Bundle) bool {
	for seen := map[*catalog.Bundle]bool{}; b != nil && !seen[b]; b = from.Next(olm, b) {
		if head := to.Head(); to.Next(olm, b) != nil || head != nil && head.Bundle == b {
			return true
		}
		seen[b] = true
	}
	return false
}

// WithSwitches adds skips to the blobs of a package.
func WithSwitches(blobs []catalog.Blob, switches []Switch) (*Change, error) {
	d, err := newDraft(blobs)
	if err != nil {
		return nil, err
	}
	for _, pkg := range d.model.Packages {
		for _, s := range switches {
			c := pkg.Channel(s.Channel)
			addEdge(c, s.Edge)
			d.changed[c] = true
		}
	}
	return d.change()
}
