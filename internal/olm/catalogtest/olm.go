package catalogtest

import (
	"slices"

	"github.com/blang/semver/v4"

	"github.com/purser/purser/catalog"
)

// Head returns the head of a valid channel.
func Head(c *catalog.Channel) *catalog.Entry {
	return c.Entries[slices.IndexFunc(c.Entries, func(e *catalog.Entry) bool {
		return !slices.ContainsFunc(c.Entries, func(other *catalog.Entry) bool {
			return other.Replaces == e.Name || slices.Contains(other.Skips, e.Name)
		})
	})]
}

func follows(e *catalog.Entry, installed *catalog.Bundle) bool {
	return e.Replaces == installed.Name || slices.Contains(e.Skips, installed.Name) ||
		e.SkipRange != "" && semver.MustParseRange(e.SkipRange)(installed.Version.Semver)
}

// Next returns what olm has after one pass over a valid channel: installed
// itself, if it stays.
func Next(olm catalog.OLM, c *catalog.Channel, installed *catalog.Bundle) *catalog.Bundle {
	if olm == catalog.OLMv0 {
		return nextUnderOLMv0(c, installed)
	}
	var best *catalog.Bundle
	for _, e := range c.Entries {
		if b := e.Bundle; follows(e, installed) || b == installed {
			if best == nil || best.Deprecation != "" && b.Deprecation == "" ||
				(best.Deprecation == "") == (b.Deprecation == "") && b.Version.Compare(best.Version) > 0 {
				best = b
			}
		}
	}
	if best == nil {
		return installed
	}
	return best
}

// nextUnderOLMv0 never looks at a release, as clusters that predate them cannot.
func nextUnderOLMv0(c *catalog.Channel, installed *catalog.Bundle) *catalog.Bundle {
	e := Head(c)
	for range c.Entries {
		skipped := slices.ContainsFunc(c.Entries, func(other *catalog.Entry) bool { return slices.Contains(other.Skips, e.Name) })
		if !skipped && follows(e, installed) {
			return e.Bundle
		}
		i := slices.IndexFunc(c.Entries, func(other *catalog.Entry) bool { return other.Name == e.Replaces })
		if i < 0 {
			break
		}
		e = c.Entries[i]
	}
	return installed
}

// Arrives reports whether hopping from installed does not end below the head.
func Arrives(olm catalog.OLM, c *catalog.Channel, installed *catalog.Bundle) bool {
	head := Head(c).Bundle
	for range len(c.Entries) + 1 {
		if olm == catalog.OLMv0 && installed == head {
			return true
		}
		installed = Next(olm, c, installed)
	}
	return olm == catalog.OLMv1 && installed.Version.Compare(head.Version) >= 0
}
