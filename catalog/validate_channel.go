package catalog

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
)

// channelCheck finds the problems of one channel's graph.
type channelCheck struct {
	*packageCheck
	channel *Channel
	graph   *Graph
	blob    *record
	index   map[*Entry]int

	invalidRange bool            // some skipRange does not parse
	closesCycle  namedEdge       // the edge that has been reported as a replaces cycle
	blamedRanges map[*Entry]bool // the entries whose skipRange has been reported as a cause
}

func (c *packageCheck) checkChannel(channel *Channel) {
	check := channelCheck{
		packageCheck: c, channel: channel, graph: c.graphs[channel], blob: c.record(fbc.SchemaChannel, channel.Name),
		index: map[*Entry]int{}, blamedRanges: map[*Entry]bool{},
	}
	if len(channel.Entries) == 0 {
		c.report(invalidEntry, check.blob, channel.Pos, " has no entries", "add an entry, or remove the channel")
		return
	}
	for i, e := range channel.Entries {
		check.index[e] = i
		check.checkEntry(e)
	}
	blamed := check.checkHeads()
	check.checkSpelling(blamed)
	if check.graph.Head() != nil {
		check.checkChain()
	}
	if channel.Name == c.DefaultChannel && !c.incomplete && check.upgradesKnown() {
		check.checkWayIn()
	}
	check.checkDirection()
	check.checkReleases()
}

// locate returns the location of an entry, or of a field in it.
func (c *channelCheck) locate(e *Entry, field ...string) diag.Pos {
	return c.blob.locate(append([]string{"entries", strconv.Itoa(c.index[e])}, field...)...)
}

// reportEntry adds a finding about e in this channel.
func (c *channelCheck) reportEntry(broken diag.Rule, e *Entry, pos diag.Pos, message, remedy string) *diag.Finding {
	return c.found.Add(broken, pos, c.entryObject(e), message, remedy)
}

func (c *channelCheck) entryObject(e *Entry) string {
	return object(fbc.SchemaChannel, c.Name, c.channel.Name) + "/" + e.Name
}

// reportOnce is for a problem that channels often copy from each other. Later
// channels only add their location to the first finding.
func (c *channelCheck) reportOnce(broken diag.Rule, e *Entry, pos diag.Pos, message, remedy string) *diag.Finding {
	if i, repeated := c.once[message]; repeated {
		c.found[i].Related = append(c.found[i].Related, pos)
		return &c.found[i]
	}
	c.once[message] = len(c.found)
	return c.found.Add(broken, pos, object(fbc.SchemaBundle, c.Name, e.Name), message, remedy)
}

func (c *channelCheck) checkEntry(e *Entry) {
	in := fmt.Sprintf("entry %q of channel %q", e.Name, c.channel.Name)
	switch first := c.graph.entries[e.Name]; {
	case e.Name == "":
		c.reportEntry(invalidEntry, e, c.locate(e), fmt.Sprintf("an entry of channel %q has no name", c.channel.Name),
			"set name to a bundle's name")
	case first != e:
		c.reportEntry(invalidEntry, e, c.locate(e), in+" is repeated", "merge the two entries").Related = []diag.Pos{c.locate(first)}
	case e.Bundle == nil && !c.incomplete:
		hint := ""
		if near := c.spellings[looseName(e.Name)]; near != nil {
			hint = fmt.Sprintf("; did you mean %q?", near.Name)
		}
		c.reportEntry(missingBundle, e, c.locate(e), in+" has no bundle"+hint, "add its "+fbc.SchemaBundle+" blob, or remove the entry")
	}
	if i := slices.Index(e.Skips, ""); i >= 0 {
		c.reportEntry(invalidEntry, e, c.locate(e, "skips", strconv.Itoa(i)), in+" skips an empty name", "remove the item")
	}
	if e.SkipRange == "" {
		return
	}
	if _, err := fbc.ParseRange(e.SkipRange); err != nil {
		c.invalidRange = true
		c.reportEntry(invalidEntry, e, c.locate(e, "skipRange"),
			fmt.Sprintf("%s has the skipRange %q, which does not parse: %v", in, e.SkipRange, err),
			`write whole versions with no leading v, separated by spaces, such as ">=1.0.0 <1.1.0"`)
	} else if filled, hasEmpty := fbc.WithoutEmptyAlternatives(e.SkipRange); hasEmpty {
		c.reportEntry(invalidEntry, e, c.locate(e, "skipRange"),
			in+` has a skipRange with nothing between two "||", which opm accepts and its range library cannot evaluate`,
			fmt.Sprintf("write %q", filled)).Severity = diag.Warning
	}
}

// namedEdge is a name in an entry's replaces or skips.
type namedEdge struct {
	entry *Entry
	name  string
	skip  int // the index in skips, or -1 for replaces
}

func (n namedEdge) verb() string {
	if n.skip < 0 {
		return "replaces"
	}
	return "skips"
}

func (c *channelCheck) locateEdge(n namedEdge) diag.Pos {
	if n.skip < 0 {
		return c.locate(n.entry, "replaces")
	}
	return c.locate(n.entry, "skips", strconv.Itoa(n.skip))
}

func namedEdges(entries ...*Entry) iter.Seq[namedEdge] {
	return func(yield func(namedEdge) bool) {
		for _, e := range entries {
			if e.Replaces != "" && !yield(namedEdge{e, e.Replaces, -1}) {
				return
			}
			for i, name := range e.Skips {
				if name != "" && !yield(namedEdge{e, name, i}) {
					return
				}
			}
		}
	}
}

// dangling returns the edges whose name is neither a bundle nor an entry.
func (c *channelCheck) dangling() []namedEdge {
	var edges []namedEdge
	for n := range namedEdges(c.channel.Entries...) {
		if c.bundles[n.name] == nil && c.graph.entries[n.name] == nil {
			edges = append(edges, n)
		}
	}
	return edges
}

// checkHeads returns the misspelled edges that it blamed for extra heads.
func (c *channelCheck) checkHeads() map[namedEdge]bool {
	heads := c.graph.heads
	if len(heads) != 1 && c.blameSelfEdge(heads) {
		return nil
	}
	if len(heads) == 0 {
		c.report(channelHead, c.blob, c.channel.Pos, " has no head: its entries replace or skip each other in a cycle",
			"remove the edge that names the newest entry")
	}
	if len(heads) <= 1 {
		return nil
	}
	blamed, dangling := map[namedEdge]bool{}, c.dangling()
	var unexplained []*Entry
	for _, head := range heads {
		n, ok := c.meantFor(head, dangling)
		if !ok || blamed[n] {
			unexplained = append(unexplained, head)
			continue
		}
		blamed[n] = true
		c.reportEntry(misspelledEdge, n.entry, c.locateEdge(n),
			fmt.Sprintf("%q %s %q, which does not exist; did you mean %q? That entry is left as a second head of channel %q",
				n.entry.Name, n.verb(), n.name, head.Name, c.channel.Name),
			respell(n.name, head.Name)).Related = []diag.Pos{c.locate(head)}
	}
	unexplained = c.explainHeads(unexplained)
	if len(unexplained) > 1 {
		f := c.report(channelHead, c.blob, c.locate(unexplained[0]),
			fmt.Sprintf(" has %d heads, entries that nothing replaces or skips: %s", len(unexplained),
				quoted(entryNames(unexplained))), c.joinHeads(unexplained))
		for _, head := range unexplained[1:min(len(unexplained), 10)] {
			f.Related = append(f.Related, c.locate(head))
		}
	}
	return blamed
}

// respell says how to correct a name. One that differs in more than spelling may be that of a pruned bundle.
func respell(written, meant string) string {
	if looseName(written) == looseName(meant) {
		return fmt.Sprintf("write %q", meant)
	}
	return fmt.Sprintf("write %q; if %q was ever published, also list it in the skips, for the clusters that have it", meant, written)
}

// meantFor finds a dangling edge that was probably meant to name head.
func (c *channelCheck) meantFor(head *Entry, dangling []namedEdge) (namedEdge, bool) {
	if c.hints++; c.hints > 200 {
		return namedEdge{}, false
	}
	best, least := namedEdge{}, 3
	for _, n := range dangling {
		if n.entry == head || len(n.name) > 256 || n.entry.versioned() && head.versioned() &&
			n.entry.Bundle.Version.Compare(head.Bundle.Version) < 0 {
			continue
		}
		if distance := levenshtein.ComputeDistance(looseName(n.name), looseName(head.Name)); distance < least {
			best, least = n, distance
		}
	}
	return best, best.entry != nil
}

// joinHeads says how to join the lowest of several heads to the others.
func (c *channelCheck) joinHeads(heads []*Entry) string {
	heads = ascending(heads)
	if len(heads) < 2 {
		return "make the newest replace or skip the others"
	}
	low, next := heads[0], heads[1]
	for _, e := range ascending(c.channel.Entries) {
		if e.Bundle.SubstitutesFor != "" && (e == low || e == next) {
			return `an olm.substitutesFor annotation creates no upgrade edge; "purser catalog convert" adds the edges`
		}
	}
	remedy := Edge{Entry: next.Name, Skip: low.Name}.String()
	// The replaces chain ends at a skipped entry, so a skip would strand all below low.
	if below := c.graph.replaced(low); below != nil && below.Name != next.Replaces && !c.graph.skipped[below.Name] {
		remedy = fmt.Sprintf("set the replaces of %q to %q", next.Name, low.Name)
		if next.Replaces != "" && c.graph.replaced(next) == nil {
			remedy += fmt.Sprintf(", and add %q to its skips", next.Replaces)
		}
	}
	if next.Succeeds(low.Bundle) {
		remedy += "; its skipRange does not count here"
	}
	return remedy
}

// checkSpelling warns of dangling names that differ from a bundle's only in
// punctuation or case. Other dangling names are usual: old bundles get pruned.
func (c *channelCheck) checkSpelling(blamed map[namedEdge]bool) {
	for _, n := range c.dangling() {
		if near := c.spellings[looseName(n.name)]; near != nil && near.Name != n.entry.Name && !blamed[n] && !n.entry.names(near.Name) {
			c.reportOnce(misspelledEdge, n.entry, c.locateEdge(n),
				fmt.Sprintf("%q %s %q, which does not exist; did you mean %q?", n.entry.Name, n.verb(), n.name, near.Name),
				fmt.Sprintf("write %q", near.Name)).Severity = diag.Warning
		}
	}
}

// looseName drops what people get wrong in a bundle's name: letter case, the
// choice of separator, and the v before the version.
func looseName(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune(".-_+ ", r) })
	for i, word := range words {
		if len(word) > 1 && word[0] == 'v' && '0' <= word[1] && word[1] <= '9' {
			words[i] = word[1:]
		}
	}
	return strings.Join(words, ".")
}
