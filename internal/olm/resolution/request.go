package resolution

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/requirement"
)

// The failures of [ResolveRequest] that are no [Cause].
const (
	NotEvaluated catalog.Failure = "NotEvaluated" // the answer depends on a CEL rule
	LimitReached catalog.Failure = "LimitReached"
)

// Along is what requirements add to the answer to a request.
type Along struct {
	Dependencies []Dependency
	// PassedOver has a sentence for each bundle that OLM would have preferred, had no requirement ruled it out.
	PassedOver []string
}

// Dependency is an operator that comes along.
type Dependency struct {
	Name        string   `json:"name"`
	Package     string   `json:"package"`
	Channel     string   `json:"channel"`
	Source      string   `json:"source"`
	RequiredBy  string   `json:"requiredBy"`
	Requirement string   `json:"requirement"`
	Path        []string `json:"path"` // Name, and each upgrade after it
}

// ResolveRequest is [catalog.Resolve] with requirements, for a Subscription that is alone in its namespace. The sources
// are all the catalogs that it can see, and it names the one that catalog.Resolve decides for.
func ResolveRequest(req catalog.Request, sources ...catalog.Source) (*catalog.Resolution, *Along, error) {
	plain, err := catalog.Resolve(req, sources...)
	if err != nil || plain.Source == "" {
		return plain, nil, err
	}
	sub := Subscription{Name: req.Package, Source: plain.Source, Package: req.Package, Channel: cmp.Or(req.Channels...),
		StartingCSV: req.StartingBundle}
	var ns Namespace
	for _, s := range sources {
		ns.Catalogs = append(ns.Catalogs, &Catalog{Name: s.Name, Priority: int(s.Priority), Content: NewContent(s.Catalog)})
	}
	if b := req.Installed; b != nil {
		properties := requirement.Parse(b.Properties())
		properties.Package, properties.Version = req.Package, &b.Version.Semver
		sub.Installed, ns.Installed = b.Name, []*Operator{{Bundle: b, Properties: properties}}
	}
	ns.Subscriptions = []Subscription{sub}
	outcome := Resolve(ns)
	failure := outcome.err()
	if failure != nil && len(outcome.Plans) == 0 {
		return nil, nil, failure
	}
	res := &catalog.Resolution{Next: req.Installed, Source: plain.Source}
	holds := outcome.Held
	for _, step := range outcome.Path(sub.Name) {
		res.Path = append(res.Path, step.Bundle)
		if step.PassedOver != nil {
			holds = append(holds, *step.PassedOver)
		}
	}
	if len(res.Path) > 0 {
		res.Next = res.Path[0]
	}
	if failure != nil {
		res.Blocked = failure
	} else if outcome.Loop != nil {
		res.Blocked = errors.New("the upgrades loop forever through " + strings.Join(outcome.Loop, ", "))
	}
	res.Losers = plain.Losers
	if res.Next.Name != plain.Next.Name {
		res.Losers = losersToRequirements(req, plain, res.Next)
	}
	return res, outcome.along(holds), nil
}

func (o *Outcome) err() *catalog.ResolveError {
	switch {
	case len(o.Failures) > 0:
		f := o.Failures[0]
		return &catalog.ResolveError{Failure: catalog.Failure(f.Cause), Message: f.Message + "; " + f.Remedy}
	case o.Unknown == nil:
		return nil
	case o.Unknown.Limit:
		return &catalog.ResolveError{Failure: LimitReached, Message: o.Unknown.Message}
	}
	return &catalog.ResolveError{Failure: NotEvaluated, Message: "the answer is not known: " + o.Unknown.Message}
}

// losersToRequirements corrects the reasons of the bundles that come before next in OLM's order.
func losersToRequirements(req catalog.Request, plain *catalog.Resolution, next *catalog.Bundle) []catalog.Loser {
	const unmet = "its requirements cannot be met"
	losers := []catalog.Loser{{Source: plain.Source, Bundle: plain.Next, Reason: unmet}}
	for _, l := range plain.Losers {
		if l.Source == plain.Source && l.Bundle.Name == next.Name {
			continue
		}
		if l.Source == plain.Source && req.Installed != nil && strings.HasSuffix(l.Reason, " "+plain.Next.Name) {
			l.Reason = "further from the head than " + next.Name + ", or " + unmet
		}
		losers = append(losers, l)
	}
	return losers
}

func (o *Outcome) along(holds []Hold) *Along {
	along := &Along{}
	for _, hold := range holds {
		if text := fmt.Sprintf("%s, because %s", hold.Wanted.Name, hold.Message); !slices.Contains(along.PassedOver, text) {
			along.PassedOver = append(along.PassedOver, text)
		}
	}
	for _, step := range append(slices.Concat(o.Plans...), o.Missing...) {
		if step.RequiredBy == "" {
			continue
		}
		d := Dependency{Name: step.Name, Package: step.Package, Channel: step.Channel, Source: step.Catalog.Name,
			RequiredBy: step.RequiredBy, Requirement: step.Requirement.String(), Path: []string{step.Name}}
		for i, later := range o.Path(step.Subscription) {
			if i > 0 {
				d.Path = append(d.Path, later.Name)
			}
		}
		along.Dependencies = append(along.Dependencies, d)
	}
	return along
}
