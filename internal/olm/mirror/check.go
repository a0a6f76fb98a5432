package mirror

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/imageset"
	"github.com/purser/purser/internal/olm/lookup"
	"github.com/purser/purser/internal/olm/resolution"
	"github.com/purser/purser/internal/rule"
	"github.com/purser/purser/internal/text/phrase"
)

const useFilter = `filter with "purser catalog filter --to"`

// check judges what oc-mirror makes of one entry of a configuration.
type check struct {
	*planner
	config   *imageset.Config
	entry    *imageset.Operators
	packages map[string]*imageset.Filtered
	mirror   *resolution.Catalog
}

// ConfigFindings returns the problems of a configuration. If it is only filtered by, and not checked, they are notes.
func ConfigFindings(config *imageset.Config, checked bool) []diag.Finding {
	var found rule.Findings
	for _, p := range config.Problems {
		if f := found.Add(invalidConfig, p.Pos, p.Object, p.Message, p.Remedy); !checked {
			f.Severity = diag.Note
		}
	}
	return found
}

// Check predicts what oc-mirror makes of an entry of config, whose catalog is source. The plan's findings are
// located in the configuration, except for those about installations that source lacks. installed may be nil.
//
// A package on which oc-mirror would stop is left out of the plan, and the others are judged as if it went on.
func Check(source *catalog.Catalog, config *imageset.Config, entry *imageset.Operators, installed *Installations) *Plan {
	prediction := imageset.Predict(source, entry)
	c := &check{
		planner: &planner{
			source:    &resolution.Catalog{Name: "source", Content: resolution.NewContent(source)},
			installed: cmp.Or(installed, NewInstallations(source)),
		},
		config: config, entry: entry, packages: map[string]*imageset.Filtered{},
	}
	c.mirror = c.asMirror(prediction.Catalog())
	for _, f := range unknownNames(source, entry) {
		f.Remedy = "correct the name or remove it; oc-mirror mirrors nothing for it"
		c.found.Report(unknownName, f)
	}
	for _, pkg := range prediction.Packages {
		c.packages[pkg.Name] = pkg
		c.checkRefusals(pkg)
		if len(pkg.Refusals) == 0 {
			c.checkChannels(pkg)
			c.checkDraws(pkg)
		}
	}
	c.checkDependencies()
	c.checkInstalled()
	empty := !slices.ContainsFunc(c.mirror.Content.Packages, func(p *catalog.Package) bool { return len(p.Bundles) > 0 })
	if empty && diag.Count(c.found, diag.Error) == 0 {
		c.found.Add(invalidResult, entry.Pos, entry.Catalog,
			"oc-mirror fails, as no bundle of the catalog is selected", "widen the selection")
	}
	plan := newPlan(source, c.mirror.Content.Catalog)
	plan.predicted, plan.found = c, slices.Concat(c.found, c.installed.findings())
	c.planner, c.mirror = nil, nil // what they have looked up is large, and no longer needed
	return plan
}

// refused reports whether oc-mirror stops at a package, so that nothing more can be said of it.
func (c *check) refused(pkg string) bool {
	return c.packages[pkg] != nil && len(c.packages[pkg].Refusals) > 0
}

// elsewhere reports whether another entry of the configuration may bring a package.
func (c *check) elsewhere(pkg string) bool {
	return slices.ContainsFunc(c.config.Operators, func(o *imageset.Operators) bool { return o != c.entry && o.MayHave(pkg) })
}

// asked returns what the configuration says of a channel, or else of its package.
func asked(pkg *imageset.Filtered, channel string) imageset.Channel {
	for _, c := range pkg.Request.ChannelsOf(pkg.Source) {
		if c.Name == channel {
			return c
		}
	}
	return imageset.Channel{Name: channel, Pos: pkg.Request.Pos}
}

// posOf returns the line that decides what a channel keeps.
func posOf(pkg *imageset.Filtered, channel string) diag.Pos {
	c := asked(pkg, channel)
	return cmp.Or(c.RangePos, c.Pos)
}

func (c *check) checkRefusals(pkg *imageset.Filtered) {
	var pins []diag.Pos
	selected := pkg.Request.ChannelsOf(pkg.Source)
	for _, r := range pkg.Refusals {
		bounds := asked(pkg, r.Channel).Range
		switch r.Cause {
		case imageset.BrokenSource:
			c.found.Add(invalidResult, r.Pos, pkg.Name+"/"+r.Channel, fmt.Sprintf("oc-mirror fails on package %q: %s", pkg.Name, r.Detail),
				"ask the catalog's publisher to correct it, or leave it out")
		case imageset.DefaultGone:
			remedy := "list that channel too"
			if len(selected) > 0 {
				remedy = fmt.Sprintf("set defaultChannel to %q, or %s", selected[0].Name, remedy)
			}
			c.found.Add(deadDefault, r.Pos, pkg.Name,
				fmt.Sprintf("oc-mirror fails, as the default channel %q of package %q is not among those listed", r.Channel, pkg.Name),
				remedy)
		case imageset.OverrideGone:
			c.found.Add(deadDefault, r.Pos, pkg.Name,
				fmt.Sprintf("oc-mirror fails, as defaultChannel %q of package %q is not among the channels that it keeps",
					r.Channel, pkg.Name),
				"name a channel that is both listed and in the catalog")
		case imageset.DefaultEmptied:
			c.found.Add(deadDefault, r.Pos, pkg.Name,
				fmt.Sprintf("oc-mirror fails, as the source's default channel would be empty: %s", emptied(pkg, r.Channel, bounds)),
				"list only the channels that have such versions, and set defaultChannel to one of them")
		case imageset.NoSuchVersion:
			if !slices.Contains(pins, r.Pos) {
				pins = append(pins, r.Pos)
				var entries []*catalog.Entry
				for _, channel := range pkg.Source.Channels {
					entries = append(entries, channel.Entries...)
				}
				c.found.Add(unknownName, r.Pos, pkg.Name+"/"+bounds.Min, "oc-mirror fails, as "+noVersion(pkg.Name, "", bounds, entries),
					"pin a whole version that the package has")
			}
		}
	}
}

// emptied says why oc-mirror finds nothing in a range.
func emptied(pkg *imageset.Filtered, channel string, bounds imageset.Range) string {
	entries, contains := pkg.Source.Channel(channel).Entries, bounds.Matcher()
	for _, e := range entries {
		if e.Bundle == nil || !contains(e.Bundle.Version) {
			continue
		}
		why := "it looks only at the replaces chain and at what that skips"
		if len(e.Bundle.Version.Semver.Pre) > 0 {
			why = "its ranges hold a pre-release only if a bound is one"
		}
		return fmt.Sprintf("in channel %q of package %q, oc-mirror finds no version %s, not even %s, since %s", channel, pkg.Name,
			bounds.Text(), e.Bundle.Version, why)
	}
	return noVersion(pkg.Name, channel, bounds, entries)
}

func (c *check) checkChannels(pkg *imageset.Filtered) {
	for _, name := range pkg.Emptied {
		why := emptied(pkg, name, asked(pkg, name).Range)
		switch {
		case name == pkg.DefaultChannel:
			c.found.Add(deadDefault, pkg.Request.DefaultPos, pkg.Name,
				"oc-mirror removes the channel that defaultChannel names, which leaves the catalog invalid: "+why,
				"widen the range, or name another channel")
		case len(pkg.Request.Channels) > 0:
			c.found.Add(emptyRange, posOf(pkg, name), pkg.Name+"/"+name, "oc-mirror removes the channel: "+why,
				"widen the range, or remove the channel from the list")
		}
	}
	for _, channel := range pkg.Channels {
		bounds := asked(pkg, channel.Name).Range
		if bounds.Max == "" {
			continue
		}
		head, allowed := channel.Graph().Head(), imageset.Range{Max: bounds.Max}.Matcher()
		if head != nil && head.Bundle != nil && !allowed(head.Bundle.Version) {
			c.found.Add(aboveRange, bounds.RangePos, pkg.Name+"/"+channel.Name,
				fmt.Sprintf("oc-mirror keeps %s, above maxVersion %s, as the head of channel %q, because it skips a version in range",
					head.Name, bounds.Max, channel.Name),
				"approve upgrades by hand on clusters that must stay at or below "+bounds.Max)
		}
	}
}

func (c *check) checkDraws(pkg *imageset.Filtered) {
	var said []diag.Pos
	for _, draw := range pkg.Draws {
		if slices.Contains(said, draw.Pos) {
			continue
		}
		said = append(said, draw.Pos)
		version := draw.Among[0].Version.Base().String()
		message := fmt.Sprintf("version %s of package %q has %d releases, and oc-mirror takes one at random for each channel: %s",
			version, pkg.Name, len(draw.Among), phrase.Few(lookup.BundleNames(draw.Among), 4))
		if i := slices.IndexFunc(pkg.Draws, func(other imageset.Draw) bool {
			lacks := func(b *catalog.Bundle) bool { return !slices.Contains(holders(pkg.Source, b.Name), other.Channel) }
			return other.Pos == draw.Pos && len(pkg.Channel(other.Channel).Entries) > 0 && slices.ContainsFunc(other.Among, lacks)
		}); i >= 0 {
			message += fmt.Sprintf("; channel %q lacks some of them, so in some runs the catalog is invalid", pkg.Draws[i].Channel)
		}
		c.found.Add(randomRelease, draw.Pos, pkg.Name+"/"+version, message, useFilter+", which takes the highest")
	}
}

// invalid returns the finding for a package of which opm refuses what oc-mirror leaves.
func (c *check) invalid(name string, refusals []diag.Finding) []diag.Finding {
	pkg := c.packages[name]
	if slices.Contains(pkg.Emptied, pkg.DefaultChannel) { // that has its own finding
		refusals = slices.DeleteFunc(refusals, func(f diag.Finding) bool { return f.Rule == "default-channel" })
	}
	if len(refusals) == 0 {
		return nil
	}
	var messages []string
	for _, f := range refusals {
		messages = append(messages, f.Message)
	}
	if len(messages) > 3 {
		messages = append(messages[:2], fmt.Sprintf("and %d more", len(messages)-2))
	}
	pos, remedy := cmp.Or(pkg.Request.RangePos, pkg.Request.Pos), "change the bounds, or "+useFilter
	for _, channel := range slices.Backward(pkg.Request.Channels) {
		pos = cmp.Or(channel.RangePos, pos)
	}
	for _, channel := range slices.Backward(pkg.Channels) {
		if len(channel.Entries) == 0 {
			pos, remedy = posOf(pkg, channel.Name), "list only the channels that have such a version, or "+useFilter
		}
	}
	var found rule.Findings
	found.Add(invalidResult, pos, name,
		"oc-mirror would write a catalog that opm refuses to serve: "+strings.Join(messages, "; "), remedy)
	return found
}
