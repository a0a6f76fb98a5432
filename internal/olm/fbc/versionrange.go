package fbc

import (
	"strings"

	"github.com/blang/semver/v4"
)

// ParseRange reads a skipRange or a versionRange. It returns nil with any error.
func ParseRange(s string) (semver.Range, error) {
	contains, err := semver.ParseRange(s)
	if filled, hasEmpty := WithoutEmptyAlternatives(s); err == nil && hasEmpty {
		return semver.ParseRange(filled)
	}
	return contains, err
}

// WithoutEmptyAlternatives fixes a range with nothing between two "||", which
// the library accepts and then panics on. It takes a lone character for nothing.
func WithoutEmptyAlternatives(s string) (filled string, hasEmpty bool) {
	if strings.Count(s, "||") < 2 {
		return s, false
	}
	var words []string
	for word := range strings.SplitSeq(s, " ") {
		switch {
		case len(word) < 2 && !strings.ContainsAny(word, "<>="):
		case word == "||" && len(words) > 0 && words[len(words)-1] == word:
			hasEmpty = true
		default:
			words = append(words, word)
		}
	}
	return strings.Join(words, " "), hasEmpty
}
