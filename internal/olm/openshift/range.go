package openshift

import (
	"errors"
	"fmt"
	"strings"
)

// RangeAnnotation tells Red Hat's pipelines which versions' catalogs get a bundle.
const RangeAnnotation = "com.redhat.openshift.versions"

// Range is the value of [RangeAnnotation]. Both ends are included, and a zero To leaves it open.
type Range struct{ From, To Version }

// ParseRange reads v4.12, which is that version or later, =v4.12 or v4.12-v4.15.
func ParseRange(text string) (Range, error) {
	text = strings.ReplaceAll(text, " ", "")
	if text == "v4.5,v4.6" || text == "v4.6,v4.5" { // the only lists that the pipelines still take
		return Range{From: Version{4, 5}}, nil
	}
	from, to, bounded := strings.Cut(text, "-")
	if only, exact := strings.CutPrefix(text, "=v"); exact {
		from, to, bounded = only, only, true
	}
	var r Range
	var fromErr, toErr error
	r.From, fromErr = ParseVersion(from)
	if bounded {
		r.To, toErr = ParseVersion(to)
	}
	switch {
	case errors.Join(fromErr, toErr) != nil:
		return Range{}, fmt.Errorf("%q is not a range such as v4.18, =v4.18 or v4.18-v4.21", text)
	case bounded && r.To.Compare(r.From) < 0:
		return Range{}, fmt.Errorf("%q ends before it starts", text)
	}
	return r, nil
}

// Contains reports whether v is in the range.
func (r Range) Contains(v Version) bool {
	return r.From.Compare(v) <= 0 && (r.To == Version{} || v.Compare(r.To) <= 0)
}
