package openshift

import (
	"iter"
	"testing"
)

func properties(values ...string) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		if !yield("olm.package", []byte("{}")) {
			return
		}
		for _, value := range values {
			if !yield(MaxProperty, []byte(value)) {
				return
			}
		}
	}
}

func TestEachOLMReadsTheMaximumItsOwnWay(t *testing.T) {
	for value, want := range map[string][2]bool{
		`4.18`: {true, true}, `"4.18"`: {true, true},
		`"v4.18"`: {true, false}, `"4.18.0"`: {true, false}, `"4"`: {true, false},
		`"4.18.1"`: {}, `""`: {}, `"four"`: {}, `null`: {}, `{"a":1}`: {},
	} {
		limit := MaxVersion(properties(value))
		if got := [2]bool{limit.Invalid == nil, limit.InvalidForOLMv1 == nil}; got != want || !limit.Set {
			t.Errorf("%s is valid under OLMv0 and OLMv1: got %v, want %v", value, got, want)
		}
	}
}

func TestBlocks(t *testing.T) {
	for _, c := range []struct {
		values  []string
		current Version
		want    bool
	}{
		{nil, Version{4, 18}, false},
		{[]string{`"4.19"`}, Version{4, 18}, false},
		{[]string{`"4.18"`}, Version{4, 18}, true},
		{[]string{`4.2`}, Version{4, 18}, true},
		{[]string{`"5.0"`}, Version{4, 22}, false},
		{[]string{`"5.0"`}, Version{4, 23}, true},
		{[]string{`"9.0.1"`}, Version{4, 18}, true},
		{[]string{`"9.0"`, `"9.0"`}, Version{4, 18}, true},
	} {
		if got := MaxVersion(properties(c.values...)).Blocks(c.current); got != c.want {
			t.Errorf("%v on %s: got %t", c.values, c.current, got)
		}
	}
}

func TestParseRange(t *testing.T) {
	for text, want := range map[string]Range{
		"v4.12": {From: Version{4, 12}}, "4.12": {From: Version{4, 12}}, "v4.6,v4.5": {From: Version{4, 5}},
		"=v4.12": {Version{4, 12}, Version{4, 12}}, "v4.12-v4.15": {Version{4, 12}, Version{4, 15}},
		"=4.12": {}, "v4.7,v4.8": {}, "=v4.12-v4.15": {}, "v4.15-v4.12": {}, ">=v4.12": {}, "v4.12-": {}, "": {},
	} {
		if got, err := ParseRange(text); got != want || (err != nil) != (want == Range{}) {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
}
