package gate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/testenv"
)

// causes maps the words of a judgement in verdicts.tsv to the rule that names the cause.
var causes = map[string]string{
	"v1beta1 CRDs are judged":  "removed-api",
	"examples":                 "invalid-examples",
	"a second document":        "ignored-manifest",
	"dependencies.yaml":        "malformed-bundle",
	"there are no manifests":   "malformed-bundle",
	"default channel is empty": "bundle-annotations",
}

func TestRealBundlesGetTheirTrueCause(t *testing.T) {
	dir := testenv.Shared(t, "operators/bundles")
	table, err := os.ReadFile(filepath.Join(dir, "verdicts.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		fields := strings.Split(row, "\t")
		name, judgement := fields[0], fields[3]
		var want string
		for words, rule := range causes {
			if strings.Contains(judgement, words) {
				want = rule
			}
		}
		if strings.HasPrefix(name, "kuadrant-operator/") { // a related image starts with oci://
			want = "related-image"
		}
		found := Validate(os.DirFS(filepath.Join(dir, name)), Options{})
		if (want != "" || judgement != "-") && !slices.ContainsFunc(found, func(f diag.Finding) bool { return f.Rule == want }) {
			t.Errorf("%s: no finding for %q: %v", name, judgement, found)
		}
		for _, f := range found {
			if f.Severity == diag.Error && (f.Rule != want || strings.HasPrefix(judgement, "wrong reason")) {
				t.Errorf("%s: false alarm: %v", name, f)
			}
		}
		if strings.HasPrefix(judgement, "right") && diag.Count(found, diag.Error) == 0 {
			t.Errorf("%s: opm rightly refuses it, and there is no error", name)
		}
	}
}
