package olm

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/image"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/bundle"
	"github.com/purser/purser/internal/olm/compose"
)

// sourceFlags open catalogs and bundles.
type sourceFlags struct {
	command.SourceFlags
	open func(arg string, other ...image.Kind) (*command.Source, error)
	cmd  *cobra.Command

	// These say how the bundles of a template are found; see [sourceFlags.AddWithBundles].
	bundleDirs, reuse []string
	form              compose.Form
}

// Add registers the flags, and ties the pulls of catalogs to the command's context.
func (f *sourceFlags) Add(cmd *cobra.Command) {
	f.SourceFlags.Add(cmd)
	f.cmd = cmd
	f.open = func(arg string, other ...image.Kind) (*command.Source, error) {
		return f.Open(cmd.Context(), arg, image.Catalog, other...)
	}
}

// openCatalogOr opens a source that holds a catalog, which may be a single
// file, or one of the other kinds.
func (f *sourceFlags) openCatalogOr(arg string, other ...image.Kind) (*command.Source, error) {
	if info, err := os.Stat(arg); err == nil && !info.IsDir() {
		if !info.Mode().IsRegular() {
			return nil, command.Usagef("%s is not a regular file; save its content to one first", arg)
		}
		dir := filepath.Dir(arg)
		return &command.Source{FS: oneFile{os.DirFS(dir), filepath.Base(arg), info}, Dir: dir}, nil
	}
	return f.open(arg, other...)
}

// openCatalog opens a directory, file or image that holds a rendered catalog.
// [sourceFlags.openSource] takes a template too.
func (f *sourceFlags) openCatalog(arg string) (*command.Source, error) {
	src, err := f.openSource(arg)
	if err != nil {
		return nil, err
	}
	if src.template != nil {
		return nil, command.Usagef(`%s is a template, not a catalog; render it with "purser catalog template"`, arg)
	}
	return src.Source, nil
}

func holdsBundle(src *command.Source) bool {
	if src.Image != nil {
		return src.Image.Kind == image.Bundle
	}
	return bundle.Is(src.FS)
}

// oneFile is a directory in which only one file is visible.
type oneFile struct {
	dir  fs.FS
	name string
	info fs.FileInfo
}

func (f oneFile) Open(name string) (fs.File, error) {
	if name != f.name {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return f.dir.Open(name)
}

func (f oneFile) ReadDir(string) ([]fs.DirEntry, error) {
	return []fs.DirEntry{fs.FileInfoToDirEntry(f.info)}, nil
}

// unreadableSource names the source that the locations in err refer to.
func unreadableSource(arg string, err error) error {
	if err == nil {
		return nil
	}
	return command.InputError(fmt.Errorf("%s cannot be read:\n%w", arg, err))
}

// loadCatalog loads the model of the catalog or template that arg names.
func (f *sourceFlags) loadCatalog(arg string) (*catalog.Catalog, error) {
	src, err := f.openSource(arg)
	if err != nil {
		return nil, err
	}
	defer command.CollectSteadily()()
	return src.load()
}
