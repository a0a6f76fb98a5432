package compose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/bundle"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/parallel"
)

// parallelPulls is high enough to hide a registry's latency, and low enough not to be throttled.
const parallelPulls = 8

// Bundles is where the bundle behind an image comes from: the first of Dirs,
// Reuse and Open that has it.
type Bundles struct {
	// Dirs holds bundles that are on disk, by the image that they are published as.
	Dirs map[string]fs.FS
	// Reuse holds the blobs of catalogs rendered before. One of its bundles is
	// taken, as it is, for its own image and for the same digest on another host.
	Reuse []catalog.Blob
	// Open fetches an image, and is called from several goroutines. It may be nil.
	// The Closer, which may be nil, is closed once the bundle has been read.
	Open func(ctx context.Context, image string) (fs.FS, io.Closer, error)
	// Progress, if set, is called before the first pull and after each, one call at a time.
	Progress func(done, total int)
	// Migrate applies [Migrate] to the bundles that images give.
	Migrate bool
}

// imageRequest is an image, and the location that refers to it.
type imageRequest struct {
	image string
	pos   diag.Pos
}

type fetched struct {
	blob  catalog.Blob
	notes []string
}

// render returns a blob for each image, with the location at which that image is requested.
func (s *Bundles) render(ctx context.Context, images []imageRequest) (blobs []catalog.Blob, notes []string, err error) {
	reusable := s.reusable()
	results := map[string]*fetched{}
	var local, remote []imageRequest
	for _, w := range images {
		if results[w.image] != nil {
			continue
		}
		results[w.image] = &fetched{}
		if s.Dirs[w.image] != nil {
			local = append(local, w)
		} else if !reusable.take(w.image, results[w.image]) {
			remote = append(remote, w)
		}
	}
	pulled := s.startProgress(len(remote))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelPulls)
	for i, w := range slices.Concat(local, remote) {
		group.Go(func() error {
			if i >= len(local) {
				defer pulled()
			}
			return s.fetch(ctx, w, results[w.image])
		})
	}
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}
	for _, w := range images {
		result := results[w.image]
		result.blob.Pos = w.pos
		blobs = append(blobs, result.blob)
		notes = append(notes, result.notes...)
		result.notes = nil // an image may be requested again
	}
	return blobs, notes, nil
}

// startProgress returns the function to call after each pull.
func (s *Bundles) startProgress(total int) func() {
	if s.Progress == nil || total == 0 {
		return func() {}
	}
	var mu sync.Mutex
	done := 0
	s.Progress(done, total)
	return func() {
		mu.Lock()
		defer mu.Unlock()
		done++
		s.Progress(done, total)
	}
}

func (s *Bundles) load(ctx context.Context, image string) (*bundle.Bundle, error) {
	if dir := s.Dirs[image]; dir != nil {
		return bundle.Load(dir)
	}
	if s.Open == nil {
		return nil, errors.New("the image is not in Bundles.Dirs or Bundles.Reuse, and Bundles.Open is nil")
	}
	fsys, closer, err := s.Open(ctx, image)
	if err != nil {
		return nil, err
	}
	if closer != nil {
		defer closer.Close()
	}
	return bundle.Load(fsys)
}

func (s *Bundles) fetch(ctx context.Context, w imageRequest, into *fetched) error {
	if ctx.Err() != nil {
		return ctx.Err() // another image has failed
	}
	b, err := s.load(ctx, w.image)
	if err == nil {
		into.blob, err = b.Blob(w.image)
	}
	if err != nil {
		return fmt.Errorf("bundle %s: %w", w.image, err)
	}
	for _, leftOut := range b.LeftOut() {
		into.notes = append(into.notes, fmt.Sprintf("bundle %s: %v", w.image, leftOut))
	}
	return nil
}

type reusable struct {
	byImage map[string]catalog.Blob
	// byDigest leads from an image without its host to the image.
	byDigest map[string]string
}

func (s *Bundles) reusable() reusable {
	r := reusable{map[string]catalog.Blob{}, map[string]string{}}
	for _, b := range slices.Backward(s.Reuse) {
		if b.Schema != fbc.SchemaBundle {
			continue
		}
		if image := bundleOf(b).Image; image != "" {
			r.byImage[image], r.byDigest[withoutHost(image)] = b, image
		}
	}
	delete(r.byDigest, "")
	return r
}

func (r reusable) take(image string, into *fetched) bool {
	if blob, ok := r.byImage[image]; ok {
		into.blob = blob
		return true
	}
	other, ok := r.byDigest[withoutHost(image)]
	if ok {
		into.blob = r.byImage[other]
		into.notes = []string{fmt.Sprintf("%q keeps the image %s of the reused catalog", into.blob.Name, other)}
	}
	return ok
}

// withoutHost returns "" for an image by tag, which does not identify its content.
func withoutHost(image string) string {
	_, rest, _ := strings.Cut(image, "/")
	if !strings.Contains(rest, "@") {
		return ""
	}
	return rest
}

// bundleOf decodes an olm.bundle that has been read, and so is well-formed.
func bundleOf(b catalog.Blob) *fbc.Bundle {
	decoded, _ := fbc.DecodeAs[fbc.Bundle](b.JSON)
	return decoded
}

// Migrate replaces the manifests embedded in each bundle by a summary of its
// ClusterServiceVersion: opm's level bundle-object-to-csv-metadata.
func Migrate(blobs []catalog.Blob) error {
	var bundles []*catalog.Blob
	for i := range blobs {
		if blobs[i].Schema == fbc.SchemaBundle {
			bundles = append(bundles, &blobs[i])
		}
	}
	return cmp.Or(parallel.Map(bundles, migrate)...)
}

func migrate(b *catalog.Blob) error {
	decoded, problems := fbc.DecodeAs[fbc.Bundle](b.JSON)
	for _, p := range problems {
		if p.Kind == fbc.Malformed {
			return diag.Errorf(b.Pos, "migrate bundle %q: %s", b.Name, p.Message)
		}
	}
	err := decoded.Migrate()
	if err == nil {
		b.JSON, err = fbc.Marshal(decoded)
	}
	if err != nil {
		return diag.Errorf(b.Pos, "migrate bundle %q: %w", b.Name, err)
	}
	return nil
}
