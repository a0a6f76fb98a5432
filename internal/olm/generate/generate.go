// Package generate renders every target of a project in place.
//
// [Plan] reads the committed catalogs, takes from them the bundles that the templates name, and fetches only the
// others. It prunes and validates each result, and returns the files that differ. It writes nothing.
package generate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/project"
	"github.com/purser/purser/internal/parallel"
	"github.com/purser/purser/internal/rule"
	"github.com/purser/purser/internal/safefile"
)

// Options are the options of [Plan].
type Options struct {
	// Bundles says where bundles come from, beside the committed catalogs. Its Form and KeepHost are not used.
	Bundles compose.Bundles
	// Pull fetches every bundle, and reuses none.
	Pull bool
}

// Result is what generating a project would do.
type Result struct {
	// Changes are to be made in order. If that is interrupted, planning again gives the rest.
	Changes []safefile.Change
	// Invalid is set if a catalog would be invalid. There are then no Changes.
	Invalid bool
	// Findings are those of [catalog.Rules] and [Rules], except for drift. One that several targets share is given once.
	Findings []diag.Finding
	Notes    []string
	Count    Count
}

// Count says where the distinct bundles came from.
type Count struct {
	Reused int // from a rendered catalog, without a look at the image
	Pulled int
	Local  int // from a directory
	Unread int // pruned by the version in their name, since no catalog has them
}

// job is the work on one target.
type job struct {
	project.Target
	committed *committed
	// template is the target's own copy, and bundles has all that it names.
	template   *compose.Template
	bundles    compose.Bundles
	rereleased map[string]bool // the bases of the substitutions that were skipped
	// blobs is what the template gives, and model is the catalog that they make with the files that stay.
	blobs []catalog.Blob
	model *catalog.Catalog
	found rule.Findings
	notes []string
}

// Plan renders the targets of p. It fails with a [*compose.FetchError] if a bundle cannot be read.
func Plan(ctx context.Context, p *project.Project, options Options) (*Result, error) {
	if err := p.RequireDirectories(); err != nil {
		return nil, err
	}
	templates, err := readTemplates(p)
	if err != nil {
		return nil, err
	}
	jobs := make([]*job, len(p.Targets))
	for i, t := range p.Targets {
		jobs[i] = &job{Target: t}
		if jobs[i].committed, err = readCommitted(t); err != nil {
			return nil, err
		}
	}
	store := newStore(jobs, options)
	for _, j := range jobs {
		if err := j.prepare(ctx, templates[j.Template], store); err != nil {
			return nil, err
		}
	}
	// The targets of one template would all fail alike, so the first error stands for the rest.
	if err := cmp.Or(parallel.Map(jobs, func(j *job) error { return j.render(ctx) })...); err != nil {
		return nil, err
	}
	if err := errors.Join(parallel.Map(jobs, (*job).validate)...); err != nil {
		return nil, err
	}
	result := &Result{Findings: mergeFindings(jobs), Notes: slices.Concat(store.notes, mergeNotes(jobs)), Count: store.count()}
	if result.Invalid = diag.Count(result.Findings, diag.Error) > 0; result.Invalid {
		return result, nil
	}
	result.Findings = slices.Concat(result.Findings, checkNextVersions(jobs), checkUnmapped(p))
	if result.Changes, err = planFiles(jobs); err != nil {
		return nil, err
	}
	// A caller that was interrupted during planning must not go on to write.
	return result, ctx.Err()
}

// errorf locates an error at the target.
func (j *job) errorf(format string, args ...any) error {
	return &diag.PosError{Pos: j.Pos, Err: fmt.Errorf("%s: %w", j.Directory, fmt.Errorf(format, args...))}
}
