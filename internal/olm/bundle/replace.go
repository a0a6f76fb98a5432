package bundle

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document/edit"
	"github.com/purser/purser/internal/olm/imageref"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/manifest"
)

// Replacement swaps one image for another. New may be a digest alone, which keeps the repository.
type Replacement struct{ Old, New imageref.Ref }

// ParseReplacements reads pairs of the form OLD=NEW.
func ParseReplacements(pairs []string) ([]Replacement, error) {
	var list []Replacement
	for _, pair := range pairs {
		from, to, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("%q must have the form OLD=NEW", pair)
		}
		old, oldErr := imageref.Parse(from)
		next, nextErr := imageref.Parse(to)
		switch err := cmp.Or(oldErr, nextErr); {
		case err != nil:
			return nil, err
		case old.String() == next.String():
			return nil, fmt.Errorf("%s would be replaced by itself", old)
		case old.IsRepository() && !strings.Contains(old.String(), "/"):
			return nil, fmt.Errorf("%q could be any word of the bundle; give the image with its tag or digest", old)
		}
		if r := (Replacement{old, next}); !slices.Contains(list, r) {
			list = append(list, r)
		}
	}
	return list, nil
}

// matches keeps a repository from standing for its images, which one new image cannot all replace.
func (r Replacement) matches(ref imageref.Ref) bool {
	return r.Old.Covers(ref) && (!r.Old.IsRepository() || ref.IsRepository())
}

// textFor returns what is written in place of ref.
func (r Replacement) textFor(ref imageref.Ref) (string, error) {
	switch {
	case ref.Repository == "" && r.New.Digest != "" && (r.New.Repository == "" || r.New.Repository == r.Old.Repository):
		return r.New.Digest, nil
	case ref.Repository == "":
		return "", fmt.Errorf("the digest of %s stands apart from its repository, so %s cannot take its place; "+
			"give a digest in the same repository, or edit this line first", r.Old, r.New)
	case r.New.Repository == "":
		repository, _, _ := strings.Cut(ref.String(), "@")
		return strings.TrimSuffix(repository, ":"+ref.Tag) + "@" + r.New.Digest, nil
	}
	return r.New.String(), nil
}

// Replaced is one reference that was swapped.
type Replaced struct {
	Pos      diag.Pos
	Old, New string
}

// ReplaceImages swaps images in the files of a bundle, all at once, and changes no other byte. It fails,
// and leaves files as they were, if the bundle does not name an old image or would still name it.
func ReplaceImages(files map[string][]byte, replacements []Replacement) ([]Replaced, error) {
	if len(replacements) == 0 {
		return nil, nil
	}
	s := swapper{replacements: replacements, used: map[Replacement]bool{}, similar: map[Replacement][]string{}}
	changed := map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		data, err := edit.Text(files[name], func(text string) (string, error) { return s.swap(name, text) })
		if err != nil {
			return nil, err
		}
		changed[name] = data
	}
	for _, r := range replacements {
		if s.used[r] {
			continue
		}
		if similar := slices.Compact(slices.Sorted(slices.Values(s.similar[r]))); len(similar) > 0 {
			return nil, fmt.Errorf("the bundle does not name %s; of that repository it names %s", r.Old, phrase.Few(similar, 3))
		}
		return nil, fmt.Errorf("the bundle does not name %s", r.Old)
	}
	maps.Copy(files, changed)
	return s.done, nil
}

type swapper struct {
	replacements []Replacement
	done         []Replaced
	used         map[Replacement]bool
	similar      map[Replacement][]string // other images of the old repository
}

// hit is a reference that is to be replaced.
type hit struct {
	imageref.Occurrence
	by Replacement
}

func (s *swapper) hitsIn(text string) []hit {
	var hits []hit
	for _, r := range s.replacements {
		for _, o := range r.Old.FindRelated(text) {
			switch {
			case o.Repository == "" && !strings.Contains(text[o.Start:o.End], ":"): // a checksum, or part of a name
			case r.matches(o.Ref):
				hits = append(hits, hit{o, r})
			case !o.IsRepository():
				s.similar[r] = append(s.similar[r], o.String())
			}
		}
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(a.Start, b.Start) })
	return hits
}

func (s *swapper) swap(file, text string) (string, error) {
	if strings.Contains(text, "\x00") {
		return text, nil
	}
	var swapped, rest strings.Builder
	pos, at := diag.Pos{File: file, Line: 1}, 0
	for _, h := range s.hitsIn(text) {
		if h.Start < at {
			return "", diag.Errorf(pos, "%s is to be replaced twice", h)
		}
		pos.Line += strings.Count(text[at:h.Start], "\n")
		next, err := h.by.textFor(h.Ref)
		if err != nil {
			return "", &diag.PosError{Pos: pos, Err: err}
		}
		swapped.WriteString(text[at:h.Start] + next)
		rest.WriteString(text[at:h.Start] + "x")
		s.done, s.used[h.by], at = append(s.done, Replaced{pos, h.String(), next}), true, h.End
	}
	return swapped.String() + text[at:], s.requireGone(file, rest.String()+text[at:])
}

// requireGone looks for an old image in what is left of a file without the references that were found:
// for one that is escaped or wrapped, or whose digest is part of something that is not a reference.
func (s *swapper) requireGone(file, rest string) error {
	const problem = "%s is written in a way that cannot be replaced safely; write it as one plain reference first"
	for _, r := range s.replacements {
		if i := strings.Index(rest, r.Old.Digest); i >= 0 && r.Old.Digest != "" && r.Old.Digest != r.New.Digest {
			return diag.Errorf(diag.Pos{File: file, Line: 1 + strings.Count(rest[:i], "\n")}, problem, r.Old)
		}
	}
	if !strings.HasPrefix(file, manifestsDir+"/") {
		return nil
	}
	read, _ := manifest.Read(file, strings.NewReader(rest)) // validation reports what is unreadable
	for _, m := range read.Manifests {
		data, err := objectJSON(m)
		if err != nil {
			return err
		}
		// JSON within a string may escape its slashes too.
		if hits := s.hitsIn(strings.ReplaceAll(string(data), `\\/`, "/")); len(hits) > 0 {
			return diag.Errorf(m.Pos, problem, hits[0].by.Old)
		}
	}
	return nil
}
