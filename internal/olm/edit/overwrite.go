package edit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/safefile"
)

// Overwrite plans replacing, in the catalog in dir, the packages that blobs belong to. Each blob goes
// to the file that has it now, so the layout stays. Other packages stay too, and so do files that
// hold only deprecations or custom blobs. The files are written in format, or else in their own.
// It fails if a package would be invalid.
func Overwrite(dir string, blobs []catalog.Blob, format catalog.Format) ([]safefile.Change, error) {
	fsys := os.DirFS(dir)
	old, _, err := catalog.Read(fsys)
	if err != nil {
		return nil, err
	}
	l := newLayout(old)
	packages, files := map[string]bool{}, map[string][]catalog.Blob{}
	for _, b := range blobs {
		name, err := l.place(b, cmp.Or(format, catalog.JSON))
		if err != nil {
			return nil, err
		}
		packages[b.Package], files[name] = true, append(files[name], b)
	}
	for _, b := range old {
		if packages[b.Package] && isGenerated(b) && files[b.Pos.File] == nil {
			files[b.Pos.File] = []catalog.Blob{}
		}
	}
	result := slices.Clone(blobs)
	for _, b := range old {
		switch _, rewritten := files[b.Pos.File]; {
		case rewritten && !packages[b.Package]:
			files[b.Pos.File] = append(files[b.Pos.File], b)
		case !rewritten && packages[b.Package]:
			result = append(result, b)
		}
	}
	if err := compose.RequireValid(result); err != nil {
		return nil, err
	}
	return rewriteFiles(dir, files, l.count, format)
}

func isGenerated(b catalog.Blob) bool {
	return b.Schema == fbc.SchemaPackage || b.Schema == fbc.SchemaChannel || b.Schema == fbc.SchemaBundle
}

// layout says in which files a catalog keeps its blobs.
type layout struct {
	files map[identity]string
	last  map[identity]catalog.Blob // by schema and package
	count map[string]int            // of the blobs in each file
}

func newLayout(blobs []catalog.Blob) *layout {
	l := &layout{map[identity]string{}, map[identity]catalog.Blob{}, map[string]int{}}
	for _, b := range blobs {
		l.files[identify(b)], l.last[identity{b.Schema, b.Package, ""}] = b.Pos.File, b
		l.count[b.Pos.File]++
	}
	return l
}

func (l *layout) place(b catalog.Blob, format catalog.Format) (string, error) {
	if name, ok := l.files[identify(b)]; ok {
		return name, nil
	}
	if sibling, ok := l.last[identity{b.Schema, b.Package, ""}]; ok {
		if name := fileBeside(sibling, b); name != "" && l.count[sibling.Pos.File] == 1 && l.count[name] == 0 {
			return name, nil
		}
		return sibling.Pos.File, nil
	}
	if pkg, ok := l.last[identity{fbc.SchemaPackage, b.Package, ""}]; ok {
		return pkg.Pos.File, nil
	}
	files, err := catalog.Files([]catalog.Blob{b}, format)
	return cmp.Or(slices.Collect(maps.Keys(files))...), err
}

func formatOf(name string) catalog.Format {
	if ext := strings.ToLower(path.Ext(name)); ext == ".yaml" || ext == ".yml" {
		return catalog.YAML
	}
	return catalog.JSON
}

// rewriteFiles puts removals last, so that an interrupted run loses no bundle.
func rewriteFiles(dir string, files map[string][]catalog.Blob, existing map[string]int,
	format catalog.Format) ([]safefile.Change, error) {
	var writes, removals []safefile.Change
	for _, name := range slices.Sorted(maps.Keys(files)) {
		change := safefile.Change{Path: filepath.Join(dir, name)}
		var err error
		if change.Old, err = os.ReadFile(change.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if change.Old != nil && existing[name] == 0 && len(bytes.TrimSpace(change.Old)) > 0 {
			return nil, fmt.Errorf("%s is not part of the catalog, and would be overwritten", change.Path)
		}
		own := cmp.Or(format, formatOf(name))
		if len(files[name]) == 0 || own != formatOf(name) {
			if change.Old != nil {
				removals = append(removals, safefile.Change{Path: change.Path, Old: change.Old, Remove: true})
			}
			change = safefile.Change{Path: strings.TrimSuffix(change.Path, path.Ext(name)) + "." + string(own)}
		}
		var text bytes.Buffer
		if err := catalog.Write(&text, files[name], own); err != nil {
			return nil, err
		}
		if change.New = text.Bytes(); len(change.New) > 0 && !bytes.Equal(change.Old, change.New) {
			writes = append(writes, change)
		}
	}
	return append(writes, removals...), nil
}
