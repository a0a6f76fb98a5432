package edge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/bundle"
	"github.com/purser/purser/internal/olm/fbc"
)

// parallelPulls is high enough to hide a registry's latency, and low enough not to be throttled.
const parallelPulls = 8

// step is an edge, by the names of its bundles.
type step struct{ from, to string }

// walk is the work on the edges of one package.
type walk struct {
	pkg    string
	images Images
	// current has the bundles of the catalog, and removed those that only the older catalog has.
	current, removed map[string]*catalog.Bundle
	edges            map[step][]catalog.OLM
	// earlier has the bundles from which a cluster can have come to each.
	earlier map[string][]string

	blobs  map[string]*fbc.Bundle
	known  map[string]*Bundle
	stored map[storedKey]string

	found   []diag.Finding
	partial int
}

// newWalk finds the edges that are new in now. was may be nil.
func newWalk(was, now *catalog.Package, images Images) *walk {
	w := &walk{
		pkg: now.Name, images: images, current: map[string]*catalog.Bundle{}, removed: map[string]*catalog.Bundle{},
		earlier: map[string][]string{}, blobs: map[string]*fbc.Bundle{},
	}
	was = cmp.Or(was, &catalog.Package{})
	for _, b := range now.Bundles {
		w.current[b.Name] = b
	}
	installed, rebuilt := slices.Clone(now.Bundles), map[string]bool{}
	for _, b := range was.Bundles {
		if same := w.current[b.Name]; same != nil {
			rebuilt[b.Name] = same.Image != b.Image
		} else {
			w.removed[b.Name], installed = b, append(installed, b)
		}
	}
	w.edges = w.follow(now, installed)
	for s, olms := range w.follow(was, was.Bundles) {
		if !rebuilt[s.to] {
			w.edges[s] = slices.DeleteFunc(w.edges[s], func(olm catalog.OLM) bool { return slices.Contains(olms, olm) })
		}
	}
	maps.DeleteFunc(w.edges, func(_ step, olms []catalog.OLM) bool { return len(olms) == 0 })
	return w
}

// follow returns the edges that each OLM takes from the installed bundles in any channel of p. It records them as
// history, together with the edges that clusters took when their entries were the head.
func (w *walk) follow(p *catalog.Package, installed []*catalog.Bundle) map[step][]catalog.OLM {
	taken := map[step][]catalog.OLM{}
	for _, channel := range p.Channels {
		graph := channel.Graph()
		for _, b := range installed {
			for _, olm := range []catalog.OLM{catalog.OLMv0, catalog.OLMv1} {
				next := graph.Next(olm, b)
				if next == nil {
					continue
				}
				if s := (step{b.Name, next.Name}); !slices.Contains(taken[s], olm) {
					taken[s] = append(taken[s], olm)
					w.earlier[s.to] = append(w.earlier[s.to], s.from)
				}
			}
		}
		var previous *catalog.Bundle
		for _, e := range channel.Ascending() {
			w.earlier[e.Name] = append(append(w.earlier[e.Name], e.Replaces), e.Skips...)
			if e.SkipRange != "" && e.Succeeds(previous) {
				w.earlier[e.Name] = append(w.earlier[e.Name], previous.Name)
			}
			previous = e.Bundle
		}
	}
	return taken
}

func (w *walk) model(name string) *catalog.Bundle { return cmp.Or(w.current[name], w.removed[name]) }

// judge checks every edge, and then lets go of the manifests.
func (w *walk) judge(ctx context.Context) {
	w.known, w.stored = map[string]*Bundle{}, map[storedKey]string{}
	defer func() { w.blobs, w.known, w.stored = nil, nil, nil }()
	into, ends := map[string][]string{}, map[string]bool{}
	for s := range w.edges {
		into[s.to] = append(into[s.to], s.from)
		ends[s.from], ends[s.to] = true, true
	}
	w.load(ctx, slices.Sorted(maps.Keys(ends))...)
	everStored := w.everStored()
	for _, to := range slices.Sorted(maps.Keys(into)) {
		slices.SortFunc(into[to], func(a, b string) int {
			return cmp.Or(w.model(b).Version.Compare(w.model(a).Version), cmp.Compare(b, a))
		})
		w.judgeInto(ctx, to, into[to], everStored)
	}
}

// judgeInto checks the edges into one bundle. A problem that several of them share gives one finding.
func (w *walk) judgeInto(ctx context.Context, to string, sources []string, everStored map[string][]string) {
	type cause struct {
		severity              diag.Severity
		rule, subject, effect string
	}
	var causes []cause
	problems, victims, listed := map[cause]*problem{}, map[cause][]string{}, map[cause]map[string]bool{}
	schemas := schemaCache{}
	for _, from := range sources {
		if !w.known[from].Complete || !w.known[to].Complete {
			w.partial++
		}
		on := Cluster{OLMs: w.edges[step{from, to}], everStored: everStored, schemas: schemas}
		on.storedBy = func(crd, version string) string { return w.storedBy(ctx, storedKey{from, crd, version}) }
		for _, p := range compare(w.known[from], w.known[to], on) {
			key, details := cause{p.severity, p.rule, p.subject, p.effect}, p.details
			if problems[key] == nil {
				causes, problems[key], listed[key], p.details = append(causes, key), p, map[string]bool{}, nil
			}
			victims[key] = append(victims[key], from)
			for _, detail := range details {
				if !listed[key][detail] {
					listed[key][detail], problems[key].details = true, append(problems[key].details, detail)
				}
			}
		}
	}
	for _, key := range causes {
		w.found = append(w.found, problems[key].finding(victims[key], to))
	}
}

// load describes the named bundles. One that cannot be read is reported, and known as far as the catalog shows it.
func (w *walk) load(ctx context.Context, names ...string) {
	described, errs := make([]*Bundle, len(names)), make([]error, len(names))
	var group errgroup.Group
	group.SetLimit(parallelPulls)
	for i, name := range names {
		group.Go(func() error {
			described[i], errs[i] = w.describe(ctx, w.model(name))
			return nil
		})
	}
	_ = group.Wait() // the errors are in errs
	for i, name := range names {
		pos := w.model(name).Pos
		pos.Old = w.current[name] == nil
		w.known[name] = cmp.Or(described[i], &Bundle{Name: name, Pos: pos})
		if err := errs[i]; err != nil {
			w.found = append(w.found, diag.Finding{
				Rule: unreadableBundle.ID, Severity: unreadableBundle.Severity, Pos: pos, Object: name,
				Message: fmt.Sprintf("the edges of %q are judged only in part: %v", name, err),
				Remedy:  "make sure that the bundle is published and valid",
			})
		}
	}
}

// describe may return a bundle together with an error.
func (w *walk) describe(ctx context.Context, b *catalog.Bundle) (*Bundle, error) {
	return w.images.Describe(ctx, b, w.blobs[b.Name])
}

// Describe is [FromBlob] with the manifests that the images have. If those cannot be read, it returns what the blob
// alone shows together with the error.
func (i Images) Describe(ctx context.Context, b *catalog.Bundle, blob *fbc.Bundle) (*Bundle, error) {
	var content *bundle.Bundle
	var err error
	switch dir := i.Dirs[b.Image]; {
	case dir != nil:
		content, err = bundle.LoadAsOPM(dir)
	case i.Open != nil && b.Image != "" && !blob.Has(fbc.TypeObject) && ctx.Err() == nil:
		content, err = i.pull(ctx, b.Image)
	}
	if err == nil && content != nil && content.Name != b.Name {
		content, err = nil, fmt.Errorf("it holds the bundle %q", content.Name)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", b.Image, bundle.LocatedErrors(b.Image, err)[0].Err)
	}
	described, blobErr := FromBlob(blob, b.Pos, content)
	return described, cmp.Or(err, errors.Unwrap(blobErr))
}

func (i Images) pull(ctx context.Context, image string) (*bundle.Bundle, error) {
	fsys, closer, err := i.Open(ctx, image)
	if err != nil {
		return nil, err
	}
	if closer != nil {
		defer closer.Close()
	}
	return bundle.LoadAsOPM(fsys)
}
