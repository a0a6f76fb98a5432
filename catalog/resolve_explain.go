package catalog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/blang/semver/v4"
)

func (c *v1Chooser) whyNot(b, chosen, installed *Bundle) string {
	switch {
	case b.Err != nil:
		return b.Err.Error()
	case c.listed[b] == nil && len(c.req.Channels) == 0:
		return "in no channel"
	case c.listed[b] == nil:
		return "not" + c.req.inChannels()
	case !c.filter.inRange(b):
		return fmt.Sprintf("does not match version %q", c.req.Version)
	case !c.filter.admits(b):
		return fmt.Sprintf("not the pinned release %q", c.filter.pin)
	case c.lowers(b, installed):
		return "a lower release than the installed " + installed.Name
	case !c.reachable(b, installed):
		return "not a successor of " + installed.Name
	case b.Deprecation != "" && chosen.Deprecation == "":
		return "deprecated"
	case b.Version.Semver.LT(chosen.Version.Semver):
		return "a lower version than " + chosen.Name
	case c.prefer(b, chosen) < 0:
		return "a lower release than " + chosen.Name
	case !c.req.ReleaseSupport && b.Version.Compare(chosen.Version) != 0:
		return "ties with " + chosen.Name + " while BundleReleaseSupport is off"
	}
	return "ties with " + chosen.Name
}

func (c *v1Chooser) whyNone(installed *Bundle) *ResolveError {
	req := c.req
	var listed, inRange []*Bundle // ascending
	for _, b := range c.pkg.Bundles {
		if c.listed[b] == nil {
			continue
		}
		listed = append(listed, b)
		if c.filter.inRange(b) {
			inRange = append(inRange, b)
		}
	}
	unknown := slices.IndexFunc(req.Channels, func(name string) bool { return c.pkg.Channel(name) == nil })
	switch {
	case len(inRange) == 0 && unknown >= 0:
		return req.unknownChannel(c.pkg, req.Channels[unknown], installed)
	case len(listed) == 0:
		return req.noBundles(UnknownVersion, installed, "no channel entry has a bundle with a valid version")
	case len(inRange) == 0 && c.excludedPrerelease(listed) != nil:
		b := c.excludedPrerelease(listed)
		return req.noBundles(UnknownVersion, installed, fmt.Sprintf("%s is a pre-release, which matches only a range that "+
			"names a pre-release, such as \">=%d.%d.%d-0\"; %s%s", versionOf(b), b.Version.Semver.Major, b.Version.Semver.Minor,
			b.Version.Semver.Patch, describeVersions(listed), c.elsewhere()))
	case len(inRange) == 0:
		return req.noBundles(UnknownVersion, installed, "there is no such version; "+describeVersions(listed)+c.elsewhere())
	case len(c.candidates) == 0:
		return failf(UnknownRelease, "release %q of version %s of package %q does not exist%s; the releases that exist are %s%s",
			c.filter.pin, versionOf(inRange[0]), req.Package, req.inChannels(), describeReleases(inRange), c.elsewhere())
	case c.lowers(c.candidates[0], installed):
		return failf(LowerRelease, "release %q of version %s of package %q is lower than the installed release %q; "+
			"moving down needs upgradeConstraintPolicy SelfCertified", c.filter.pin, versionOf(installed), req.Package, pinOf(installed))
	case req.Version == "":
		return req.noBundles(NotASuccessor, installed,
			fmt.Sprintf("the installed %s is not among the entries, and none is a successor of it", installed.Name))
	}
	return c.notASuccessor(installed)
}

// excludedPrerelease returns the highest of the bundles that the range leaves out only for being a pre-release, or nil.
func (c *v1Chooser) excludedPrerelease(ascending []*Bundle) *Bundle {
	versions := *c.filter.versions
	versions.IncludePrerelease = true
	withPrereleases := filter{versions: &versions}
	for _, b := range slices.Backward(ascending) {
		if len(b.Version.Semver.Pre) == 0 {
			continue
		}
		final := *b
		final.Version.Semver.Pre = nil
		if withPrereleases.inRange(b) || c.filter.inRange(&final) {
			return b
		}
	}
	return nil
}

func (c *v1Chooser) notASuccessor(installed *Bundle) *ResolveError {
	route, wanted := c.route(installed), c.candidates[0]
	advice := "no upgrade path leads to it, and only upgradeConstraintPolicy SelfCertified ignores that"
	if len(route) > 0 {
		names, versions := []string{installed.Name}, []string{}
		for _, b := range route {
			names, versions = append(names, b.Name), append(versions, c.pinFor(b))
		}
		wanted = route[len(route)-1]
		advice = fmt.Sprintf("the path is %s; ask for the versions %s in turn", strings.Join(shorten(names), " -> "),
			strings.Join(shorten(versions), ", "))
	}
	err := failf(NotASuccessor, "%sversion %s of package %q exists%s, but is not a direct successor of %s: %s",
		c.req.upgrading(installed), c.pinFor(wanted), c.req.Package, c.req.inChannels(), installed.Name, advice)
	err.Route = route
	return err
}

// pinFor returns the value of version that asks for b.
func (c *v1Chooser) pinFor(b *Bundle) string {
	if c.req.ReleaseSupport {
		return b.Version.String()
	}
	return versionOf(b)
}

// route searches breadth first for the fewest upgrades that end on a candidate.
func (c *v1Chooser) route(installed *Bundle) []*Bundle {
	type way struct {
		*Entry
		contains semver.Range
	}
	var unused []way
	for _, e := range c.entries {
		unused = append(unused, way{e, e.skipRange()})
	}
	previous := map[*Bundle]*Bundle{}
	for queue := []*Bundle{installed}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		if at != installed && c.filter.admits(at) && !c.lowers(at, installed) {
			var route []*Bundle
			for ; at != installed; at = previous[at] {
				route = append(route, at)
			}
			slices.Reverse(route)
			return route
		}
		unused = slices.DeleteFunc(unused, func(w way) bool {
			if !w.names(at.Name) && (w.contains == nil || !w.contains(at.Version.Semver)) &&
				(at != installed || !c.sameVersion(w.Bundle, at)) {
				return false
			}
			for _, b := range c.reachedWith(w.Bundle) {
				if previous[b] == nil && b.Name != installed.Name && !c.lowers(b, at) {
					previous[b], queue = at, append(queue, b)
				}
			}
			return true
		})
	}
	return nil
}

// elsewhere points to other channels that have what was asked for.
func (c *v1Chooser) elsewhere() string {
	var names []string
	for _, channel := range c.pkg.Channels {
		if slices.ContainsFunc(channel.Entries, func(e *Entry) bool { return e.versioned() && c.filter.admits(e.Bundle) }) {
			names = append(names, channel.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "; it is in channels [" + strings.Join(shorten(names), " ") + "]"
}

func describeVersions(bundles []*Bundle) string {
	return "the versions are " + strings.Join(shorten(slices.Compact(namesOf(bundles, versionOf))), ", ")
}

func describeReleases(bundles []*Bundle) string {
	releases := make([]string, len(bundles))
	for i, b := range bundles {
		releases[i] = strconv.Quote(pinOf(b))
		if pinOf(b) == "" {
			releases[i] += " (the original)"
		}
	}
	return strings.Join(shorten(slices.Compact(releases)), ", ")
}

// shorten keeps a message readable, and within what a condition can hold.
func shorten(items []string) []string {
	const ends = 10
	if len(items) <= 2*ends+1 {
		return items
	}
	return slices.Concat(items[:ends], []string{fmt.Sprintf("(%d more)", len(items)-2*ends)}, items[len(items)-ends:])
}
