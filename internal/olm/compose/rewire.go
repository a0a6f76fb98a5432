package compose

import (
	"fmt"
	"slices"

	"github.com/purser/purser/catalog"
)

// rewiring makes any number of substitutions in one package, and then verifies them together.
type rewiring struct {
	*draft
	pkg        *catalog.Package
	rank       map[string]int // of each bundle in pkg.Bundles
	channelsOf map[string][]*catalog.Channel
	channels   map[*catalog.Channel]*rewiredChannel
	// made lists the substitutions, once however many channels they apply to.
	made []substituted
}

type substituted struct{ base, next *catalog.Bundle }

type rewiredChannel struct {
	*wiring
	strandedBefore map[stranding]bool
	endsBefore     map[*catalog.Bundle]*catalog.Bundle // under OLMv1
	made           []substituted
}

func (d *draft) rewire(pkg *catalog.Package) *rewiring {
	r := &rewiring{
		draft: d, pkg: pkg, rank: map[string]int{},
		channelsOf: map[string][]*catalog.Channel{}, channels: map[*catalog.Channel]*rewiredChannel{},
	}
	for i, b := range pkg.Bundles {
		r.rank[b.Name] = i
	}
	for _, c := range pkg.Channels {
		for _, e := range c.Entries {
			if in := r.channelsOf[e.Name]; len(in) == 0 || in[len(in)-1] != c {
				r.channelsOf[e.Name] = append(in, c)
			}
		}
	}
	return r
}

func (r *rewiring) bundle(name string) *catalog.Bundle {
	if i, ok := r.rank[name]; ok {
		return r.pkg.Bundles[i]
	}
	return nil
}

func (r *rewiring) wiringOf(c *catalog.Channel) *rewiredChannel {
	if r.channels[c] == nil {
		r.channels[c] = &rewiredChannel{wiring: newWiring(c), strandedBefore: strandedIn(c), endsBefore: endsIn(c)}
	}
	return r.channels[c]
}

// substitute makes next supersede base in one channel.
func (r *rewiring) substitute(c *catalog.Channel, base, next *catalog.Bundle) {
	w, s := r.wiringOf(c), substituted{base, next}
	w.supersede(base, next)
	w.made, r.changed[c] = append(w.made, s), true
	r.channelsOf[next.Name] = append(r.channelsOf[next.Name], c)
	if len(r.made) == 0 || r.made[len(r.made)-1] != s {
		r.made = append(r.made, s)
	}
}

// verify ends the rewiring. With an error it returns the re-release that is to blame.
func (r *rewiring) verify() (*catalog.Bundle, error) {
	for _, c := range r.pkg.Channels {
		if w := r.channels[c]; w != nil && len(w.made) > 0 {
			if culprit, err := r.verifyChannel(w); err != nil {
				return culprit, fmt.Errorf("channel %q: %w", c.Name, err)
			}
		}
	}
	r.noteLostChannelSwitches()
	return nil, nil
}

// verifyChannel follows every entry to its last upgrade under both OLMs, and fails if
// one is stranded that was not before. A base that was stranded already gets an
// upgrade path, and so does its re-release, unless no edge helps.
func (r *rewiring) verifyChannel(w *rewiredChannel) (*catalog.Bundle, error) {
	// original leads from a base or re-release to the entry that the channel began with.
	original := map[*catalog.Bundle]*catalog.Bundle{}
	for _, s := range w.made {
		if original[s.base] == nil {
			original[s.base] = s.base
		}
		original[s.next] = original[s.base]
	}
	matters := func(s stranding) bool { return !w.strandedBefore[s] || original[s.bundle] != nil }
	for _, s := range r.addMissingEdges(w.channel, matters) {
		if w.strandedBefore[stranding{s.olm, original[s.bundle]}] {
			continue
		}
		culprit := w.made[len(w.made)-1].next
		if end := w.channel.Graph().End(s.olm, s.bundle); original[end] != nil && original[end] != end {
			culprit = end
		}
		return culprit, fmt.Errorf("%q could not upgrade to the channel head under %s, "+
			"which never upgrades from a supported bundle to a deprecated one; "+
			"first add %q to the package's deprecations, or add a later bundle that is not deprecated",
			s.bundle.Name, s.olm, culprit.Name)
	}
	r.restoreEnds(w.channel, w.endsBefore)
	head := w.channel.Graph().Head()
	if head == nil || head.Bundle == nil {
		return nil, nil
	}
	for _, s := range w.made {
		if v := head.Bundle.Version; v.Semver.EQ(s.next.Version.Semver) && v.Compare(s.next.Version) < 0 {
			return s.next, fmt.Errorf("clusters would be downgraded to its head %q from the higher release %q; "+
				"first reverse the edge that leads from a higher release to a lower one", head.Name, s.next.Name)
		}
	}
	return nil, nil
}

// noteLostChannelSwitches reports each channel that a cluster can switch to from a base, and
// not from its re-release. Only an edge by name tells the two apart.
func (r *rewiring) noteLostChannelSwitches() {
	byBase := map[string][]substituted{}
	for _, s := range r.made {
		byBase[s.base.Name] = append(byBase[s.base.Name], s)
	}
	for _, c := range r.pkg.Channels {
		g, settled := c.Graph(), map[string]bool{}
		for _, e := range c.Entries {
			settled[e.Name] = true
		}
		for _, e := range c.Entries {
			for _, name := range slices.Concat([]string{e.Replaces}, e.Skips) {
				for _, s := range byBase[name] {
					to := g.Next(catalog.OLMv0, s.base)
					if settled[s.next.Name] || to == nil || g.Next(catalog.OLMv0, s.next) != nil {
						continue
					}
					settled[s.next.Name] = true
					r.notef("channel %q lacks %q and is unchanged, "+
						"so a cluster can switch to it from that bundle but not from %q; to allow that, %s",
						c.Name, s.base.Name, s.next.Name, catalog.Edge{Entry: to.Name, Skip: s.next.Name})
				}
			}
		}
	}
}
