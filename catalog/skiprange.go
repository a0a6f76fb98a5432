package catalog

import (
	"slices"

	"github.com/blang/semver/v4"

	"github.com/purser/purser/internal/olm/fbc"
)

// rangeIndex finds the first of a list of entries whose skipRange contains a
// version. Trying every range on every bundle would be quadratic. But a range's
// answer changes only at the versions it mentions, so all the ranges together
// cut the versions into stretches that each have one answer.
type rangeIndex struct {
	starts  []semver.Version // ascending; a stretch ends where the next starts
	entries []int            // the answer for each stretch, or -1
}

func newRangeIndex(entries []*Entry) rangeIndex {
	var x rangeIndex
	cuts := make([][]semver.Version, len(entries))
	for i, e := range entries {
		if e.SkipRange != "" {
			cuts[i] = fbc.RangeCuts(e.SkipRange)
			x.starts = append(x.starts, cuts[i]...)
		}
	}
	x.starts = fbc.SortedSet(x.starts)
	x.entries = slices.Repeat([]int{-1}, len(x.starts))

	// open leads from a stretch to the next that has no answer yet, so that
	// each stretch is visited once however many ranges cover it.
	open := make([]int, len(x.starts)+1)
	for i := range open {
		open[i] = i
	}
	nextOpen := func(i int) int {
		for open[i] != i {
			open[i] = open[open[i]]
			i = open[i]
		}
		return i
	}
	for i, e := range entries {
		contains := e.skipRange()
		for j, from := range cuts[i] {
			if contains == nil || !contains(from) {
				continue
			}
			end := len(x.starts)
			if j+1 < len(cuts[i]) {
				end = x.stretch(cuts[i][j+1])
			}
			for s := nextOpen(x.stretch(from)); s < end; s = nextOpen(s) {
				x.entries[s], open[s] = i, s+1
			}
		}
	}
	return x
}

// first returns the index of the first entry whose range contains v, or -1.
func (x rangeIndex) first(v semver.Version) int {
	if len(x.starts) == 0 {
		return -1
	}
	return x.entries[x.stretch(v)]
}

func (x rangeIndex) stretch(v semver.Version) int {
	i, found := slices.BinarySearchFunc(x.starts, v, semver.Version.Compare)
	if !found {
		i--
	}
	return i
}
