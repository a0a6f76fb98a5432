package testenv

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Entry is one member of a layer: a regular file, unless Type, a tar type flag, says otherwise.
type Entry struct {
	Name string
	// Content is a file's text or a link's target.
	Content string
	Type    byte
}

// Layer returns a gzipped tar archive of the entries, in their order and with their names unchecked.
func Layer(t T, entries ...Entry) []byte {
	var blob bytes.Buffer
	zipped, err := gzip.NewWriterLevel(&blob, gzip.BestSpeed)
	must(t, err)
	archive := tar.NewWriter(zipped)
	for _, e := range entries {
		if e.Type != 0 {
			must(t, archive.WriteHeader(&tar.Header{Name: e.Name, Typeflag: e.Type, Linkname: e.Content, Mode: 0o755}))
			continue
		}
		must(t, archive.WriteHeader(&tar.Header{Name: e.Name, Size: int64(len(e.Content)), Mode: 0o644}))
		_, err := archive.Write([]byte(e.Content))
		must(t, err)
	}
	must(t, archive.Close())
	must(t, zipped.Close())
	return blob.Bytes()
}

// DirLayer returns a layer that has the files of dir under the path at.
func DirLayer(t T, dir, at string) []byte {
	var entries []Entry
	fsys := os.DirFS(dir)
	must(t, fs.WalkDir(fsys, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		content, err := fs.ReadFile(fsys, name)
		entries = append(entries, Entry{Name: path.Join(at, name), Content: string(content)})
		return err
	}))
	return Layer(t, entries...)
}

// Image returns an image of the layers, lowest first.
func Image(t T, labels map[string]string, layers ...[]byte) v1.Image {
	img, err := mutate.Config(empty.Image, v1.Config{Labels: labels})
	must(t, err)
	for _, blob := range layers {
		img, err = mutate.AppendLayers(img, static.NewLayer(blob, types.DockerLayer))
		must(t, err)
	}
	return img
}

// Push stores img as repoAndTag, such as "team/operator:v1", and returns its full reference by digest.
func (r *Registry) Push(repoAndTag string, img v1.Image) string {
	return r.push(repoAndTag, img)
}

// PushList is [Registry.Push] for a manifest list of images by platform, such as "linux/arm64".
func (r *Registry) PushList(repoAndTag string, images map[string]v1.Image) string {
	var list v1.ImageIndex = empty.Index
	for _, text := range slices.Sorted(maps.Keys(images)) {
		platform, err := v1.ParsePlatform(text)
		must(r.t, err)
		list = mutate.AppendManifests(list, mutate.IndexAddendum{Add: images[text], Descriptor: v1.Descriptor{Platform: platform}})
	}
	return r.push(repoAndTag, list)
}

// PushPayload pushes the release payload in dir as a release is built: manifests/ below, release-manifests/ on top.
func (r *Registry) PushPayload(repoAndTag, dir string) string {
	return r.Push(repoAndTag, Image(r.t, map[string]string{"io.openshift.release": "test"},
		DirLayer(r.t, dir+"/manifests", "manifests"), DirLayer(r.t, dir+"/release-manifests", "release-manifests")))
}

// PushCatalog pushes the file-based catalog in dir.
func (r *Registry) PushCatalog(repoAndTag, dir string) string {
	labels := map[string]string{"operators.operatorframework.io.index.configs.v1": "/configs"}
	return r.Push(repoAndTag, Image(r.t, labels, DirLayer(r.t, dir, "configs")))
}

// PushBundle pushes the bundle in dir. The package that its label names is a dummy; metadata/ has the real one.
func (r *Registry) PushBundle(repoAndTag, dir string) string {
	labels := map[string]string{"operators.operatorframework.io.bundle.package.v1": "test"}
	return r.Push(repoAndTag, Image(r.t, labels, DirLayer(r.t, dir, ".")))
}

type pushable interface {
	remote.Taggable
	Digest() (v1.Hash, error)
}

func (r *Registry) push(repoAndTag string, what pushable) string {
	ref, err := name.ParseReference(r.Host + "/" + repoAndTag)
	must(r.t, err)
	must(r.t, remote.Push(ref, what, remote.WithTransport(backDoor{r.store})))
	digest, err := what.Digest()
	must(r.t, err)
	return ref.Context().Digest(digest.String()).String()
}

func must(t T, err error) {
	if err != nil {
		t.Fatal(err)
	}
}
