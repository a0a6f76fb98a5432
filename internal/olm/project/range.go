package project

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/purser/purser/release"
)

// Range is the versions of an operator that a catalog keeps. Both ends are inclusive, and an end such as
// 1.2 stands for every 1.2.Z. Pre-releases and re-releases go with their X.Y.Z. The zero value keeps all.
type Range struct{ min, max bound }

// bound is the leading numbers of a version, and is empty for an open end.
type bound []uint64

// IsZero reports whether both ends are open.
func (r Range) IsZero() bool { return len(r.min)+len(r.max) == 0 }

// Equal reports whether two ranges have the same ends.
func (r Range) Equal(other Range) bool {
	return slices.Equal(r.min, other.min) && slices.Equal(r.max, other.max)
}

// Place returns -1, 0 or +1 as v is below, in or above the range.
func (r Range) Place(v release.Version) int {
	numbers := bound{v.Semver.Major, v.Semver.Minor, v.Semver.Patch}
	switch {
	case slices.Compare(numbers[:len(r.min)], r.min) < 0:
		return -1
	case slices.Compare(numbers[:len(r.max)], r.max) > 0:
		return 1
	}
	return 0
}

func (r Range) isEmpty() bool {
	shared := min(len(r.min), len(r.max))
	return slices.Compare(r.min[:shared], r.max[:shared]) > 0
}

func (b *bound) parse(text string) error {
	*b = nil
	for part := range strings.SplitSeq(strings.TrimPrefix(text, "v"), ".") {
		n, err := strconv.ParseUint(part, 10, 64)
		if err != nil || len(*b) == 3 {
			return fmt.Errorf("%q is not of the form X, X.Y or X.Y.Z", text)
		}
		*b = append(*b, n)
	}
	return nil
}

func (b bound) String() string {
	parts := make([]string, len(b))
	for i, n := range b {
		parts[i] = strconv.FormatUint(n, 10)
	}
	return strings.Join(parts, ".")
}
