package generate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/project"
)

// origin is the set of sources from which the targets took a bundle.
type origin int

const (
	unread origin = 1 << iota
	reused
	pulled
	local
)

// store gives the targets their bundles, and fetches each at most once.
type store struct {
	Options
	jobs []*job
	// fetched has the bundles read in this run, and shared those of all catalogs.
	fetched, shared compose.Pool
	origins         map[string]origin          // by published image
	models          map[string]*catalog.Bundle // by JSON
	notes           []string
}

func newStore(jobs []*job, options Options) *store {
	s := &store{Options: options, jobs: jobs, origins: map[string]origin{}, models: map[string]*catalog.Bundle{}}
	s.shared.Add(options.Bundles.Reuse)
	for _, j := range jobs {
		s.shared.Merge(&j.committed.bundles)
	}
	return s
}

func (s *store) record(image string, from origin) { s.origins[image] |= from }

func (s *store) count() Count {
	n := map[origin]int{}
	for _, from := range s.origins {
		for _, one := range []origin{reused, pulled, local} {
			if from&one != 0 {
				n[one]++
			}
		}
		if from == unread {
			n[unread]++
		}
	}
	return Count{Reused: n[reused], Pulled: n[pulled], Local: n[local], Unread: n[unread]}
}

// source is a target's view of the store. Its images are the published ones.
type source struct {
	*store
	job  *job
	dirs map[string]fs.FS
	// written holds the reference that the template has, where that is a staged one.
	written map[string]string
}

func (s *store) sourceFor(j *job) *source {
	src := &source{store: s, job: j, dirs: map[string]fs.FS{}, written: map[string]string{}}
	for _, image := range slices.Sorted(maps.Keys(s.Bundles.Dirs)) {
		src.dirs[j.Images.Published(image)] = s.Bundles.Dirs[image]
	}
	return src
}

// publish rewrites an image that the template names.
func (s *source) publish(image *string) {
	if published := s.job.Images.Published(*image); published != *image {
		s.written[published], *image = *image, published
	}
}

// find returns a bundle that needs no fetching. A tag may have moved between the times at which
// two catalogs were rendered, so the target's own comes first.
func (s *source) find(image string, form compose.Form) (catalog.Blob, bool) {
	pools := []*compose.Pool{&s.job.committed.bundles, &s.fetched, &s.shared}
	if s.Pull || s.dirs[image] != nil {
		pools = pools[1:2]
	}
	for _, pool := range pools {
		if blob, ok := pool.Find(image, form); ok {
			if pool != &s.fetched {
				s.record(image, reused)
			}
			return blob, true
		}
	}
	return catalog.Blob{}, false
}

// fetch makes sure that find has the images, in the target's form.
func (s *source) fetch(ctx context.Context, images []compose.ImageRef) error {
	missing := slices.DeleteFunc(slices.Clone(images), func(ref compose.ImageRef) bool {
		_, ok := s.find(ref.Image, s.job.Form())
		return ok
	})
	if len(missing) == 0 {
		return nil
	}
	bundles := compose.Bundles{Dirs: s.dirs, Progress: s.Bundles.Progress}
	if s.Bundles.Open != nil {
		bundles.Open = s.open
	}
	blobs, notes, err := bundles.Render(ctx, missing)
	if failed, ok := errors.AsType[*compose.FetchError](err); ok {
		if _, summarised := s.find(failed.Image, compose.AnyForm); summarised {
			failed.Err = fmt.Errorf("%s needs its manifests, which no catalog has: %w", s.job.Directory, failed.Err)
		}
	}
	if err != nil {
		return err
	}
	s.fetched.Add(blobs)
	s.notes = append(s.notes, notes...)
	for _, ref := range missing {
		if s.dirs[ref.Image] != nil {
			s.record(ref.Image, local)
		} else {
			s.record(ref.Image, pulled)
		}
	}
	return nil
}

// open tries the reference that the template has, then the published one, then the other staging locations.
func (s *source) open(ctx context.Context, image string) (fs.FS, io.Closer, error) {
	var errs []error
	tried := map[string]bool{}
	for _, ref := range slices.Concat([]string{cmp.Or(s.written[image], image), image}, s.job.Images.Staged(image)) {
		if tried[ref] || ctx.Err() != nil {
			continue
		}
		fsys, closer, err := s.Bundles.Open(ctx, ref)
		if err == nil {
			return fsys, closer, nil
		}
		tried[ref], errs = true, append(errs, err)
	}
	return nil, nil, cmp.Or(errors.Join(errs...), ctx.Err())
}

// packages returns the olm.package blobs from which a semver template takes its icon, since a summary of a CSV has
// none. The last one counts. It is the one that most catalogs of the template have, so that an edit by hand is undone.
// In a tie it is the target's own.
func (s *source) packages() []catalog.Blob {
	blobs := ofSchema(s.Bundles.Reuse, fbc.SchemaPackage)
	votes := map[string]int{}
	for _, j := range s.jobs {
		blobs = append(blobs, j.committed.packages...)
		for _, b := range j.committed.packages {
			if j.Template == s.job.Template && j.Keep.Equal(s.job.Keep) {
				votes[string(b.JSON)]++
			}
		}
	}
	blobs = append(blobs, s.job.committed.packages...)
	slices.SortStableFunc(blobs, func(a, b catalog.Blob) int {
		return cmp.Compare(votes[string(a.JSON)], votes[string(b.JSON)])
	})
	return blobs
}

func ofSchema(blobs []catalog.Blob, schema string) []catalog.Blob {
	return slices.DeleteFunc(slices.Clone(blobs), func(b catalog.Blob) bool { return b.Schema != schema })
}

// published returns blobs with the images of bundles rewritten.
func published(blobs []catalog.Blob, rewrites project.Rewrites) []catalog.Blob {
	if len(rewrites) == 0 {
		return blobs
	}
	blobs = slices.Clone(blobs)
	for i, blob := range blobs {
		if blob.Schema != fbc.SchemaBundle {
			continue
		}
		b, _ := fbc.DecodeAs[fbc.Bundle](blob.JSON)
		if image := rewrites.Published(b.Image); image != b.Image {
			blobs[i], _ = compose.WithImage(blob, image) // what was decoded can be encoded
		}
	}
	return blobs
}
