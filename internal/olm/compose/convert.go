package compose

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/lookup"
	"github.com/purser/purser/release"
)

// Convert gives each freshmaker rebuild the edges that its olm.substitutesFor
// annotation implies. Names and versions stay as they are, and so does a catalog
// that has those edges already.
func Convert(blobs []catalog.Blob) (*Result, error) {
	d, _, err := convert(blobs)
	if err != nil {
		return nil, err
	}
	return &Result{Blobs: d.blobs, Notes: d.notes}, nil
}

// family is an original bundle and then its rebuilds and releases, oldest first.
type family []*catalog.Bundle

func convert(blobs []catalog.Blob) (*draft, map[*catalog.Package][]family, error) {
	d, err := newDraft(blobs)
	if err != nil {
		return nil, nil, err
	}
	families := map[*catalog.Package][]family{}
	var errs []error
	for _, pkg := range d.model.Packages {
		families[pkg], err = findFamilies(pkg)
		errs = append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, nil, err
	}
	for _, pkg := range d.model.Packages {
		for _, f := range families[pkg] {
			d.listRebuilds(pkg, f)
		}
		for _, channel := range pkg.Channels {
			d.convertChannel(channel, families[pkg])
		}
	}
	_, err = d.finish()
	return d, families, err
}

// lineage is a rebuild's position among those of its original.
type lineage struct {
	original *catalog.Bundle
	depth    int
	// rank is the highest version on the way from the original, which differs
	// from the rebuild's own only if its build metadata is not a valid release.
	rank release.Version
}

// findFamilies returns the families that have rebuilds, in order of version.
func findFamilies(pkg *catalog.Package) ([]family, error) {
	t := tracer{bundles: map[string]*catalog.Bundle{}, lineages: map[*catalog.Bundle]*lineage{}}
	for _, b := range pkg.Bundles {
		t.bundles[b.Name] = b
	}
	members := map[*catalog.Bundle]family{}
	for _, b := range pkg.Bundles {
		if l := t.trace(b, nil); l != nil && l.original != b {
			members[l.original] = append(members[l.original], b)
		}
	}
	var families []family
	taken := map[*catalog.Bundle]bool{}
	for _, original := range pkg.Bundles {
		if members[original] == nil || taken[original] {
			continue
		}
		// Native releases of the version belong to the family too.
		f := family(slices.DeleteFunc(slices.Clone(pkg.Releases(original.Version)), func(b *catalog.Bundle) bool {
			unrelated := b != original && b.SubstitutesFor == "" && b.Version.Release.IsZero()
			return t.lineages[b] == nil || b.Err != nil || unrelated
		}))
		slices.SortStableFunc(f, func(a, b *catalog.Bundle) int {
			x, y := t.lineages[a], t.lineages[b]
			return cmp.Or(x.rank.Compare(y.rank), cmp.Compare(x.depth, y.depth))
		})
		for _, b := range f {
			taken[b] = true
		}
		families = append(families, f)
	}
	return families, errors.Join(t.errs...)
}

type tracer struct {
	bundles  map[string]*catalog.Bundle
	lineages map[*catalog.Bundle]*lineage // nil for a bundle whose chain is broken
	errs     []error
}

// trace follows the annotations from b, which those in path led to.
func (t *tracer) trace(b *catalog.Bundle, path []string) *lineage {
	if l, known := t.lineages[b]; known {
		return l
	}
	var l *lineage
	path = append(path, strconv.Quote(b.Name))
	base := t.bundles[b.SubstitutesFor]
	switch loop := slices.Index(path, strconv.Quote(b.SubstitutesFor)); {
	case b.SubstitutesFor == "":
		l = &lineage{original: b, rank: b.Version}
	case base == nil:
		t.errs = append(t.errs, diag.Errorf(b.Pos,
			"%q substitutes for %q, which is not in the catalog", b.Name, b.SubstitutesFor))
	case loop >= 0:
		cycle := strings.Join(append(path[loop:], path[loop]), " -> ")
		t.errs = append(t.errs, diag.Errorf(b.Pos, "the %s annotations form a cycle: %s", fbc.SubstitutesFor, cycle))
	default:
		l = t.extend(t.trace(base, path), b, base)
	}
	t.lineages[b] = l
	return l
}

func (t *tracer) extend(of *lineage, b, base *catalog.Bundle) *lineage {
	if of == nil {
		return nil
	}
	if err := checkSupersedes(b, base); err != nil {
		t.errs = append(t.errs, &diag.PosError{Pos: b.Pos, Err: err})
		return nil
	}
	rank := slices.MaxFunc([]release.Version{of.rank, b.Version}, release.Version.Compare)
	return &lineage{of.original, of.depth + 1, rank}
}

// listRebuilds puts a rebuild that is in no channel wherever its base is.
func (d *draft) listRebuilds(pkg *catalog.Package, f family) {
	for _, b := range f {
		if b.SubstitutesFor == "" || listed(pkg, b) {
			continue
		}
		for _, c := range pkg.Channels {
			i := slices.IndexFunc(c.Entries, func(e *catalog.Entry) bool { return e.Name == b.SubstitutesFor })
			if i >= 0 {
				c.Entries = slices.Insert(c.Entries, i+1, &catalog.Entry{Name: b.Name, Bundle: b})
				d.changed[c] = true
			}
		}
	}
}

// in returns the family's entries in a channel, oldest first.
func (f family) in(c *catalog.Channel) []*catalog.Entry {
	var entries []*catalog.Entry
	for _, b := range f {
		if e := lookup.Entry(c, b); e != nil {
			entries = append(entries, e)
		}
	}
	return entries
}

func (f family) has(name string) bool {
	return slices.ContainsFunc(f, func(b *catalog.Bundle) bool { return b.Name == name })
}

func (d *draft) convertChannel(c *catalog.Channel, families []family) {
	before := wireEntries(c)
	members := map[*catalog.Bundle]bool{}
	var newest []*catalog.Entry
	for _, f := range families {
		if entries := f.in(c); len(entries) > 0 {
			f.collapse(c, entries)
			newest = append(newest, entries[len(entries)-1])
		}
		for _, b := range f {
			members[b] = true
		}
	}
	if len(newest) == 0 {
		return
	}
	d.closeGaps(c, newest)
	for _, s := range d.addMissingEdges(c, func(s stranding) bool { return members[s.bundle] }) {
		d.notef("channel %q: %q still cannot upgrade to the head under %s, because every later bundle on its path "+
			"is deprecated", c.Name, s.bundle.Name, s.olm)
	}
	d.changed[c] = d.changed[c] || !reflect.DeepEqual(before, wireEntries(c))
}

// collapse makes the newest of the family's entries supersede the others, in the
// shape that freshmaker's own catalogs have: the older keep only their skipRange.
func (f family) collapse(c *catalog.Channel, entries []*catalog.Entry) {
	newest, older := entries[len(entries)-1], entries[:len(entries)-1]
	// Where the graph already has an edge from the newest, a further skip of it
	// could cut the replaces chain.
	wired := slices.ContainsFunc(c.Entries, func(e *catalog.Entry) bool {
		return !f.has(e.Name) && (e.Replaces == newest.Name || slices.Contains(e.Skips, newest.Name))
	})
	for _, e := range entries {
		if slices.ContainsFunc(entries, func(other *catalog.Entry) bool { return other.Name == e.Replaces }) {
			e.Replaces = ""
		}
	}
	for _, old := range slices.Backward(older) {
		newest.SkipRange = cmp.Or(newest.SkipRange, old.SkipRange)
		takeEdges(newest, old)
	}
	for _, old := range older {
		redirect(c, old, newest, !wired)
	}
}

// closeGaps is for a rebuild that lost its replaces with no original to take it
// from. The entry that it replaced is then a second head, just below it.
func (d *draft) closeGaps(c *catalog.Channel, newest []*catalog.Entry) {
	heads := map[string]*catalog.Bundle{}
	for _, e := range c.Entries {
		if e.Bundle != nil {
			heads[e.Name] = e.Bundle
		}
	}
	for _, e := range c.Entries {
		for _, name := range append([]string{e.Replaces}, e.Skips...) {
			delete(heads, name)
		}
	}
	otherHeads := slices.Collect(maps.Values(heads))
	release.Sort(otherHeads, func(b *catalog.Bundle) (release.Version, string) { return b.Version, b.Name })
	for _, e := range newest {
		below := 0
		for below < len(otherHeads) && otherHeads[below].Version.Semver.LT(e.Bundle.Version.Semver) {
			below++
		}
		if e.Replaces != "" || below == 0 || len(otherHeads) == 1 {
			continue
		}
		e.Replaces = otherHeads[below-1].Name
		otherHeads = slices.Delete(otherHeads, below-1, below)
		d.notef("channel %q: %q now replaces %q, the next lower entry that had no upgrade",
			c.Name, e.Name, e.Replaces)
	}
}

// takeEdges moves the named edges that lead into old over to next, and makes
// next skip old.
func takeEdges(next, old *catalog.Entry) {
	if next.Replaces == "" && old.Replaces != next.Name {
		next.Replaces, old.Replaces = old.Replaces, ""
	}
	for _, name := range append(old.Skips, old.Replaces, old.Name) {
		if name != "" && name != next.Name {
			skip(next, name)
		}
	}
	old.Replaces, old.Skips = "", nil
}

// redirect gives next the edges that lead out of old, which keeps an edge to each
// of their targets: a cluster that has old installed must upgrade as before.
func redirect(c *catalog.Channel, old, next *catalog.Entry, skips bool) {
	for _, e := range c.Entries {
		if e == next || e == old {
			continue
		}
		if skips && slices.Contains(e.Skips, old.Name) {
			skip(e, next.Name)
		}
		if e.Replaces == old.Name {
			e.Replaces = next.Name
			skip(e, old.Name)
		}
	}
}
