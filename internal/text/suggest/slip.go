package suggest

import (
	"slices"
	"strings"
)

// Slip returns the known name that name differs from by one slip of the hand: letter case or separators, one
// character more, less or different, or two that are swapped. It is stricter than [IsTypo], for families of real
// names that are much alike. So it finds nothing for a name that is known or short, or that differs only in a number.
func Slip(name string, known []string) (string, bool) {
	if len(name) > maxLength || slices.Contains(known, name) {
		return "", false
	}
	best := ""
	for _, candidate := range known {
		if isSlip(name, candidate) && (best == "" || candidate < best) {
			best = candidate
		}
	}
	return best, best != ""
}

func isSlip(a, b string) bool {
	if len(a) > len(b)+2 || len(b) > len(a)+2 {
		return false
	}
	a, b = strings.ToLower(a), strings.ToLower(b)
	if without(a, "-_.") == without(b, "-_.") {
		return true
	}
	if max(len(a), len(b)) < 4 {
		return false
	}
	// What the names share at both ends does not count.
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return without(a+b, "0123456789") != "" && (swapped || len(a) <= 1 && len(b) <= 1)
}

func without(text, characters string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(characters, r) {
			return -1
		}
		return r
	}, text)
}
