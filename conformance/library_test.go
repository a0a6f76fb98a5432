package conformance

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/purser/purser/bundle"
	"github.com/purser/purser/catalog"
	"github.com/purser/purser/catalog/template"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/image"
	"github.com/purser/purser/internal/testenv"
	"github.com/purser/purser/payload"
	"github.com/purser/purser/payload/bootstrap"
	"github.com/purser/purser/payload/check"
)

// These tests use the public packages from another module, and hold their results against the binary's.

func example(t *testing.T, name string) string {
	return filepath.Join(testenv.Root(t), "examples", name)
}

// stdout runs the binary. An answer of no, exit code 1, is a result like any other.
func stdout(t *testing.T, args ...string) []byte {
	t.Helper()
	cmd := exec.Command(build(t, "cmd/purser"), args...)
	cmd.Env = append(os.Environ(), "PURSER_CACHE_DIR=")
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() != 1 {
		t.Fatalf("%q: %v\n%s", args, err, exit.Stderr)
	}
	return out
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLibraryChecksAnImageAsTheBinaryDoes(t *testing.T) {
	registry := testenv.NewRegistry(t)
	defer registry.Close()
	ref := registry.PushPayload("release:1", example(t, "payload"))

	img, err := image.Open(t.Context(), ref, image.Options{Insecure: true}, image.Payload)
	noError(t, err)
	defer img.Close()
	p, err := payload.Load(img.FS, payload.Options{})
	noError(t, err)
	report, err := check.Check(p, check.Options{})
	noError(t, err)

	var printed struct{ Findings []diag.Finding }
	noError(t, json.Unmarshal(stdout(t, "payload", "check", ref, "--insecure", "-o", "json"), &printed))
	ours, _ := json.Marshal(report.Findings)
	theirs, _ := json.Marshal(printed.Findings)
	if len(report.Findings) == 0 || !bytes.Equal(ours, theirs) {
		t.Errorf("library:\n%s\nbinary:\n%s", ours, theirs)
	}
}

func TestLibraryBootstrapsAsTheBinaryDoes(t *testing.T) {
	cluster, release := testenv.StartCluster(t), example(t, "hosted-release")
	run := func(flags ...string) (names, actions []string) {
		var printed struct{ Objects []bootstrap.Result }
		args := append([]string{"payload", "bootstrap", release, "--kubeconfig", cluster.Kubeconfig, "-o", "json"}, flags...)
		noError(t, json.Unmarshal(stdout(t, args...), &printed))
		return outcomes(printed.Objects)
	}
	wantNames, wantActions := run("--dry-run=server")

	report, err := bootstrap.Run(t.Context(), cluster.Config, os.DirFS(release), bootstrap.Options{})
	noError(t, err)
	names, actions := outcomes(report.Objects)
	if len(names) == 0 || !reflect.DeepEqual(names, wantNames) || !reflect.DeepEqual(actions, wantActions) {
		t.Errorf("library: %v %v\nbinary: %v %v", names, actions, wantNames, wantActions)
	}
	_, actions = run()
	for i, action := range actions {
		if action != "unchanged" {
			t.Errorf("after the library, the binary finds %s %s", names[i], action)
		}
	}
}

func outcomes(results []bootstrap.Result) (names, actions []string) {
	for _, r := range results {
		names = append(names, r.Kind+" "+r.Namespace+"/"+r.Name)
		actions = append(actions, string(r.Action))
	}
	return names, actions
}

func TestLibraryRendersATemplateAsTheBinaryDoes(t *testing.T) {
	const ref = "registry.example/lighthouse/bundle:1.1.0"
	const text = "schema: olm.semver\nstable:\n  bundles:\n  - image: " + ref + "\n"
	bundles := template.Bundles{Dirs: map[string]fs.FS{ref: os.DirFS(example(t, "bundle"))}}
	result, err := template.Render(t.Context(), strings.NewReader(text), template.RenderOptions{Bundles: bundles})
	noError(t, err)
	var ours bytes.Buffer
	noError(t, catalog.Write(&ours, result.Blobs, catalog.JSON))

	file := filepath.Join(t.TempDir(), "semver.yaml")
	writeFile(t, file, []byte(text))
	theirs := stdout(t, "catalog", "template", file, "--bundle-dir", ref+"="+example(t, "bundle"))
	if ours.Len() == 0 || !bytes.Equal(ours.Bytes(), theirs) {
		t.Errorf("library:\n%s\nbinary:\n%s", &ours, theirs)
	}
}

func TestLibraryRereleasesABundleAsTheBinaryDoes(t *testing.T) {
	next, err := bundle.Rerelease(os.DirFS(example(t, "bundle")), bundle.RereleaseOptions{})
	noError(t, err)
	dir := filepath.Join(t.TempDir(), "next")
	stdout(t, "bundle", "rerelease", example(t, "bundle"), "--to", dir)

	written := map[string][]byte{}
	noError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			written[name], err = os.ReadFile(filepath.Join(dir, name))
		}
		return err
	}))
	if !reflect.DeepEqual(next.Files, written) {
		t.Errorf("library: %q\nbinary: %q", next.Files, written)
	}
}
