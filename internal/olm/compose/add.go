package compose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/lookup"
	"github.com/purser/purser/internal/text/suggest"
	"github.com/purser/purser/release"
)

// Placement says where [Add] puts a bundle.
type Placement struct {
	Channels []string
	// Replaces and Skips are the entry's edges. If both are empty, they follow from the order of versions.
	Replaces  string
	Skips     []string
	SkipRange string
	// Literal does as the community pipeline does: no edge is inferred, and whatever is new goes last.
	Literal bool
	// DefaultChannel is that of a package that is created. Empty means the first of Channels.
	DefaultChannel string
	// Others place the bundle in further channels, with edges of their own.
	Others []Placement
}

// Parts returns p and its Others.
func (p Placement) Parts() []Placement { return append([]Placement{p}, p.Others...) }

// AllChannels returns the channels of all parts.
func (p Placement) AllChannels() []string {
	var channels []string
	for _, part := range p.Parts() {
		channels = append(channels, part.Channels...)
	}
	return channels
}

// WithWayIn spells out the edges that [Add] would infer for version v, if the one channel of p is new to pkg.
func (p Placement) WithWayIn(pkg *catalog.Package, v release.Version) Placement {
	if pkg == nil || !p.infers() || pkg.Channel(p.Channels[0]) != nil {
		return p
	}
	if from := waysIn(pkg, v); len(from) > 0 {
		p.Replaces, p.Skips = from[0], from[1:]
	}
	return p
}

func (p Placement) infers() bool { return !p.Literal && p.Replaces == "" && len(p.Skips) == 0 }

// Add puts the bundle in blob into channels of its package, and creates those that are missing.
// Without blobs, it creates the package too.
func Add(blobs []catalog.Blob, blob catalog.Blob, p Placement) (*Change, error) {
	blobs, err := withChannels(blobs, blob, p)
	if err != nil {
		return nil, err
	}
	if blobs, err = withBundle(blobs, blob); err != nil {
		return nil, err
	}
	d, err := newDraft(blobs)
	if err != nil {
		return nil, err
	}
	pkg := d.model.Package(blob.Package)
	b := pkg.Bundle(blob.Name)
	wayIn := waysIn(pkg, b.Version)
	for _, part := range p.Parts() {
		for _, name := range part.Channels {
			if err := d.addTo(pkg, pkg.Channel(name), b, part, wayIn); err != nil {
				return nil, fmt.Errorf("channel %q: %w", name, err)
			}
		}
	}
	if len(d.steps) > 0 {
		d.noteSurprises(pkg, p)
	}
	return d.change()
}

// noteSurprises tells of a new channel whose name may be misspelt, and of a default channel that has no effect.
func (d *draft) noteSurprises(pkg *catalog.Package, p Placement) {
	var created, others []string
	for _, c := range pkg.Channels {
		if d.changed[c] && len(c.Entries) == 1 {
			created = append(created, c.Name)
		} else {
			others = append(others, c.Name)
		}
	}
	for _, name := range created {
		if near, ok := suggest.Slip(name, others); ok {
			d.notef("channel %q is new; did you mean %q?", name, near)
		}
	}
	if p.DefaultChannel != "" && p.DefaultChannel != pkg.DefaultChannel {
		d.notef("the default channel stays %q, since defaultChannel counts only when a template is created", pkg.DefaultChannel)
	}
}

func withChannels(blobs []catalog.Blob, bundle catalog.Blob, p Placement) ([]catalog.Blob, error) {
	blobs, pkg := slices.Clip(blobs), bundle.Package
	var err error
	add := func(schema, name string, value any) {
		data, marshalErr := fbc.Marshal(value)
		blobs = append(blobs, catalog.Blob{Pos: bundle.Pos, Schema: schema, Package: pkg, Name: name, JSON: data})
		err = cmp.Or(err, marshalErr)
	}
	if len(blobs) == 0 {
		main := cmp.Or(p.DefaultChannel, cmp.Or(p.Channels...))
		add(fbc.SchemaPackage, pkg, fbc.Package{Schema: fbc.SchemaPackage, Name: pkg, DefaultChannel: main})
	}
	for _, name := range p.AllChannels() {
		if !slices.ContainsFunc(blobs, func(b catalog.Blob) bool { return b.Schema == fbc.SchemaChannel && b.Name == name }) {
			add(fbc.SchemaChannel, name, fbc.Channel{Schema: fbc.SchemaChannel, Name: name, Package: pkg})
		}
	}
	return blobs, err
}

func (d *draft) addTo(pkg *catalog.Package, c *catalog.Channel, b *catalog.Bundle, p Placement, wayIn []string) error {
	if e := lookup.Entry(c, b); e != nil {
		return checkHasEdges(pkg, c, e, p)
	}
	releases := family(pkg.Releases(b.Version)).in(c)
	if n := len(releases); p.infers() && n > 0 && checkSupersedes(b, releases[n-1].Bundle) == nil {
		r, base := d.rewire(pkg), releases[n-1].Bundle
		r.substitute(c, base, b)
		e := lookup.Entry(c, b)
		e.SkipRange = cmp.Or(p.SkipRange, e.SkipRange)
		d.stepf(c, "%s supersedes %s", b.Name, base.Name)
		_, err := r.verifyChannel(r.wiringOf(c))
		return err
	}
	before := strandedIn(c)
	e := &catalog.Entry{Name: b.Name, Replaces: p.Replaces, Skips: slices.Clone(p.Skips), SkipRange: p.SkipRange, Bundle: b}
	switch named := slices.ContainsFunc(c.Entries, func(other *catalog.Entry) bool { return names(other, b.Name) }); {
	case !p.infers(), named:
	case len(releases) > 0:
		skip(releases[len(releases)-1], b.Name)
	case len(c.Entries) == 0 && len(wayIn) > 0:
		e.Replaces, e.Skips = wayIn[0], slices.Clone(wayIn[1:])
	default:
		joinChain(c, e)
	}
	at := len(c.Entries)
	if !p.Literal {
		at = listPosition(c, b)
	}
	c.Entries = slices.Insert(c.Entries, at, e)
	d.stepf(c, "%s", describeEntry(e))
	return d.requireNoneStranded(c, before, p.infers())
}

func names(e *catalog.Entry, name string) bool {
	return e.Replaces == name || slices.Contains(e.Skips, name)
}

// checkHasEdges accepts an entry that is there already if it, or a re-release that took its edges, has those of p.
func checkHasEdges(pkg *catalog.Package, c *catalog.Channel, e *catalog.Entry, p Placement) error {
	for _, member := range family(pkg.Releases(e.Bundle.Version)).in(c) {
		lacks := func(name string) bool { return name != "" && !names(member, name) }
		if !lacks(p.Replaces) && !slices.ContainsFunc(p.Skips, lacks) && strings.Contains(member.SkipRange, p.SkipRange) {
			return nil
		}
	}
	return fmt.Errorf("%q is already there with other edges; change them in the file", e.Name)
}

// waysIn names what a new channel that starts with version v must have edges from: the highest lower
// bundle of any channel, and that of the default channel.
func waysIn(pkg *catalog.Package, v release.Version) []string {
	var from []string
	for _, channels := range [][]*catalog.Channel{pkg.Channels, {pkg.Channel(pkg.DefaultChannel)}} {
		var highest *catalog.Bundle
		for _, c := range channels {
			for _, e := range c.Ascending() {
				if versioned(e) && e.Bundle.Version.Compare(v) < 0 &&
					(highest == nil || e.Bundle.Version.Compare(highest.Version) > 0) {
					highest = e.Bundle
				}
			}
		}
		if highest != nil {
			from = append(from, highest.Name)
		}
	}
	return slices.Compact(from)
}

func versioned(e *catalog.Entry) bool { return e != nil && e.Bundle != nil && e.Bundle.Err == nil }

// liveChain returns the entries that OLMv0 upgrades to, from the head down. As in opm, it ends at a skipped entry.
func liveChain(c *catalog.Channel) []*catalog.Entry {
	unskipped := map[string]*catalog.Entry{}
	for _, e := range c.Entries {
		unskipped[e.Name] = e
	}
	for _, e := range c.Entries {
		for _, name := range e.Skips {
			delete(unskipped, name)
		}
	}
	var chain []*catalog.Entry
	for e := c.Graph().Head(); e != nil; e = unskipped[e.Replaces] {
		chain = append(chain, e)
		delete(unskipped, e.Name) // so that a cycle ends
	}
	return chain
}

// joinChain puts e on the replaces chain, above the first entry that has a lower version.
func joinChain(c *catalog.Channel, e *catalog.Entry) {
	chain := liveChain(c)
	if len(chain) == 0 {
		return
	}
	below := slices.IndexFunc(chain, func(other *catalog.Entry) bool {
		return versioned(other) && other.Bundle.Version.Compare(e.Bundle.Version) < 0
	})
	if below >= 0 {
		e.Replaces = chain[below].Name
		if below > 0 {
			chain[below-1].Replaces = e.Name
		}
		return
	}
	// What the last entry replaces may be higher than e, so it keeps its edge.
	last := chain[len(chain)-1]
	if last.Replaces != "" {
		skip(last, last.Replaces)
	}
	last.Replaces = e.Name
}

// listPosition keeps a channel's entries in order of version, ascending unless they all descend.
func listPosition(c *catalog.Channel, b *catalog.Bundle) int {
	descending := len(c.Entries) > 1
	for i, e := range c.Entries {
		descending = descending && versioned(e) && (i == 0 || e.Bundle.Version.Compare(c.Entries[i-1].Bundle.Version) < 0)
	}
	for i, e := range c.Entries {
		if versioned(e) && (e.Bundle.Version.Compare(b.Version) < 0) == descending {
			return i
		}
	}
	return len(c.Entries)
}

func describeEntry(e *catalog.Entry) string {
	var edges []string
	if e.Replaces != "" {
		edges = append(edges, "replaces "+e.Replaces)
	}
	if len(e.Skips) > 0 {
		edges = append(edges, "skips "+strings.Join(e.Skips, ", "))
	}
	if len(edges) == 0 {
		return e.Name + " is added"
	}
	return e.Name + " " + strings.Join(edges, " and ")
}
