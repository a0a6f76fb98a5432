package document

import (
	"fmt"
	"strings"
	"testing"
)

func TestRepeats(t *testing.T) {
	byName := func(field func(...string) string) (string, string) { return field("name"), field("name") }
	for text, want := range map[string]string{
		"kind: K\nname: a\nkind: K\nname: b\n":                  "3 a;",
		"# top\r\n---\r\nname: a\r\n\r\nname: b\r\nname: c":     "5 a;6 b;",
		"  name: a\n  'name' : b\n":                             "2 a;",
		"{name: a, name: b}":                                    "1 a;",
		"{\"name\": \"a\",\n\"name\": \"b\"}":                   "2 a;",
		"name: a\ndata: {x: 1}\ndata: {y: 1}\n":                 "3 a#data;",
		"items: [1]\nitems: [2]\n":                              "2 f#items;",
		"kind: K\nname: a\nkind: K\n":                           "",
		"name: \"a\nname: b\"\n":                                "",
		"name: a\ntext: |\n  name: b\n  name: c\n":              "",
		"list:\n- name: a\n- name: b\n":                         "",
		"a: &a {x: 1}\nb: &b {y: 1}\n<<: *a\n<<: *b\n":          "",
		"{\"name\": \"a\", \"in\": {\"name\": 1, \"name\": 2}}": "",
	} {
		doc, err := One("f", strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		for _, repeat := range doc.Repeats() {
			f := repeat.Finding(byName)
			fmt.Fprintf(&got, "%d %s;", f.Line, f.Object)
		}
		if got.String() != want {
			t.Errorf("%q: got %q, want %q", text, &got, want)
		}
	}
}

func TestLookingForRepeatsDoesNotParseACleanDocument(t *testing.T) {
	doc := Document{Text: []byte("# c\n# c\nkind: K\nitems:\n- a: 1\n- a: 2\n\n\nspec:\n  kind: L\n")}
	if n := testing.AllocsPerRun(10, func() { doc.Repeats() }); n > 1 {
		t.Errorf("%v allocations", n)
	}
}
