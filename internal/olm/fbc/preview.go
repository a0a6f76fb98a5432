package fbc

import (
	"slices"
	"strings"
	"unicode"
)

// IsPreview reports whether a word of a channel's name marks it as a preview, as in "beta", "candidates-v2",
// "v1alpha1" and "techpreview". Nobody is promised an upgrade into such a channel, or out of it.
func IsPreview(channel string) bool {
	words := strings.FieldsFunc(strings.ToLower(channel), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(words, func(word string) bool {
		word = strings.TrimSuffix(strings.Replace(word, "nightlies", "nightly", 1), "s")
		return word == "alpha" || word == "beta" || word == "nightly" ||
			strings.HasSuffix(word, "candidate") || strings.HasSuffix(word, "preview")
	})
}
