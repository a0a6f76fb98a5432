package edit

import (
	"slices"
	"strconv"

	textedit "github.com/purser/purser/internal/document/edit"
	"github.com/purser/purser/internal/olm/fbc"
)

// takeEdgeComments takes the comments off the edges that go to a new last entry,
// and returns what puts them back once that entry is written.
func takeEdgeComments(doc *textedit.Document, list []string, old, want []fbc.Entry) (put func()) {
	if len(want) <= len(old) || len(old) > 0 && want[len(old)-1].Name != old[len(old)-1].Name {
		return func() {}
	}
	var puts []func()
	next := want[len(want)-1]
	for i, entry := range old {
		move := func(from []string, to ...string) {
			comments := doc.TakeComments(under(item(list, i), from...))
			target := under(item(list, len(want)-1), to...)
			puts = append(puts, func() { doc.PutComments(target, comments) })
		}
		if entry.Replaces != "" && want[i].Replaces == "" && next.Replaces == entry.Replaces {
			move([]string{"replaces"}, "replaces")
		}
		if entry.SkipRange != "" && want[i].SkipRange == "" && next.SkipRange == entry.SkipRange {
			move([]string{"skipRange"}, "skipRange")
		}
		if len(entry.Skips) == 0 || len(want[i].Skips) > 0 {
			continue
		}
		move([]string{"skips"}, "skips")
		for j, name := range entry.Skips {
			if at := slices.Index(next.Skips, name); at >= 0 {
				move([]string{"skips", strconv.Itoa(j)}, "skips", strconv.Itoa(at))
			}
		}
	}
	return func() {
		for _, put := range puts {
			put()
		}
	}
}
