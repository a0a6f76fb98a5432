package bundle

import (
	"errors"
	"io/fs"

	registryv1 "github.com/purser/purser/internal/olm/bundle"
	"github.com/purser/purser/internal/safefile"
	"github.com/purser/purser/release"
)

// ErrNoNextRelease is wrapped by the error of [Rerelease] when the bundle's own release cannot be
// incremented. Set [RereleaseOptions.Release] then.
var ErrNoNextRelease = registryv1.ErrNoNextRelease

// RereleaseOptions configure [Rerelease].
type RereleaseOptions struct {
	// Release must be higher than the bundle's own. Zero means 1, or the bundle's own plus one.
	Release release.Release
}

// Rereleased is a new release of a bundle, in memory.
type Rereleased struct {
	Base, Name string // the names of the old bundle and the new one
	// Files holds the files of the new bundle, by slash-separated path. Only the CSV has changed.
	Files map[string][]byte
	// Executable lists the Files that have execute permission.
	Executable []string
}

// Rerelease copies the bundle at the root of fsys, and gives its CSV a new spec.release and the
// matching name. A freshmaker rebuild also loses its build metadata and its olm.substitutesFor
// annotation. Nothing is written until [Rereleased.Write] is called.
func Rerelease(fsys fs.FS, opts RereleaseOptions) (*Rereleased, error) {
	next, err := registryv1.Rerelease(fsys, opts.Release)
	return (*Rereleased)(next), err
}

// Write stores the bundle in dir, which must be empty or absent.
func (r *Rereleased) Write(dir string) error {
	if r == nil || len(r.Files) == 0 || dir == "" {
		return errors.New("writing a bundle requires its files and a directory")
	}
	return safefile.WriteDir(dir, r.Files, r.Executable...)
}
