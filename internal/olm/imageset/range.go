package imageset

import (
	"strings"

	mastersemver "github.com/Masterminds/semver/v3"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/release"
)

// Range is inclusive bounds, of which either or both may be empty. A bound may be partial: a maximum of 1.2 holds 1.2.9.
type Range struct {
	Min      string   `json:"minVersion"`
	Max      string   `json:"maxVersion"`
	RangePos diag.Pos `json:"-"`
}

// Bounded reports whether there is a bound at all.
func (r Range) Bounded() bool { return r.Min != "" || r.Max != "" }

// Pinned reports whether both bounds are the same text.
func (r Range) Pinned() bool { return r.Min != "" && r.Min == r.Max }

// Text gives "1.2.0" for a pin, and else ">=1.0.0 <=1.2.0" or one half of it.
func (r Range) Text() string {
	if r.Pinned() {
		return r.Min
	}
	return r.constraint()
}

func (r Range) constraint() string {
	var terms []string
	if r.Min != "" {
		terms = append(terms, ">="+r.Min)
	}
	if r.Max != "" {
		terms = append(terms, "<="+r.Max)
	}
	return strings.Join(terms, " ")
}

// Matcher returns the test for a version between the bounds, whatever its release. Pre-releases count as any
// other version does. A range that does not parse holds nothing.
func (r Range) Matcher() func(release.Version) bool { return r.matcher(true) }

// matcher without prereleases is oc-mirror's: a pre-release matches only if a bound is one.
func (r Range) matcher(prereleases bool) func(release.Version) bool {
	constraint, err := mastersemver.NewConstraint(r.constraint())
	if err != nil {
		return func(release.Version) bool { return !r.Bounded() }
	}
	constraint.IncludePrerelease = prereleases
	return func(v release.Version) bool { return constraint.Check(fbc.ForConstraint(v.Semver)) }
}
