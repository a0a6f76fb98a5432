package template

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/edit"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/safefile"
)

// Errors that [Rerelease] wraps.
var (
	// ErrInvalidImage means that the image reference does not parse.
	ErrInvalidImage = errors.New("not a valid image reference")
	// ErrNeedsRelease means that the bundle has no release, or one that is already published.
	ErrNeedsRelease = compose.ErrNeedsRelease
)

// Form says how a catalog stores the manifests of a bundle.
type Form int

// The forms.
const (
	LikeBase    = Form(compose.AnyForm)     // the form of the bundle that is superseded
	Objects     = Form(compose.Objects)     // every manifest, as olm.bundle.object
	CSVMetadata = Form(compose.CSVMetadata) // a summary of the ClusterServiceVersion, as olm.csv.metadata
)

// RereleaseOptions configure [Rerelease].
type RereleaseOptions struct {
	Bundles Bundles
	// Form is the form of the new bundle. Zero means LikeBase.
	Form Form
}

// Plan lists the changes that add a re-release to a catalog.
type Plan struct {
	Bundle string // the name of the new bundle
	// Steps and Files are empty if the catalog already has the re-release.
	Steps []Step
	// Files must be written in order. After an interruption, planning again gives the rest.
	Files []FileChange
	Notes []string // as in [Result]
}

// Step says that the new bundle supersedes Base in Channel.
type Step struct{ Channel, Base string }

// FileChange is the content of a file before and after. Old is nil for a new file.
type FileChange struct {
	Name     string // slash-separated, and relative to the root of the catalog
	Old, New []byte
}

// Rerelease plans adding the bundle in image to the catalog at the root of fsys, and writes
// nothing. In each channel that has the bundle's version, it supersedes the highest release. It
// fails if the package would be invalid, or if a cluster would lose its upgrade path to the head.
func Rerelease(ctx context.Context, fsys fs.FS, image string, opts RereleaseOptions) (*Plan, error) {
	if ctx == nil || fsys == nil {
		return nil, errors.New("adding a re-release requires a context and a catalog")
	}
	if err := fbc.CheckImage(image); err != nil {
		return nil, fmt.Errorf("%q is %w: %w", image, ErrInvalidImage, err)
	}
	bundles := opts.Bundles.source(false)
	bundles.Form = compose.Form(opts.Form)
	planned, err := edit.Rerelease(ctx, image, bundles, []edit.Target{{FS: fsys}})
	if err != nil {
		return nil, err
	}
	outcome := planned.Outcomes[0]
	plan := &Plan{Bundle: planned.Bundle, Notes: slices.Concat(planned.Notes, outcome.Notes)}
	for _, step := range outcome.Steps {
		plan.Steps = append(plan.Steps, Step{Channel: step.Channel, Base: step.Base})
	}
	for _, change := range outcome.Files {
		plan.Files = append(plan.Files, FileChange{Name: change.Path, Old: change.Old, New: change.New})
	}
	return plan, nil
}

// Write applies the plan to the catalog in dir, replacing each file atomically. It writes nothing
// if a file changed after planning. It returns the paths that it wrote, also when it fails.
func (p *Plan) Write(dir string) (written []string, err error) {
	if p == nil || dir == "" {
		return nil, errors.New("writing a re-release requires a plan and a directory")
	}
	var changes []safefile.Change
	for _, change := range p.Files {
		if !filepath.IsLocal(change.Name) {
			return nil, fmt.Errorf("%q is not a path inside the catalog", change.Name)
		}
		path := filepath.Join(dir, change.Name)
		changes = append(changes, safefile.Change{Path: path, Old: change.Old, New: change.New})
	}
	return safefile.Edit(dir, changes)
}
