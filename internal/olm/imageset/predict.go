package imageset

import (
	"cmp"
	"fmt"
	"slices"

	mastersemver "github.com/Masterminds/semver/v3"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
)

// Prediction is what oc-mirror makes of one entry.
type Prediction struct {
	// Packages are in order of name. Those with a refusal are there too.
	Packages []*Filtered
}

// Filtered is a package as oc-mirror leaves it, which need not be valid. Its entries and bundles are the source's own.
type Filtered struct {
	*catalog.Package
	Source  *catalog.Package
	Request Package
	// Refusals stop oc-mirror, so that it mirrors nothing.
	Refusals []Refusal
	// Emptied names the channels that were removed because nothing was in range. Their deprecations stay behind.
	Emptied []string
	// Draws are the pins for which oc-mirror takes one of several bundles at random.
	Draws []Draw
}

// Refusal is an error of oc-mirror's filter.
type Refusal struct {
	Cause Cause
	// Channel is empty if it is about the package as a whole.
	Channel string
	Pos     diag.Pos
	Detail  string // for BrokenSource
}

// Cause says why oc-mirror stops.
type Cause int

// The causes.
const (
	BrokenSource   Cause = iota // a version or a channel of the source is invalid
	DefaultGone                 // the default channel is not among those that are listed
	OverrideGone                // nor is the one that defaultChannel names
	DefaultEmptied              // the range holds nothing of the original default channel
	NoSuchVersion               // no bundle of the package has the pinned version
)

// Draw is a pin in one channel. The prediction has the highest of Among that the channel holds.
type Draw struct {
	Channel string
	Among   []*catalog.Bundle
	Pos     diag.Pos
}

// Catalog returns the packages that have no refusal.
func (p *Prediction) Catalog() *catalog.Catalog {
	c := &catalog.Catalog{}
	for _, f := range p.Packages {
		if len(f.Refusals) == 0 {
			c.Packages = append(c.Packages, f.Package)
		}
	}
	return c
}

// Predict filters source as oc-mirror v2 does. As there, a name that matches nothing is passed over.
func Predict(source *catalog.Catalog, o *Operators) *Prediction {
	requests := map[string]Package{}
	for _, p := range o.Packages {
		requests[p.Name] = p
	}
	prediction := &Prediction{}
	for _, p := range source.Packages {
		request, listed := requests[p.Name]
		if !listed {
			request = Package{Name: p.Name, Pos: o.Pos}
		}
		f := &Filtered{Package: p, Source: p, Request: request}
		switch {
		case len(o.Packages) == 0 && o.Full: // the image is copied as it is
		case len(o.Packages) == 0 || listed:
			f.filter(o.Full)
		default:
			continue
		}
		prediction.Packages = append(prediction.Packages, f)
	}
	return prediction
}

// ChannelsOf returns what the request asks of each channel of p that it selects, in order of name.
// The package's range is filled in.
func (r Package) ChannelsOf(p *catalog.Package) []Channel {
	var selected []Channel
	for _, c := range p.Channels {
		asked := Channel{Name: c.Name, Pos: r.Pos}
		if i := slices.IndexFunc(r.Channels, func(listed Channel) bool { return listed.Name == c.Name }); i >= 0 {
			asked = r.Channels[i]
		} else if len(r.Channels) > 0 {
			continue
		}
		if !asked.Bounded() {
			asked.Range = r.Range
		}
		selected = append(selected, asked)
	}
	return selected
}

func (f *Filtered) refuse(cause Cause, channel string, pos diag.Pos, detail string) {
	f.Refusals = append(f.Refusals, Refusal{cause, channel, pos, detail})
}

func (f *Filtered) filter(full bool) {
	request, source := f.Request, f.Source
	f.Package = &catalog.Package{Name: source.Name, DefaultChannel: cmp.Or(request.DefaultChannel, source.DefaultChannel)}
	bundles := map[string]*catalog.Bundle{}
	for _, b := range source.Bundles {
		if b.Err != nil {
			f.refuse(BrokenSource, "", request.Pos, fmt.Sprintf("the version of bundle %q is invalid: %v", b.Name, b.Err))
			return
		}
		bundles[b.Name] = b
	}
	selected := request.ChannelsOf(source)
	if !slices.ContainsFunc(selected, func(c Channel) bool { return c.Name == f.DefaultChannel }) {
		if request.DefaultChannel != "" {
			f.refuse(OverrideGone, f.DefaultChannel, request.DefaultPos, "")
		} else {
			f.refuse(DefaultGone, f.DefaultChannel, request.Pos, "")
		}
	}
	kept := map[string]bool{}
	for _, asked := range selected {
		channel := source.Channel(asked.Name)
		names, stays := f.cut(channel, asked, full, bundles)
		if !stays {
			continue
		}
		left := &catalog.Channel{Name: channel.Name}
		for _, e := range channel.Entries {
			if names[e.Name] {
				left.Entries = append(left.Entries, e)
			}
		}
		f.Channels = append(f.Channels, left)
		for name := range names {
			kept[name] = true
		}
	}
	f.Bundles = slices.DeleteFunc(slices.Clone(source.Bundles), func(b *catalog.Bundle) bool { return !kept[b.Name] })
}

// cut returns the names that a channel keeps, which need not be its entries, and whether the channel stays.
func (f *Filtered) cut(c *catalog.Channel, asked Channel, full bool, bundles map[string]*catalog.Bundle) (map[string]bool, bool) {
	names := map[string]bool{}
	switch {
	case full:
		for _, e := range c.Entries {
			names[e.Name] = true
		}
		return names, true
	case asked.Pinned():
		return f.pin(c, asked), true
	}
	chain, problem := replacesChain(c)
	switch {
	case problem != "":
		f.refuse(BrokenSource, c.Name, asked.Pos, fmt.Sprintf("channel %q %s", c.Name, problem))
		return nil, false
	case !asked.Bounded():
		return map[string]bool{chain[0].Name: true}, true
	}
	contains := asked.matcher(false)
	names = cutChain(chain, func(name string) bool { return bundles[name] != nil && contains(bundles[name].Version) })
	switch {
	case len(names) > 0:
		return names, true
	case c.Name == f.Source.DefaultChannel:
		f.refuse(DefaultEmptied, c.Name, asked.RangePos, "")
	default:
		f.Emptied = append(f.Emptied, c.Name)
	}
	return nil, false
}

// pin looks for the version in the whole package, and not in the channel.
func (f *Filtered) pin(c *catalog.Channel, asked Channel) map[string]bool {
	version, err := mastersemver.NewVersion(asked.Min)
	among := slices.DeleteFunc(slices.Clone(f.Source.Bundles), func(b *catalog.Bundle) bool {
		return err != nil || !version.Equal(fbc.ForConstraint(b.Version.Semver))
	})
	if len(among) == 0 {
		f.refuse(NoSuchVersion, c.Name, asked.RangePos, "")
		return nil
	}
	if len(among) > 1 {
		f.Draws = append(f.Draws, Draw{c.Name, among, asked.RangePos})
	}
	for _, b := range slices.Backward(among) {
		if slices.ContainsFunc(c.Entries, func(e *catalog.Entry) bool { return e.Name == b.Name }) {
			return map[string]bool{b.Name: true}
		}
	}
	return nil
}

// replacesChain follows replaces from the head, through skipped entries too. Its last link may be a name that is no
// entry. The problem continues a sentence about a channel that oc-mirror refuses.
func replacesChain(c *catalog.Channel) (chain []*catalog.Entry, problem string) {
	entries := map[string]*catalog.Entry{}
	for _, e := range c.Entries {
		switch {
		case entries[e.Name] != nil:
			return nil, fmt.Sprintf("lists %q twice", e.Name)
		case e.Replaces == e.Name || slices.Contains(e.Skips, e.Name):
			return nil, fmt.Sprintf("has an edge from %q to itself", e.Name)
		}
		entries[e.Name] = e
	}
	link := c.Graph().Head()
	switch {
	case len(entries) == 0:
		return nil, "has no entries"
	case link == nil:
		return nil, "has no single head"
	}
	for ; link.Replaces != ""; link = cmp.Or(entries[link.Replaces], &catalog.Entry{Name: link.Replaces}) {
		if chain = append(chain, link); len(chain) > len(entries) {
			return nil, "has a cycle"
		}
	}
	return append(chain, link), ""
}

// cutChain keeps the links from the highest to the lowest that adds a bundle in range to those below it, and
// their skips that are in range.
func cutChain(chain []*catalog.Entry, inRange func(name string) bool) map[string]bool {
	names := map[string]bool{}
	head, tail := -1, -1
	for i, link := range slices.Backward(chain) {
		for _, name := range append([]string{link.Name}, link.Skips...) {
			if inRange(name) && !names[name] {
				names[name], head, tail = true, i, max(tail, i)
			}
		}
	}
	for i := head; 0 <= i && i <= tail; i++ {
		names[chain[i].Name] = true
	}
	return names
}
