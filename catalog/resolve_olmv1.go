package catalog

import (
	"cmp"
	"slices"

	"github.com/purser/purser/release"
)

// v1Chooser chooses as OLMv1 does: the best candidate that the installed bundle may move to.
type v1Chooser struct {
	req    Request
	filter filter
	pkg    *Package

	// entries are those of the requested channels, best bundle first.
	entries []*Entry
	listed  map[*Bundle][]*Entry
	// candidates are the listed bundles that the filter admits, best first.
	candidates []*Bundle
	byVersion  map[string][]*Bundle // candidates, by version alone
	successors successors           // of entries, by the bundle that they lead to
}

func newV1Chooser(req Request, f filter, p *Package) *v1Chooser {
	c := &v1Chooser{req: req, filter: f, pkg: p, listed: map[*Bundle][]*Entry{}, byVersion: map[string][]*Bundle{}}
	for _, channel := range p.Channels {
		if len(req.Channels) == 0 || slices.Contains(req.Channels, channel.Name) {
			c.entries = append(c.entries, channel.Entries...)
		}
	}
	c.entries = slices.DeleteFunc(c.entries, func(e *Entry) bool { return !e.versioned() })
	slices.SortStableFunc(c.entries, func(a, b *Entry) int { return c.rank(a.Bundle, b.Bundle) })
	for _, e := range c.entries {
		if b := e.Bundle; c.listed[b] == nil && f.admits(b) {
			c.candidates = append(c.candidates, b)
			c.byVersion[versionOf(b)] = append(c.byVersion[versionOf(b)], b)
		}
		c.listed[e.Bundle] = append(c.listed[e.Bundle], e)
	}
	targets := map[*Entry]*Bundle{}
	for _, e := range c.entries {
		targets[e] = c.target(e)
	}
	leading := slices.DeleteFunc(slices.Clone(c.entries), func(e *Entry) bool { return targets[e] == nil })
	slices.SortStableFunc(leading, func(a, b *Entry) int { return c.rank(targets[a], targets[b]) })
	c.successors = newSuccessors(leading)
	return c
}

func versionOf(b *Bundle) string { return b.Version.Base().String() }

// version is b's position in the order that the gate selects.
func (c *v1Chooser) version(b *Bundle) release.Version {
	if c.req.ReleaseSupport {
		return b.Version
	}
	return withoutReleaseField(b.Version)
}

// prefer is positive if OLMv1 prefers a to b, and zero for a tie.
func (c *v1Chooser) prefer(a, b *Bundle) int {
	return compareOLMv1(&Bundle{Version: c.version(a), Deprecation: a.Deprecation},
		&Bundle{Version: c.version(b), Deprecation: b.Deprecation})
}

// rank sorts the best first. Upstream leaves a tie to the order of loading; we give it to the higher release.
func (c *v1Chooser) rank(a, b *Bundle) int {
	return cmp.Or(c.prefer(b, a), b.Version.Compare(a.Version), cmp.Compare(b.Name, a.Name))
}

// target returns the candidate that the edges of e lead to, or nil.
func (c *v1Chooser) target(e *Entry) *Bundle {
	releases := c.byVersion[versionOf(e.Bundle)]
	switch {
	case c.req.ReleaseSupport && len(releases) > 0:
		return releases[0]
	case slices.Contains(releases, e.Bundle):
		return e.Bundle
	}
	return nil
}

// sameVersion reports whether the installed bundle needs no edge to move to b.
func (c *v1Chooser) sameVersion(b, installed *Bundle) bool {
	if c.req.ReleaseSupport {
		return b.Version.Semver.EQ(installed.Version.Semver)
	}
	return c.version(b).Compare(c.version(installed)) == 0
}

// lowers reports whether b is a lower release that the installed bundle must not move to.
func (c *v1Chooser) lowers(b, installed *Bundle) bool {
	allowed := c.filter.pinned && c.req.SelfCertified
	return installed != nil && !allowed && c.sameVersion(b, installed) && b.Version.Compare(installed.Version) < 0
}

func (c *v1Chooser) choose(installed *Bundle) *Bundle {
	if installed == nil {
		return cmp.Or(c.candidates...)
	}
	best := c.bestMove(installed)
	if stays := c.installedCandidate(installed); stays != nil && (best == nil || c.prefer(stays, best) >= 0) {
		return stays
	}
	return best
}

func (c *v1Chooser) bestMove(installed *Bundle) (best *Bundle) {
	open := func(b *Bundle) bool { return !c.lowers(b, installed) }
	if c.req.SelfCertified {
		return firstWhere(c.candidates, open)
	}
	e := c.successors.first(installed)
	if e != nil && c.sameVersion(e.Bundle, installed) {
		// The index gives one answer only, and the installed version is dealt with below.
		e = firstWhere(c.successors.entries, func(e *Entry) bool { return !c.sameVersion(e.Bundle, installed) && e.Succeeds(installed) })
	}
	if e != nil {
		best = c.target(e)
	}
	sibling := firstWhere(c.byVersion[versionOf(installed)], func(b *Bundle) bool { return c.sameVersion(b, installed) && open(b) })
	if sibling != nil && (best == nil || c.rank(sibling, best) < 0) {
		return sibling
	}
	return best
}

// installedCandidate returns the installed bundle if it is a candidate. It remains one
// after it is withdrawn, for as long as another release of its version is.
func (c *v1Chooser) installedCandidate(installed *Bundle) *Bundle {
	releases := c.byVersion[versionOf(installed)]
	if b := firstWhere(releases, func(b *Bundle) bool { return b.Name == installed.Name }); b != nil {
		return b
	}
	if c.filter.admits(installed) && slices.ContainsFunc(releases, func(b *Bundle) bool { return c.sameVersion(b, installed) }) {
		return cmp.Or(firstWhere(c.pkg.Releases(installed.Version), func(b *Bundle) bool { return b.Name == installed.Name }), installed)
	}
	return nil
}

func firstWhere[T any](items []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return nil
}

// reachedWith returns the listed bundles that an edge to b leads to, best first.
func (c *v1Chooser) reachedWith(b *Bundle) []*Bundle {
	if !c.req.ReleaseSupport {
		return []*Bundle{b}
	}
	releases := slices.DeleteFunc(slices.Clone(c.pkg.Releases(b.Version)), func(b *Bundle) bool { return c.listed[b] == nil })
	slices.SortFunc(releases, c.rank)
	return releases
}

// reachable reports whether one upgrade can take the installed bundle to b.
func (c *v1Chooser) reachable(b, installed *Bundle) bool {
	return installed == nil || c.req.SelfCertified || c.sameVersion(b, installed) ||
		slices.ContainsFunc(c.reachedWith(b), func(b *Bundle) bool {
			return slices.ContainsFunc(c.listed[b], func(e *Entry) bool { return e.Succeeds(installed) })
		})
}
