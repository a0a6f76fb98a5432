package edit

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	textedit "github.com/purser/purser/internal/document/edit"
	"github.com/purser/purser/internal/olm/fbc"
)

func TestCommentsMoveWithTheirEdgesInEveryStyle(t *testing.T) {
	old := []fbc.Entry{{Name: "b", Replaces: "a", Skips: []string{"x"}}}
	want := []fbc.Entry{{Name: "b"}, {Name: "c", Replaces: "a", Skips: []string{"x", "b"}}}
	r := rand.New(rand.NewPCG(1, 2))
	pick := func(of ...string) string { return of[r.IntN(len(of))] }
	for range 200 {
		fields := []string{"name: b # stays", "replaces: a # edge", pick("skips: [x] # bad", "skips:\n  # why\n  - x # bad")}
		r.Shuffle(3, func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
		list := fmt.Sprintf("\n- %s\n  # second\n  %s\n  %s", fields[0], fields[1], fields[2])
		save := strings.NewReplacer("\n", pick("\n", "\r\n")).Replace
		head, tail := save(pick("", "\ufeff", "# top\n---\n")+"name:  'n'\n\nentries:"), save("\n# end"+pick("", "\n"))
		text := head + save(strings.ReplaceAll(list, "\n", pick("\n", "\n  "))) + tail
		file, err := textedit.Open("f", []byte(text), fbc.YAML)
		if err != nil {
			t.Fatal(err)
		}
		err = editEntries(file.Documents[0], []string{"entries"}, old, want)
		data, _ := file.Bytes()
		got := string(data)
		_, moved, _ := strings.Cut(got, "- name: c")
		if err != nil || !strings.HasPrefix(got, head) || !strings.HasSuffix(got, tail) || !strings.Contains(moved, "a # edge") ||
			!strings.Contains(moved, "# bad") || strings.Count(got, "#") != strings.Count(text, "#") {
			t.Fatalf("%v:\n%s\nbecame\n%s", err, text, got)
		}
	}
}
