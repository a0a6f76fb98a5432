package payload

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/parallel"
	"github.com/purser/purser/internal/payload/annotation"
)

// Options adjust [Load]. The zero value loads the payload as it is.
type Options struct {
	// Overlay is a component's manifest directory, laid over release-manifests/ as
	// a release build would: its files are renamed, and replace those of the
	// same name. Positions in it start with OverlayPath.
	Overlay     fs.FS
	OverlayPath string
	// Base is the overlay before a change. Files that it has and Overlay lacks
	// leave the release. With a Base, either may be empty.
	Base fs.FS
	// Component is the image tag of the overlay, or of a lone component directory.
	Component string
	// OwnOnly leaves out release-manifests/, except for the FeatureGates in it.
	OwnOnly bool
	// ReleaseVersion, such as "4.21", names the release whose CVO's rules apply.
	// Empty means the payload's own version or, if it has none, the newest.
	ReleaseVersion string
}

// Load reads the payload at the root of fsys. Problems in the content do not fail
// it: [Payload.Select] reports them all. It fails if a directory cannot be read,
// holds no manifest file, or as a whole is past a limit on size.
func Load(fsys fs.FS, opts Options) (*Payload, error) {
	if fsys == nil {
		return nil, errors.New("the payload's file system is nil")
	}
	return load(fsys, opts, nil)
}

// load does not read the release's files again if parsed has them, by path.
func load(fsys fs.FS, opts Options, parsed map[string]*file) (*Payload, error) {
	p := &Payload{}
	if opts.Overlay != nil && opts.Base != nil {
		p.source, p.options = fsys, opts
	}
	files, err := p.list(fsys, opts.Component)
	if err != nil {
		return nil, err
	}
	if err := p.useVersion(opts.ReleaseVersion); err != nil {
		return nil, err
	}
	if opts.Overlay != nil {
		if files, err = p.overlay(files, opts); err != nil {
			return nil, err
		}
	}
	var errs []error
	var budget document.Budget
	p.files, errs = parallel.TryMap(files, func(f located) (*file, error) {
		if known := parsed[f.path]; known != nil && !f.overlaid {
			return known, nil
		}
		f.budget = &budget
		if err := budget.Err(); err != nil {
			return nil, err
		}
		return f.file, cmp.Or(p.read(f, opts.OwnOnly), budget.Err())
	})
	if len(errs) > 0 {
		return nil, errs[0]
	}
	p.problems = append(p.problems, unreplacedImages(p.files)...)
	p.PredatesProfiles = p.Version != "" && !slices.ContainsFunc(p.files, namesProfile)
	p.learnNames()
	return p, nil
}

// located is a file and where to read it.
type located struct {
	*file
	fsys fs.FS
	at   string
	// budget, if set, is that of the payload.
	budget *document.Budget
}

// list finds the manifest files, in the CVO's order, and reads the metadata.
func (p *Payload) list(fsys fs.FS, component string) ([]located, error) {
	flat, err := manifestFiles(fsys, ".")
	if err != nil {
		return nil, err
	}
	var files []located
	switch {
	case exists(fsys, releaseDir) || exists(fsys, ownDir) && len(flat) == 0:
		if files, err = p.listDirectories(fsys); err != nil {
			return nil, err
		}
		p.readMetadata(fsys, releaseDir)
	case exists(fsys, metadataFile):
		files = flat
		p.readMetadata(fsys, ".")
	default:
		files = renamed(flat, component)
		p.readImageReferences(fsys, "", files)
	}
	if len(files) == 0 {
		return nil, errors.New("found no .yaml, .yml or .json file in the directory, its manifests/ or its release-manifests/")
	}
	return files, nil
}

func (p *Payload) listDirectories(fsys fs.FS) ([]located, error) {
	var files []located
	for _, dir := range []string{ownDir, releaseDir} {
		if !exists(fsys, dir) {
			p.problems = append(p.problems, missing(dir))
			continue
		}
		found, err := manifestFiles(fsys, dir)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

// exists is false only for what is certainly absent; any other failure shows
// when the name is opened.
func exists(fsys fs.FS, name string) bool {
	_, err := fs.Stat(fsys, name)
	return !errors.Is(err, fs.ErrNotExist)
}

func manifestFiles(fsys fs.FS, dir string) ([]located, error) {
	entries, err := fs.ReadDir(fsys, dir)
	if err != nil {
		return nil, err
	}
	var files []located
	for _, entry := range entries {
		if !entry.IsDir() && isManifestExt(strings.ToLower(path.Ext(entry.Name()))) {
			at := path.Join(dir, entry.Name())
			files = append(files, located{file: &file{path: at, name: entry.Name(), own: dir == ownDir}, fsys: fsys, at: at})
		}
	}
	return files, nil
}

func isManifestExt(ext string) bool { return ext == ".yaml" || ext == ".yml" || ext == ".json" }

// renamed gives a component's files the names and order of a release build.
func renamed(files []located, component string) []located {
	taken := map[string]bool{}
	for _, f := range files {
		if !strings.HasPrefix(f.name, "0000_") {
			f.name, f.anonymous = "0000_50_"+cmp.Or(component, "component")+"_"+f.name, component == ""
		}
		for name, n := f.name, 2; taken[f.name]; n++ {
			f.name = numbered(name, n)
		}
		f.unbuilt = true
		taken[f.name] = true
	}
	slices.SortStableFunc(files, inReadingOrder)
	return files
}

func inReadingOrder(a, b located) int {
	if a.own == b.own {
		return cmp.Compare(a.name, b.name)
	}
	if a.own {
		return -1
	}
	return 1
}

func (p *Payload) read(f located, ownOnly bool) error {
	if !isManifestExt(path.Ext(f.name)) {
		f.problems = append(f.problems, hiddenByCase(f.path))
		return nil
	}
	in, err := document.Open(f.fsys, f.at)
	if errors.Is(err, fs.ErrPermission) {
		return err
	}
	if err != nil { // a dangling link or a pipe is a problem of the payload
		f.problems = append(f.problems, unreadable(diag.Pos{File: f.path}, cmp.Or(errors.Unwrap(err), err)))
		return nil
	}
	defer in.Close()
	if f.unbuilt && !ownOnly {
		return p.readComponentFile(f, in)
	}
	if !f.own && !ownOnly {
		f.manifests, f.problems = f.parse(f.budget.Count(in))
		return nil
	}
	raw, err := io.ReadAll(io.LimitReader(in, document.MaxSize+1))
	if err != nil {
		return fmt.Errorf("read %s: %w", f.path, err)
	}
	text := document.UTF8(raw)
	switch {
	case f.own && len(raw) > document.MaxSize:
		f.problems = append(f.problems, unreadable(diag.Pos{File: f.path}, errTemplateTooLarge))
	case f.own && bytes.Contains(text, []byte("{{")):
		f.template = newTemplate(f.path, raw)
		f.manifests, f.problems = f.render(p.templateData(Target{}), f.budget)
	case f.own || mayListGates(text):
		f.manifests, f.problems = f.parse(f.budget.Count(bytes.NewReader(raw)))
	}
	return nil
}

func mayListGates(text []byte) bool {
	return bytes.Contains(text, []byte(annotation.ConfigOperatorOnly)) && bytes.Contains(text, []byte("FeatureGate"))
}

// namesProfile ignores an overlay, which says nothing about the payload's age.
func namesProfile(f *file) bool {
	isProfile := func(key string) bool { return strings.HasPrefix(key, annotation.ProfilePrefix) }
	return !f.overlaid && slices.ContainsFunc(f.manifests, func(m *Manifest) bool {
		for key := range m.Annotations {
			if isProfile(key) {
				return true
			}
		}
		return slices.ContainsFunc(m.Unquoted, isProfile)
	})
}
