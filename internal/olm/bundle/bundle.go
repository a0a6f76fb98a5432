// Package bundle reads registry+v1 operator bundles: a manifests directory with
// one ClusterServiceVersion (CSV), and a metadata directory that names the package.
//
// Start with [Load]. [Bundle.Blob] gives a bundle's entry in a catalog,
// [Validate] checks it, and [Rerelease] makes its next release.
package bundle

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/manifest"
)

const (
	manifestsDir = "manifests"
	metadataDir  = "metadata"
)

// Bundle is a bundle's content. Its version and release are as written, and
// need not be valid.
type Bundle struct {
	Package string
	Name    string // the CSV's
	Version string
	Release string // empty if the CSV has none

	// CSV is the first ClusterServiceVersion among Manifests.
	CSV *manifest.Manifest
	// Manifests holds every document of every file in the manifests directory, in
	// order of file name, except for files whose names start with a dot.
	Manifests []*manifest.Manifest
	// Unreadable lists the documents there that are not manifests, and Subdirs
	// the directories. opm ignores both, and OLMv1 rejects the bundle.
	Unreadable []*diag.PosError
	Subdirs    []string
	// Ignored lists the files of dependencies or properties that cannot be read. Only [LoadAsOPM] allows any.
	Ignored []*diag.PosError

	// later holds the manifests that are not in their file's first document.
	later        map[*manifest.Manifest]bool
	repeatedKeys []diag.Finding
	hasRelease   bool
	dependencies []property
	properties   []property
	// annotations are those of the metadata directory.
	annotations      map[string]jsontext.Value
	locateAnnotation fbc.Locator
	// noManifest lists the files of the manifests directory that do not start with a manifest.
	noManifest []string
	// files holds the files that were understood, as they were read.
	files  map[string][]byte
	budget *document.Budget
}

// Is reports whether fsys is laid out as a bundle.
func Is(fsys fs.FS) bool {
	isDir := func(name string) bool {
		info, err := fs.Stat(fsys, name)
		return err == nil && info.IsDir()
	}
	return isDir(manifestsDir) && isDir(metadataDir)
}

// ErrNilFS is the error for a nil file system.
var ErrNilFS = errors.New("the file system of the bundle is nil")

// Load reads the bundle at the root of fsys. It fails if the bundle has no CSV or
// no package name; the error then joins one [*diag.PosError] for each cause.
func Load(fsys fs.FS) (*Bundle, error) {
	b, err := LoadAsOPM(fsys)
	if err != nil {
		return nil, err
	}
	if err := b.ignoredError(); err != nil {
		return nil, err
	}
	return b, nil
}

func (b *Bundle) ignoredError() error {
	errs := make([]error, len(b.Ignored))
	for i, ignored := range b.Ignored {
		errs[i] = ignored
	}
	return errors.Join(errs...)
}

// LoadAsOPM is [Load] for a bundle that is already published, and so has been rendered without any file of
// dependencies or properties that cannot be read.
func LoadAsOPM(fsys fs.FS) (*Bundle, error) {
	if fsys == nil {
		return nil, ErrNilFS
	}
	b, err := read(fsys)
	if err != nil {
		return nil, err
	}
	return b, nil
}

// read returns what it could read even with an error. CSV is then nil, unless it has been understood.
func read(fsys fs.FS) (*Bundle, error) {
	b := &Bundle{later: map[*manifest.Manifest]bool{}, files: map[string][]byte{}, budget: &document.Budget{}}
	err := b.readManifests(fsys)
	if err != nil {
		b.CSV = nil
	}
	return b, errors.Join(err, b.readMetadata(fsys))
}

// list returns the files and directories in dir, following links.
func list(fsys fs.FS, dir string) (files, subdirs []string, err error) {
	entries, err := fs.ReadDir(fsys, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, diag.Errorf(diag.Pos{File: dir}, "the bundle has no %s directory", dir)
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch info, err := fs.Stat(fsys, name); {
		case strings.HasPrefix(entry.Name(), "."):
		case err == nil && info.IsDir():
			subdirs = append(subdirs, name)
		default:
			files = append(files, name)
		}
	}
	return files, subdirs, err
}

// readFile reads a file no larger than one document may be.
func readFile(fsys fs.FS, name string) ([]byte, error) {
	f, err := document.Open(fsys, name)
	if err != nil {
		return nil, &diag.PosError{Pos: diag.Pos{File: name}, Err: cmp.Or(errors.Unwrap(err), err)}
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, document.MaxSize+1))
	if len(data) > document.MaxSize {
		return nil, diag.Errorf(diag.Pos{File: name}, "the file is larger than the limit of %d MiB", document.MaxSize>>20)
	}
	return data, err
}

func (b *Bundle) readManifests(fsys fs.FS) error {
	files, subdirs, err := list(fsys, manifestsDir)
	if err != nil {
		return err
	}
	b.Subdirs = subdirs
	for _, name := range files {
		data, err := readFile(fsys, name)
		if err != nil {
			return err
		}
		b.addManifests(name, data)
		if err := b.budget.Err(); err != nil {
			return err
		}
	}
	if b.CSV == nil {
		errs := []error{diag.Errorf(diag.Pos{File: manifestsDir}, "the bundle has no %s", fbc.KindCSV)}
		for _, unreadable := range b.Unreadable {
			errs = append(errs, unreadable)
		}
		return errors.Join(errs...)
	}
	return b.readIdentity()
}

func (b *Bundle) addManifests(name string, data []byte) {
	file, err := manifest.Read(name, b.budget.Count(bytes.NewReader(data)))
	b.Unreadable = append(b.Unreadable, LocatedErrors(name, err)...)
	b.repeatedKeys = append(b.repeatedKeys, file.Warnings...)
	if len(file.Manifests) == 0 {
		b.noManifest = append(b.noManifest, name)
		return
	}
	b.files[name] = data
	stream, _ := document.Split(name, bytes.NewReader(data)) // any error is in Unreadable already
	if len(stream.Documents) > 1 && file.Manifests[0].Pos.Line >= stream.Documents[1].Pos.Line {
		b.noManifest = append(b.noManifest, name)
	}
	for i, m := range file.Manifests {
		b.Manifests = append(b.Manifests, m)
		b.later[m] = i > 0 && len(stream.Documents) > 1 && m.Pos.Line >= stream.Documents[1].Pos.Line
		if b.CSV == nil && m.ID.Kind == fbc.KindCSV {
			b.CSV = m
		}
	}
}

// LocatedErrors lists the errors that err joins, at file if they have no location.
func LocatedErrors(file string, err error) []*diag.PosError {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var all []*diag.PosError
		for _, err := range joined.Unwrap() {
			all = append(all, LocatedErrors(file, err)...)
		}
		return all
	}
	if at, ok := errors.AsType[*diag.PosError](err); ok {
		return []*diag.PosError{at}
	}
	if err == nil {
		return nil
	}
	return []*diag.PosError{{Pos: diag.Pos{File: file}, Err: err}}
}

func (b *Bundle) readIdentity() error {
	var csv struct {
		Spec struct {
			Version string `json:"version"`
			// opm takes an unquoted number here, and turns 1.10 into 1.1.
			Release *string `json:"release"`
		} `json:"spec"`
	}
	if err := b.CSV.Decode(&csv); err != nil {
		return err
	}
	b.Name, b.Version = b.CSV.ID.Name, csv.Spec.Version
	if csv.Spec.Release != nil {
		b.Release, b.hasRelease = *csv.Spec.Release, true
	}
	return nil
}

// property is a property or dependency, with its location.
type property struct {
	Type  string         `json:"type"`
	Value jsontext.Value `json:"value"`
	pos   diag.Pos
	// written is the value of olm.maxOpenShiftVersion as it is in its file, before YAML made a number of it.
	written string
}
