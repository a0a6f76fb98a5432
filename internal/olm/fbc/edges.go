package fbc

import (
	"fmt"
	"strings"

	"github.com/purser/purser/internal/text/phrase"
)

// edge has the fields of catalog.Edge, whose package imports this one.
type edge = struct{ Entry, Skip, SkipRange string }

// DescribeEdges gives additions to the entries of one channel as one instruction, with a step for each entry.
func DescribeEdges[E ~edge](edges []E) string {
	var entries []string
	skips, ranges, seen := map[string][]string{}, map[string][]string{}, map[edge]bool{}
	for _, each := range edges {
		e := edge(each)
		if skips[e.Entry] == nil && ranges[e.Entry] == nil {
			entries = append(entries, e.Entry)
		}
		switch {
		case seen[e]:
		case e.Skip != "":
			skips[e.Entry] = append(skips[e.Entry], e.Skip)
		case ranges[e.Entry] == nil:
			ranges[e.Entry] = []string{e.SkipRange}
		default: // each starts with the entry's present range
			ranges[e.Entry] = append(ranges[e.Entry], e.SkipRange[strings.LastIndexByte(e.SkipRange, ' ')+1:])
		}
		seen[e] = true
	}
	var steps []string
	for _, entry := range entries {
		if names := skips[entry]; names != nil {
			steps = append(steps, fmt.Sprintf("add %s to the skips of %q", strings.Join(phrase.Quoted(names), ", "), entry))
		}
		if alternatives := ranges[entry]; alternatives != nil {
			steps = append(steps, fmt.Sprintf("set the skipRange of %q to %q", entry, strings.Join(alternatives, " || ")))
		}
	}
	return strings.Join(steps, ", and ")
}
