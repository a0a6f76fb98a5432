package v1_test

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "record the checksums; for go generate, after controller-gen")

// Building controller-gen takes minutes, so instead of running it this checks
// that neither its input nor its output has changed since it last ran.
func TestGeneratedFilesAreCurrent(t *testing.T) {
	const record = "testdata/generated.sum"
	var sums []byte
	for _, pattern := range []string{"*.go", "../../internal/olm/extension/crds/*.yaml"} {
		files, _ := filepath.Glob(pattern) // the patterns are well formed
		for _, file := range files {
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			if !strings.HasSuffix(file, "_test.go") {
				sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(data), filepath.ToSlash(file))
			}
		}
	}
	if *update {
		if err := os.WriteFile(record, sums, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if recorded, err := os.ReadFile(record); err != nil || string(recorded) != string(sums) {
		t.Errorf("the types or the generated files have changed; run make generate (%s: %v)", record, err)
	}
}
