package compose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/release"
)

// Pruning says what [Prune] keeps.
type Pruning struct {
	// Place returns -1, 0 or +1 as a version is below, in or above the range to keep.
	Place func(release.Version) int
	// DefaultChannel, if set, becomes the default channel.
	DefaultChannel string
	// Rereleased holds the names of pruned bundles that have re-releases which are not among the blobs.
	Rereleased map[string]bool
}

// Prune drops the bundles outside a range of versions, with their entries and deprecations, and the channels that
// are left empty. The edges that name them stay. A bundle below the range that could reach the head of a remaining
// channel still can, for which edges may be added. If the default channel goes, another takes its place.
func Prune(blobs []catalog.Blob, p Pruning) (*Result, error) {
	byPackage := map[string][]catalog.Blob{}
	for _, b := range blobs {
		byPackage[b.Package] = append(byPackage[b.Package], b)
	}
	result := &Result{}
	for _, name := range slices.Sorted(maps.Keys(byPackage)) {
		d, err := newDraft(byPackage[name])
		if err != nil {
			return nil, err
		}
		pruned := &Change{Result: Result{Blobs: d.blobs}}
		if pkg := d.model.Package(name); pkg != nil {
			work := &pruner{draft: d, Pruning: p, pkg: pkg, graphs: map[*catalog.Channel]*catalog.Graph{}}
			if pruned, err = work.run(); err != nil {
				return nil, err
			}
		}
		result.Blobs, result.Notes = append(result.Blobs, pruned.Blobs...), append(result.Notes, pruned.Notes...)
	}
	return result, nil
}

// pruner is the work on one package.
type pruner struct {
	*draft
	Pruning
	pkg *catalog.Package
	// kept and emptied are the channels that stay and go.
	kept, emptied []*catalog.Channel
	// graphs are costly. Whatever changes a channel deletes its graph.
	graphs map[*catalog.Channel]*catalog.Graph
}

func (p *pruner) graph(c *catalog.Channel) *catalog.Graph {
	if p.graphs[c] == nil {
		p.graphs[c] = c.Graph()
	}
	return p.graphs[c]
}

// place keeps what has no version, which validation reports.
func (p *pruner) place(b *catalog.Bundle) int {
	if b == nil || b.Err != nil {
		return 0
	}
	return p.Place(b.Version)
}

func (p *pruner) keeps(e *catalog.Entry) bool { return p.place(e.Bundle) == 0 }

func (p *pruner) run() (*Change, error) {
	gone := map[fbc.Reference]bool{}
	for _, b := range p.pkg.Bundles {
		if p.place(b) != 0 {
			gone[fbc.Reference{Schema: fbc.SchemaBundle, Name: b.Name}] = true
		}
	}
	if len(gone) > 0 && len(gone) == len(p.pkg.Bundles) {
		return nil, fmt.Errorf("the range of versions keeps no bundle of package %q", p.pkg.Name)
	}
	for _, c := range p.pkg.Channels {
		if len(c.Entries) == 0 || slices.ContainsFunc(c.Entries, p.keeps) {
			p.kept = append(p.kept, c)
		} else {
			p.emptied = append(p.emptied, c)
			gone[fbc.Reference{Schema: fbc.SchemaChannel, Name: c.Name}] = true
		}
	}
	if len(gone) > 0 {
		ways := p.waysUp()
		for _, c := range p.kept {
			if err := p.cut(c); err != nil {
				return nil, fmt.Errorf("channel %q: after pruning, %w", c.Name, err)
			}
			p.restore(c, ways[c])
		}
	}
	if err := p.setDefaultChannel(); err != nil {
		return nil, err
	}
	return p.changeWithout(gone)
}

// cut drops a channel's pruned entries, and keeps those that remain connected.
func (p *pruner) cut(c *catalog.Channel) error {
	var indexes []int // in the channel as it was written
	var entries []*catalog.Entry
	for i, e := range c.Entries {
		if p.keeps(e) {
			indexes, entries = append(indexes, i), append(entries, e)
		}
	}
	if len(entries) == len(c.Entries) {
		return nil
	}
	before, hadHead := map[stranding]bool{}, p.graph(c).Head() != nil
	for _, s := range eachStranded(c, p.graph(c)) {
		before[s] = true
	}
	delete(p.graphs, c)
	c.Entries, p.changed[c] = entries, true
	for i, b := range p.blobs {
		if b.Schema == fbc.SchemaChannel && b.Name == c.Name && b.Locate != nil {
			p.blobs[i].Locate = reindexed(b.Locate, indexes)
		}
	}
	if hadHead {
		p.reconnect(c)
	}
	if !slices.ContainsFunc(eachStranded(c, p.graph(c)), func(s stranding) bool { return !before[s] }) {
		return nil
	}
	delete(p.graphs, c)
	return p.requireNoneStranded(c, before, true)
}

// reconnect makes the highest head skip the entries that only pruned ones led away from.
// opm wants every entry to be skipped, or on the replaces chain.
func (p *pruner) reconnect(c *catalog.Channel) {
	byName, replaced, skipped := map[string]*catalog.Entry{}, map[string]bool{}, map[string]bool{}
	for _, e := range c.Entries {
		byName[e.Name], replaced[e.Replaces] = e, true
		for _, name := range e.Skips {
			skipped[name] = true
		}
	}
	loose := slices.DeleteFunc(c.Ascending(), func(e *catalog.Entry) bool { return skipped[e.Name] })
	heads := slices.DeleteFunc(slices.Clone(loose), func(e *catalog.Entry) bool { return replaced[e.Name] })
	if len(heads) == 0 {
		return
	}
	head, chain := heads[len(heads)-1], map[*catalog.Entry]bool{}
	for e := head; e != nil && !skipped[e.Name] && !chain[e]; e = byName[e.Replaces] {
		chain[e] = true
	}
	var names []string
	for _, e := range loose {
		if !chain[e] {
			names = append(names, e.Name)
		}
	}
	if len(names) > 0 {
		head.Skips = slices.Concat(head.Skips, names)
		p.notef("channel %q: after pruning, its head %s skips %s", c.Name, head.Name, phrase.Few(names, 3))
	}
}

func (p *pruner) setDefaultChannel() error {
	named := func(name string) func(*catalog.Channel) bool {
		return func(c *catalog.Channel) bool { return c.Name == name }
	}
	name := p.DefaultChannel
	switch {
	case name != "" && !slices.ContainsFunc(p.kept, named(name)):
		return fmt.Errorf("defaultChannel %q is not among the channels that this catalog keeps", name)
	case name != "":
	case len(p.kept) == 0 || !slices.ContainsFunc(p.emptied, named(p.pkg.DefaultChannel)):
		return nil
	default:
		name = successorOf(p.pkg.DefaultChannel, p.kept)
		p.notef("the default channel %q is pruned, so %q takes its place; set defaultChannel to choose another",
			p.pkg.DefaultChannel, name)
	}
	for i, b := range p.blobs {
		if b.Schema != fbc.SchemaPackage {
			continue
		}
		decoded, _ := fbc.DecodeAs[fbc.Package](b.JSON)
		decoded.DefaultChannel = name
		var err error
		if p.blobs[i].JSON, err = fbc.Marshal(decoded); err != nil {
			return err
		}
	}
	return nil
}

// successorOf chooses a default channel: one that is neither deprecated nor a preview, then
// one that is named like the old one except for its version, then the one with the highest head.
func successorOf(old string, channels []*catalog.Channel) string {
	type candidate struct {
		name string
		fit  int
		head release.Version
	}
	candidates := make([]candidate, len(channels))
	for i, c := range channels {
		candidates[i].name = c.Name
		for _, good := range []bool{c.Deprecation == "", !fbc.IsPreview(c.Name), stemOf(c.Name) == stemOf(old)} {
			if candidates[i].fit *= 2; good {
				candidates[i].fit++
			}
		}
		if head := c.Graph().Head(); head != nil && versioned(head) {
			candidates[i].head = head.Bundle.Version
		}
	}
	return slices.MaxFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.fit, b.fit), a.head.Compare(b.head))
	}).name
}

func stemOf(channel string) string { return strings.TrimRight(channel, "0123456789.-v") }

// reindexed locates the entries of a channel that were at indexes before others were dropped.
func reindexed(locate fbc.Locator, indexes []int) fbc.Locator {
	return func(path ...string) diag.Pos {
		if len(path) > 1 && path[0] == "entries" {
			if i, err := strconv.Atoi(path[1]); err == nil && i >= 0 && i < len(indexes) {
				path = slices.Concat(path[:1], []string{strconv.Itoa(indexes[i])}, path[2:])
			}
		}
		return locate(path...)
	}
}
