package extension

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/purser/purser/internal/crdcheck"
	"github.com/purser/purser/internal/testenv"
	"github.com/purser/purser/release"
)

func (f *fixture) admits(filter string) error {
	return f.cluster.Client.Create(f.Context(), testenv.Object(f, f.expand(extension(filter))), client.DryRunAll)
}

func TestTheServerValidatesPins(t *testing.T) {
	f := newFixture(t)
	for filter, want := range map[string]string{
		`version: 1.2.3, release: ""`:             "",
		`version: "=v1.2.3-rc.1", release: "1"`:   "",
		`version: 1.2.3+2, release: "2"`:          "",
		`release: "1"`:                            "needs an exact version",
		`version: "1.2", release: ""`:             "needs an exact version",
		`version: 1.2.x, release: "1"`:            "needs an exact version",
		`version: ">=1.2.3", release: "1"`:        "needs an exact version",
		`version: "1.2.3 || 1.2.4", release: "1"`: "needs an exact version",
		`version: 1.2.3+12, release: "2"`:         "release differs",
		`version: 1.2.3+2, release: ""`:           "release differs",
		`version: 1.2.3, release: 1`:              "must be of type string",
	} {
		if err := f.admits(filter); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", filter, err, want)
		}
	}
	for _, text := range []string{
		"0", "01", "0a", "1.", ".1", "1..2", "a-B.9", "1_2", "é", "1\n", "2025.01.24", "0.1718225063.p",
		"18446744073709551615", "18446744073709551616", strings.Repeat("a", 20), strings.Repeat("a", 21),
	} {
		_, want := release.Parse(text)
		if got := f.admits("version: 1.2.3, release: " + strconv.Quote(text)); (got == nil) != (want == nil) {
			t.Errorf("release %q: the server says %v, and the library %v", text, got, want)
		}
	}
}

func TestTheServerAcceptsOLMv1sRanges(t *testing.T) {
	table, err := os.ReadFile(testenv.Shared(t, "catalogs/ranges.tsv"))
	f := newFixture(t)
	f.must(err)
	// Here upstream's pattern is at odds with its own library, and we follow the library.
	differences := map[string]string{"|": "no", "1.2.3 || *": "yes"}
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		row := strings.Split(line, "\t")
		if want, differs := differences[row[0]]; differs {
			row[1] = want
		}
		if err := f.admits("version: " + strconv.Quote(row[0])); (err == nil) != (row[1] == "yes") {
			t.Errorf("%q: got %v, want %s", row[0], err, row[1])
		}
	}
}

func TestCRDsAreUpstreamsOnTheWire(t *testing.T) {
	for plural, ours := range map[string]string{"clustercatalogs": catalogCRD, "clusterextensions": extensionCRD} {
		files, _ := filepath.Glob(testenv.Shared(t, "olmv1-crds/standard/*"+plural+"*"))
		theirs, err := os.ReadFile(strings.Join(files, ""))
		if err != nil {
			t.Fatal(err)
		}
		var before, after apiextensionsv1.CustomResourceDefinition
		for crd, text := range map[*apiextensionsv1.CustomResourceDefinition]string{&before: string(theirs), &after: ours} {
			if err := yaml.Unmarshal([]byte(text), crd); err != nil {
				t.Fatal(err)
			}
		}
		for _, change := range crdcheck.Compare(&before, &after) {
			// The rules are in our own words.
			if change.Kind != crdcheck.ConstraintChanged {
				t.Errorf("%s: %s", plural, change)
			}
		}
	}
}
