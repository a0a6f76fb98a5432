package catalog

import (
	"fmt"
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/rule"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/internal/text/suggest"
)

// packageCheck finds the problems that involve several blobs of one package.
type packageCheck struct {
	*Package
	records  []*record
	details  map[*record]*checked
	declared []string // the catalog's packages
	// incomplete says that some of the package's blobs may have been unreadable.
	incomplete bool

	found   rule.Findings
	first   map[fbc.Reference]*record // by schema and name
	bundles map[string]*Bundle
	// spellings finds bundles by the loose form of their names.
	spellings   map[string]*Bundle
	graphs      map[*Channel]*Graph
	prereleases map[core][]*Bundle
	leftOut     map[string]bool // the bundles that a finding says to add to a channel
	// once holds the index of each finding that several channels may repeat.
	once  map[string]int
	hints int
}

func (c *packageCheck) run() rule.Findings {
	c.index()
	c.checkDeclaration()
	c.checkVersions()
	for _, r := range c.records {
		if r.schema == fbc.SchemaDeprecations {
			c.checkDeprecations(r)
		}
	}
	for _, channel := range c.Channels {
		c.checkChannel(channel)
	}
	c.checkOrphans()
	return c.found
}

func (c *packageCheck) index() {
	c.first, c.once = map[fbc.Reference]*record{}, map[string]int{}
	for _, r := range c.records {
		key := fbc.Reference{Schema: r.schema, Name: r.name}
		if r.schema == fbc.SchemaDeprecations {
			key.Name = ""
		}
		first := c.first[key]
		if first == nil {
			c.first[key] = r
			continue
		}
		c.report(duplicateBlob, r, r.pos, " is also defined at "+first.pos.String(),
			"keep only one of the two").Related = []diag.Pos{first.pos}
	}
	c.bundles, c.spellings = map[string]*Bundle{}, map[string]*Bundle{}
	for _, b := range c.Bundles {
		c.bundles[b.Name], c.spellings[looseName(b.Name)] = b, b
	}
	c.prereleases = byCore(slices.DeleteFunc(slices.Clone(c.Bundles), func(b *Bundle) bool { return len(b.Version.Semver.Pre) == 0 }))
	c.graphs, c.leftOut = make(map[*Channel]*Graph, len(c.Channels)), map[string]bool{}
	for _, channel := range c.Channels {
		c.graphs[channel] = channel.Graph()
	}
}

// report adds a finding whose message starts with the name of r.
func (c *packageCheck) report(broken diag.Rule, r *record, pos diag.Pos, message, remedy string) *diag.Finding {
	return c.found.Add(broken, pos, object(r.schema, r.pkg, r.name), subject(r.schema, r.pkg, r.name)+message, remedy)
}

func (c *packageCheck) record(schema, name string) *record {
	return c.first[fbc.Reference{Schema: schema, Name: name}]
}

// hint suggests a name for the first few problems only: each search is linear.
func (c *packageCheck) hint(name string, known func() []string) string {
	if c.hints++; c.hints > 20 {
		return ""
	}
	return suggest.Hint(name, known())
}

func (c *packageCheck) checkDeclaration() {
	declaration := c.record(fbc.SchemaPackage, c.Name)
	switch {
	case c.incomplete:
	case declaration == nil:
		c.found.Add(unknownPackage, c.Pos, c.Name,
			fmt.Sprintf("package %q has no %s blob%s", c.Name, fbc.SchemaPackage, suggest.Hint(c.Name, c.declared)),
			"add one, or correct the package field")
	case len(c.Channels) == 0:
		c.report(defaultChannel, declaration, c.Pos, " has no channels",
			"add an "+fbc.SchemaChannel+" blob, and make it the defaultChannel")
	case c.DefaultChannel == "":
		c.report(defaultChannel, declaration, c.Pos, " has no default channel", "set defaultChannel to one of "+quoted(c.channelNames()))
	case c.Channel(c.DefaultChannel) == nil:
		c.report(defaultChannel, declaration, c.details[declaration].defaultChannelPos,
			fmt.Sprintf(" has the default channel %q, which does not exist%s", c.DefaultChannel, c.hint(c.DefaultChannel, c.channelNames)),
			"set defaultChannel to one of "+quoted(c.channelNames()))
	}
}

// checkVersions compares versions as opm does, by their text.
func (c *packageCheck) checkVersions() {
	seen := map[string]*Bundle{}
	for _, b := range c.Bundles {
		if b.Err != nil {
			continue
		}
		r := c.record(fbc.SchemaBundle, b.Name)
		text := b.Version.Semver.String()
		if field := r.facts.Identity.Release; field != nil && *field != "" {
			text += "-" + *field
		}
		other := seen[text]
		if other == nil {
			seen[text] = b
			continue
		}
		message := fmt.Sprintf(" has the same version as %q: %s", other.Name, text)
		remedy := "to publish a version again, give it a release with \"purser bundle rerelease\""
		if other.Version.Compare(b.Version) != 0 {
			message = fmt.Sprintf(" is release %s of %s, which opm cannot tell from the pre-release %s of %q",
				b.Version.Release, b.Version.Base(), text, other.Name)
			remedy = "choose another release"
		}
		c.report(duplicateVersion, r, b.Pos, message, remedy).Related = []diag.Pos{other.Pos}
	}
}

func (c *packageCheck) checkOrphans() {
	if c.incomplete || len(c.Channels) == 0 {
		return
	}
	listed := map[string]bool{}
	for _, r := range c.records {
		if r.channel != nil {
			for _, e := range r.channel.Entries {
				listed[e.Name] = true
			}
		}
	}
	for _, b := range c.Bundles {
		if !listed[b.Name] && !c.leftOut[b.Name] && b.Name != "" {
			c.report(orphanBundle, c.record(fbc.SchemaBundle, b.Name), b.Pos, " is in no channel",
				"add it to a channel's entries, or remove it")
		}
	}
}

func (c *packageCheck) checkDeprecations(r *record) {
	seen := map[fbc.Reference]bool{}
	for i, d := range r.deprecations {
		ref := d.Reference
		report := func(message, remedy string) {
			c.found.Add(invalidDeprecation, c.details[r].deprecationPos[i], object(ref.Schema, c.Name, ref.Name), message, remedy)
		}
		switch {
		case ref.Schema != fbc.SchemaPackage && ref.Schema != fbc.SchemaChannel && ref.Schema != fbc.SchemaBundle:
			report(fmt.Sprintf("a deprecation refers to the schema %q", ref.Schema),
				"set reference.schema to olm.package, olm.channel or olm.bundle")
		case seen[ref]:
			report("a deprecation repeats an earlier one's reference", "merge the two")
		case ref.Schema == fbc.SchemaPackage && ref.Name != "":
			report("the deprecation of a package has a name", "remove reference.name")
		case ref.Schema == fbc.SchemaChannel && c.Channel(ref.Name) == nil && !c.incomplete:
			report(fmt.Sprintf("deprecated channel %q does not exist%s", ref.Name, c.hint(ref.Name, c.channelNames)),
				"correct the name, or remove the deprecation")
		case ref.Schema == fbc.SchemaBundle && c.bundles[ref.Name] == nil && !c.incomplete:
			report(fmt.Sprintf("deprecated bundle %q does not exist%s", ref.Name, c.hint(ref.Name, c.bundleNames)),
				"correct the name, or remove the deprecation")
		}
		if d.Message == "" {
			report("a deprecation has no message", "add a message that tells users what to do")
		}
		seen[ref] = true
	}
}

// quoted lists names for a message, or the first few of many.
func quoted(names []string) string { return phrase.Few(phrase.Quoted(names), 6) }

// ascending returns the entries whose version is known, in release order.
func ascending(entries []*Entry) []*Entry {
	return slices.DeleteFunc(sortEntries(entries), func(e *Entry) bool { return !e.versioned() })
}
