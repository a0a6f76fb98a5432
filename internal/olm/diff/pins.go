package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/release"
)

// offered returns the bundles that the channels list, in ascending order.
func offered(channels ...*catalog.Channel) []*catalog.Bundle {
	var bundles []*catalog.Bundle
	for _, channel := range channels {
		for _, e := range channel.Entries {
			if e.Bundle != nil && e.Bundle.Err == nil {
				bundles = append(bundles, e.Bundle)
			}
		}
	}
	release.Sort(bundles, func(b *catalog.Bundle) (release.Version, string) { return b.Version, b.Name })
	return slices.Compact(bundles)
}

// pins is the set of what can be asked for: "1.2.3", and each of its releases as "1.2.3+" and the release.
type pins map[string]bool

func versionPin(b *catalog.Bundle) string { return b.Version.Base().String() }
func releasePin(b *catalog.Bundle) string { return versionPin(b) + "+" + b.Version.Release.String() }

func pinsOf(channels ...*catalog.Channel) pins {
	set := pins{}
	for _, b := range offered(channels...) {
		set[versionPin(b)], set[releasePin(b)] = true, true
	}
	return set
}

// comparePins reports what the package has lost, and then what only one of its channels has.
func (c *comparison) comparePins() {
	inPackage := pinsOf(c.now.Channels...)
	c.reportPins(offered(c.was.Channels...), inPackage, c.now.Pos, "", fmt.Sprintf("package %q", c.now.Name))
	for _, was := range c.was.Channels {
		if now := c.now.Channel(was.Name); now != nil {
			elsewhere := slices.DeleteFunc(offered(was), func(b *catalog.Bundle) bool { return !inPackage[releasePin(b)] })
			c.reportPins(elsewhere, pinsOf(now), now.Pos, now.Name+"/", fmt.Sprintf("channel %q of %q", now.Name, c.now.Name))
		}
	}
}

func (c *comparison) reportPins(had []*catalog.Bundle, has pins, pos diag.Pos, object, where string) {
	var versions, releases []string
	for _, b := range had {
		switch {
		case !has[versionPin(b)]:
			versions = append(versions, versionPin(b))
		case has[releasePin(b)]:
		case b.Version.Release.IsZero():
			releases = append(releases, "the original "+versionPin(b))
		default:
			releases = append(releases, releasePin(b))
		}
	}
	lost := func(noun string, items []string) {
		if len(items) > 0 {
			c.report(pinBroken, pos, object+strings.Join(items, ","),
				fmt.Sprintf("%s loses %s, on which a pin stops resolving: %s", where, phrase.Count(len(items), noun), brief(items)),
				"keep old bundles as skipped entries and deprecate them, or notify the users who pin them")
		}
	}
	lost("version", slices.Compact(versions))
	lost("release", releases)
}
