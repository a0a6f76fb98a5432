package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/purser/purser/internal/testenv"
)

func stdoutOf(t *testing.T, args ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	root := newRoot("purser")
	root.SetArgs(args)
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	if err := root.ExecuteContext(t.Context()); err != nil {
		t.Fatalf("%q: %v\n%s", args, err, &stderr)
	}
	return stdout.String()
}

func readExpected(t *testing.T, release, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.Shared(t, release+"-expected"), name+".tsv"))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func tsvRows(text string) [][]string {
	var rows [][]string
	for line := range strings.Lines(text) {
		rows = append(rows, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
	}
	return rows
}

func TestSelectGivesWhatTheCVOSelected(t *testing.T) {
	for release, count := range map[string]int{"payload-2026": 10, "release-4.21": 3} {
		configs := tsvRows(readExpected(t, release, "configs"))[1:]
		if len(configs) != count {
			t.Fatalf("%s: %d configurations, want %d", release, len(configs), count)
		}
		for _, c := range configs {
			got := stdoutOf(t, "payload", "select", testenv.Shared(t, release), "-o", "tsv",
				"--profile", c[1], "--feature-set", c[2], "--baseline-capabilities", c[3], "--capabilities", c[4], "--exclude-id", c[5])
			if got != readExpected(t, release, c[0]) {
				t.Errorf("%s: %s differs", release, c[0])
			}
		}
	}
}

func TestKindsGivesTheCensus(t *testing.T) {
	want := tsvRows(readExpected(t, "payload-2026", "census"))
	got := tsvRows(stdoutOf(t, "payload", "kinds", testenv.Shared(t, "payload-2026"), "-o", "tsv"))
	if len(got) != len(want) {
		t.Fatalf("%d rows, want %d", len(got), len(want))
	}
	for i := range want {
		// The recorded components are repositories, and ours come from file names.
		if g, w := strings.Join(got[i][:6], " "), strings.Join(want[i][:6], " "); g != w || got[i][7] == "unsupported" {
			t.Errorf("got %s (%s), want %s", g, got[i][7], w)
		}
	}
}
