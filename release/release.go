// Package release orders operator bundles that share a version.
//
// A bundle's version says what it contains. Its release says which packaging
// of that version it is: an author who must publish 1.2.3 again, to pick up a
// fixed base image say, publishes 1.2.3 with release 1. A [Version] holds both,
// and [Version.Compare] is the one order that purser uses everywhere. It is
// the order of OLMv1 with the BundleReleaseSupport gate on.
//
// The package has no Kubernetes dependencies.
package release

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const maxLength = 20

// Release is a valid release, such as "1" or "0.1718225063.p". The zero value
// means no release, which orders below every release. Releases can be compared
// with ==.
type Release struct{ text string }

// Parse reads a release: at most 20 characters of dot-separated identifiers,
// each made of ASCII letters, digits and hyphens. An identifier of digits alone
// has no leading zero and fits in 64 bits. The empty string is no release.
func Parse(s string) (Release, error) {
	if s == "" {
		return Release{}, nil
	}
	if len(s) > maxLength {
		return Release{}, fmt.Errorf("release %q is longer than %d characters", s, maxLength)
	}
	for id := range strings.SplitSeq(s, ".") {
		if err := checkIdentifier(id); err != nil {
			return Release{}, fmt.Errorf("release %q %w", s, err)
		}
	}
	return Release{s}, nil
}

func checkIdentifier(id string) error {
	if id == "" {
		return errors.New("has an empty identifier")
	}
	for _, r := range id {
		if r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') {
			return fmt.Errorf("contains %q; only letters, digits, hyphens and dots are allowed", r)
		}
	}
	if !numeric(id) {
		return nil
	}
	if len(id) > 1 && id[0] == '0' {
		return fmt.Errorf("has a leading zero in %q", id)
	}
	if _, err := strconv.ParseUint(id, 10, 64); err != nil {
		return errors.New("has a number that does not fit in 64 bits")
	}
	return nil
}

func numeric(id string) bool {
	for i := range len(id) {
		if id[i] < '0' || id[i] > '9' {
			return false
		}
	}
	return id != ""
}

// String returns the release as it was written, or "" for no release.
func (r Release) String() string { return r.text }

// IsZero reports whether r is no release.
func (r Release) IsZero() bool { return r.text == "" }

// Compare returns -1, 0 or +1 as r is below, equal to or above other.
// Identifiers are compared in turn: numbers by value and below anything else,
// the rest byte by byte. A release is below any that it is a prefix of.
func (r Release) Compare(other Release) int {
	a, b := r.text, other.text
	for a != "" && b != "" {
		var x, y string
		x, a, _ = strings.Cut(a, ".")
		y, b, _ = strings.Cut(b, ".")
		if c := compareIdentifiers(x, y); c != 0 {
			return c
		}
	}
	return cmp.Compare(len(a), len(b))
}

func compareIdentifiers(x, y string) int {
	switch xn, yn := numeric(x), numeric(y); {
	case xn && yn:
		// Without leading zeros, the longer number is the greater.
		return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
	case xn:
		return -1
	case yn:
		return +1
	}
	return cmp.Compare(x, y)
}

// Next returns a release above r: "1" after no release, r with its last
// identifier raised by one if that is a number, and otherwise r with ".1"
// appended. It fails when the result would not be a valid release.
func (r Release) Next() (Release, error) {
	if r.IsZero() {
		return Release{"1"}, nil
	}
	last := strings.LastIndexByte(r.text, '.') + 1
	if n, err := strconv.ParseUint(r.text[last:], 10, 64); err == nil && n+1 > n {
		return Parse(r.text[:last] + strconv.FormatUint(n+1, 10))
	}
	return Parse(r.text + ".1")
}
