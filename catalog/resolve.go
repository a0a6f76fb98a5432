package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/internal/text/suggest"
)

// Source is a catalog that a request may be resolved from.
type Source struct {
	Name     string
	Priority int32 // the highest wins, whatever the versions
	Catalog  *Catalog
}

// Resolution is the answer to a [Request].
type Resolution struct {
	// Next is the bundle to install or upgrade to, or the installed one if it stays.
	Next *Bundle
	// Source names the catalog that decided. It is empty if there was none.
	Source string
	// Path is Next and every upgrade after it. It is empty if the installed bundle stays.
	Path []*Bundle
	// Blocked is set if Path ends because the following upgrade would fail.
	Blocked error
	// Losers are the package's other bundles, by catalog and from the highest down.
	Losers []Loser
}

// Loser is a bundle that was not chosen.
type Loser struct {
	Source string
	Bundle *Bundle
	Reason string
}

// Failure is the cause of a [ResolveError].
type Failure string

// The causes.
const (
	UnknownPackage  Failure = "UnknownPackage"
	UnknownChannel  Failure = "UnknownChannel"
	UnknownVersion  Failure = "UnknownVersion"
	UnknownRelease  Failure = "UnknownRelease" // the version exists, and the pinned release does not
	NotASuccessor   Failure = "NotASuccessor"  // what is asked for exists, but no edge leads to it
	LowerRelease    Failure = "LowerRelease"   // the pinned release is below the installed one
	NoSingleHead    Failure = "NoSingleHead"
	Ambiguous       Failure = "Ambiguous"
	HasDependencies Failure = "HasDependencies"
	Deprecated      Failure = "Deprecated" // OLMv0 never selects a bundle with the property olm.deprecated
)

// ResolveError says why nothing resolves.
type ResolveError struct {
	Failure Failure
	Message string
	// Route, for NotASuccessor, is the shortest series of upgrades to what was
	// asked for, if there is one.
	Route  []*Bundle
	Losers []Loser
}

func (e *ResolveError) Error() string {
	if e == nil {
		return "<nil>"
	}
	return e.Message
}

func failf(failure Failure, format string, args ...any) *ResolveError {
	return &ResolveError{Failure: failure, Message: fmt.Sprintf(format, args...)}
}

// chooser applies one OLM's rules to one catalog's package.
type chooser interface {
	// choose returns nil if the catalog has no candidate.
	choose(installed *Bundle) *Bundle
	// whyNot says why b lost to chosen, the result of choose.
	whyNot(b, chosen, installed *Bundle) string
	// whyNone says why choose returned nil.
	whyNone(installed *Bundle) *ResolveError
}

// offer is a source that has the requested package.
type offer struct {
	Source
	chooser
	pkg *Package
}

func newOffer(req Request, f filter, s Source, p *Package) offer {
	if req.OLM == OLMv0 {
		return offer{s, newV0Chooser(req, p), p}
	}
	return offer{s, newV1Chooser(req, f, p), p}
}

// Resolve says which bundle the request leads to, and why no other does. The
// error is a [*ResolveError], unless [Request.Validate] fails or a source has no catalog.
//
// Under OLMv1 it goes beyond [Graph] in one way: with ReleaseSupport, an edge
// to any release of a version leads to all of them. Under OLMv0 it does not
// resolve dependencies.
func Resolve(req Request, sources ...Source) (*Resolution, error) {
	f, err := req.filter()
	if err != nil {
		return nil, err
	}
	// Taking a catalog away is no reason to disturb what it installed.
	if len(sources) == 0 && req.Installed != nil && (req.Version == "" || f.exact && f.admits(req.Installed)) {
		return &Resolution{Next: req.Installed}, nil
	}
	r := resolver{req: req, sources: sources}
	for _, s := range sources {
		switch p := s.Catalog.Package(req.Package); {
		case s.Catalog == nil: // treating it as empty could install from a catalog of lower priority
			return nil, fmt.Errorf("source %q has no catalog", s.Name)
		case p != nil:
			r.offers = append(r.offers, newOffer(req, f, s, p))
		}
	}
	won, failure := r.step(req.Installed)
	if failure != nil {
		failure.Losers = r.losers(won)
		return nil, failure
	}
	res := &Resolution{Next: won.bundle, Source: won.from.Name, Losers: r.losers(won)}
	res.Path, res.Blocked = r.follow(won.bundle)
	return res, nil
}

type resolver struct {
	req     Request
	sources []Source
	offers  []offer
}

// pick is one catalog's choice.
type pick struct {
	from   *offer
	bundle *Bundle
}

func (r *resolver) comparePicks(a, b pick) int {
	priority := cmp.Compare(a.from.Priority, b.from.Priority)
	if r.req.OLM == OLMv0 || (a.bundle.Deprecation == "") == (b.bundle.Deprecation == "") {
		return priority
	}
	return cmp.Compare(b.bundle.Deprecation, a.bundle.Deprecation) // the empty one wins
}

// step makes one hop. With a failure it still returns the best pick, if there is any.
func (r *resolver) step(installed *Bundle) (pick, *ResolveError) {
	var picks []pick
	for i := range r.offers {
		if b := r.offers[i].choose(installed); b != nil {
			picks = append(picks, pick{&r.offers[i], b})
		}
	}
	if len(picks) == 0 {
		return pick{}, r.whyNone(installed)
	}
	best := slices.MaxFunc(picks, r.comparePicks)
	var tied []string
	for _, p := range picks {
		if r.comparePicks(p, best) == 0 {
			tied = append(tied, p.from.Name)
		}
	}
	slices.Sort(tied)
	switch {
	case len(tied) > 1:
		return best, failf(Ambiguous, "%sfound bundles for %s in multiple catalogs with the same priority %v",
			r.req.upgrading(installed), r.req.subject(), tied)
	case r.req.OLM != OLMv0 && len(best.bundle.Requires) > 0:
		return best, failf(HasDependencies, "bundle %q has a dependency declared via property %q, which OLMv1 does not support",
			best.bundle.Name, best.bundle.Requires[0])
	}
	return best, nil
}

func (r *resolver) follow(next *Bundle) (path []*Bundle, blocked error) {
	at, seen := r.req.Installed, map[string]bool{}
	for at == nil || next.Name != at.Name {
		if at != nil {
			seen[at.Name] = true
		}
		path = append(path, next)
		at = next
		if seen[next.Name] {
			return path, fmt.Errorf("the upgrades come back to %q, and loop forever", next.Name)
		}
		won, failure := r.step(at)
		if failure != nil {
			return path, failure
		}
		next = won.bundle
	}
	return path, nil
}

func (r *resolver) losers(won pick) []Loser {
	var losers []Loser
	for i := range r.offers {
		o := &r.offers[i]
		chosen := o.choose(r.req.Installed)
		for _, b := range slices.Backward(o.pkg.Bundles) {
			switch {
			case b != chosen:
				losers = append(losers, Loser{o.Name, b, o.whyNot(b, chosen, r.req.Installed)})
			case r.comparePicks(pick{o, b}, won) == 0:
			case o.Priority < won.from.Priority:
				losers = append(losers, Loser{o.Name, b, fmt.Sprintf("catalog %s has a higher priority", won.from.Name)})
			default:
				losers = append(losers, Loser{o.Name, b, fmt.Sprintf("deprecated, and the choice of catalog %s is not", won.from.Name)})
			}
		}
	}
	return losers
}

// nearestFirst orders failures by how close the catalog came to an answer.
var nearestFirst = []Failure{LowerRelease, NotASuccessor, UnknownRelease, Deprecated, NoSingleHead, UnknownVersion, UnknownChannel}

func (r *resolver) whyNone(installed *Bundle) *ResolveError {
	if len(r.offers) == 0 {
		return r.unknownPackage(installed)
	}
	failures := make([]*ResolveError, len(r.offers))
	for i, o := range r.offers {
		failures[i] = o.whyNone(installed)
		if len(r.offers) > 1 {
			failures[i].Message += fmt.Sprintf(" (in catalog %s)", o.Name)
		}
	}
	return slices.MinFunc(failures, func(a, b *ResolveError) int {
		return cmp.Or(slices.Index(nearestFirst, a.Failure)-slices.Index(nearestFirst, b.Failure), len(b.Route)-len(a.Route))
	})
}

func (r *resolver) unknownPackage(installed *Bundle) *ResolveError {
	if len(r.sources) == 0 {
		return r.req.noBundles(UnknownPackage, installed, "there is no catalog to choose from")
	}
	var names []string
	for _, s := range r.sources {
		names = append(names, namesOf(s.Catalog.Packages, func(p *Package) string { return p.Name })...)
	}
	return r.req.noBundles(UnknownPackage, installed, suggest.Unknown("package", r.req.Package, names).Error())
}

// upgrading, subject and noBundles give OLMv1's own wording, which people search for and alert on.
func (r Request) upgrading(installed *Bundle) string {
	if installed == nil {
		return ""
	}
	return fmt.Sprintf("error upgrading from currently installed version %q: ", installed.Version.Semver)
}

func (r Request) subject() string {
	text := fmt.Sprintf("package %q", r.Package)
	if r.Version != "" {
		text += fmt.Sprintf(" matching version %q", r.Version)
	}
	return text + r.inChannels()
}

func (r Request) inChannels() string {
	if len(r.Channels) == 0 {
		return ""
	}
	return " in channels [" + strings.Join(r.Channels, " ") + "]"
}

func (r Request) noBundles(failure Failure, installed *Bundle, why string) *ResolveError {
	return failf(failure, "%sno bundles found for %s: %s", r.upgrading(installed), r.subject(), why)
}

func (r Request) unknownChannel(p *Package, name string, installed *Bundle) *ResolveError {
	return r.noBundles(UnknownChannel, installed, suggest.Unknown("channel", name, p.channelNames()).Error())
}
