package fbc

import (
	"fmt"

	"github.com/purser/purser/release"
)

// NamingProblem is a version, release or name that a bundle may not have.
type NamingProblem struct {
	Kind            NamingKind
	Message, Remedy string
}

// NamingKind says which requirement a [NamingProblem] breaks.
type NamingKind int

// The requirements.
const (
	InvalidVersion   NamingKind = iota
	InvalidRelease              // the release does not parse
	ReleaseAndBuild             // the bundle has a release, and its version has build metadata
	WrongReleaseName            // the bundle has a release, and is not named after it
)

// CheckNaming checks a bundle's version and release, and that a bundle with a release is named after it.
// An empty rel means no release.
func CheckNaming(pkg, name, version, rel string) []NamingProblem {
	var problems []NamingProblem
	add := func(kind NamingKind, message, remedy string) {
		problems = append(problems, NamingProblem{kind, message, remedy})
	}
	v, versionErr := release.ParseVersion(version)
	if versionErr != nil {
		add(InvalidVersion, versionErr.Error(), "write major.minor.patch, such as 1.2.0, with no leading v")
	}
	r, err := release.Parse(rel)
	if err != nil {
		add(InvalidRelease, err.Error(), `use a release such as "1" or "2025.1.24", and name the bundle after it`)
	}
	if len(problems) > 0 || r.IsZero() {
		return problems
	}
	want := release.BundleName(pkg, v.WithRelease(r))
	if len(v.Semver.Build) > 0 {
		add(ReleaseAndBuild, fmt.Sprintf("version %q has build metadata, which a bundle with a release may not", version),
			fmt.Sprintf("set the version to %s, and the name to %q", v.Base(), want))
	} else if name != want {
		add(WrongReleaseName, fmt.Sprintf("%q has a release, so it must be named %q", name, want),
			"rename it, with a hyphen before the v, in its ClusterServiceVersion and in every channel")
	}
	return problems
}
