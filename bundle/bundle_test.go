package bundle_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/purser/purser/bundle"
)

func errorOf[T any](_ T, err error) error { return err }

func TestNilAndZeroValuesGiveErrors(t *testing.T) {
	for name, err := range map[string]error{
		"Load nil":        errorOf(bundle.Load(nil)),
		"Load empty":      errorOf(bundle.Load(fstest.MapFS(nil))),
		"Validate nil":    errorOf(bundle.Validate(nil, bundle.ValidateOptions{})),
		"Render nil":      errorOf(bundle.Render(nil, bundle.RenderOptions{})),
		"Render zero":     errorOf(bundle.Render(&bundle.Bundle{}, bundle.RenderOptions{})),
		"Rerelease nil":   errorOf(bundle.Rerelease(nil, bundle.RereleaseOptions{})),
		"Rerelease empty": errorOf(bundle.Rerelease(fstest.MapFS(nil), bundle.RereleaseOptions{})),
		"Write nil":       (*bundle.Rereleased)(nil).Write(t.TempDir()),
		"Write zero":      new(bundle.Rereleased).Write(t.TempDir()),
		"Write nowhere":   (&bundle.Rereleased{Files: map[string][]byte{"a": nil}}).Write(""),
	} {
		if err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func TestRereleasedBundleIsValid(t *testing.T) {
	next, err := bundle.Rerelease(os.DirFS("../examples/bundle-rereleased"), bundle.RereleaseOptions{})
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := next.Write(dir); err != nil {
		t.Fatal(err)
	}
	if found, err := bundle.Validate(os.DirFS(dir), bundle.ValidateOptions{}); err != nil || len(found) > 0 {
		t.Errorf("got %v, %v", found, err)
	}
	if b, err := bundle.Load(os.DirFS(dir)); err != nil || b.Release != "2" {
		t.Errorf("got %+v, %v, want release 2", b, err)
	}
}

func TestNoNextReleaseNamesNoFlag(t *testing.T) {
	source := os.DirFS("../examples/bundle-rereleased")
	for _, current := range []string{"01", strings.Repeat("9", 20)} {
		fsys := fstest.MapFS{}
		for _, name := range []string{"manifests/lighthouse.clusterserviceversion.yaml", "metadata/annotations.yaml"} {
			data, err := fs.ReadFile(source, name)
			if err != nil {
				t.Fatal(err)
			}
			data = bytes.Replace(data, []byte(`release: "1"`), []byte(`release: "`+current+`"`), 1)
			fsys[name] = &fstest.MapFile{Data: data}
		}
		_, err := bundle.Rerelease(fsys, bundle.RereleaseOptions{})
		if !errors.Is(err, bundle.ErrNoNextRelease) || strings.Contains(err.Error(), "--") {
			t.Errorf("release %s: got %v", current, err)
		}
	}
}
