package catalog

import (
	"fmt"
	"maps"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/purser/purser/internal/text/phrase"
)

// Cause is one wrong edge that keeps bundles from a channel's head, with the change that corrects it.
type Cause struct {
	Problem, Remedy string

	entry string   // the entry that has the edge
	field []string // the edge's location within it
	edit  func(*Entry)
	cured map[string]trouble // by victim
}

// Strands reports whether the cause is why olm strands the named bundle.
func (c Cause) Strands(olm OLM, bundle string) bool { return c.cured[bundle]&strandedUnder(olm) != 0 }

// trouble is the set of ways in which a channel fails a bundle.
type trouble uint8

const (
	strandedV0 trouble = 1 << iota
	strandedV1
	offChain // opm refuses the entry
)

func strandedUnder(olm OLM) trouble { return 1 << olm.known() }

func (t trouble) olms() []OLM {
	return slices.DeleteFunc([]OLM{OLMv0, OLMv1}, func(olm OLM) bool { return t&strandedUnder(olm) == 0 })
}

func (g *Graph) troubleOf(b *Bundle) (t trouble) {
	for _, olm := range g.StrandedUnder(b) {
		t |= strandedUnder(olm)
	}
	if g.isOffChain(b.Name) {
		t |= offChain
	}
	return t
}

// Causes finds the wrong edges that strand some of the installed bundles: a skip that cuts the replaces chain, or a
// skipRange that is empty or narrowly misses. Each remedy has been tried, after those before it, and strands no
// entry. A bundle that only lacks an edge has no cause; see [Graph.Mend].
func (g *Graph) Causes(installed ...*Bundle) []Cause {
	return g.diagnose(installed).causes
}

// maxTrials keeps a diagnosis linear, since each trial builds a graph. Victims that are left over get additions.
const maxTrials = 24

// diagnosis tries corrections on copies of a graph.
type diagnosis struct {
	graph   *Graph    // with every accepted correction
	victims []*Bundle // those that are still in trouble
	causes  []Cause
	trials  int
}

func (g *Graph) diagnose(installed []*Bundle) *diagnosis {
	d := &diagnosis{graph: g, victims: slices.DeleteFunc(slices.Clone(installed), func(b *Bundle) bool { return b == nil })}
	if g.Head() == nil {
		return d
	}
	d.dropCured()
	d.removeSkips()
	d.extendChain()
	d.correctRanges()
	return d
}

func (d *diagnosis) dropCured() {
	d.victims = slices.DeleteFunc(d.victims, func(b *Bundle) bool { return d.graph.troubleOf(b) == 0 })
}

func (d *diagnosis) done() bool { return len(d.victims) == 0 || d.trials >= maxTrials }

// trial is a cause whose correction has been applied to a copy of the graph.
type trial struct {
	Cause
	graph *Graph
}

// try cures nobody if the correction does any harm.
func (d *diagnosis) try(c Cause) trial {
	if d.done() {
		return trial{}
	}
	d.trials++
	g := d.graph.edited(c.edit)
	if g.Head() == nil || g.Head().Name != d.graph.Head().Name {
		return trial{}
	}
	for _, e := range g.ranked {
		if g.troubleOf(e.Bundle)&^d.graph.troubleOf(e.Bundle) != 0 {
			return trial{}
		}
	}
	c.cured = map[string]trouble{}
	for _, b := range d.victims {
		if cured := d.graph.troubleOf(b) &^ g.troubleOf(b); cured != 0 {
			c.cured[b.Name] = cured
		}
	}
	return trial{c, g}
}

// accept keeps a trial that cures at least that many victims.
func (d *diagnosis) accept(t trial, least int) bool {
	if len(t.cured) < max(least, 1) {
		return false
	}
	d.graph, d.causes = t.graph, append(d.causes, t.Cause)
	d.dropCured()
	return true
}

// edited returns the graph of a copy of the channel, in which edit has seen each entry.
func (g *Graph) edited(edit func(*Entry)) *Graph {
	c := &Channel{Entries: make([]*Entry, len(g.written))}
	for i, e := range g.written {
		changed := *e
		changed.Skips = slices.Clone(e.Skips)
		edit(&changed)
		c.Entries[i] = &changed
	}
	return c.Graph()
}

// removeSkips tries each run of skipped entries on the replaces chain, from the head down.
func (d *diagnosis) removeSkips() {
	g := d.graph
	for rest := g.chain; len(rest) > 0 && !d.done(); {
		n := slices.IndexFunc(rest, func(e *Entry) bool { return !g.skipped[e.Name] })
		if n < 0 {
			n = len(rest)
		}
		if n > 0 {
			d.unskip(rest[:n])
		}
		rest = rest[max(n, 1):]
	}
}

// unskip removes as few skips from the top of the run as cure all that the whole run does. That is
// worth it unless there are more skips to remove than victims to add edges for.
func (d *diagnosis) unskip(run []*Entry) {
	cause, skips := d.graph.withoutSkips(run)
	best := d.try(cause)
	if len(best.cured) == 0 {
		return
	}
	sort.Search(len(run)-1, func(i int) bool {
		cause, fewer := d.graph.withoutSkips(run[:i+1])
		t := d.try(cause)
		enough := maps.Equal(t.cured, best.cured)
		if enough {
			best, skips = t, fewer
		}
		return enough
	})
	d.accept(best, skips)
}

// withoutSkips is the correction that removes every skip of the entries, and the number of those skips.
func (g *Graph) withoutSkips(entries []*Entry) (Cause, int) {
	names := map[string]bool{}
	for _, e := range entries {
		names[e.Name] = true
	}
	var skips []namedEdge
	var removals []string
	for n := range namedEdges(g.written...) {
		if n.skip >= 0 && names[n.name] {
			skips = append(skips, n)
			removals = append(removals, fmt.Sprintf("%q from the skips of %q", n.name, n.entry.Name))
		}
	}
	first := skips[slices.IndexFunc(skips, func(n namedEdge) bool { return n.name == entries[0].Name })]
	c := Cause{
		Problem: fmt.Sprintf("%q skips %q, which cuts the replaces chain there", first.entry.Name, first.name),
		Remedy: "remove " + strings.Join(removals, ", ") + "; if OLMv0 must never install " + quoted(entryNames(entries)) +
			", add the stranded bundles to the skips of a later entry instead",
		entry: first.entry.Name, field: []string{"skips", strconv.Itoa(first.skip)},
		edit: func(e *Entry) { e.Skips = slices.DeleteFunc(e.Skips, func(name string) bool { return names[name] }) },
	}
	if first.entry.Replaces == first.name {
		c.Problem = fmt.Sprintf("%q both replaces and skips %q, which cuts the replaces chain", first.entry.Name, first.name)
	}
	if len(entries) > 1 {
		c.Problem += ", and the chain has " + phrase.Count(len(entries)-1, "more skipped bundle") + " below"
	}
	return c, len(skips)
}

// extendChain is for a chain that ends at an entry which only skips its predecessor.
func (d *diagnosis) extendChain() {
	for !d.done() {
		g := d.graph
		tail := g.chain[len(g.chain)-1]
		skip := g.highestSkip(tail)
		if g.replaced(tail) != nil || skip < 0 {
			return
		}
		skipped := g.entries[tail.Skips[skip]]
		best := d.try(replacing(tail, skip, skipped.Name))
		// Going around the skipped entry is safer, if it cures as many.
		if below := g.replaced(skipped); below != nil && !g.skipped[below.Name] {
			if t := d.try(replacing(tail, skip, below.Name)); len(t.cured) >= len(best.cured) {
				best = t
			}
		}
		if !d.accept(best, 2) { // for one victim, one more skip is as small a change
			return
		}
	}
}

// highestSkip returns the index in e.Skips of the highest entry below e, or -1.
func (g *Graph) highestSkip(e *Entry) int {
	best := -1
	for i, name := range e.Skips {
		s := g.entries[name]
		if s.versioned() && e.versioned() && s.Bundle.Version.Compare(e.Bundle.Version) < 0 &&
			(best < 0 || s.Bundle.Version.Compare(g.entries[e.Skips[best]].Bundle.Version) > 0) {
			best = i
		}
	}
	return best
}

// replacing is the correction that makes the last entry of the chain replace the named one.
func replacing(tail *Entry, skip int, name string) Cause {
	c := Cause{
		Problem: fmt.Sprintf("%q skips %q and replaces no entry, so the replaces chain ends there", tail.Name, tail.Skips[skip]),
		Remedy:  fmt.Sprintf("set the replaces of %q to %q", tail.Name, name),
		entry:   tail.Name, field: []string{"skips", strconv.Itoa(skip)},
		edit: func(e *Entry) {
			if e.Name != tail.Name {
				return
			}
			e.Skips = slices.DeleteFunc(e.Skips, func(skipped string) bool { return skipped == name })
			if e.Replaces != "" {
				e.Skips = append(e.Skips, e.Replaces)
			}
			e.Replaces = name
		},
	}
	if tail.Replaces != "" {
		c.Remedy += fmt.Sprintf(", and add %q to its skips", tail.Replaces)
	}
	if name == tail.Skips[skip] {
		c.Remedy += fmt.Sprintf(", and remove %q from its skips; if OLMv0 must never install that bundle, "+
			"add the stranded bundles to the skips instead", name)
	}
	return c
}

// correctRanges tries each skipRange that is empty, or has a bound that narrowly misses a victim.
func (d *diagnosis) correctRanges() {
	if d.done() {
		return
	}
	sortBundles(d.victims)
	nearby := byCore(d.victims)
	for _, e := range d.graph.targets {
		if d.done() {
			return
		}
		c := Cause{entry: e.Name, field: []string{"skipRange"}}
		var corrected string
		lowest := d.victims[0].Version.Base()
		switch miss, ok := findNearMiss(e, nearby, true); {
		case ok:
			c.Problem, c.Remedy, corrected = miss.problem(e), miss.remedy(e), miss.corrected
		case e.hasEmptyRange() && lowest.Semver.LT(e.Bundle.Version.Semver):
			corrected = fmt.Sprintf(">=%s <%s", lowest, e.Bundle.Version.Base())
			c.Problem = emptyRangeProblem(e)
			c.Remedy = Edge{Entry: e.Name, SkipRange: corrected}.String() + ", if all of those versions can upgrade straight to it"
		default:
			continue
		}
		c.edit = func(changed *Entry) {
			if changed.Name == e.Name {
				changed.SkipRange = corrected
			}
		}
		d.accept(d.try(c), 1)
	}
}
