package mirror

import (
	"errors"
	"fmt"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/imageset"
	"github.com/purser/purser/internal/olm/lookup"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/internal/text/suggest"
	"github.com/purser/purser/release"
)

func (p *planner) addRequest(request Request) error {
	source := p.source.Content.Catalog
	var errs []error
	for _, name := range request.Packages {
		switch pkg := source.Package(name); {
		case pkg == nil:
			errs = append(errs, suggest.Unknown("package", name, lookup.PackageNames(source)))
		case pkg.Channel(pkg.DefaultChannel) == nil:
			errs = append(errs, diag.Errorf(pkg.Pos, "package %q has no channel %q, which is its default", name, pkg.DefaultChannel))
		default:
			p.plan(name).want(wantHead, pkg.DefaultChannel, nil, "")
		}
	}
	o := request.Operators
	if o == nil {
		return errors.Join(errs...)
	}
	for _, unknown := range unknownNames(source, o) {
		errs = append(errs, diag.Errorf(unknown.Pos, "%s", unknown.Message))
	}
	packages := o.Packages
	if len(packages) == 0 {
		for _, pkg := range source.Packages {
			packages = append(packages, imageset.Package{Name: pkg.Name, Pos: o.Pos})
		}
	}
	for _, asked := range packages {
		if source.Package(asked.Name) != nil {
			errs = append(errs, p.addPackage(asked, o.Full))
		}
	}
	return errors.Join(errs...)
}

// unknownNames returns a finding, without its rule, about each package and channel that the source lacks.
func unknownNames(source *catalog.Catalog, o *imageset.Operators) []diag.Finding {
	var found []diag.Finding
	for _, asked := range o.Packages {
		pkg := source.Package(asked.Name)
		if pkg == nil {
			found = append(found, diag.Finding{Pos: asked.Pos, Object: asked.Name,
				Message: suggest.Unknown("package", asked.Name, lookup.PackageNames(source)).Error()})
			continue
		}
		channels := slices.Clone(asked.Channels)
		listed := slices.ContainsFunc(channels, func(c imageset.Channel) bool { return c.Name == asked.DefaultChannel })
		if asked.DefaultChannel != "" && !listed {
			channels = append(channels, imageset.Channel{Name: asked.DefaultChannel, Pos: asked.DefaultPos})
		}
		for _, c := range channels {
			if pkg.Channel(c.Name) == nil {
				found = append(found, diag.Finding{Pos: c.Pos, Object: asked.Name + "/" + c.Name,
					Message: fmt.Sprintf("package %q: %v", asked.Name, suggest.Unknown("channel", c.Name, lookup.ChannelNames(pkg)))})
			}
		}
	}
	return found
}

func (p *planner) addPackage(asked imageset.Package, full bool) error {
	plan := p.plan(asked.Name)
	plan.request = asked
	var errs []error
	var empty []imageset.Channel
	var offered []*catalog.Entry
	channels := asked.ChannelsOf(plan.source)
	for _, c := range channels {
		channel := plan.source.Channel(c.Name)
		offered = append(offered, channel.Entries...)
		switch {
		case full:
			plan.want(wantHead, c.Name, nil, "")
			for _, e := range channel.Entries {
				plan.want(wantEntry, c.Name, e.Bundle, `"full: true"`)
			}
		case !c.Bounded():
			plan.want(wantHead, c.Name, nil, "")
		case plan.wantRange(channel, c.Range):
			plan.ranged = append(plan.ranged, c.Name)
		case asked.Bounded():
			empty = append(empty, c)
		default:
			errs = append(errs, diag.Errorf(c.RangePos, "%s", noVersion(asked.Name, c.Name, c.Range, channel.Entries)))
		}
	}
	if len(empty) > 0 && len(empty) == len(channels) {
		where := ""
		if len(asked.Channels) == 1 {
			where = empty[0].Name
		}
		return diag.Errorf(asked.RangePos, "%s", noVersion(asked.Name, where, asked.Range, offered))
	}
	for _, c := range empty {
		if len(asked.Channels) > 0 {
			p.found.Add(emptyRange, c.Pos, asked.Name+"/"+c.Name, noVersion(asked.Name, c.Name, c.Range, plan.source.Channel(c.Name).Entries),
				"remove the channel from the list, or give each channel bounds of its own")
		}
	}
	return errors.Join(errs...)
}

// wantRange asks for the highest release of each version in range, and reports whether there is one.
// A pin with build metadata also asks for that very bundle.
func (p *packagePlan) wantRange(channel *catalog.Channel, bounds imageset.Range) bool {
	contains, reason := bounds.Matcher(), "in the range "+bounds.Text()
	if bounds.Pinned() {
		reason = "pinned to " + bounds.Text()
	}
	var higher *catalog.Bundle
	for _, e := range channel.NewestFirst() {
		b := e.Bundle
		if b == nil || b.Err != nil || !contains(b.Version) {
			continue
		}
		named := bounds.Pinned() && !b.Version.Release.IsZero() && b.Version.String() == bounds.Min
		if named || higher == nil || !higher.Version.Semver.EQ(b.Version.Semver) || higher.Version.Compare(b.Version) == 0 {
			p.want(wantEntry, channel.Name, b, reason)
		}
		if higher == nil || !higher.Version.Semver.EQ(b.Version.Semver) {
			higher = b
		}
	}
	return higher != nil
}

// noVersion says that a range is empty, and names the versions on either side. The channel may be empty.
func noVersion(pkg, channel string, bounds imageset.Range, entries []*catalog.Entry) string {
	where := fmt.Sprintf("package %q", pkg)
	if channel != "" {
		where = fmt.Sprintf("channel %q of %s", channel, where)
	}
	reached := imageset.Range{Min: bounds.Min}.Matcher()
	var below, above *release.Version
	for _, e := range (&catalog.Channel{Entries: entries}).Ascending() {
		switch {
		case e.Bundle == nil || e.Bundle.Err != nil:
		case !reached(e.Bundle.Version):
			below = &e.Bundle.Version
		case above == nil:
			above = &e.Bundle.Version
		}
	}
	var nearest []string
	for _, v := range []*release.Version{below, above} {
		if v != nil {
			nearest = append(nearest, v.Base().String())
		}
	}
	message := fmt.Sprintf("%s has no version %s", where, bounds.Text())
	if len(nearest) > 0 {
		message += "; nearest: " + phrase.Few(nearest, 2)
	}
	return message
}

// bounds returns the configuration's range for a channel. The package's holds for a channel that it does not list, too.
func (p *packagePlan) bounds(channel string) imageset.Range {
	for _, c := range p.request.Channels {
		if c.Name == channel && c.Bounded() {
			return c.Range
		}
	}
	return p.request.Range
}

func (p *planner) addInstalled(i *installed) {
	plan := p.plan(i.pkg.Name)
	for _, name := range i.channels {
		channel := i.pkg.Channel(name)
		if channel == nil {
			continue
		}
		plan.wantEnd(channel, p.source.Content.Graph(i.pkg.Name, name), i.bundle)
		if i.bundle != nil {
			plan.want(wantPath, name, i.bundle, "")
		}
	}
	if i.listed && !i.previous {
		plan.wantBundle(i.channels, i.bundle, "installed by "+i.owner)
	}
	from := i.bundle
	for _, b := range i.next {
		plan.wantBundle(i.channelsFor(from, b), b, "next for "+i.owner)
		from = b
	}
}

// channelsFor returns where to keep a step of the installation. An extension that names no channel upgrades through
// any, so its step may need one that does not hold the installed bundle.
func (i *installed) channelsFor(from, to *catalog.Bundle) []string {
	if from == nil || i.request == nil || i.request.OLM != catalog.OLMv1 || len(i.request.Channels) > 0 {
		return i.channels
	}
	offering := slices.DeleteFunc(holders(i.pkg, to.Name), func(name string) bool {
		offers := func(e *catalog.Entry) bool { return e.Name == to.Name && e.Succeeds(from) }
		return !slices.ContainsFunc(i.pkg.Channel(name).Entries, offers)
	})
	if len(offering) == 0 || slices.ContainsFunc(offering, func(name string) bool { return slices.Contains(i.channels, name) }) {
		return i.channels
	}
	return offering[:1]
}

// wantBundle keeps a bundle in those of the channels that hold it, or else in any.
func (p *packagePlan) wantBundle(channels []string, b *catalog.Bundle, reason string) {
	held := slices.DeleteFunc(holders(p.source, b.Name), func(name string) bool { return !slices.Contains(channels, name) })
	for _, name := range held {
		p.want(wantEntry, name, b, reason)
	}
	if len(held) == 0 {
		p.want(wantAnywhere, "", b, reason)
	}
}

// wantEnd asks for where an installed bundle, which may be nil, is to end up: on the channel's head, or as
// near to it as the configuration's maxVersion allows.
func (p *packagePlan) wantEnd(channel *catalog.Channel, source *catalog.Graph, installed *catalog.Bundle) {
	bounds := p.bounds(channel.Name)
	allowed := imageset.Range{Max: bounds.Max}.Matcher()
	if head := source.Head(); bounds.Max == "" || head == nil || head.Bundle == nil || allowed(head.Bundle.Version) {
		p.want(wantHead, channel.Name, nil, "")
		return
	}
	if slices.Contains(p.ranged, channel.Name) {
		return
	}
	candidates := source.Candidates()
	if len(candidates) == 0 {
		p.want(wantHead, channel.Name, nil, "")
		return
	}
	i := slices.IndexFunc(candidates, func(e *catalog.Entry) bool { return allowed(e.Bundle.Version) })
	switch {
	case i >= 0 && (installed == nil || candidates[i].Bundle.Version.Compare(installed.Version) > 0):
		p.want(wantEntry, channel.Name, candidates[i].Bundle, "the last upgrade within maxVersion "+bounds.Max)
	case installed == nil:
		p.want(wantEntry, channel.Name, candidates[len(candidates)-1].Bundle, "the oldest bundle of channel "+channel.Name)
	}
}
