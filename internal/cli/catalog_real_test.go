package cli

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/purser/purser/internal/testenv"
)

// catalogData runs purser among the real catalogs.
type catalogData struct {
	*testing.T
	dir string
}

func newCatalogData(t *testing.T) catalogData {
	t.Parallel()
	return catalogData{t, testenv.Shared(t, "catalogs")}
}

func (d catalogData) try(args ...string) ([]byte, error) {
	cmd := exec.CommandContext(d.Context(), "purser", append([]string{"catalog"}, args...)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = d.dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%q: %w\n%s", args, err, &stderr)
	}
	return out, err
}

func (d catalogData) run(args ...string) []byte {
	d.Helper()
	out, err := d.try(args...)
	if err != nil {
		d.Fatal(err)
	}
	return out
}

func (d catalogData) read(name string) []byte {
	d.Helper()
	data, err := os.ReadFile(filepath.Join(d.dir, name))
	if err != nil {
		d.Fatal(err)
	}
	return data
}

func (d catalogData) glob(pattern string) []string {
	d.Helper()
	names, _ := filepath.Glob(filepath.Join(d.dir, pattern))
	if len(names) == 0 {
		d.Fatalf("nothing matches %s", pattern)
	}
	return names
}

func TestRenderGivesOPMsBytes(t *testing.T) {
	d := newCatalogData(t)
	for _, line := range strings.Split(strings.TrimSpace(string(d.read("rendered/sha256.tsv"))), "\n")[1:] {
		row := strings.Split(line, "\t")
		if got := fmt.Sprintf("%x", sha256.Sum256(d.run("render", row[0], "-o", row[1], "--migrate-level", row[2]))); got != row[4] {
			t.Errorf("%q: the digest is %s", row[:3], got)
		}
	}
	for _, file := range d.glob("rendered/*.yaml") {
		name, migrated := strings.CutSuffix(strings.TrimSuffix(filepath.Base(file), ".yaml"), ".csv-metadata")
		args := []string{"render", "bundles/" + name, "-o", "yaml"}
		if migrated {
			args = append(args, "--migrate", "--image-ref-template", "registry.example/{{.Package}}/bundle:{{.Version}}")
		}
		if !bytes.Equal(d.run(args...), d.read("rendered/"+filepath.Base(file))) {
			t.Errorf("%s differs", file)
		}
	}
}

func TestRealTemplatesRenderToTheirPackages(t *testing.T) {
	d := newCatalogData(t)
	for _, file := range append(d.glob("templates/basic/*"), d.glob("templates/semver/*")...) {
		pkg := "mixed/" + strings.TrimSuffix(filepath.Base(file), ".yaml")
		if strings.Contains(pkg, "gatekeeper") {
			pkg = "freshmaker/gatekeeper-4-17"
		}
		// Were an image not reused, this would refuse it and not reach for its registry.
		if !bytes.Equal(d.run("template", file, "--reuse", pkg, "--idms-file", noRegistries(t)), d.run("render", pkg)) {
			t.Errorf("%s does not render to %s", file, pkg)
		}
	}
}

// noRegistries returns a mirror file that keeps pulls of the real data's images on loopback.
func noRegistries(t *testing.T) string {
	var text string
	for kind, field := range map[string]string{"ImageDigestMirrorSet": "imageDigestMirrors", "ImageTagMirrorSet": "imageTagMirrors"} {
		registry := testenv.NewRegistry(t)
		t.Cleanup(registry.Close)
		text += fmt.Sprintf("---\napiVersion: config.openshift.io/v1\nkind: %s\nmetadata: {name: none}\nspec:\n  %s:\n", kind, field)
		for _, host := range []string{"quay.io", "registry.redhat.io", "registry.example"} {
			text += fmt.Sprintf("  - {source: %s, mirrors: [%q], mirrorSourcePolicy: NeverContactSource}\n", host, registry.Host)
		}
	}
	file := filepath.Join(t.TempDir(), "mirrors.yaml")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestSubstitutesKeepWhatOPMGetsRightAndFixTheRest(t *testing.T) {
	d := newCatalogData(t)
	flags := []string{"-o", "yaml", "--migrate", "--idms-file", noRegistries(t)}
	for _, dir := range d.glob("templates/substitutes/images/*/bundle/*") {
		flags = append(flags, "--bundle-dir", fmt.Sprintf("registry.example/%s/bundle:%s=%s", filepath.Base(filepath.Dir(filepath.Dir(dir))), filepath.Base(dir), dir))
	}
	flags = append(flags, "--reuse", "templates/substitutes/middle/output.yaml") // for image-only entries
	// Each pair turns opm's output into ours.
	mended := map[string][2]string{
		"skipped-base":  {"  skips:\n  - demo-v1.1.0-1\n", "  skips:\n  - demo.v1.1.0\n  - demo-v1.1.0-1\n"},
		"dotvirt":       {"  - dotvirt-operator-v0.0.29-1\n", "  - dotvirt-operator.v0.0.29\n  - dotvirt-operator-v0.0.29-1\n"},
		"other-channel": {"  skips:\n  - demo-v1.1.0-1\n", "  skips:\n  - demo.v1.1.0\n"},
	}
	refused := map[string]string{
		"higher-version": "keep its base's version", "base-reused": "substituted twice", "lower-release": "not a higher release",
		"misnamed": "must be named", "unknown-base": "demo.v9.9.9",
	}
	for _, file := range d.glob("templates/substitutes/*/template.yaml") {
		name := filepath.Base(filepath.Dir(file))
		got, err := d.try(append([]string{"template", file}, flags...)...)
		if why := refused[name]; why != "" || err != nil {
			if why == "" || err == nil || !strings.Contains(err.Error(), why) {
				t.Errorf("%s: got %v, want %q", name, err, why)
			}
			continue
		}
		if name != "image-only-entries" {
			if want := strings.Replace(string(d.read("templates/substitutes/"+name+"/output.yaml")), mended[name][0], mended[name][1], 1); string(got) != want {
				t.Errorf("%s gives\n%s", name, got)
			}
		}
		result := filepath.Join(t.TempDir(), "catalog.yaml")
		if err := os.WriteFile(result, got, 0o600); err != nil {
			t.Fatal(err)
		}
		d.run("validate", result, "--strict")
	}
}
