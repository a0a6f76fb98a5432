package oci

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/klauspost/compress/zstd"

	"github.com/purser/purser/internal/testenv"
)

type entries = []testenv.Entry

var catalogLabels = map[string]string{ConfigsLabel: "/configs"}

func file(name, content string) testenv.Entry { return testenv.Entry{Name: name, Content: content} }

func link(name, target string) testenv.Entry {
	return testenv.Entry{Name: name, Content: target, Type: tar.TypeSymlink}
}

func ok[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func newRegistry(t *testing.T) *testenv.Registry {
	r := testenv.NewRegistry(t)
	t.Cleanup(r.Close)
	return r
}

func pushCatalog(t *testing.T, r *testenv.Registry, layers ...entries) string {
	var blobs [][]byte
	for _, l := range layers {
		blobs = append(blobs, testenv.Layer(t, l...))
	}
	return r.Push("team/catalog:v1", testenv.Image(t, catalogLabels, blobs...))
}

// pullFiles returns the content of each file of the image, or the error that opening it gives.
func pullFiles(t *testing.T, opts Options, ref string, kind Kind) (map[string]string, error) {
	opts.Backoff = time.Millisecond
	img, err := ok(NewClient(opts))(t).Pull(t.Context(), ref, kind)
	if err != nil {
		return nil, err
	}
	defer img.Close()
	files := map[string]string{}
	return files, fs.WalkDir(img.FS, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		content, openErr := fs.ReadFile(img.FS, name)
		if files[name] = string(content); openErr != nil {
			files[name] = errors.Unwrap(openErr).Error()
		}
		return nil
	})
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("error = %v, want one with %q", err, text)
	}
}

func TestLayersStack(t *testing.T) {
	for name, tc := range map[string]struct {
		layers []entries
		want   map[string]string
	}{
		"upper layers add and replace, across one that has nothing": {
			[]entries{{file("configs/a", "1"), file("configs/b", "1")}, {file("tmp/cache", "x")}, {file("./configs/b", "2"), file("/configs/c/d", "2")}},
			map[string]string{"a": "1", "b": "2", "c/d": "2"},
		},
		"a whiteout hides a file or a directory, but not its own layer's": {
			[]entries{
				{file("configs/a", "1"), file("configs/d/x", "1"), file("configs/keep", "1")},
				{file("configs/d/y", "2"), file("configs/.wh.a", ""), file("configs/.wh.d", "")},
			},
			map[string]string{"keep": "1", "d/y": "2"},
		},
		"an opaque directory": {
			[]entries{{file("configs/a", "1"), file("configs/d/x", "1")}, {file("configs/d/y", "2"), file("configs/d/.wh..wh..opq", "")}},
			map[string]string{"a": "1", "d/y": "2"},
		},
		"a file replaces a directory": {
			[]entries{{file("configs/d/x", "1")}, {file("configs/d", "2")}},
			map[string]string{"d": "2"},
		},
		"a neighbour with the same prefix is left out": {
			[]entries{{file("configs/a", "1"), file("configs-old/b", "1")}},
			map[string]string{"a": "1"},
		},
		"links inside and outside the directory": {
			[]entries{{
				file("data/x", "out"), file("bin/h", "hard"), file("configs/a", "in"), link("configs/b", "a"), link("configs/c", "../data"),
				{Name: "configs/h", Content: "bin/h", Type: tar.TypeLink},
			}},
			map[string]string{"a": "in", "b": "in", "c/x": "out", "h": "hard"},
		},
		"the directory itself is a link": {
			[]entries{{file("var/lib/c/a", "1")}, {link("configs", "/var/lib/c")}},
			map[string]string{"a": "1"},
		},
		"a link never reaches this machine": {
			[]entries{{link("configs/abs", "/etc/passwd"), link("configs/rel", "../../../../../etc/passwd")}},
			map[string]string{"abs": "symbolic link to /etc/passwd: file does not exist", "rel": "symbolic link to /etc/passwd: file does not exist"},
		},
		"cycles": {
			[]entries{{link("configs/self", "self"), link("configs/up", ".")}},
			map[string]string{"self": errLinkCycle.Error(), "up": errLinkCycle.Error()},
		},
		"devices and pipes are dropped": {
			[]entries{{file("configs/a", "1"), {Name: "configs/pipe", Type: tar.TypeFifo}}},
			map[string]string{"a": "1"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			ref, opts := pushCatalog(t, newRegistry(t), tc.layers...), Options{CacheDir: t.TempDir()}
			for _, pass := range []string{"fetched", "cached"} {
				if got := ok(pullFiles(t, opts, ref, Catalog))(t); !maps.Equal(got, tc.want) {
					t.Errorf("%s: got %q, want %q", pass, got, tc.want)
				}
			}
		})
	}
}

func TestFSBehavesAsOne(t *testing.T) {
	ref := pushCatalog(t, newRegistry(t), entries{file("configs/a", "some text"), file("configs/d/é b", "more"), link("configs/l", "d")})
	img := ok(ok(NewClient(Options{}))(t).Pull(t.Context(), ref, Bundle, Catalog))(t)
	defer img.Close()
	if err := fstest.TestFS(img.FS, "a", "d/é b", "l/é b"); err != nil {
		t.Error(err)
	}
	if img.Kind != Catalog || img.Pinned != ref {
		t.Errorf("got a %s at %s, want a catalog at %s", img.Kind, img.Pinned, ref)
	}
}

func TestBadImagesAreRefused(t *testing.T) {
	outside := t.TempDir()
	var huge bytes.Buffer
	ok(0, tar.NewWriter(&huge).WriteHeader(&tar.Header{Name: "configs/huge", Size: MaxBytes + 1}))(t)

	// Gzip members may be concatenated, which makes a long archive cheap to build.
	var header, member bytes.Buffer
	ok(0, tar.NewWriter(&header).WriteHeader(&tar.Header{Name: "usr/empty"}))(t)
	zipped := gzip.NewWriter(&member)
	ok(zipped.Write(bytes.Repeat(header.Bytes(), 1000)))(t)
	ok(0, zipped.Close())(t)

	doubling := entries{file("configs/20/f", "")}
	for i := range 20 {
		next := fmt.Sprint("../", i+1)
		doubling = append(doubling, link(fmt.Sprint("configs/", i, "/a"), next), link(fmt.Sprint("configs/", i, "/b"), next))
	}
	for want, blob := range map[string][]byte{
		`entry "configs/../../x" points outside the image`:                testenv.Layer(t, file("configs/../../x", "1")),
		`entry "configs/l/x" is under "l"`:                                testenv.Layer(t, link("configs/l", outside), file("configs/l/x", "1")),
		`whiteout "configs/.wh..." names no file`:                         testenv.Layer(t, file("configs/.wh...", "")),
		`"configs/huge" takes the unpacked image over the limit of 8 GiB`: huge.Bytes(),
		`"usr/empty" takes the image over the limit of 200000 files`:      bytes.Repeat(member.Bytes(), MaxFiles/1000+1),
		`over the limit of 200000 files`:                                  testenv.Layer(t, doubling...),
		`over the limit of 4096 bytes`:                                    testenv.Layer(t, file("configs/"+strings.Repeat("a/", 3000)+"b", "")),
		`not a valid tar archive`:                                         bytes.Repeat([]byte("junk"), 1000),
		`it has no directory /configs`:                                    testenv.Layer(t, file("other/a", "")),
	} {
		t.Run(want, func(t *testing.T) {
			ref := newRegistry(t).Push("bad:v1", testenv.Image(t, catalogLabels, blob))
			_, err := pullFiles(t, Options{CacheDir: t.TempDir()}, ref, Catalog)
			if wantError(t, err, want); !isContentError(err) {
				t.Errorf("%v is not ErrContent", err)
			}
		})
	}
	if written := ok(os.ReadDir(outside))(t); len(written) > 0 {
		t.Errorf("written outside: %v", written)
	}
}

func TestKinds(t *testing.T) {
	r := newRegistry(t)
	blob := testenv.Layer(t, file("manifests/a", "1"))
	for want, labels := range map[string]map[string]string{
		"holds a bundle, not a catalog":   {PackageLabel: "p"},
		"SQLite index":                    {databaseLabel: "/db"},
		"lacks the label " + ConfigsLabel: nil,
	} {
		_, err := pullFiles(t, Options{}, r.Push("kind:v1", testenv.Image(t, labels, blob)), Catalog)
		wantError(t, err, want)
	}
}

func TestCompressions(t *testing.T) {
	plain := ok(io.ReadAll(ok(gzip.NewReader(bytes.NewReader(testenv.Layer(t, file("configs/a", "1")))))(t)))(t)
	for _, blob := range [][]byte{plain, ok(zstd.NewWriter(nil))(t).EncodeAll(plain, nil)} {
		ref := newRegistry(t).Push("c1:v1", testenv.Image(t, catalogLabels, blob))
		if got := ok(pullFiles(t, Options{}, ref, Catalog))(t); got["a"] != "1" {
			t.Errorf("got %q", got)
		}
	}
}

func blobRequests(r *testenv.Registry) int {
	return len(slices.DeleteFunc(r.Requests(), func(s string) bool { return !strings.Contains(s, "/blobs/") }))
}

func TestOnlyNeededLayersAreFetched(t *testing.T) {
	noise := make([]byte, smallLayer+1)
	ok(rand.Read(noise))(t)
	const cvo = "manifests/0000_00_cluster-version-operator_"
	var (
		system  = testenv.Layer(t, file("usr/lib/big", string(noise)))
		install = testenv.Layer(t, file(cvo+"00_namespace.yaml", ""), file(cvo+"30_deployment.yaml", ""))
		crds    = testenv.Layer(t, file(cvo+"01_clusterversions-Default.crd.yaml", ""))
		both    = testenv.Layer(t, file("usr/bin/cvo", string(noise)), file(cvo+"01_clusterversions.crd.yaml", ""))
		extra   = testenv.Layer(t, file("manifests/extra.yaml", ""))
		release = testenv.Layer(t, file("release-manifests/release-metadata", ""), file("release-manifests/image-references", ""))
		covered = testenv.Layer(t, file("manifests/.wh..wh..opq", ""), file("manifests/a", ""), file(".wh.release-manifests", ""))
	)
	for name, tc := range map[string]struct {
		layers         [][]byte
		fetched, files int
	}{
		"the operating system is left":         {[][]byte{extra, system, install, crds, release}, 3, 5},
		"a small layer is read to be safe":     {[][]byte{system, extra, install, crds, release}, 4, 6},
		"a large layer is read for what lacks": {[][]byte{system, both, install, release}, 3, 5},
		"whiteouts hide all below":             {[][]byte{install, release, covered}, 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRegistry(t)
			files := ok(pullFiles(t, Options{}, r.Push("release:v1", testenv.Image(t, nil, tc.layers...)), Payload))(t)
			if fetched := blobRequests(r) - 1; fetched != tc.fetched || len(files) != tc.files {
				t.Errorf("%d layers gave %d files, want %d and %d", fetched, len(files), tc.fetched, tc.files)
			}
		})
	}
}

func TestCache(t *testing.T) {
	r, opts := newRegistry(t), Options{CacheDir: t.TempDir()}
	ref := pushCatalog(t, r, entries{file("configs/a", "original")})
	pull := func(why string, wantRequests int) {
		t.Helper()
		before := blobRequests(r)
		if got := ok(pullFiles(t, opts, ref, Catalog))(t); got["a"] != "original" || blobRequests(r)-before != wantRequests {
			t.Errorf("%s: got %q after %d requests, want %d", why, got, blobRequests(r)-before, wantRequests)
		}
	}
	pull("empty", 2)
	pull("warm", 0)
	kept := ok(filepath.Glob(filepath.Join(opts.CacheDir, "images", cacheFormat, "*")))(t)
	for _, name := range kept {
		ok(0, os.WriteFile(name, bytes.Replace(ok(os.ReadFile(name))(t), []byte("original"), []byte("tampered"), 1), 0o600))(t)
	}
	pull("damaged", 1)
	for _, name := range kept {
		ok(0, os.Chtimes(name, time.Time{}, time.Now().Add(-2*cacheLifetime)))(t)
	}
	pull("expired", 2)
	opts.CacheDir = filepath.Join(kept[0], "beneath a file")
	pull("unwritable", 2)
}

func TestManifestList(t *testing.T) {
	r := newRegistry(t)
	images := map[string]v1.Image{}
	for _, platform := range []string{"linux/ppc64le", "linux/s390x", "unknown/unknown", "darwin/amd64"} {
		images[platform] = testenv.Image(t, catalogLabels, testenv.Layer(t, file("configs/platform", platform)))
	}
	pinned := r.PushList("multi:v1", images)
	for filter, want := range map[string]string{"": "linux/ppc64le", "linux/s390x": "linux/s390x", "^dar": "darwin/amd64"} {
		if got := ok(pullFiles(t, Options{Platform: filter}, pinned, Catalog))(t); got["platform"] != want {
			t.Errorf("filter %q: got %q, want %s", filter, got, want)
		}
	}
	_, err := pullFiles(t, Options{Platform: "linux/.*"}, pinned, Catalog)
	wantError(t, err, "matches 2 of: darwin/amd64, linux/ppc64le, linux/s390x")
	if got := ok(ok(NewClient(Options{}))(t).Resolve(t.Context(), r.Host+"/multi:v1"))(t); got != pinned {
		t.Errorf("Resolve = %s, want %s", got, pinned)
	}
}

func TestIsReference(t *testing.T) {
	for want, args := range map[bool][]string{
		true:  {"registry.example/a", "registry.example/a/b:4.18", "localhost:5000/a", "127.0.0.1:5000/a", "team/a:v1", "docker://a"},
		false: {"release", "./a.b/c", "/a.b/c", "../a", "out/release", "ocp-4.18/manifests", "a.b/", "a:b", `C:\release`, "a.b/My Files", ""},
	} {
		for _, arg := range args {
			if IsReference(arg) != want {
				t.Errorf("IsReference(%q) = %v", arg, !want)
			}
		}
	}
}

func TestAVeryDenseLayerIsCountedBeforeItIsKept(t *testing.T) {
	const size = 80 << 20
	var plain bytes.Buffer
	ok(0, tar.NewWriter(&plain).WriteHeader(&tar.Header{Name: "configs/zeros", Size: size}))(t)
	encoder := ok(zstd.NewWriter(nil))(t)
	blob := append(encoder.EncodeAll(plain.Bytes(), nil), bytes.Repeat(encoder.EncodeAll(make([]byte, 1<<20), nil), size>>20)...)
	r := newRegistry(t)
	files := ok(pullFiles(t, Options{}, r.Push("dense:v1", testenv.Image(t, catalogLabels, blob)), Catalog))(t)
	if passes := blobRequests(r) - 1; len(files["zeros"]) != size || passes != 2 {
		t.Errorf("got %d bytes in %d passes, want %d in 2", len(files["zeros"]), passes, size)
	}
}
