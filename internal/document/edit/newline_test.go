package edit_test

import (
	"strings"
	"testing"

	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/document/edit"
)

func TestEditsKeepBlockTextInAFileWithNoFinalNewline(t *testing.T) {
	edits := map[string]func(*edit.Document) error{
		"set":    func(d *edit.Document) error { return d.Set(nil, "b", "2") },
		"add":    func(d *edit.Document) error { return d.Set(nil, "c", "2") },
		"delete": func(d *edit.Document) error { return d.Delete(nil, "b") },
		"follow": func(d *edit.Document) error { return d.Follow([]byte(`{"c":1}`)) },
	}
	for text, want := range map[string]string{
		"b: 1\na: |\n  x":     "x\n",
		"b: 1\r\na: >\r\n  x": "x\n",
		"b: 1\na: |-\n  x":    "x",
		"b: 1\na: |+\n  x":    "x\n",
		"a: |\n  x\nb: 1":     "x\n",
		"a: |+\n  x\n\nb: 1":  "x\n\n",
	} {
		for name, do := range edits {
			stream, err := document.Split("file", strings.NewReader(change(t, text, do)))
			if err != nil {
				t.Fatal(err)
			}
			var got struct {
				A string `json:"a"`
			}
			if err := stream.Documents[0].Decode(&got); err != nil || got.A != want {
				t.Errorf("%s in %q: got %q, %v; want %q", name, text, got.A, err, want)
			}
		}
	}
}
