package resolution

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/requirement"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/internal/text/suggest"
)

// entry is a bundle in a channel.
type entry struct {
	*catalog.Entry
	channel string
}

func (c *Catalog) operator(e entry) *Operator {
	return &Operator{Bundle: e.Bundle, Properties: c.Content.properties(e.Bundle), Catalog: c, Channel: e.channel, replaces: e.Replaces}
}

// Providers returns the bundles that meet r, in the order in which OLM tries them when no installed CSV does. own is
// the catalog of the bundle that has the requirement, or nil. A bundle that is in several channels is there once for
// each. Bundles with the property olm.deprecated are left out, since OLM never selects them.
//
// evaluated is false if other bundles may pass a CEL rule, or be in a catalog whose content is not known.
func Providers(r requirement.Requirement, own *Catalog, catalogs []*Catalog) (providers []*Operator, evaluated bool) {
	evaluated = true
	for _, c := range byPreference(catalogs, own, "") {
		found := c.Content.providers(r)
		evaluated = evaluated && found.evaluated
		for _, e := range found.entries {
			providers = append(providers, c.operator(e))
		}
	}
	return providers, evaluated
}

// byPreference orders catalogs for a requirement of a bundle from own, in a namespace.
func byPreference(catalogs []*Catalog, own *Catalog, namespace string) []*Catalog {
	return slices.SortedStableFunc(slices.Values(catalogs), func(a, b *Catalog) int {
		return cmp.Or(
			trueFirst(a == own, b == own),
			cmp.Compare(b.Priority, a.Priority),
			trueFirst(a.Namespace == namespace, b.Namespace == namespace),
			strings.Compare(a.Name, b.Name),
		)
	})
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// compareChannels puts default channels before all others, and then goes by package and by name.
func compareChannels(a, b *channel) int {
	return cmp.Or(
		trueFirst(a.Name == a.pkg.DefaultChannel, b.Name == b.pkg.DefaultChannel),
		strings.Compare(a.pkg.Name, b.pkg.Name),
		strings.Compare(a.Name, b.Name),
	)
}

// subscriptionCandidates returns what sub may get from its catalog, best first. It fails as OLM does,
// even if the operator is installed and needs nothing.
func subscriptionCandidates(sub *Subscription, from *Catalog, installed *catalog.Bundle) ([]entry, *Failure) {
	channels, failure := channelsOf(sub, from)
	if failure != nil {
		return nil, failure
	}
	var entries []entry
	for _, c := range channels {
		if installed == nil && sub.StartingCSV != "" {
			if e := c.entries[sub.StartingCSV]; e != nil {
				entries = append(entries, entry{e, c.Name})
			}
			continue
		}
		if c.problem != "" {
			return nil, new(c.failure(from))
		}
		candidates := c.graph.Successors(installed)
		if installed == nil {
			candidates = c.graph.Candidates()
		}
		for _, e := range candidates {
			entries = append(entries, entry{e, c.Name})
		}
	}
	if i := slices.IndexFunc(channels, func(c *channel) bool { return c.entries[sub.Planned] != nil }); i >= 0 {
		planned := entry{channels[i].entries[sub.Planned], channels[i].Name}
		entries = slices.Insert(slices.DeleteFunc(entries, func(e entry) bool { return e == planned }), 0, planned)
	}
	if installed == nil && len(entries) == 0 && sub.StartingCSV == "" {
		return nil, &Failure{Cause: Deprecated,
			Message: fmt.Sprintf("Subscription %s has nothing to install, as the bundles in %s of package %s have the "+
				"property olm.deprecated", sub.Name, channelWords(sub), sub.Package),
			Remedy: "subscribe to a channel that offers a bundle without that property, or delete the Subscription"}
	}
	if installed == nil && len(entries) == 0 {
		var names []string
		for _, c := range channels {
			for _, e := range c.Entries {
				names = append(names, e.Name)
			}
		}
		return nil, &Failure{Cause: StartingCSVGone,
			Message: fmt.Sprintf("Subscription %s starts at %s, which is not in %s of package %s in catalog %s%s", sub.Name,
				sub.StartingCSV, channelWords(sub), sub.Package, from, suggest.Hint(sub.StartingCSV, names)),
			Remedy: "remove spec.startingCSV to install the newest bundle, or name one that the channel has"}
	}
	return entries, nil
}

func channelWords(sub *Subscription) string {
	if sub.Channel == "" {
		return "any channel"
	}
	return "channel " + sub.Channel
}

func channelsOf(sub *Subscription, from *Catalog) ([]*channel, *Failure) {
	if from == nil {
		return nil, &Failure{Cause: CatalogGone,
			Message: fmt.Sprintf("Subscription %s uses catalog %s, which does not exist or is not visible from its namespace",
				sub.Name, qualified(sub.SourceNamespace, sub.Source)),
			Remedy: "restore the CatalogSource, or set spec.source and spec.sourceNamespace to a visible one that has the package"}
	}
	channels := from.Content.channels(from.Content.Package(sub.Package))
	if len(channels) == 0 {
		var names []string
		for _, p := range from.Content.Packages {
			names = append(names, p.Name)
		}
		return nil, &Failure{Cause: PackageGone,
			Message: fmt.Sprintf("Subscription %s asks for package %s, which is not in catalog %s%s", sub.Name, sub.Package,
				from, suggest.Hint(sub.Package, names)),
			Remedy: "point the Subscription at a catalog that has the package, or delete it; " +
				"an installed operator then keeps running, without upgrades"}
	}
	if sub.Channel == "" {
		return channels, nil
	}
	names := make([]string, len(channels))
	for i, c := range channels {
		if c.Name == sub.Channel {
			return channels[i : i+1], nil
		}
		names[i] = c.Name
	}
	return nil, &Failure{Cause: ChannelGone,
		Message: fmt.Sprintf("Subscription %s follows channel %s of package %s, which is not in catalog %s", sub.Name,
			sub.Channel, sub.Package, from),
		Remedy: "set spec.channel to one that the catalog has: " + phrase.Few(names, 8)}
}

func (c *channel) failure(from *Catalog) Failure {
	return Failure{Cause: InvalidChannel,
		Message: fmt.Sprintf("channel %s of package %s in catalog %s %s, so OLM cannot order its bundles", c.Name, c.pkg.Name,
			from, c.problem),
		Remedy: `ask the catalog's publisher to correct the channel; "purser catalog validate" says how`}
}
