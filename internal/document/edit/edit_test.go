package edit_test

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/purser/purser/internal/document/edit"
)

func change(t *testing.T, text string, do func(*edit.Document) error) string {
	t.Helper()
	file, err := edit.Open("file", []byte(text), yaml.JSONToYAML)
	if err != nil {
		t.Fatal(err)
	}
	if err := do(file.Documents[len(file.Documents)-1]); err != nil {
		t.Fatal(err)
	}
	data, err := file.Bytes()
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestEditsChangeNothingElse(t *testing.T) {
	set := func(d *edit.Document) error { return d.Set(nil, "b", "1") }
	add := func(d *edit.Document) error { return d.Set(nil, "new", []string{"x"}, "a") }
	remove := func(d *edit.Document) error { return d.Delete(nil, "b") }
	appendItem := func(d *edit.Document) error { return d.Append([]string{"a"}, map[string][]string{"k": {"x"}}) }
	follow := func(d *edit.Document) error { return d.Follow([]byte(`{"n":1}`)) }
	insert := func(i int, order ...string) func(*edit.Document) error {
		value := map[string]any{"k": []map[string][]int{{"m": {1}, "o": {2}}}, "z": 1}
		return func(d *edit.Document) error { return d.Insert([]string{"a"}, i, value, order...) }
	}
	insertX := func(i int) func(*edit.Document) error {
		return func(d *edit.Document) error { return d.Insert([]string{"a"}, i, "x") }
	}
	removeFirst := func(d *edit.Document) error { return d.Remove([]string{"a"}, 0) }
	drop := func(d *edit.Document) error { d.Drop(); return nil }
	for _, c := range []struct {
		name       string
		do         func(*edit.Document) error
		from, want string
	}{
		{"set keeps the comment", set, "# top\n---\na: é\n---\nb:   old # why\n", "# top\n---\na: é\n---\nb:   \"1\" # why\n"},
		{"set keeps the quotes", set, "b: 'it''s'\nc: 2", "b: '1'\nc: 2"},
		{"set a folded scalar", set, "b: >-\n  one\n\n  two\n# next\nc: 2\n", "b: \"1\"\n# next\nc: 2\n"},
		{"set after wide characters", set, "{é: ü, b: x}\n", "{é: ü, b: \"1\"}\n"},
		{"set after a line separator", set, "a: \"x\u2028  y\"\nb: 2\n", "a: \"x\u2028  y\"\nb: \"1\"\n"},
		{"set in JSON", set, `{"a":"\/","b":2}`, `{"a":"\/","b":"1"}`},
		{"add in a block", add, "a: 1 # one\n\nc: 2\n", "a: 1 # one\nnew:\n- x\n\nc: 2\n"},
		{"add with indented lists", add, "a:\n  - 1\n", "a:\n  - 1\nnew:\n  - x\n"},
		{"add to compact JSON", add, `{"a":1,"c":2}`, `{"a":1,"new":["x"],"c":2}`},
		{"add to JSON with tabs", add, "{\n\t\"a\": 1\n}\n", "{\n\t\"a\": 1,\n\t\"new\": [\n\t\t\"x\"\n\t]\n}\n"},
		{"remove a middle line", remove, "a: 1\n# kept\nb:\n- x\n- z # gone\nc: 2\n", "a: 1\n# kept\nc: 2\n"},
		{"remove the last line", remove, "a: 1\nb: 2", "a: 1"},
		{"remove the first", remove, "b: 1\nc: 2\n", "c: 2\n"},
		{"remove beside a dash", func(d *edit.Document) error { return d.Delete([]string{"a", "0"}, "b") }, "a:\n- b: 1\n  c: 2\n", "a:\n- c: 2\n"},
		{"remove an only key", func(d *edit.Document) error { return d.Delete([]string{"m"}, "b") }, "a: 1\nm:\n  b: 1\nc: 2\n", "a: 1\nc: 2\n"},
		{"remove from JSON", remove, "{\n  \"a\": 1,\n  \"b\": [2]\n}", "{\n  \"a\": 1\n}"},
		{"append to a block", appendItem, "a:\n  - k: [] # none\nc: 2\n", "a:\n  - k: [] # none\n  - k:\n      - x\nc: 2\n"},
		{"append in brackets", appendItem, "a: [one, \"t]o\"]\n", "a: [one, \"t]o\", {\"k\": [\"x\"]}]\n"},
		{"insert first", insertX(0), "a:\n# one\n- 1\n", "a:\n- x\n# one\n- 1\n"},
		{"insert between", insertX(1), "a:\n- 1 # one\n# two\n- 2\n", "a:\n- 1 # one\n- x\n# two\n- 2\n"},
		{"insert first in brackets", insertX(0), "a: [1]\n", "a: [\"x\", 1]\n"},
		{"insert first in JSON", insertX(0), "{\n  \"a\": [\n    1\n  ]\n}", "{\n  \"a\": [\n    \"x\",\n    1\n  ]\n}"},
		{"insert nested lists, with an order of keys", insert(1, "z"), "a:\n  - 1\n",
			"a:\n  - 1\n  - z: 1\n    k:\n      - m:\n          - 1\n        o:\n          - 2\n"},
		{"start an empty list", insertX(0), "a: [] # none\nb: 1\n", "a: # none\n- x\nb: 1\n"},
		{"start a null list", insertX(0), "b:\n  - 1\na:\nc: 1\n", "b:\n  - 1\na:\n  - x\nc: 1\n"},
		{"start an absent list", insertX(0), "b: 1\n", "b: 1\na:\n- x\n"},
		{"start a list in JSON", insertX(0), `{"a":null}`, `{"a":["x"]}`},
		{"remove an only item", removeFirst, "a: # list\n  # one\n  - k: 1\nb: 1\n", "a: [] # list\nb: 1\n"},
		{"remove an only item in JSON", removeFirst, "{\"a\": [\n 1\n]}", `{"a": []}`},
		{"drop a document", drop, "a: 1\n---\n# b\nb: 1\n", "a: 1\n"},
		{"drop a JSON object", drop, "{\"a\":1}\n{\"b\":1}\n", "{\"a\":1}\n"},
		{"follow YAML", follow, "a: 1", "a: 1\n---\n\"n\": 1\n"},
		{"follow JSON", follow, "{\"a\":1}{\"a\": 1}\n", "{\"a\":1}{\"a\": 1}\n{\"n\": 1}\n"},
	} {
		utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
		for saved, save := range map[string]func(string) string{
			"plain":  func(s string) string { return s },
			"marked": func(s string) string { return "\ufeff" + s },
			"UTF-16": func(s string) string { s, _ = utf16.String(s); return s },
			"CRLF":   func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		} {
			if saved == "CRLF" && !strings.Contains(c.from, "\n") {
				continue
			}
			if got := change(t, save(c.from), c.do); got != save(c.want) {
				t.Errorf("%s, %s: got %q, want %q", c.name, saved, got, save(c.want))
			}
		}
	}
}

func TestDroppingTheFirstDocumentKeepsTheHeader(t *testing.T) {
	for from, want := range map[string]string{
		"--- # header\na: 1\n---\n# b\nb: 1\n": "--- # header\n# b\nb: 1\n",
		"a: 1\n--- # b\nb: 1\n---\nc: 1\n":     "# b\nb: 1\n---\nc: 1\n",
		"{\"a\":1}\n{\"b\":1}\n":               "{\"b\":1}\n",
	} {
		file, err := edit.Open("file", []byte(from), yaml.JSONToYAML)
		if err != nil {
			t.Fatal(err)
		}
		file.Documents[0].Drop()
		if got, err := file.Bytes(); err != nil || string(got) != want || file.Empty() {
			t.Errorf("%q became %q: %v", from, got, err)
		}
	}
}

func TestAnAliasIsNotEdited(t *testing.T) {
	file, err := edit.Open("file", []byte("a: &list [x]\nb: *list\n"), yaml.JSONToYAML)
	if err != nil {
		t.Fatal(err)
	}
	if err := file.Documents[0].Append([]string{"b"}, "z"); !errors.Is(err, edit.ErrShape) {
		t.Errorf("got %v", err)
	}
}

// FuzzEdits wants no panic. Callers check the result of an edit themselves.
func FuzzEdits(f *testing.F) {
	for _, seed := range []string{"a:\n- b: 1 # c\n  c: [x]\nb: >\n  t\n", `{"a": [{"b": 1}], "b": "2"}`, "? b\n: &x !!str 'y'\na: [*x, {b: }]\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := edit.Open("file", []byte(text), yaml.JSONToYAML)
		if err != nil {
			return
		}
		if same, _ := file.Bytes(); string(same) != text && utf8.ValidString(text) {
			t.Fatalf("without an edit, it becomes %q", same)
		}
		for _, d := range file.Documents {
			_ = errors.Join(d.Set(nil, "b", "1"), d.Set([]string{"a", "0"}, "c", []string{"x"}), d.Append([]string{"a"}, "z"), d.Delete([]string{"a", "0"}, "b"), d.Delete(nil, "b"),
				d.Insert([]string{"a"}, 0, "z"), d.Insert([]string{"b"}, 0, "z"), d.Remove([]string{"a"}, 0))
		}
	})
}
