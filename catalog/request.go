package catalog

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	mastersemver "github.com/Masterminds/semver/v3"

	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/release"
)

// Request is what a ClusterExtension or a Subscription asks for. Only Package is required.
//
// The zero value of OLM is [OLMv0], so a Request that does not set it is resolved as a
// Subscription. Set it to [OLMv1] for a ClusterExtension.
type Request struct {
	OLM     OLM
	Package string
	// Channels may name several under OLMv1, where none means all. OLMv0 takes
	// one, and with none it tries all: the default channel, then the others by name.
	Channels []string
	// Installed is nil for a fresh install. Only its name and version count, and
	// it need not be in any catalog.
	Installed *Bundle

	// Version is a range in the language of a ClusterExtension. OLMv1 only.
	Version string
	// Release pins one release of an exact Version; "" pins the original. A
	// Version of "1.2.3+2" does the same. Both need ReleaseSupport.
	Release *string
	// SelfCertified frees an upgrade from the catalog's edges. OLMv1 only.
	SelfCertified bool
	// ReleaseSupport is the feature gate BundleReleaseSupport. OLMv0 ignores it.
	ReleaseSupport bool

	// StartingBundle is a Subscription's startingCSV: what a fresh install takes
	// in place of the head. OLMv0 only.
	StartingBundle string
}

// ErrReleaseSupportOff is the error for a [Request] that sets Release without ReleaseSupport.
var ErrReleaseSupportOff = errors.New("pinning a release needs the feature gate BundleReleaseSupport")

// Validate reports what is wrong with the request whatever the catalogs hold.
func (r Request) Validate() error {
	_, err := r.filter()
	return err
}

// filter is a request's version and release, parsed.
type filter struct {
	versions *mastersemver.Constraints // nil admits all
	exact    bool
	pinned   bool
	pin      string
}

var (
	exactVersion = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*=?\s*v?\d+\.\d+\.\d+(?:-[\w.-]+)?(?:\+([\w.-]+))?\s*$`)
	})
	termWithBuild = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`([!=<>~^]*)\s*v?\d[\w.*-]*\+`)
	})
)

func (r Request) filter() (f filter, err error) {
	switch {
	case r.Package == "":
		return f, errors.New("the request has no package name")
	case r.OLM == OLMv0 && (r.Version != "" || r.Release != nil || r.SelfCertified):
		return f, errors.New("OLMv0 only follows upgrade edges, and takes no version, release or upgrade policy; a starting " +
			"CSV picks the bundle to install")
	case r.OLM == OLMv0 && len(r.Channels) > 1:
		return f, errors.New("OLMv0 subscribes to one channel")
	case r.OLM != OLMv0 && r.StartingBundle != "":
		return f, errors.New("OLMv1 has no starting CSV; ask for a version")
	case r.Release != nil && !r.ReleaseSupport:
		return f, ErrReleaseSupportOff
	}
	if r.Version != "" {
		f.versions, err = mastersemver.NewConstraint(r.Version)
		if err != nil {
			return f, fmt.Errorf("version %q is not a version or a range such as 1.2.3, 1.2.x or \">=1.2, <2\"", r.Version)
		}
	}
	exact := exactVersion().FindStringSubmatch(r.Version)
	f.exact = exact != nil
	if !r.ReleaseSupport {
		return f, nil
	}
	if !f.exact {
		return f, r.checkRange()
	}
	f.pin, f.pinned = exact[1], exact[1] != ""
	if r.Release == nil {
		return f, nil
	}
	if f.pinned && f.pin != *r.Release {
		return f, fmt.Errorf("version %q names release %q, but release is %q", r.Version, f.pin, *r.Release)
	}
	f.pin, f.pinned = *r.Release, true
	_, err = release.Parse(f.pin)
	return f, err
}

// checkRange refuses a range that looks as if it picked or ruled out a release.
func (r Request) checkRange() error {
	if r.Release != nil {
		return fmt.Errorf("release %q needs an exact version such as 1.2.3, not %q", *r.Release, r.Version)
	}
	for _, term := range termWithBuild().FindAllStringSubmatch(r.Version, -1) {
		if op := term[1]; op == "" || op == "=" || op == "!=" {
			return fmt.Errorf("version %q names a release inside a range; only one exact version, such as 1.2.3+2, can", r.Version)
		}
	}
	return nil
}

func (f filter) inRange(b *Bundle) bool {
	return f.versions == nil || f.versions.Check(fbc.ForConstraint(b.Version.Semver))
}

func (f filter) admits(b *Bundle) bool {
	return f.inRange(b) && (!f.pinned || f.pin == pinOf(b))
}

// pinOf returns what pins b. Build metadata that is not a valid release has no
// order, but still tells bundles apart.
func pinOf(b *Bundle) string {
	if build := b.Version.Semver.Build; b.Version.Release.IsZero() && withoutReleaseField(b.Version).Release.IsZero() {
		return strings.Join(build, ".")
	}
	return b.Version.Release.String()
}

// withoutReleaseField is v as OLMv1 sees it with the gate off, when only build
// metadata gives a release.
func withoutReleaseField(v release.Version) release.Version {
	r, _ := release.Parse(strings.Join(v.Semver.Build, "."))
	return v.WithRelease(r)
}
