package fbc

import (
	"slices"
	"strings"
	"unicode"

	mastersemver "github.com/Masterminds/semver/v3"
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

// IsEmptyRange reports whether text is a range that no version can meet.
func IsEmptyRange(text string) bool {
	contains, err := ParseRange(text)
	return err == nil && !slices.ContainsFunc(RangeCuts(text), contains)
}

// RangeCuts returns the lowest version there is and, in ascending order, every
// version at which the range's answer may change.
func RangeCuts(skipRange string) []semver.Version {
	cuts := []semver.Version{{Pre: []semver.PRVersion{{IsNum: true}}}}
	for word := range strings.FieldsSeq(skipRange) {
		text := strings.TrimLeftFunc(word, func(r rune) bool { return !unicode.IsDigit(r) })
		wildcard := strings.Contains(word, "x")
		if wildcard {
			text = strings.Replace(strings.Replace(text, ".x.x", ".x", 1), ".x", ".0", 1)
			if strings.Count(text, ".") == 1 {
				text += ".0"
			}
		}
		v, err := semver.Parse(text)
		if err != nil {
			continue // an operator on its own
		}
		cuts = append(cuts, v, JustAbove(v))
		if wildcard {
			major, minor := v, v
			major.Major++
			minor.Minor++
			cuts = append(cuts, major, minor)
		}
	}
	return SortedSet(cuts)
}

// JustAbove returns the lowest version that is greater than v.
func JustAbove(v semver.Version) semver.Version {
	if len(v.Pre) == 0 {
		v.Patch++
	}
	v.Pre = append(slices.Clip(v.Pre), semver.PRVersion{IsNum: true})
	return v
}

// SortedSet sorts versions in place, and removes repeats.
func SortedSet(versions []semver.Version) []semver.Version {
	slices.SortFunc(versions, semver.Version.Compare)
	return slices.CompactFunc(versions, semver.Version.EQ)
}

// ForConstraint returns v without its build metadata, for the library with which OLMv1 and oc-mirror match ranges.
func ForConstraint(v semver.Version) *mastersemver.Version {
	pre := make([]string, len(v.Pre))
	for i, id := range v.Pre {
		pre[i] = id.String()
	}
	return mastersemver.New(v.Major, v.Minor, v.Patch, strings.Join(pre, "."), "")
}
