package compose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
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

// Form says what a bundle's blob holds of its manifests.
type Form int

// The forms of a bundle in a catalog.
const (
	AnyForm     Form = iota // whichever its source gives
	Objects                 // every manifest
	CSVMetadata             // a summary of the CSV
)

// Bundles is where the bundle behind an image comes from: the first of Dirs,
// Reuse and Open that has it.
type Bundles struct {
	// Dirs holds bundles that are on disk, by the image that they are published as.
	Dirs map[string]fs.FS
	// Reuse holds the blobs of catalogs rendered before. One of its bundles is taken for its
	// own image and for its digest in any repository, unless it cannot be given Form.
	Reuse []catalog.Blob
	// KeepHost lets a reused bundle keep its image where only the host differs.
	// Otherwise it gets the image that was asked for.
	KeepHost bool
	// Open fetches an image, and is called from several goroutines. It may be nil.
	// The Closer, which may be nil, is closed once the bundle has been read.
	Open func(ctx context.Context, image string) (fs.FS, io.Closer, error)
	// Progress, if set, is called before the first pull and after each, one call at a time.
	Progress func(done, total int)
	// Form is the form of the bundles that images give.
	Form Form
}

// ImageRef is an image, and the location that refers to it.
type ImageRef struct {
	Image string
	Pos   diag.Pos
}

// FetchError says that the bundle of an image could not be read.
type FetchError struct {
	ImageRef
	Err error
}

func (e *FetchError) Error() string { return fmt.Sprintf("bundle %s: %v", e.Image, e.Err) }
func (e *FetchError) Unwrap() error { return e.Err }

type fetched struct {
	blob  catalog.Blob
	notes []string
}

// Render returns a blob for each image, with the location at which that image is requested.
func (s *Bundles) Render(ctx context.Context, images []ImageRef) (blobs []catalog.Blob, notes []string, err error) {
	blobs, notes, err = s.lookUp(ctx, images)
	if err == nil && s.Form == CSVMetadata {
		err = Migrate(blobs)
	}
	return blobs, notes, err
}

// lookUp is [Bundles.Render] without the migration.
func (s *Bundles) lookUp(ctx context.Context, images []ImageRef) (blobs []catalog.Blob, notes []string, err error) {
	reusable := newReusable(s.Reuse)
	results := map[string]*fetched{}
	var local, remote []ImageRef
	for _, ref := range images {
		if results[ref.Image] != nil {
			continue
		}
		result := &fetched{}
		results[ref.Image] = result
		reused, ok := reusable.find(ref.Image, s.Form)
		switch {
		case s.Dirs[ref.Image] != nil:
			local = append(local, ref)
		case !ok:
			remote = append(remote, ref)
		default:
			if *result, err = reused.as(ref.Image, s.KeepHost); err != nil {
				return nil, nil, &FetchError{ref, err}
			}
		}
	}
	if err := s.fetchAll(ctx, local, remote, results); err != nil {
		if failed, ok := errors.AsType[*FetchError](err); ok && s.Dirs[failed.Image] == nil {
			if _, ok := reusable.find(failed.Image, AnyForm); ok {
				failed.Err = fmt.Errorf("the reused bundle does not contain its manifests, so it must be pulled: %w", failed.Err)
			}
		}
		return nil, nil, err
	}
	for _, ref := range images {
		result := results[ref.Image]
		result.blob.Pos = ref.Pos
		blobs = append(blobs, result.blob)
		notes = append(notes, result.notes...)
		result.notes = nil // an image may be requested again
	}
	return blobs, notes, nil
}

func (s *Bundles) fetchAll(ctx context.Context, local, remote []ImageRef, into map[string]*fetched) error {
	pulled := s.startProgress(len(remote))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelPulls)
	for i, ref := range slices.Concat(local, remote) {
		group.Go(func() error {
			if i >= len(local) {
				defer pulled()
			}
			return s.fetch(ctx, ref, into[ref.Image])
		})
	}
	return group.Wait()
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

func (s *Bundles) fetch(ctx context.Context, ref ImageRef, into *fetched) error {
	if ctx.Err() != nil {
		return ctx.Err() // another image has failed
	}
	b, err := s.load(ctx, ref.Image)
	if err == nil {
		into.blob, err = b.Blob(ref.Image)
	}
	if err != nil {
		return &FetchError{ref, err}
	}
	for _, leftOut := range b.LeftOut() {
		into.notes = append(into.notes, fmt.Sprintf("bundle %s: %v", ref.Image, leftOut))
	}
	return nil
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
	if decoded.Has(fbc.TypeCSVMetadata) {
		return nil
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
