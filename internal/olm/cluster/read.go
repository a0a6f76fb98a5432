package cluster

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/parallel"
	"github.com/purser/purser/manifest"
)

// ErrNoOLM is wrapped by the error of [Read] for files that hold no object of either OLM.
var ErrNoOLM = errors.New("no Subscription, ClusterServiceVersion, ClusterExtension or catalog")

// Read reads one cluster from files of saved objects, and from directories such as a must-gather, in which it
// reads the YAML and JSON files at any depth. The path "-" is stdin.
//
// A path that cannot be opened gives an [*fs.PathError]. Other errors are about the content, and have a location.
func Read(stdin io.Reader, paths ...string) (*State, error) {
	var files []file
	for _, path := range paths {
		found, err := list(path)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	objects, errs := parallel.TryMap(files, func(f file) ([]*manifest.Manifest, error) { return f.read(stdin) })
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	s, err := New(slices.Concat(objects...))
	if err != nil {
		return nil, err
	}
	s.Saved = true
	if !slices.ContainsFunc(InstalledKinds, s.Knows) {
		return nil, fmt.Errorf("found %w in %s", ErrNoOLM, strings.Join(paths, ", "))
	}
	return s, nil
}

type file struct {
	path string
	// found is set for a file that the user did not name, which need not hold objects at all.
	found bool
}

func list(path string) ([]file, error) {
	if path == "-" {
		return []file{{path: path}}, nil
	}
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return []file{{path: path}}, err
	}
	var files []file
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("read %s: %w", path, err)
		}
		name = filepath.Join(path, filepath.FromSlash(name))
		if entry.Type()&fs.ModeSymlink != 0 {
			if target, err := os.Stat(name); err == nil && target.IsDir() {
				return diag.Errorf(diag.Pos{File: name}, "a symbolic link to a directory is not followed; name its target")
			}
		}
		if !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))) {
			files = append(files, file{path: name, found: true})
		}
		return nil
	})
	return files, err
}

func (f file) content(stdin io.Reader) ([]byte, error) {
	switch {
	case f.path == "-":
		return io.ReadAll(stdin)
	case !f.found: // it may be a pipe from the shell
		return os.ReadFile(f.path)
	}
	opened, err := document.Open(os.DirFS(filepath.Dir(f.path)), filepath.Base(f.path))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", filepath.Dir(f.path), err)
	}
	defer opened.Close()
	return io.ReadAll(opened)
}

func (f file) read(stdin io.Reader) ([]*manifest.Manifest, error) {
	raw, err := f.content(stdin)
	switch {
	case err != nil:
		return nil, err
	case isArchive(raw):
		return nil, diag.Errorf(diag.Pos{File: f.path}, "this is an archive; extract it, and name the directory")
	case f.found && !namesKind(document.UTF8(raw)):
		return nil, nil
	}
	read, err := manifest.Read(f.path, bytes.NewReader(raw))
	if err != nil {
		return nil, err
	}
	if len(read.Warnings) > 0 { // outputs that were joined without "---" lose all but the last
		return nil, diag.Errorf(read.Warnings[0].Pos, "%s; %s", read.Warnings[0].Message, read.Warnings[0].Remedy)
	}
	return slices.DeleteFunc(read.Manifests, func(m *manifest.Manifest) bool {
		_, wanted := kindOf(m)
		return !wanted
	}), nil
}

func isArchive(raw []byte) bool {
	const tarMagicAt = 257
	return bytes.HasPrefix(raw, []byte("\x1f\x8b")) || bytes.HasPrefix(raw, []byte("PK\x03\x04")) ||
		bytes.HasPrefix(raw[min(tarMagicAt, len(raw)):], []byte("ustar\x00")) ||
		bytes.HasPrefix(raw[min(tarMagicAt, len(raw)):], []byte("ustar  \x00"))
}

// namesKind reports whether text gives one of our kinds as the value of a key "kind". Most files
// of a must-gather do not, and so are never parsed.
func namesKind(text []byte) bool {
	for {
		_, rest, found := bytes.Cut(text, []byte("kind"))
		if !found {
			return false
		}
		text = rest
		value, isKey := bytes.CutPrefix(bytes.TrimLeft(rest, "\"' \t"), []byte(":"))
		value = bytes.TrimLeft(value, "\"' \t\r\n")
		if isKey && slices.ContainsFunc(allKinds, func(k Kind) bool { return bytes.HasPrefix(value, []byte(k.Name)) }) {
			return true
		}
	}
}
