package compose

import (
	"context"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/bundle"
	"github.com/purser/purser/internal/olm/fbc"
)

// parallelPulls is high enough to hide a registry's latency, and low enough not to be throttled.
const parallelPulls = 8

// Bundles is where the bundle behind an image comes from: the first of Dirs,
// Reuse and Pull that has it.
type Bundles struct {
	// Dirs holds bundles that are on disk, by the image that they are published as.
	Dirs map[string]fs.FS
	// Reuse holds the blobs of catalogs rendered before. One of its bundles is
	// taken, as it is, for its own image and for the same digest on another host.
	Reuse []catalog.Blob
	// Pull fetches an image, and is called from several goroutines.
	Pull func(ctx context.Context, image string) (*bundle.Bundle, error)
	// Progress, if set, is told how many images are to be pulled.
	Progress func(pulls int) Progress
	// Migrate applies [Migrate] to the bundles that images give.
	Migrate bool
}

// Progress is told of each pull that ends.
type Progress interface {
	Add(n int64)
	Done()
}

// wanted is an image, and where it is asked for.
type wanted struct {
	image string
	pos   diag.Pos
}

type fetched struct {
	blob  catalog.Blob
	notes []string
}

// render returns a blob for each image, placed where that image is asked for.
func (s *Bundles) render(ctx context.Context, images []wanted) (blobs []catalog.Blob, notes []string, err error) {
	reusable := s.reusable()
	results := map[string]*fetched{}
	var local, remote []wanted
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
	pulled := func() {}
	if s.Progress != nil && len(remote) > 0 {
		progress := s.Progress(len(remote))
		defer progress.Done()
		pulled = func() { progress.Add(1) }
	}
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
		blobs, notes, result.notes = append(blobs, result.blob), append(notes, result.notes...), nil
	}
	return blobs, notes, nil
}

func (s *Bundles) fetch(ctx context.Context, w wanted, into *fetched) (err error) {
	if ctx.Err() != nil {
		return ctx.Err() // another image has failed
	}
	var b *bundle.Bundle
	if dir := s.Dirs[w.image]; dir != nil {
		b, err = bundle.Load(dir)
	} else {
		b, err = s.Pull(ctx, w.image)
	}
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
	var ok bool
	if into.blob, ok = r.byImage[image]; ok {
		return true
	}
	other, ok := r.byDigest[withoutHost(image)]
	if ok {
		into.blob = r.byImage[other]
		into.notes = []string{fmt.Sprintf("%q keeps the image %s of the reused catalog", into.blob.Name, other)}
	}
	return ok
}

// withoutHost returns "" for an image by tag, which says nothing of its content.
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
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range blobs {
		if b := &blobs[i]; b.Schema == fbc.SchemaBundle {
			group.Go(func() error { return migrate(b) })
		}
	}
	return group.Wait()
}

func migrate(b *catalog.Blob) error {
	decoded := bundleOf(*b)
	err := decoded.Migrate()
	if err == nil {
		b.JSON, err = fbc.Marshal(decoded)
	}
	if err != nil {
		return diag.Errorf(b.Pos, "migrate bundle %q: %w", b.Name, err)
	}
	return nil
}
