// Package edit adds, removes and re-releases bundles in the files that an operator's authors
// keep: catalogs, and basic, semver and substitutes templates.
//
// [Add], [Remove] and [Rerelease] share one mechanism. Package compose works out the new graph,
// only the lines that must change do, and the result is compared with what was there as
// "catalog diff" does. An edit that makes a package invalid, strands a bundle or cannot be
// expressed in its format is refused. They return a [Plan], and write nothing.
package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/project"
	"github.com/purser/purser/internal/safefile"
)

// Target is a catalog or a template to edit.
type Target struct {
	FS fs.FS
	// Dir leads from the working directory to FS.
	Dir string
	// Template is the name of a template in FS. If it is empty, FS is a catalog.
	Template string
	// Catalogs are those that a project generates from the template, which may then be missing.
	Catalogs []project.Target
	// Placement says where [Add] puts the bundle.
	Placement compose.Placement

	unwanted error // why the target is skipped unread
}

// String returns the target's path.
func (t Target) String() string { return filepath.Join(t.Dir, t.Template) }

// Plan is what an edit does to each of its targets.
type Plan struct {
	Bundle   string
	Outcomes []*Outcome
	Notes    []string
}

// Outcome is what an edit does to one target.
type Outcome struct {
	Target Target
	// Skipped says what the target lacks, if it is left out for that.
	Skipped string
	Steps   []compose.Step
	// Files have paths within the target's FS, and are to be written in order. If that
	// is interrupted, planning again gives the rest.
	Files    []safefile.Change
	Notes    []string
	Warnings []diag.Finding
}

// Files returns the changes of all targets, with paths from the working directory.
func (p *Plan) Files() []safefile.Change {
	var changes []safefile.Change
	for _, o := range p.Outcomes {
		for _, change := range o.Files {
			change.Path = filepath.Join(o.Target.Dir, change.Path)
			changes = append(changes, change)
		}
	}
	return changes
}

// operation is what differs between the edits.
type operation interface {
	// packageIn names the package to change. It fails with a [compose.AbsentError] if there is none.
	packageIn(blobs []catalog.Blob) (string, error)
	// change changes the blobs of that package.
	change(t Target, blobs []catalog.Blob) (*compose.Change, error)
	// These edit the templates that do not list their catalog's blobs.
	editSemver(f *templateFile) error
	editSubstitutes(f *templateFile) error
}

// errNothingToDo ends the work on a target that is as it should be.
var errNothingToDo = errors.New("nothing to do")

// planner carries one operation over several targets.
type planner struct {
	bundles compose.Bundles
	plan    Plan
	seen    map[string]bool // the images that are in bundles.Reuse since they were looked up
	// allowHead lets the head of a channel go.
	allowHead bool
}

func newPlanner(bundles *compose.Bundles) *planner {
	return &planner{bundles: *bundles, seen: map[string]bool{}}
}

// remember keeps an image from being pulled twice.
func (p *planner) remember(image string, blob catalog.Blob) {
	if !p.seen[image] {
		p.seen[image], p.bundles.Reuse = true, append(slices.Clip(p.bundles.Reuse), blob)
	}
}

// run skips a target that lacks what op is about, unless all do.
func (p *planner) run(ctx context.Context, targets []Target, op operation) (*Plan, error) {
	var absent []error
	for _, t := range targets {
		o := &Outcome{Target: t}
		edit := p.editTemplate
		if t.Template == "" {
			edit = p.editCatalog
		}
		err := t.unwanted
		if err == nil {
			err = edit(ctx, o, op)
		}
		switch lacks, isAbsent := errors.AsType[*compose.AbsentError](err); {
		case isAbsent:
			o, absent = &Outcome{Target: t, Skipped: lacks.Message}, append(absent, err)
		case errors.Is(err, errNothingToDo):
			o = &Outcome{Target: t}
		case err != nil && len(targets) > 1:
			return nil, fmt.Errorf("%s: %w", t, err)
		case err != nil:
			return nil, err
		}
		p.plan.Outcomes = append(p.plan.Outcomes, o)
	}
	if len(absent) == len(targets) {
		return nil, cmp.Or(cmp.Or(absent...), errors.New("there is nothing to edit"))
	}
	// A caller that was interrupted during planning must not go on to write.
	return &p.plan, ctx.Err()
}

func ofPackage(blobs []catalog.Blob, pkg string) []catalog.Blob {
	return slices.DeleteFunc(slices.Clone(blobs), func(b catalog.Blob) bool { return b.Package != pkg })
}
