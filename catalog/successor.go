package catalog

import (
	"cmp"
	"slices"

	"github.com/blang/semver/v4"

	"github.com/purser/purser/internal/olm/fbc"
)

// OLM is a generation of the Operator Lifecycle Manager. Both agree on which
// entries may follow an installed bundle, and differ in which one they take.
type OLM int

const (
	// OLMv0 takes the successor nearest the channel's head, among entries on
	// the replaces chain that nothing skips. It never compares versions.
	OLMv0 OLM = iota
	// OLMv1 takes the best of all successors and the installed bundle: not
	// deprecated first, then the highest version and release, as it does with
	// the BundleReleaseSupport gate on.
	OLMv1
)

// String returns "OLMv0" or "OLMv1".
func (o OLM) String() string {
	if o == OLMv0 {
		return "OLMv0"
	}
	return "OLMv1"
}

// known takes any value other than OLMv0 as OLMv1, as String does.
func (o OLM) known() OLM { return OLM(min(uint(o), uint(OLMv1))) }

// Succeeds reports whether e has an edge from the installed bundle: it replaces
// or skips its name, or has a skipRange that contains its version. A range
// cannot tell releases apart, and one that does not parse contains nothing.
func (e *Entry) Succeeds(installed *Bundle) bool {
	if e == nil || installed == nil {
		return false
	}
	if e.names(installed.Name) {
		return true
	}
	contains := e.skipRange()
	return contains != nil && installed.Err == nil && contains(installed.Version.Semver)
}

// names reports whether e replaces or skips the bundle of that name.
func (e *Entry) names(bundle string) bool {
	return bundle != "" && (e.Replaces == bundle || slices.Contains(e.Skips, bundle))
}

// skipRange returns nil if e has no range that parses.
func (e *Entry) skipRange() semver.Range {
	if e.SkipRange == "" {
		return nil
	}
	contains, _ := fbc.ParseRange(e.SkipRange)
	return contains
}

// compareOLMv1 is positive if OLMv1 prefers a to b.
func compareOLMv1(a, b *Bundle) int {
	supported := func(b *Bundle) int {
		if b.Deprecation == "" {
			return 1
		}
		return 0
	}
	return cmp.Or(cmp.Compare(supported(a), supported(b)), a.Version.Compare(b.Version))
}

// successors finds, among entries in order of preference, the first that
// [Entry.Succeeds] a bundle, without trying them all.
type successors struct {
	entries []*Entry
	byName  map[string]int // the first entry that replaces or skips a name
	byRange rangeIndex
}

func newSuccessors(entries []*Entry) successors {
	s := successors{entries: entries, byName: make(map[string]int, len(entries)), byRange: newRangeIndex(entries)}
	for i, e := range slices.Backward(entries) {
		s.byName[e.Replaces] = i
		for _, name := range e.Skips {
			s.byName[name] = i
		}
	}
	delete(s.byName, "")
	return s
}

// first returns nil if no entry succeeds the installed bundle.
func (s successors) first(installed *Bundle) *Entry {
	if i := s.index(installed); i >= 0 {
		return s.entries[i]
	}
	return nil
}

// index is the position of first, or -1.
func (s successors) index(installed *Bundle) int {
	first, ok := s.byName[installed.Name]
	if installed.Err == nil {
		if i := s.byRange.first(installed.Version.Semver); i >= 0 && (!ok || i < first) {
			first, ok = i, true
		}
	}
	if !ok {
		return -1
	}
	return first
}
