// Package imageref recognizes an image under its different names, and finds references in any text.
//
// Start with [Parse], and ask [Ref.Covers] of each reference that [Ref.FindRelated] returns.
package imageref

import (
	// The reference parser refuses a digest whose hash is not linked in.
	_ "crypto/sha256"
	_ "crypto/sha512"
	"fmt"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/distribution/reference"
)

// Ref is an image reference, or a digest alone. A part that is not given is empty.
type Ref struct {
	// Repository includes the registry, even if that was left to default.
	Repository, Tag, Digest string
	text                    string
}

var digestAlone = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128})$`)
})

// Parse reads a reference, or a digest such as "sha256:…". It accepts the prefix "docker://".
func Parse(text string) (Ref, error) {
	text = strings.TrimPrefix(text, "docker://")
	if digest := strings.TrimPrefix(text, "@"); digestAlone().MatchString(digest) {
		return Ref{Digest: digest, text: digest}, nil
	}
	// Otherwise a digest that was cut short would pass for a tag of the repository "sha256".
	if algorithm, _, _ := strings.Cut(text, ":"); algorithm == "sha256" || algorithm == "sha384" || algorithm == "sha512" {
		return Ref{}, fmt.Errorf("%q is not a valid digest; give it in full, in lower case", text)
	}
	if digestAlone().MatchString("sha256:" + text) {
		return Ref{Digest: "sha256:" + text, text: "sha256:" + text}, nil
	}
	named, err := reference.ParseNormalizedNamed(text)
	if err != nil {
		return Ref{}, fmt.Errorf("%q is not a valid image reference or digest: %w", text, err)
	}
	r := Ref{Repository: named.Name(), text: text}
	if tagged, ok := named.(reference.Tagged); ok {
		r.Tag = tagged.Tag()
	}
	if digested, ok := named.(reference.Digested); ok {
		r.Digest = digested.Digest().String()
	}
	return r, nil
}

// String returns the reference as it was written.
func (r Ref) String() string { return r.text }

// IsRepository reports whether r has neither a tag nor a digest.
func (r Ref) IsRepository() bool { return r.Tag == "" && r.Digest == "" }

// Covers reports whether other is known to be an image that r stands for. Where both have
// a digest, that alone decides, in any repository. A repository covers all of its images.
func (r Ref) Covers(other Ref) bool {
	switch {
	case r.Digest != "" && other.Digest != "":
		return r.Digest == other.Digest
	case r.Repository != other.Repository:
		return false
	case r.IsRepository():
		return true
	case other.IsRepository():
		return r.Tag == "latest"
	}
	return r.Tag == other.Tag
}

// MayCover reports whether only a registry can tell if other is r: they
// are in one repository, and one has a digest where the other has none.
func (r Ref) MayCover(other Ref) bool {
	bothTagged := r.Tag != "" && other.Tag != ""
	return r.Repository == other.Repository && (r.Digest == "") != (other.Digest == "") && !bothTagged && !r.Covers(other)
}

// Occurrence is a reference within a text.
type Occurrence struct {
	Ref
	Start, End int
}

// MayBeIn is false only if [Ref.FindRelated] would find nothing in text. It is much quicker.
func (r Ref) MayBeIn(text string) bool {
	return r.Digest != "" && strings.Contains(text, r.Digest) ||
		r.Repository != "" && strings.Contains(text, path.Base(r.Repository))
}

// FindRelated returns the references in text that have the digest or the repository of r. The text may be
// of any kind, such as an argument, a script, or JSON within a string. Web addresses do not count.
func (r Ref) FindRelated(text string) []Occurrence {
	if !r.MayBeIn(text) {
		return nil
	}
	var found []Occurrence
	for end := 0; end < len(text); {
		var start int
		start, end = nextWord(text, end)
		word := strings.TrimRight(text[start:end], ".:")
		if !r.MayBeIn(word) {
			continue
		}
		if scheme, rest, ok := strings.Cut(word, "://"); ok && !strings.HasPrefix(scheme, "http") {
			start, word = start+len(word)-len(rest), rest
		} else if _, rest, ok := strings.Cut(word, ":-"); ok { // a default, as in ${IMAGE:-quay.io/a/b}
			start, word = start+len(word)-len(rest), rest
		}
		ref, err := Parse(word)
		related := r.Digest != "" && ref.Digest == r.Digest || r.Repository != "" && ref.Repository == r.Repository
		if err == nil && related {
			found = append(found, Occurrence{ref, start + len(word) - len(strings.TrimPrefix(word, "@")), start + len(word)})
		}
	}
	return found
}

// nextWord bounds the next run of the characters that a reference can have.
func nextWord(text string, from int) (start, end int) {
	for start = from; start < len(text) && !inReference(text[start]); start++ {
		if text[start] == '\\' && start+1 < len(text) && strings.IndexByte("nrt", text[start+1]) >= 0 {
			start++
		}
	}
	end = start
	for end < len(text) && inReference(text[end]) {
		end++
	}
	return start, end
}

func inReference(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte("._-/:@", c) >= 0
}
