package document

import (
	"encoding/json"
	"fmt"
	"testing"
)

func TestDifferences(t *testing.T) {
	for _, c := range []struct{ a, b, byIndex, byName string }{
		{`{"a":1}`, `{"a":1.0}`, "[]", "[]"},
		{`{"a":{"b.c":1}}`, `{"a":{},"d":null}`, `[a["b.c"] d]`, `[a["b.c"] d]`},
		{`{"a":[1,2]}`, `{"a":[1,3]}`, "[a[1]]", "[a]"},
		{`{"a":[{"name":"x"}]}`, `{"a":[{"name":"y"},{"name":"x","v":1}]}`, "[a]", "[a[name=x].v a[name=y]]"},
		{`{"a":[{"name":"x"},{"name":"y"}]}`, `{"a":[{"name":"y"},{"name":"x"}]}`, "[a[0].name a[1].name]", "[a]"},
		{`{"a":[]}`, `{"a":{}}`, "[a]", "[a]"},
	} {
		var a, b any
		if json.Unmarshal([]byte(c.a), &a) != nil || json.Unmarshal([]byte(c.b), &b) != nil {
			t.Fatalf("%s or %s is not JSON", c.a, c.b)
		}
		for match, want := range map[ListMatch]string{ByIndex: c.byIndex, ByName: c.byName} {
			var paths []FieldPath
			for _, d := range Differences(a, b, match) {
				paths = append(paths, d.Path)
			}
			if got := fmt.Sprint(paths); got != want {
				t.Errorf("%s against %s, match %d: got %s, want %s", c.a, c.b, match, got, want)
			}
		}
	}
}
