package conformance

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/purser/purser/conformance/internal/opm"
	"github.com/purser/purser/internal/testenv"
)

func TestACVEIsFixedInARealPipeline(t *testing.T) {
	const (
		operator = "operators/dotvirt-operator"
		image    = "localhost:1/dotvirt-operator:0.0.29-1"
		old      = "quay.io/epheo/dotvirt@sha256:ceaad3677369f5f520840ad8a77a5ba01e1ca2782262f967a891b7d7a407aaaf"
	)
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(testenv.Shared(t, "operators/pipelines/dotvirt-operator"))); err != nil {
		t.Fatal(err)
	}
	run := func(exit int, args ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), build(t, "cmd/purser"), args...)
		// The pipeline names public images, and nothing here may need them.
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "HTTPS_PROXY=http://127.0.0.1:1", "NO_PROXY=", "no_proxy=")
		if out, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != exit {
			t.Fatalf("%q: %v, want exit code %d\n%s", args, err, exit, out)
		}
	}
	template := filepath.Join(dir, operator, "catalog-templates", "semver.yaml")
	text, err := os.ReadFile(template)
	if err != nil {
		t.Fatal(err)
	}
	writeFile(t, template, regexp.MustCompile(`.*:0\.0\.32\n`).ReplaceAll(text, nil))
	run(0, "catalog", "generate", operator)

	run(1, "catalog", "affected", old, operator)
	run(0, "bundle", "rerelease", testenv.Shared(t, "catalogs/bundles/dotvirt-operator-0.0.29"), "--to", "fixed",
		"--replace-image", old+"=sha256:"+strings.Repeat("1", 64))
	run(0, "catalog", "rerelease", operator, image, "--bundle-dir", image+"=fixed")
	run(0, "catalog", "generate", operator, "--bundle-dir", image+"=fixed")
	run(0, "catalog", "affected", old, operator)

	files, _ := filepath.Glob(filepath.Join(dir, "catalogs", "*", "*", "catalog.yaml"))
	if len(files) != 5 {
		t.Fatalf("the catalogs are %v", files)
	}
	for _, file := range files {
		if text, err := os.ReadFile(file); err != nil || !bytes.Contains(text, []byte(image)) {
			t.Errorf("%s lacks the re-release: %v", file, err)
		}
		if err := opm.Validate(t.Context(), os.DirFS(filepath.Dir(file))); err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
}
