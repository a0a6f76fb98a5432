package image_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/purser/purser/image"
	"github.com/purser/purser/internal/oci"
	"github.com/purser/purser/internal/testenv"
)

// fatal lets an example use the test registry.
type fatal struct{ testing.TB }

func (fatal) Helper()                           {}
func (fatal) Fatal(args ...any)                 { log.Fatal(args...) }
func (fatal) Fatalf(format string, args ...any) { log.Fatalf(format, args...) }

// serveCatalog starts a registry on loopback with one catalog image.
func serveCatalog() (registry *testenv.Registry, ref string) {
	t := fatal{}
	registry = testenv.NewRegistry(t)
	layer := testenv.Layer(t, testenv.Entry{Name: "configs/tides/catalog.yaml", Content: "schema: olm.package"})
	labels := map[string]string{oci.ConfigsLabel: "/configs"}
	return registry, registry.Push("team/catalog:v1", testenv.Image(t, labels, layer))
}

func ExampleOpen() {
	registry, ref := serveCatalog()
	defer registry.Close()

	img, err := image.Open(context.Background(), ref, image.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer img.Close()
	files, _ := fs.Glob(img.FS, "*/*.yaml")
	fmt.Println(img.Kind, files)
	// Output: catalog [tides/catalog.yaml]
}

func wantError(t *testing.T, err error, suffix string) {
	t.Helper()
	if err == nil || !strings.HasSuffix(err.Error(), suffix) {
		t.Errorf("got error %v, want one that ends in %q", err, suffix)
	}
}

func TestCredentialsComeOnlyFromOptions(t *testing.T) {
	registry, ref := serveCatalog()
	defer registry.Close()
	secret := registry.RequireLogin("user", "password")
	dir := t.TempDir()
	file := filepath.Join(dir, "config.json")
	if err := os.WriteFile(file, secret, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("REGISTRY_AUTH_FILE", file)
	t.Setenv("DOCKER_CONFIG", dir)

	_, err := image.Open(t.Context(), ref, image.Options{})
	wantError(t, err, "provide a pull secret")
	_, err = image.Open(t.Context(), ref, image.Options{Hints: map[string]string{"AuthFiles": "--auth"}})
	wantError(t, err, "provide a pull secret (--auth)")
	_, err = image.Open(t.Context(), ref, image.Options{PullSecret: []byte(`{"kind": "Secret"}`)})
	wantError(t, err, `has the key "auths"`)

	_, err = image.Open(t.Context(), ref, image.Options{
		PullSecret: fmt.Appendf(nil, `{"credHelpers": {%q: "must-not-run"}}`, registry.Host),
	})
	wantError(t, err, "provide a pull secret")

	for name, opts := range map[string]image.Options{
		"in memory":     {PullSecret: secret},
		"with a BOM":    {PullSecret: append([]byte("\ufeff"), secret...)},
		"default files": {AuthFiles: image.DefaultAuthFiles(os.Getenv)},
	} {
		img, err := image.Open(t.Context(), ref, opts)
		if err := errors.Join(err, img.Close()); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestMirrorProxyCacheAndProgress(t *testing.T) {
	registry, _ := serveCatalog()
	defer registry.Close()
	downloads := 0
	source := registry.Host + "/elsewhere/catalog"
	opts := image.Options{
		Mirrors:  []image.Mirror{{Source: source, Mirrors: []string{registry.Host + "/team/catalog"}, ForTags: true}},
		CacheDir: t.TempDir(),
		Progress: func(string, int64) image.Progress {
			downloads++
			return nil
		},
	}
	for range 2 {
		img, err := image.Open(t.Context(), source+":v1", opts, image.Bundle, image.Catalog)
		if err != nil {
			t.Fatal(err)
		}
		if img.Kind != image.Catalog || img.Pinned != source+"@"+img.Digest || downloads != 1 {
			t.Errorf("got %+v after %d downloads", img, downloads)
		}
		img.Close()
	}

	refused := errors.New("the proxy was asked")
	opts.Proxy = func(*http.Request) (*url.URL, error) { return nil, refused }
	before := len(registry.Requests())
	if _, err := image.Open(t.Context(), source+":v1", opts); err == nil || len(registry.Requests()) != before {
		t.Errorf("the proxy was bypassed: %v", err)
	}
	opts.Mirrors[0].Policy = "Never"
	_, err := image.NewClient(opts)
	wantError(t, err, "or NeverContactSource")
}

func TestOnlyTheImageItselfIsAContentError(t *testing.T) {
	registry, ref := serveCatalog()
	defer registry.Close()
	for _, c := range []struct {
		ref     string
		kind    image.Kind
		content bool
	}{{ref, image.Payload, true}, {ref, image.Bundle, true}, {ref + "-absent", image.Catalog, false}, {ref, "", false}} {
		_, err := image.Open(t.Context(), c.ref, image.Options{}, c.kind)
		if err == nil || errors.Is(err, image.ErrContent) != c.content {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestNilAndZeroValues(t *testing.T) {
	var noContext context.Context
	failure := func(_ any, err error) error { return err }
	errs := []error{
		failure(image.Open(noContext, "", image.Options{})),
		failure(image.Open(t.Context(), "", image.Options{})),
		failure(image.NewClient(image.Options{Mirrors: []image.Mirror{{}}})),
		failure(image.ReadMirrors("", nil)),
	}
	for _, client := range []*image.Client{nil, {}} {
		errs = append(errs, failure(client.Open(t.Context(), "")), failure(client.Resolve(t.Context(), "")))
		client.Close()
	}
	for i, err := range errs {
		if err == nil {
			t.Errorf("call %d returned no error", i)
		}
	}
	for _, img := range []*image.Image{nil, {}} {
		if err := img.Close(); err != nil {
			t.Error(err)
		}
	}
	if files := image.DefaultAuthFiles(nil); files != nil {
		t.Errorf("got %v without an environment", files)
	}
}
