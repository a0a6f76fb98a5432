package generate

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/project"
)

// BundlesForEdit adds to given what lets the templates of p be edited without pulling the bundles that are committed or
// pruned. subject is the image or the name of the bundle that the edit is about, for which nothing may stand in.
func BundlesForEdit(ctx context.Context, p *project.Project, given compose.Bundles, subject string) (*compose.Bundles, error) {
	jobs := make([]*job, len(p.Targets))
	for i, t := range p.Targets {
		c, err := readCommitted(t)
		if err != nil {
			return nil, err
		}
		jobs[i] = &job{Target: t, committed: c}
	}
	l := &library{Bundles: given, subject: subject, known: map[string]bool{}, openers: map[string]*source{}}
	l.Dirs, l.Reuse = map[string]fs.FS{}, slices.Clip(given.Reuse)
	maps.Copy(l.Dirs, given.Dirs)
	store, standIns := newStore(jobs, Options{Bundles: given}), map[string][]catalog.Blob{}
	for _, j := range jobs {
		unread, err := l.add(ctx, store.sourceFor(j))
		if err != nil {
			return nil, err
		}
		// The guesses of two targets need not fit together.
		if len(unread) > len(standIns[j.Template]) {
			standIns[j.Template] = unread
		}
	}
	for _, template := range slices.Sorted(maps.Keys(standIns)) {
		l.Reuse = append(l.Reuse, standIns[template]...)
	}
	if given.Open != nil {
		l.Open = func(ctx context.Context, image string) (fs.FS, io.Closer, error) {
			if src := l.openers[image]; src != nil {
				return src.open(ctx, src.job.Images.Published(image))
			}
			return given.Open(ctx, image)
		}
	}
	return &l.Bundles, nil
}

// library has bundles under the references that the templates give them, which may be staged ones.
type library struct {
	compose.Bundles
	subject string
	known   map[string]bool
	openers map[string]*source // for the images that a target rewrites
}

// add includes what one target has of its template's bundles, and returns stand-ins for those that it prunes unread.
func (l *library) add(ctx context.Context, src *source) ([]catalog.Blob, error) {
	if err := l.include(src, l.subject); err != nil {
		return nil, err
	}
	if _, err := os.Stat(src.job.Template); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	template, err := readTemplate(src.job.Target)
	if err != nil {
		return nil, err
	}
	for _, ref := range template.Images() {
		if err := l.include(src, ref.Image); err != nil {
			return nil, err
		}
	}
	if src.job.Keep.IsZero() {
		return nil, nil
	}
	r := &rendering{source: src, template: src.adopt(template), standIns: map[string]catalog.Blob{}}
	r.template.Substitutions = nil
	if err := r.standInForPruned(ctx, r.template.Images()); err != nil {
		return nil, err
	}
	var unread []catalog.Blob
	for _, ref := range template.Images() {
		blob, ok := r.standIns[src.job.Images.Published(ref.Image)]
		if !ok || l.known[ref.Image] {
			continue
		}
		// Which pruned image has which name may be a guess, so all must be read to edit one.
		if blob.Name == l.subject || ref.Image == l.subject {
			return nil, nil
		}
		if blob, err = compose.WithImage(blob, ref.Image); err != nil {
			return nil, err
		}
		unread = append(unread, blob)
	}
	return unread, nil
}

func (l *library) include(src *source, image string) error {
	if l.known[image] {
		return nil
	}
	published := image
	src.publish(&published)
	if published != image || len(src.job.Images.Staged(image)) > 0 {
		l.openers[image] = src
	}
	if dir := src.dirs[published]; dir != nil {
		l.Dirs[image], l.known[image] = dir, true
		return nil
	}
	// With their manifests, the bundles of a new edge can be compared.
	for _, form := range []compose.Form{compose.Objects, compose.AnyForm} {
		if blob, ok := src.find(published, form); ok {
			blob, err := compose.WithImage(blob, image)
			l.Reuse, l.known[image] = append(l.Reuse, blob), true
			return err
		}
	}
	return nil
}
