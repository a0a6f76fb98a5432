// Package suggest finds the name that someone probably meant.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxLength bounds the quadratic cost of comparing names.
const maxLength = 512

// Nearest returns the known name closest to name, ignoring case, if it is close
// enough to be a slip: a third of the letters differ at most, or name is its start.
// Of equally close names it returns the least.
func Nearest(name string, known []string) (string, bool) {
	if len(name) > maxLength {
		return "", false
	}
	typed := strings.ToLower(strings.TrimSpace(name))
	limit := max(len(typed)/3, 1)
	best, bestDistance := "", limit+1
	for _, candidate := range known {
		if candidate == name || len(candidate) > maxLength {
			continue
		}
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(typed, lower)
		if len(typed) >= 4 && strings.HasPrefix(lower, typed) {
			distance = min(distance, limit)
		}
		if distance < bestDistance || distance == bestDistance && candidate < best {
			best, bestDistance = candidate, distance
		}
	}
	return best, best != ""
}

// Hint returns `; did you mean "x"?` for the end of a message, or nothing.
func Hint(name string, known []string) string {
	if nearest, ok := Nearest(name, known); ok {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

// Unknown is the error for a name that is not among the known ones of what,
// such as "feature set". It names the nearest, or else lists them if they are few.
func Unknown(what, name string, known []string) error {
	hint := Hint(name, known)
	if hint == "" && len(known) > 0 && len(known) <= 20 {
		hint = "; choose from " + strings.Join(known, ", ")
	}
	return fmt.Errorf("unknown %s %q%s", what, name, hint)
}

// IsTypo reports whether name is not known but within two letters of a known
// name. It is for lists that may be incomplete, where a looser match is as
// likely to be another real name.
func IsTypo(name string, known []string) bool {
	nearest, ok := Nearest(name, known)
	return ok && !slices.Contains(known, name) && levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(nearest)) <= 2
}
