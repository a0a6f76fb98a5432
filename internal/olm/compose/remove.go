package compose

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/release"
)

// ErrHead says that a bundle cannot be removed because nothing follows it.
var ErrHead = errors.New("those who installed it would have no upgrade; first add the bundle that replaces it")

// Remove takes the named bundle out of the blobs of its package, with its entries and its deprecation.
// Those who installed it, or could upgrade to it, keep an edge onward. The head of a channel has no
// such edge, and is refused unless allowHead is set; a channel that is left empty is then removed.
func Remove(blobs []catalog.Blob, name string, allowHead bool) (*Change, error) {
	d, err := newDraft(blobs)
	if err != nil {
		return nil, err
	}
	gone := map[fbc.Reference]bool{{Schema: fbc.SchemaBundle, Name: name}: true}
	for _, pkg := range d.model.Packages {
		for _, c := range pkg.Channels {
			i := slices.IndexFunc(c.Entries, func(e *catalog.Entry) bool { return e.Name == name })
			if i < 0 {
				continue
			}
			if err := d.removeEntry(pkg, c, i, allowHead); err != nil {
				return nil, fmt.Errorf("channel %q: %w", c.Name, err)
			}
			gone[fbc.Reference{Schema: fbc.SchemaChannel, Name: c.Name}] = len(c.Entries) == 0
		}
	}
	return d.changeWithout(gone)
}

// Unsubstitute changes the entries of a substitutes template, given as blobs, for the removal of the substitution
// that made the named re-release of original. If a later release stays, it skips the one that goes.
func Unsubstitute(blobs []catalog.Blob, name, original string, laterStays bool) (*Change, error) {
	d, err := newDraft(blobs)
	if err != nil {
		return nil, err
	}
	for _, pkg := range d.model.Packages {
		for _, c := range pkg.Channels {
			if !slices.ContainsFunc(c.Entries, func(e *catalog.Entry) bool { return e.Name == original }) {
				continue
			}
			for _, e := range c.Entries {
				// Rendering moves the original's skips to its last re-release.
				if names(e, original) || laterStays && e.Name == original {
					skip(e, name)
					d.changed[c] = true
				}
			}
		}
	}
	return d.changeWithout(map[fbc.Reference]bool{{Schema: fbc.SchemaBundle, Name: name}: true})
}

// changeWithout drops channels and bundles, and their deprecations.
func (d *draft) changeWithout(gone map[fbc.Reference]bool) (*Change, error) {
	change, err := d.change()
	if err != nil {
		return nil, err
	}
	var kept []catalog.Blob
	for _, b := range change.Blobs {
		if b.Schema == fbc.SchemaDeprecations {
			decoded, _ := fbc.DecodeAs[fbc.Deprecations](b.JSON)
			had := len(decoded.Entries)
			decoded.Entries = slices.DeleteFunc(decoded.Entries, func(e fbc.Deprecation) bool { return gone[e.Reference] })
			if len(decoded.Entries) == 0 && had > 0 {
				continue
			}
			if len(decoded.Entries) < had {
				if b.JSON, err = fbc.Marshal(decoded); err != nil {
					return nil, err
				}
			}
		}
		if !gone[fbc.Reference{Schema: b.Schema, Name: b.Name}] {
			kept = append(kept, b)
		}
	}
	change.Blobs = kept
	return change, nil
}

func (d *draft) removeEntry(pkg *catalog.Package, c *catalog.Channel, i int, allowHead bool) error {
	old, before, chain := c.Entries[i], strandedIn(c), liveChain(c)
	isHead := len(chain) > 0 && chain[0] == old
	if isHead && !allowHead {
		return fmt.Errorf("%q is the head, so %w", old.Name, ErrHead)
	}
	live := map[string]bool{}
	for _, e := range chain {
		live[e.Name] = e != old
	}
	c.Entries = slices.Delete(c.Entries, i, i+1)
	if lower := lowerRelease(pkg, c, old); lower != nil {
		handBack(c, old, lower, live)
	} else if isHead {
		promote(c, old, live)
	} else {
		// Under OLMv1 an entry of the chain can be a dead end.
		sound := slices.DeleteFunc(chain, func(e *catalog.Entry) bool { return before[stranding{catalog.OLMv1, e.Bundle}] })
		bridge(c, old, sound, live)
	}
	if len(c.Entries) == 0 {
		d.stepf(c, "%s is removed, and so is the channel", old.Name)
		return nil
	}
	if err := d.requireNoneStranded(c, before, true); err != nil {
		return err
	}
	if isHead || !versioned(old) {
		d.stepf(c, "%s is removed", old.Name)
		return nil
	}
	d.leadOnward(c, old.Bundle)
	return nil
}

// leadOnward makes sure that a bundle that is no longer in the channel has an upgrade path to the head.
func (d *draft) leadOnward(c *catalog.Channel, b *catalog.Bundle) {
	g := c.Graph()
	for _, olm := range []catalog.OLM{catalog.OLMv0, catalog.OLMv1} {
		if !g.Stranded(olm, b) {
			continue
		}
		if edge, ok := g.Mend(olm, b); ok {
			addEdge(c, edge)
			g = c.Graph()
		}
	}
	if to := g.Next(catalog.OLMv0, b); to != nil {
		d.stepf(c, "%s is removed, and upgrades to %s", b.Name, to.Name)
	} else {
		d.stepf(c, "%s is removed", b.Name)
	}
}

// lowerRelease returns the entry that old superseded, if old was the highest release of its version.
func lowerRelease(pkg *catalog.Package, c *catalog.Channel, old *catalog.Entry) *catalog.Entry {
	if !versioned(old) {
		return nil
	}
	releases := family(pkg.Releases(old.Bundle.Version)).in(c)
	if len(releases) == 0 {
		return nil
	}
	top := releases[len(releases)-1]
	if !slices.Contains(old.Skips, top.Name) || top.Bundle.Version.Compare(old.Bundle.Version) > 0 {
		return nil
	}
	return top
}

// handBack undoes a substitution: the lower release gets the edges, and what followed old skips it.
func handBack(c *catalog.Channel, old, lower *catalog.Entry, live map[string]bool) {
	for _, e := range c.Entries {
		if e != lower && e.Replaces == old.Name {
			e.Replaces = lower.Name
			e.Skips = slices.DeleteFunc(e.Skips, func(name string) bool { return name == lower.Name })
			skip(e, old.Name)
		} else if e != lower && slices.Contains(e.Skips, old.Name) {
			skip(e, lower.Name)
		}
	}
	takeReplaces(lower, old, live)
	inherit(lower, old, live)
}

func takeReplaces(e, old *catalog.Entry, live map[string]bool) {
	if old.Replaces == "" || old.Replaces == e.Name {
		return
	}
	if own := e.Replaces; own != "" && own != old.Replaces && !live[own] {
		skip(e, own)
	}
	e.Replaces = old.Replaces
}

// promote makes a new head of the highest entry that only the old head led from.
func promote(c *catalog.Channel, old *catalog.Entry, live map[string]bool) {
	named := map[string]bool{}
	for _, e := range c.Entries {
		for _, name := range slices.Concat([]string{e.Replaces}, e.Skips) {
			named[name] = true
		}
	}
	ascending := c.Ascending()
	for i, head := range slices.Backward(ascending) {
		if named[head.Name] {
			continue
		}
		takeReplaces(head, old, live)
		for _, e := range ascending[:i] {
			if slices.Contains(old.Skips, e.Name) && !names(head, e.Name) {
				skip(head, e.Name)
			}
		}
		return
	}
}

// bridge gives the edges into old to the entry that followed it.
func bridge(c *catalog.Channel, old *catalog.Entry, chain []*catalog.Entry, live map[string]bool) {
	heir := heirOf(c, old, chain)
	for _, e := range c.Entries {
		if e.Replaces == old.Name && old.Replaces != "" && old.Replaces != e.Name {
			e.Replaces = old.Replaces
			skip(e, old.Name)
		}
	}
	if heir != nil {
		inherit(heir, old, live)
	}
}

// heirOf prefers an entry that both OLMs upgrade to: one on the replaces chain, with a higher version than old.
func heirOf(c *catalog.Channel, old *catalog.Entry, chain []*catalog.Entry) *catalog.Entry {
	var lowest *catalog.Entry
	for _, e := range chain {
		if !versioned(e) || versioned(old) && e.Bundle.Version.Compare(old.Bundle.Version) <= 0 {
			continue
		}
		if names(e, old.Name) {
			return e
		}
		lowest = e
	}
	for _, e := range c.Entries {
		if lowest == nil && names(e, old.Name) {
			return e
		}
	}
	return lowest
}

// inherit gives e the edges into old. An entry of the replaces chain has its way up, and a skip would cut the chain.
func inherit(e, old *catalog.Entry, live map[string]bool) {
	for _, name := range slices.Concat([]string{old.Replaces}, old.Skips) {
		if name != "" && name != e.Name && name != e.Replaces && !live[name] {
			skip(e, name)
		}
	}
	switch {
	case old.SkipRange == "" || covers(e.SkipRange, old.SkipRange):
	case e.SkipRange == "":
		e.SkipRange = old.SkipRange
	default:
		e.SkipRange += " || " + old.SkipRange
	}
}

var (
	versionInRange = regexp.MustCompile(`\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?`)
	wildcard       = regexp.MustCompile(`\.[xX*]`)
)

// covers reports whether the range outer contains all of inner. Membership changes only at the
// versions that the two name, so it tries each of those and one just above. With a wildcard, it says no.
func covers(outer, inner string) bool {
	both := outer + " " + inner
	if outer == inner || wildcard.MatchString(both) {
		return outer == inner
	}
	for _, text := range append(versionInRange.FindAllString(both, -1), "0.0.0-0") {
		v, err := release.ParseVersion(text)
		if err != nil {
			return false
		}
		above := text + ".0"
		if len(v.Semver.Pre) == 0 {
			above = fmt.Sprintf("%d.%d.%d-0", v.Semver.Major, v.Semver.Minor, v.Semver.Patch+1)
		}
		next, err := release.ParseVersion(above)
		if err != nil {
			return false
		}
		for _, b := range []*catalog.Bundle{{Version: v}, {Version: next}} {
			if (&catalog.Entry{SkipRange: inner}).Succeeds(b) && !(&catalog.Entry{SkipRange: outer}).Succeeds(b) {
				return false
			}
		}
	}
	return true
}
