// Package diff says what publishing one catalog in place of another does
// to the clusters that installed from the first.
//
// [Compare] takes every bundle of every channel of the old catalog as installed,
// and follows it through the new one with [catalog.Graph], as validation does.
package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/rule"
	"github.com/purser/purser/internal/text/phrase"
)

var packageRemoved = diag.Rule{ID: "package-removed", Severity: diag.Warning,
	Doc: "A package was removed. Clusters keep what they have installed, and get no more upgrades."}

var (
	stranded = diag.Rule{ID: "stranded", Severity: diag.Error,
		Doc: "An installed bundle could upgrade before, or was the head, and now cannot reach the head of its channel. One " +
			"that was already stranded, and ends no lower, is only a note."}
	bundleChanged = diag.Rule{ID: "bundle-changed", Severity: diag.Error,
		Doc: "A published bundle name has another image or version, so that one name means two things. An image that has " +
			"only moved, and keeps its digest, is a note."}
	channelRemoved = diag.Rule{ID: "channel-removed", Severity: diag.Warning,
		Doc: "A channel was removed, so Subscriptions and ClusterExtensions that name it stop resolving."}
	defaultChannelChanged = diag.Rule{ID: "default-channel-changed", Severity: diag.Warning,
		Doc: "A package has another default channel. Subscriptions that name no channel follow it."}
	headMovedDown = diag.Rule{ID: "head-moved-down", Severity: diag.Warning,
		Doc: "A channel's head has a lower version or release than before."}
	upgradeLoop = diag.Rule{ID: "upgrade-loop", Severity: diag.Warning,
		Doc: "An older entry now has an edge from the head of its channel, so OLMv0 leaves the head and upgrades in a loop."}
	pinBroken = diag.Rule{ID: "pin-broken", Severity: diag.Warning,
		Doc: "A version or release was removed from a package or a channel, so a pin on it stops resolving."}
)

// Rules returns the rules of [Compare] and [Invalid].
func Rules() []diag.Rule {
	return []diag.Rule{
		invalidCatalog, stranded, bundleChanged, packageRemoved, channelRemoved, defaultChannelChanged, headMovedDown, pinBroken,
		channelUnreachable, unmetRequirement, upgradeLoop,
	}
}

// Compare returns what changed from before to after, and what is wrong with that. Neither catalog need be valid.
func Compare(before, after *catalog.Catalog) (*Summary, []diag.Finding) {
	summary := &Summary{Packages: []*PackageChanges{}}
	var findings []diag.Finding
	for _, was := range before.Packages {
		c := comparison{was: was, now: after.Package(was.Name), changes: &PackageChanges{Name: was.Name, Change: changed}}
		c.run()
		findings = append(findings, c.findings...)
		if !c.changes.empty() {
			summary.Packages = append(summary.Packages, c.changes)
		}
	}
	for _, now := range after.Packages {
		if before.Package(now.Name) == nil {
			c := comparison{was: &catalog.Package{Name: now.Name}, now: now, changes: &PackageChanges{Name: now.Name, Change: added}}
			c.run()
			findings = append(findings, c.findings...)
			summary.Packages = append(summary.Packages, c.changes)
		}
	}
	slices.SortFunc(summary.Packages, func(a, b *PackageChanges) int { return strings.Compare(a.Name, b.Name) })
	return summary, append(findings, lostRequirements(before, after)...)
}

// comparison is the work on one package.
type comparison struct {
	was, now *catalog.Package
	changes  *PackageChanges
	findings rule.Findings
	graphs   map[*catalog.Channel]*catalog.Graph
}

// graph returns the graph of a channel of either catalog. That of a nil channel has no upgrades.
func (c *comparison) graph(channel *catalog.Channel) *catalog.Graph {
	if c.graphs == nil {
		c.graphs = map[*catalog.Channel]*catalog.Graph{}
	}
	if c.graphs[channel] == nil {
		c.graphs[channel] = channel.Graph()
	}
	return c.graphs[channel]
}

// report adds a finding about an object within the package.
func (c *comparison) report(broken diag.Rule, pos diag.Pos, object, message, remedy string) *diag.Finding {
	return c.findings.Add(broken, pos, strings.TrimSuffix(c.was.Name+"/"+object, "/"), message, remedy)
}

func (c *comparison) run() {
	was, now := c.was, c.now
	if now == nil {
		c.changes.Change = removed
		pos := was.Pos
		pos.Old = true
		c.report(packageRemoved, pos, "",
			fmt.Sprintf("package %q is removed, with its %s", was.Name, phrase.Count(len(was.Bundles), "bundle")),
			"keep the package and deprecate it, so that its users are notified")
		return
	}
	if was.DefaultChannel != now.DefaultChannel && c.changes.Change != added {
		c.changes.DefaultChannel = &Replacement{Was: was.DefaultChannel, Now: now.DefaultChannel}
		c.report(defaultChannelChanged, now.Pos, now.DefaultChannel,
			fmt.Sprintf("the default channel of %q changes from %q to %q", now.Name, was.DefaultChannel, now.DefaultChannel),
			fmt.Sprintf("make sure that the bundles of %q can upgrade in %q, since Subscriptions that name no "+
				"channel move there", was.DefaultChannel, now.DefaultChannel))
	}
	c.compareBundles()
	c.comparePins()
	c.recordDetails()
	c.compareSwitches()
	for _, channel := range now.Channels {
		c.checkLoop(was.Channel(channel.Name), channel)
		if was.Channel(channel.Name) == nil {
			c.changes.NewChannels = append(c.changes.NewChannels, channel.Name)
		}
	}
	for _, channel := range was.Channels {
		if next := now.Channel(channel.Name); next != nil {
			c.compareChannel(channel, next)
			continue
		}
		c.changes.RemovedChannels = append(c.changes.RemovedChannels, channel.Name)
		c.report(channelRemoved, now.Pos, channel.Name,
			fmt.Sprintf("channel %q of %q is removed, so clusters that follow it stop resolving", channel.Name, now.Name),
			"keep the channel and deprecate it, naming the one to move to")
	}
}

func byName(bundles []*catalog.Bundle) map[string]*catalog.Bundle {
	named := make(map[string]*catalog.Bundle, len(bundles))
	for _, b := range bundles {
		named[b.Name] = b
	}
	return named
}

func (c *comparison) compareBundles() {
	before, after := byName(c.was.Bundles), byName(c.now.Bundles)
	for _, b := range c.was.Bundles {
		if after[b.Name] == nil {
			c.changes.RemovedBundles = append(c.changes.RemovedBundles, b.Name)
		}
	}
	for _, b := range c.now.Bundles {
		switch old := before[b.Name]; {
		case old != nil:
			c.compareBundle(old, b)
		// A version that arrives with its re-releases is new only once.
		case len(c.was.Releases(b.Version)) == 0 && firstRelease(c.now, b):
			c.changes.NewVersions = append(c.changes.NewVersions, b.Name)
		default:
			c.changes.NewReleases = append(c.changes.NewReleases, b.Name)
		}
	}
}

func firstRelease(p *catalog.Package, b *catalog.Bundle) bool {
	return slices.Index(p.Releases(b.Version), b) <= 0
}

func (c *comparison) compareBundle(was, now *catalog.Bundle) {
	const remedy = `restore it, and publish the change as a re-release with "purser bundle rerelease" and "purser catalog rerelease"`
	var what []string
	switch {
	case was.Err != nil || now.Err != nil:
	case was.Version.Compare(now.Version) != 0:
		what = append(what, fmt.Sprintf("its version changes from %s to %s", was.Version, now.Version))
	case !slices.Equal(was.Version.Semver.Build, now.Version.Semver.Build): // metadata that is not a release has no order
		what = append(what, fmt.Sprintf("its version changes from %s to %s", was.Version.Semver, now.Version.Semver))
	}
	if was.Image != now.Image {
		what = append(what, fmt.Sprintf("its image changes from %q to %q", was.Image, now.Image))
	}
	if len(what) == 0 {
		return
	}
	c.changes.ChangedBundles = append(c.changes.ChangedBundles, now.Name)
	f := c.report(bundleChanged, now.Pos, now.Name,
		fmt.Sprintf("%q is already published, but %s", now.Name, strings.Join(what, " and ")), remedy)
	_, digest, pinned := strings.Cut(was.Image, "@")
	if pinned && strings.HasSuffix(now.Image, "@"+digest) && was.Image != now.Image && len(what) == 1 {
		f.Severity, f.Remedy = diag.Note, "the content is the same; notify the users who mirror it"
	}
}

// brief lists items in a length that can be read.
func brief(items []string) string { return phrase.Few(items, 8) }
