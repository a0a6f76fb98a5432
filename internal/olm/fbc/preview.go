package fbc

import (
	"slices"
	"strings"
	"unicode"
)

// IsPreview reports whether a word of a channel's name marks it as a preview, as in "beta", "candidate-v2",
// "v1alpha1" and "techpreview". Nobody is promised an upgrade into such a channel, or out of it.
func IsPreview(channel string) bool {
	words := strings.FieldsFunc(strings.ToLower(channel), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(words, func(word string) bool {
		return word == "alpha" || word == "beta" || word == "candidate" || word == "nightly" || strings.HasSuffix(word, "preview")
	})
}
