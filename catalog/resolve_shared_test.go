package catalog_test

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/testenv"
)

func tableRows(t *testing.T, path string) (rows [][]string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		rows = append(rows, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
	}
	return rows[1:]
}

func TestResolveAgreesWithBothOLMs(t *testing.T) {
	tables, _ := filepath.Glob(testenv.Shared(t, "catalogs/templates/substitutes/*/next.tsv"))
	if len(tables) == 0 {
		t.Fatal("no tables")
	}
	catalogs := map[string]fs.FS{
		testenv.Shared(t, "catalogs/freshmaker/gatekeeper-4-17.next.tsv"): os.DirFS(testenv.Shared(t, "catalogs/freshmaker/gatekeeper-4-17")),
	}
	for _, table := range tables {
		output, err := os.ReadFile(filepath.Join(filepath.Dir(table), "output.yaml"))
		if err != nil {
			t.Fatal(err)
		}
		catalogs[table] = fstest.MapFS{"catalog.yaml": {Data: output}}
	}
	for table, fsys := range catalogs {
		c, err := catalog.Load(fsys)
		if err != nil {
			t.Fatal(err)
		}
		pkg := c.Packages[0]
		for _, row := range tableRows(t, table) {
			for i, words := range []string{"v0", "on", ""} {
				req, want := ask(words+" package="+pkg.Name+" channel="+row[0]), row[2+i]
				req.Installed = pkg.Bundle(row[1])
				// With the gate off, upstream moves between releases by the luck of a tie.
				if next := pkg.Bundle(want); words == "" && next != nil && req.Installed != nil && next.Version.Semver.String() == req.Installed.Version.Semver.String() {
					want = row[1]
				}
				res, err := catalog.Resolve(req, catalog.Source{Catalog: c})
				if err != nil && !strings.HasPrefix("ERROR "+err.Error(), want) || err == nil && res.Next.Name != want {
					t.Errorf("%s: %q, %s, %s: got %+v, %v; want %s", table, words, row[0], row[1], res, err, want)
				}
			}
		}
	}
}

func TestRangesAgreeWithOLMv1(t *testing.T) {
	for _, row := range tableRows(t, testenv.Shared(t, "catalogs/ranges.tsv")) {
		req := ask("")
		req.Version = row[0]
		var matched []string
		for _, version := range []string{"1.2.3", "1.2.3+2", "1.2.3-1", "1.2.9", "1.3.0"} {
			if _, err := catalog.Resolve(req, sketch("stable: "+version)); err == nil {
				matched = append(matched, version)
			}
		}
		got := cmp.Or(strings.Join(matched, " "), "none")
		if req.Validate() != nil {
			got = "error"
		}
		if got != row[2] {
			t.Errorf("%q matches %s, want %s", row[0], got, row[2])
		}
	}
}
