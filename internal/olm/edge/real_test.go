package edge

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/bundle"
	"github.com/purser/purser/internal/testenv"
)

func TestRealPairsBreakAsAServerSaid(t *testing.T) {
	dir := testenv.Shared(t, "operators/bundles")
	load := func(name string) *Bundle {
		return must(FromBundle(must(bundle.LoadAsOPM(os.DirFS(filepath.Join(dir, name))))))
	}
	breaks := map[string]string{
		"selector": "error selector-changed", "stored-version": "error stored-version-dropped",
		"scope": "error scope-changed", "install-mode": "warning install-mode-lost",
	}
	table := must(os.ReadFile(filepath.Join(dir, "edges.tsv")))
	for _, row := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		fields := strings.Split(row, "\t")
		kind, _, _ := strings.Cut(fields[2], ":")
		found := slices.DeleteFunc(Check(load(fields[0]), load(fields[1]), Cluster{}), func(f diag.Finding) bool {
			return f.Severity != diag.Error && f.Rule != installModeLost.ID
		})
		if got := verdicts(found); got != breaks[kind] {
			t.Errorf("%s to %s: got %q, want %q", fields[0], fields[1], got, breaks[kind])
		}
	}
}
