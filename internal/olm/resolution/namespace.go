// Package resolution predicts what OLMv0 does with a namespace: which bundles it selects for the Subscriptions and
// their requirements, round after round, or why it selects none. It adds requirements to the successor rule of
// package catalog.
//
// A round is one run of OLM's resolver and the InstallPlan that follows. Start with [Resolve], or with
// [Providers] for just the order in which OLM tries the bundles that meet a requirement.
package resolution

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/requirement"
)

// Namespace is everything that OLM resolves together.
type Namespace struct {
	Name string
	// Catalogs are all that the namespace can see.
	Catalogs      []*Catalog
	Subscriptions []Subscription
	Installed     []*Operator
}

// Catalog is a CatalogSource.
type Catalog struct {
	Namespace, Name string
	Priority        int
	// Content is nil if it is not known. An answer that it could change is then [Outcome.Unknown].
	Content *Content
}

// String gives "NAMESPACE/NAME", or the name alone.
func (c *Catalog) String() string { return qualified(c.Namespace, c.Name) }

func qualified(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "/" + name
}

// Subscription asks for a package from one catalog.
type Subscription struct {
	Name                    string
	Source, SourceNamespace string
	Package                 string
	Channel                 string // empty means all channels
	StartingCSV             string
	// Installed names its CSV, which need not exist any more.
	Installed string
	// Planned names the CSV of an InstallPlan that OLM waits for, whatever the catalog has gained since.
	Planned string
}

func (s *Subscription) uses(c *Catalog) bool {
	return c.Name == s.Source && c.Namespace == s.SourceNamespace
}

// Operator is an installed CSV, or a bundle in one channel of one catalog.
type Operator struct {
	// Bundle needs only a name and a version for an installed CSV.
	*catalog.Bundle
	Properties *requirement.Bundle
	// Catalog is nil for a CSV that was there before the first round.
	Catalog *Catalog
	Channel string

	replaces string // as its channel says
}

// Operator returns the installed CSV of that name, or nil.
func (ns *Namespace) Operator(name string) *Operator {
	i := slices.IndexFunc(ns.Installed, func(o *Operator) bool { return o.Name == name })
	if i < 0 {
		return nil
	}
	return ns.Installed[i]
}

// CatalogOf returns the catalog that sub names, or nil if the namespace cannot see it.
func (ns *Namespace) CatalogOf(sub *Subscription) *Catalog {
	i := slices.IndexFunc(ns.Catalogs, sub.uses)
	if i < 0 {
		return nil
	}
	return ns.Catalogs[i]
}

// Names returns the names of the installed CSVs, sorted. It is never nil.
func (ns *Namespace) Names() []string {
	names := make([]string, len(ns.Installed))
	for i, o := range ns.Installed {
		names[i] = o.Name
	}
	slices.Sort(names)
	return names
}

// Step is one CSV of an InstallPlan, for one Subscription.
type Step struct {
	*Operator
	// Subscription is the name of the one that gets the CSV. For a dependency, OLM creates it.
	Subscription string
	// From is the CSV that is replaced, or nil.
	From *Operator
	// RequiredBy is set for a dependency: it names the bundle that asked for it, and Requirement says for what.
	RequiredBy  string
	Requirement *requirement.Requirement
	// PassedOver is set if the Subscription would rather have had another bundle.
	PassedOver *Hold
}

// After returns the namespace as a successful InstallPlan leaves it.
func (ns Namespace) After(plan []Step) Namespace {
	installed := make(map[string]*Operator, len(ns.Installed))
	for _, o := range ns.Installed {
		installed[o.Name] = o
	}
	ns.Subscriptions = slices.Clone(ns.Subscriptions)
	byPackage := subscriptionsByPackage(ns.Subscriptions)
	var created []Subscription
	for _, step := range plan {
		if step.From != nil {
			delete(installed, step.From.Name)
		}
		installed[step.Name] = step.Operator
		subs := subscribers(byPackage, step.Operator)
		for _, sub := range subs {
			sub.Installed, sub.Planned = step.Name, ""
		}
		if len(subs) == 0 {
			created = append(created, Subscription{
				Name: step.Subscription, Source: step.Catalog.Name, SourceNamespace: step.Catalog.Namespace,
				Package: step.Package, Channel: step.Channel, StartingCSV: step.Name, Installed: step.Name,
			})
		}
	}
	ns.Subscriptions = append(ns.Subscriptions, created...)
	ns.Installed = slices.SortedFunc(maps.Values(installed), func(a, b *Operator) int { return cmp.Compare(a.Name, b.Name) })
	return ns
}

func subscriptionsByPackage(subs []Subscription) map[string][]*Subscription {
	byPackage := make(map[string][]*Subscription, len(subs))
	for i := range subs {
		byPackage[subs[i].Package] = append(byPackage[subs[i].Package], &subs[i])
	}
	return byPackage
}

// subscribers returns the Subscriptions that OLM credits with a selected bundle, whatever it was selected for.
func subscribers(byPackage map[string][]*Subscription, o *Operator) []*Subscription {
	return slices.DeleteFunc(slices.Clone(byPackage[o.Package]), func(sub *Subscription) bool {
		return !sub.uses(o.Catalog) || sub.Channel != "" && sub.Channel != o.Channel
	})
}

// generatedName is the name of the Subscription that OLM creates for a dependency.
func generatedName(o *Operator) string {
	return strings.Join([]string{o.Package, o.Channel, o.Catalog.Name, o.Catalog.Namespace}, "-")
}
