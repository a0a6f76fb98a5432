// Package openshift reads the OpenShift versions that bundles name: the newest on which
// an operator may run, and those whose catalogs are to include it.
//
// Start with [MaxVersion].
package openshift

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"

	"github.com/purser/purser/internal/apply/kubeversion"
)

// Version is a minor version of OpenShift. The zero value means none.
type Version struct{ Major, Minor uint64 }

var versionForm = regexp.MustCompile(`^v?(\d{1,4})\.(\d{1,4})(\.\d+([-+].*)?)?$`)

// ParseVersion reads X.Y. It ignores a leading v and whatever follows the minor version, as in v4.21.3.
func ParseVersion(text string) (Version, error) {
	parts := versionForm.FindStringSubmatch(text)
	if parts == nil {
		return Version{}, fmt.Errorf("%q is not an OpenShift version, such as 4.21", text)
	}
	major, _ := strconv.ParseUint(parts[1], 10, 64) // the pattern allows only short numbers
	minor, _ := strconv.ParseUint(parts[2], 10, 64)
	if major < 4 {
		return Version{}, fmt.Errorf("%q is not a version of OpenShift 4 or later", text)
	}
	return Version{major, minor}, nil
}

func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

// Compare orders versions. 4.23 equals 5.0: they are one release, and both update to 5.1.
func (v Version) Compare(other Version) int {
	a, b := v.canonical(), other.canonical()
	return cmp.Or(cmp.Compare(a.Major, b.Major), cmp.Compare(a.Minor, b.Minor))
}

func (v Version) canonical() Version {
	if v == (Version{4, 23}) {
		return Version{5, 0}
	}
	return v
}

// KubernetesMinor returns N for the Kubernetes 1.N that v has.
func (v Version) KubernetesMinor() uint64 { return kubeversion.Minor(v.Major, v.Minor) }
