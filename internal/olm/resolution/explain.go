package resolution

import (
	"fmt"

	"github.com/purser/purser/internal/olm/requirement"
)

// Cause is the kind of a [Failure].
type Cause string

// The causes.
const (
	CatalogGone        Cause = "CatalogGone"
	PackageGone        Cause = "PackageGone"
	ChannelGone        Cause = "ChannelGone"
	StartingCSVGone    Cause = "StartingCSVGone"
	InvalidChannel     Cause = "InvalidChannel"
	InvalidRequirement Cause = "InvalidRequirement"
	UnmetRequirement   Cause = "UnmetRequirement"
	LostSubscription   Cause = "LostSubscription" // a CSV with no Subscription is in the way of a Subscription
	Deprecated         Cause = "Deprecated"
	Conflict           Cause = "Conflict"
)

// Failure is one reason why OLM finds no answer, or passes over a bundle.
type Failure struct {
	Cause Cause
	// Subscription and CSV name the Subscription and the installed CSV that are most to blame. Either may be empty.
	Subscription, CSV string
	// Involved names every Subscription that has a part in a conflict.
	Involved        []string
	Message, Remedy string
}

// clash is the point at which a search could not go on.
type clash struct {
	problem  *problem
	choice   *choice
	ownerFor *choice // why the owner of a requirement was selected
	// candidate is nil if the choice has none. If slot is nil, it is deprecated.
	candidate *node
	slot      *slot
	holder    *node
	holderFor *choice
}

func (c *clash) explain() Failure {
	f := Failure{Cause: Conflict}
	switch {
	case c.candidate == nil:
		f = c.unmet()
	case c.slot == nil:
		f.Cause = Deprecated
		f.Message = c.subject() + " has the property olm.deprecated, so OLM never selects it, even if it is installed"
		f.Remedy = "subscribe to a channel that offers a bundle without that property, or uninstall the operator"
	case c.holder == c.candidate:
		f.Message = fmt.Sprintf("%s lists %s twice, so OLM takes it to conflict with itself", c.subject(), c.slot)
		f.Remedy = "ask the catalog's publisher to remove the repeated olm.gvk property"
	case c.choice.subscription != nil && c.holderFor.keepsCSV() && c.sameOperator():
		return c.lostSubscription()
	case c.choice.owner != nil && c.slot.pkg != "":
		f.Message = fmt.Sprintf("%s, which %s does not meet", c.demand(), describe(c.holder, c.holderFor))
		if c.choice.requirement.Kind != requirement.Package {
			f.Message += ", and a namespace can have only one bundle of package " + c.slot.pkg
		}
		f.Remedy = fmt.Sprintf("choose channels of %s and %s whose versions fit together", packageOf(c.choice.owner), c.slot.pkg)
		if c.holder == c.choice.owner {
			f.Message = c.demand() + ", which another bundle of its own package provides, and a namespace can have only one of the two"
			f.Remedy = "ask the catalog's publisher to correct the requirement"
		}
	default:
		f.Message = fmt.Sprintf("%s and %s both %s, which only one operator in a namespace may do",
			c.subject(), describe(c.holder, c.holderFor), c.slot.verb())
		f.Remedy = "keep only one of the two in this namespace, or choose a channel in which they do not conflict"
	}
	for _, cause := range []*choice{c.holderFor, c.ownerFor, c.choice} {
		if cause != nil && cause.subscription != nil {
			f.Subscription = cause.subscription.Name
			f.Involved = append(f.Involved, f.Subscription)
		}
	}
	for _, n := range []*node{c.holder, c.candidate, c.choice.owner} {
		if n != nil && n.installed {
			f.CSV = n.Name
		}
	}
	return f
}

func (c *choice) keepsCSV() bool { return c.subscription == nil && c.owner == nil }

// sameOperator takes a CSV whose package is not recorded for the operator whose API it has.
func (c *clash) sameOperator() bool {
	return c.slot.pkg != "" || c.holder.Properties.Package == ""
}

func (c *clash) lostSubscription() Failure {
	sub, csv := c.choice.subscription.Name, c.holder.Name
	return Failure{
		Cause: LostSubscription, Subscription: sub, CSV: csv,
		Message: fmt.Sprintf("the CSV %s is installed, but Subscription %s does not name it in status.installedCSV, so OLM "+
			"must keep it and also install %s, and both %s", csv, sub, c.candidate.Name, c.slot.verb()),
		Remedy: fmt.Sprintf("delete Subscription %s and the CSV, then create the Subscription again, with startingCSV %s if the "+
			"channel still has it; custom resources stay, but the operator is down in between", sub, csv),
	}
}

func (c *clash) unmet() Failure {
	f := Failure{
		Cause:   UnmetRequirement,
		Message: c.demand() + ", which no operator in the namespace and no catalog that it can see provides",
		Remedy:  "add a catalog that provides it, or choose a channel of " + packageOf(c.choice.owner) + " that does not need it",
	}
	if c.choice.requirement.Kind == requirement.All {
		f.Message += "; OLM wants one bundle that passes all the parts"
	}
	for _, from := range c.problem.ns.Catalogs {
		example := from.Content.providers(*c.choice.requirement).example
		if example == nil {
			continue
		}
		f.Remedy = "ask the publisher to put a provider on a channel's replaces chain, or " + f.Remedy
		why := "are skipped or off their channel's replaces chain"
		if from.Content.properties(example).Deprecated {
			why = "have the property olm.deprecated"
		}
		f.Message = fmt.Sprintf("%s; %s in catalog %s provides it, but OLM ignores bundles that %s", c.demand(), example.Name, from, why)
		break
	}
	return f
}

// demand words a choice that is a requirement.
func (c *clash) demand() string {
	owner := c.choice.owner.Name
	if c.ownerFor.subscription == nil {
		owner = describe(c.choice.owner, c.ownerFor)
	}
	return fmt.Sprintf("%s requires %s", owner, c.choice.requirement)
}

func (c *clash) subject() string { return describe(c.candidate, c.choice) }

// describe names a candidate, with the reason for selecting it.
func describe(n *node, reason *choice) string {
	switch {
	case reason.subscription != nil:
		return fmt.Sprintf("%s (for Subscription %s)", n.Name, reason.subscription.Name)
	case reason.owner != nil && n.doubt != nil:
		return fmt.Sprintf("whatever %s requires for %s", reason.owner.Name, reason.requirement)
	case reason.owner != nil:
		return fmt.Sprintf("%s (required by %s)", n.Name, reason.owner.Name)
	}
	return n.Name + " (installed, with no Subscription)"
}

func packageOf(n *node) string {
	if n.Properties.Package == "" {
		return n.Name
	}
	return n.Properties.Package
}

func (s *slot) String() string {
	switch {
	case s.pkg != "":
		return "package " + s.pkg
	case s.csv != "":
		return s.csv
	}
	return "API " + requirement.APIName(s.api)
}

func (s *slot) verb() string {
	switch {
	case s.pkg != "":
		return "belong to " + s.String()
	case s.csv != "":
		return "stand for the installed " + s.String()
	}
	return "provide " + s.String()
}

func invalidRequirement(n *node) Failure {
	f := Failure{Cause: InvalidRequirement, Remedy: "ask the catalog's publisher to correct the property"}
	where := "in catalog " + fmt.Sprint(n.Catalog)
	if n.installed {
		where, f.CSV = "which is installed", n.Name
		f.Remedy = "correct the property in the CSV's annotation operatorframework.io/properties"
	}
	f.Message = fmt.Sprintf("%s, %s, has a requirement that OLM cannot read, so it stops even if it would not choose that bundle: %v",
		n.Name, where, n.Properties.Invalid[0])
	return f
}
