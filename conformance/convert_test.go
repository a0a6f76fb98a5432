package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/operator-framework/operator-registry/alpha/template/basic"
	"sigs.k8s.io/yaml"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/testenv"
)

// opm's converter prints to the process's standard output, so its last steps are repeated here.
func TestBasicTemplatesAreOPMs(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "catalogs/mixed"), "*", "catalog.yaml"))
	if len(files) == 0 {
		t.Fatal("no catalogs")
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		theirs, err := basic.FromReader(bytes.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		asJSON, _ := json.MarshalIndent(theirs, "", "    ")
		asYAML, _ := yaml.JSONToYAML(asJSON)
		var ours compose.BasicWriter
		if err := ours.ReadFile(file, bytes.NewReader(text)); err != nil {
			t.Fatal(err)
		}
		for format, want := range map[catalog.Format]string{
			catalog.JSON: fmt.Sprintf("%s\n", asJSON), catalog.YAML: fmt.Sprintf("---\n%s\n", asYAML),
		} {
			if got, err := ours.Bytes(format); err != nil || string(got) != want {
				t.Errorf("%s differs as %s: %v", file, format, err)
			}
		}
	}
	t.Logf("compared %d catalogs", len(files))
}
