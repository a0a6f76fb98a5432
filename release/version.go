package release

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
)

// Version is a bundle's position in the order: a semantic version and a release.
type Version struct {
	// Semver is the version as published, build metadata included.
	Semver semver.Version
	// Release is the bundle's release field or, failing that, its build
	// metadata where that is a valid release.
	Release Release
}

// ParseVersion reads the version of a bundle that has no release field.
// Build metadata that is a valid release is taken as the release, which is how
// freshmaker rebuilds such as 3.14.1+0.1718225063.p get their order. For a
// bundle that has the field, even an empty one, call [Version.WithRelease] on
// the result.
func ParseVersion(s string) (Version, error) {
	sv, err := semver.Parse(s)
	if err != nil {
		return Version{}, fmt.Errorf("version %q is not a valid semantic version: %w", s, err)
	}
	v := Version{Semver: sv}
	if r, err := Parse(strings.Join(sv.Build, ".")); err == nil {
		v.Release = r
	}
	return v, nil
}

// WithRelease returns v with the release r in place of any that its build
// metadata gave it.
func (v Version) WithRelease(r Release) Version {
	v.Release = r
	return v
}

// Base returns v without release and build metadata: the version that all its
// releases share.
func (v Version) Base() Version {
	v.Semver.Build = nil
	return Version{Semver: v.Semver}
}

// Compare returns -1, 0 or +1 as v is below, equal to or above other: by
// semantic version precedence, then by release.
func (v Version) Compare(other Version) int {
	// Semver gives build metadata no order, so the release has to break the tie.
	if c := v.Semver.Compare(other.Semver); c != 0 {
		return c
	}
	return v.Release.Compare(other.Release)
}

// String returns "1.2.3" for a version without a release and "1.2.3+2" for its
// release 2. [ParseVersion] reads that back to an equal Version.
func (v Version) String() string {
	if v.Release.IsZero() {
		return v.Base().Semver.String()
	}
	return v.Base().Semver.String() + "+" + v.Release.text
}

// BundleName returns the name of version v of a package's bundle. With a
// release it is "<package>-v<version>-<release>", which opm requires of any
// bundle that has the release field. Without one it is "<package>.v<version>",
// which is only a convention.
func BundleName(pkg string, v Version) string {
	base := v.Base().Semver.String()
	if v.Release.IsZero() {
		return pkg + ".v" + base
	}
	return pkg + "-v" + base + "-" + v.Release.text
}

// Sort puts items in ascending order of the version that key returns. Equal
// versions go by name, so the result does not depend on the order of the input.
// A nil key leaves the items as they are.
func Sort[T any](items []T, key func(T) (v Version, name string)) {
	if key == nil {
		return
	}
	slices.SortStableFunc(items, func(a, b T) int {
		av, aName := key(a)
		bv, bName := key(b)
		return cmp.Or(av.Compare(bv), cmp.Compare(aName, bName))
	})
}
