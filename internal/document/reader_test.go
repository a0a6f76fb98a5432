package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/purser/purser/diag"
)

// read returns each document as "LINE JSON".
func read(r io.Reader) ([]string, *diag.PosError, error) {
	stream, err := Split("f", r)
	var docs []string
	for _, doc := range stream.Documents {
		data, err := doc.JSON()
		if err != nil {
			return docs, nil, err
		}
		docs = append(docs, fmt.Sprintf("%d %s", doc.Pos.Line, bytes.TrimSpace(data)))
	}
	return docs, stream.Misread, err
}

func utf16(order unicode.Endianness, text string) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

const bom = "\xef\xbb\xbf"

var streams = []struct {
	name, text string
	want       []string
	misread    string
}{
	{"two YAML documents", "a: 1\n---\nb: 2", []string{`1 {"a":1}`, `3 {"b":2}`}, ""},
	{"comments and empty documents", "# head\n\n---\n# only\n--- # note\na: 1\n---\n---\n", []string{`6 {"a":1}`}, ""},
	{"CRLF", "a: |\r\n  x\r\n---\r\nb: 2\r\n", []string{`1 {"a":"x\n"}`, `4 {"b":2}`}, ""},
	{"YAML 1.1", "a: yes\nb: 010\nc: 1\nc: 2\n", []string{`1 {"a":true,"b":8,"c":2}`}, ""},
	{"dashes within a document", "a: |\n  ---\n  x\n", []string{`1 {"a":"---\nx\n"}`}, ""},
	{"flow mapping", "{a: 1}\n---\n{b: 2}\n", []string{`1 {"a":1}`, `3 {"b":2}`}, ""},
	{"JSON stream", "{\"a\":1}{\"b\":2}\n\n{\"c\":3}", []string{`1 {"a":1}`, `1 {"b":2}`, `3 {"c":3}`}, ""},
	{"JSON between dashes", "{\"a\":1}\n---\n{\"b\":2}\n", []string{`1 {"a":1}`, `3 {"b":2}`}, ""},
	{"end marker", "a: 1\n...\n---\nb: 2\n", []string{`1 {"a":1}`, `4 {"b":2}`}, ""},
	{"alias", "a: &x [1]\nb: *x\n", []string{`1 {"a":[1],"b":[1]}`}, ""},
	{"mark before YAML", bom + "a: 1\n---\nb: 2\n", []string{`1 {"a":1}`, `3 {"b":2}`}, ""},
	{"mark before JSON stream", bom + "{\"a\":1}\n{\"b\":2}\n", []string{`1 {"a":1}`, `2 {"b":2}`}, "byte order mark, only 1 of the file's 2"},
	{"comment before JSON stream", "# c\n{\"a\":1}\n{\"b\":2}\n", []string{`2 {"a":1}`, `3 {"b":2}`}, "comment among JSON objects, only 1"},
	{"JSON stream after dashes", "---\n{\"a\":1}\n{\"b\":2}\n", []string{`2 {"a":1}`, `3 {"b":2}`}, "only 1"},
	{"UTF-16LE", utf16(unicode.LittleEndian, "a: é\r\n---\r\nb: 2\r\n"), []string{`1 {"a":"é"}`, `3 {"b":2}`}, "UTF-16"},
	{"UTF-16BE", utf16(unicode.BigEndian, "a: 1\n---\nb: 2\n"), []string{`1 {"a":1}`, `3 {"b":2}`}, "UTF-16"},
	{"text after dashes", "a: 1\n--- {b: 2}\n", []string{`1 {"a":1}`, `2 {"b":2}`}, "would be refused"},
	{"dashes that start a line of text", "a: \"x\n-----END\"\n", []string{`1 {"a":"x -----END"}`}, `f:2: because of a line that starts with "---"`},
	{"directive", "%YAML 1.1\n---\na: 1\n", []string{`3 {"a":1}`}, "directive"},
	{"document after end marker", "a: 1\n...\nb: 2\n", []string{`1 {"a":1}`, `3 {"b":2}`}, "only 1"},
}

func TestSplit(t *testing.T) {
	for _, tt := range streams {
		t.Run(tt.name, func(t *testing.T) {
			got, misread, err := read(iotest.OneByteReader(strings.NewReader(tt.text)))
			if err != nil || !slices.Equal(got, tt.want) {
				t.Fatalf("got %q, %v; want %q", got, err, tt.want)
			}
			if (misread == nil) != (tt.misread == "") || misread != nil && !strings.Contains(misread.Error(), tt.misread) {
				t.Errorf("misread: got %v, want %q", misread, tt.misread)
			}
		})
	}
}

func TestDocumentsAcrossWindows(t *testing.T) {
	for _, format := range []string{"---\nkey: %q\n", "{\"key\":%q}\n"} {
		var text strings.Builder
		var want []string
		for size := 1; size < 1<<20; size = size*3 + 1 {
			value := strings.Repeat("x", size)
			fmt.Fprintf(&text, format, value)
			want = append(want, fmt.Sprintf(`%d {"key":%q}`, strings.Count(text.String(), "\n"), value))
		}
		if got, _, err := read(strings.NewReader(text.String())); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %d documents, want %d, or other content: %v", format, len(got), len(want), err)
		}
	}
}

// endless repeats its text forever.
type endless string

func (e endless) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat(string(e), len(p)/len(e)+1)), nil
}

func TestRefusals(t *testing.T) {
	text := func(s string) io.Reader { return strings.NewReader(s) }
	for _, tt := range []struct {
		name string
		in   io.Reader
		want string
	}{
		{"line within a later document", text("a: 1\n---\nb: 1\n\tc: 2\n"), "f:4: invalid YAML"},
		{"tab", text("a:\n\tb: 1\n"), "indented with a tab"},
		{"no-break space", text("a:\u00a01\nb: 2\n"), "f:1: invalid YAML: mapping values are not allowed in this context; the line has a no-break space"},
		{"JSON syntax", text("{\"a\":1}\n{\n\"b\":}\n"), "f:3: invalid JSON"},
		{"// comment in JSON", text("{\n  // why\n  \"a\": 1\n}\n"), "f:2: invalid JSON: neither YAML nor JSON has // comments"},
		{"// comment above JSON", text("// why\n{\"a\":1}\n"), "f:1: neither YAML nor JSON has // comments"},
		{"truncated JSON", text("{\"a\":\n"), "invalid JSON"},
		{"bad JSON that YAML would read in part", text("{\"a\":1,}\n{\"b\":2}\n"), "f:1: invalid JSON"},
		{"CR between documents", text("a: 1\r---\rb: 2\r"), "f:1: lines end in a carriage return alone"},
		{"CR after a comment", text("# top\ra: 1\r"), "f:1: lines end in a carriage return alone"},
		{"indented first line", text("  a: 1\nb: 2\n"), "first line indented"},
		{"Latin-1", text("a: 1\nb: caf\xe9 au lait\n"), "f:2: the text is not UTF-8"},
		{"unrendered template", text("a: 1\nimage: {{.Image}}\n"), "f:2: invalid YAML: an unquoted {{ }}"},
		{"password like an alias", text("password: *hunter2\n"), "names no anchor"},
		{"endless line", endless("x"), "limit of 64 MiB"},
		{"endless document", endless("key: value here\n"), "limit of 64 MiB"},
		{"endless comments", endless("# a comment, and then another one\n"), "limit of 64 MiB"},
		{"endless JSON", io.MultiReader(text(`{"a":"`), endless("x")), "limit of 64 MiB"},
		{"deep JSON", text(`{"a":` + strings.Repeat("[", 1000) + strings.Repeat("]", 1000) + "}"), "limit of 1000 levels"},
		{"very deep JSON", text(strings.Repeat(`{"a":`, 50000)), "limit of 1000 levels"},
		{"deep YAML", text("a: " + strings.Repeat("[", 1000) + strings.Repeat("]", 1000)), "limit of 1000 levels"},
		{"very deep YAML", text("a: " + strings.Repeat("[", 50000)), "limit of 1000 levels"},
		{"dense YAML", text("a: |\n  x\nb:\n" + strings.Repeat("- 1\n", MaxEntries)), "limit of 1 million"},
		{"dense flow mapping", text("{a: [" + strings.Repeat("1,", MaxEntries+1) + "1]}"), "limit of 1 million"},
		{"dense JSON", text(`{"a":[` + strings.Repeat("1,", MaxEntries+1) + "1]}"), "limit of 1 million"},
		{"lists within lists", text("a:\n" + strings.Repeat(strings.Repeat("- ", 200)+"a\n", 6000)), "limit of 1 million"},
		{"many deep lists", text(`{"a":[` + strings.Repeat(strings.Repeat("[", 900)+strings.Repeat("]", 900)+",", 100) + "1]}"), "16 million levels"},
		{"aliases of many documents", text(strings.Repeat("---\na: &a "+strings.Repeat("x", 1<<16)+"\nb: ["+strings.Repeat("*a,", 100)+"]\n", 3)), "aliases expanded"},
		{"many documents", text(strings.Repeat("---\na: b\n", 100_001)), "as a whole has more than the limit of 100000 documents"},
		{"many dense documents", text(strings.Repeat("---\na: ["+strings.Repeat("1,", 2000)+"]\n", 4000)), "as a whole has more than the limit of 8 million"},
		{"aliases of a large value", text("a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 100) + "]"), "aliases expanded"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			_, _, err := read(tt.in)
			if _, placed := errors.AsType[*diag.PosError](err); !placed || !strings.Contains(err.Error(), tt.want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("got %v, want %q", err, tt.want)
			}
		})
	}
}

func TestNestingAtTheLimit(t *testing.T) {
	if _, _, err := read(strings.NewReader(`{"a":` + strings.Repeat("[", 999) + `"[[\"["` + strings.Repeat("]", 999) + "}")); err != nil {
		t.Error(err)
	}
}

func TestTextHasNoEntries(t *testing.T) {
	commas := strings.Repeat("1,", MaxEntries+1)
	for _, format := range []string{"a:\n- b: |-\n    %s\n", `{"a":"\"%s"}`, "a: '%s'", "a: 1\n# %s"} {
		if tooManyEntries(fmt.Appendf(nil, format, commas)) {
			t.Errorf("%q is refused", format)
		}
	}
}

func TestLocateAndDecode(t *testing.T) {
	for _, text := range []string{
		"# head\nspec:\n  items:\n  - name: a\n  - name: 7\n",
		"\n{\"spec\":\n {\"items\": [\n  {\"name\": \"a\\/\"},\n  {\"name\": 7}]}}",
	} {
		doc, err := One("f", strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		if got := doc.Locate("spec", "items", "0", "absent"); got.Line != 4 {
			t.Errorf("an absent field is at %v, want its parent's line, 4", got)
		}
		var v struct {
			Spec struct {
				Items []struct {
					Name string `json:"name"`
				} `json:"items"`
			} `json:"spec"`
		}
		const want = "f:5: spec.items.1.name is a number but must be a string; put it in quotes"
		if err := doc.Decode(&v); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzSplit(f *testing.F) {
	for _, tt := range streams {
		f.Add(tt.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		stream, err := Split("f", strings.NewReader(text))
		if _, placed := errors.AsType[*diag.PosError](err); err != nil && !placed {
			t.Fatalf("an error without a location: %v", err)
		}
		line, clean := 1, UTF8([]byte(text))
		for _, doc := range stream.Documents {
			at := bytes.Index(clean, doc.Text)
			if at < 0 || len(doc.Text) == 0 || doc.Pos.Line < line {
				t.Fatalf("%q at %v is not the next part of the input", doc.Text, doc.Pos)
			}
			line, clean = doc.Pos.Line, clean[at+len(doc.Text):]
			if _, err := doc.JSON(); err == nil && doc.Locate("a").Line < line {
				t.Fatalf("a field comes before its document at %v", doc.Pos)
			}
		}
	})
}
