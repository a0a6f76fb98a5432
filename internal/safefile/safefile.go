// Package safefile writes users' files so that a kill or a full disk leaves
// either the old content or the new, never a part.
package safefile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Write replaces the file at path, keeping its mode, its owner and any link to it.
func Write(path string, data []byte) error {
	unlock, err := lock(home(path))
	if err != nil {
		return err
	}
	defer unlock()
	if err := replace(path, data); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

// ErrNotEmpty is why [WriteDir] refuses to mix its files with others.
var ErrNotEmpty = errors.New("the directory is not empty; remove it or name another")

// WriteDir makes the directory dir, which must be absent or empty, hold exactly
// files. Their names are slash-separated and may not leave the directory.
// Those named in executable may be run. It finishes what a killed call began,
// and accepts a directory that already holds exactly files.
func WriteDir(dir string, files map[string][]byte, executable ...string) error {
	contents := map[string]Content{}
	for name, data := range files {
		contents[name] = func() ([]byte, error) { return data, nil }
	}
	return WriteDirFrom(dir, contents, executable...)
}

// DropOutput removes from files, which were read from the directory source, what an earlier
// [WriteDir] to dir has left there, so that a rerun does not copy its own output.
func DropOutput(files map[string][]byte, source, dir string) {
	sourceInfo, _ := os.Stat(source)
	below := ""
	for path, _ := filepath.Abs(dir); path != filepath.Dir(path); path = filepath.Dir(path) {
		below = filepath.Base(path) + "/" + below
		if info, err := os.Stat(filepath.Dir(path)); err == nil && os.SameFile(info, sourceInfo) {
			maps.DeleteFunc(files, func(name string, _ []byte) bool { return strings.HasPrefix(name, below) })
			break
		}
	}
	maps.DeleteFunc(files, func(name string, _ []byte) bool { return strings.Contains("/"+name, "/"+stageName+"/") })
}

// Content gives the bytes of a file when they are needed.
type Content func() ([]byte, error)

// WriteDirFrom is [WriteDir] with one file in memory at a time.
func WriteDirFrom(dir string, files map[string]Content, executable ...string) error {
	_, err := os.ReadDir(dir)
	exists := err == nil
	if !exists && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// A directory that exists may be a mount point or the working directory, so it
	// is filled and not replaced.
	parent := filepath.Dir(filepath.Clean(dir))
	if exists {
		clearStage(parent)
		parent = dir
	}
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return err
	}
	unlock, err := lock(parent)
	if err != nil {
		return err
	}
	defer unlock()
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		written, staged, err := progress(dir, files)
		switch {
		case err == nil && !staged && written == len(files):
			return nil
		case err != nil || !staged:
			return fmt.Errorf("write %s: %w", dir, ErrNotEmpty)
		}
	}
	// The stage marks a directory as unfinished, so what was moved out of it goes first.
	if exists {
		if err := removeMoved(dir); err != nil {
			return err
		}
	}
	stage, err := newStage(parent)
	if err != nil {
		return err
	}
	defer func() { _ = removeStage(stage) }()
	filled := filepath.Join(stage, "new")
	if err := fill(filled, files, executable); err != nil {
		return fmt.Errorf("write %s: %w", dir, err)
	}
	if !exists {
		return os.Rename(filled, filepath.Clean(dir))
	}
	return moveEntries(filled, dir)
}

// progress counts the files that dir already has, and says whether it holds a stage. Any other file is an error.
func progress(dir string, files map[string]Content) (written int, staged bool, err error) {
	fsys := os.DirFS(dir)
	err = fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			if name == stageName {
				staged = true
				return fs.SkipDir
			}
			return nil
		}
		if files[name] == nil {
			return ErrNotEmpty
		}
		want, err := files[name]()
		if err != nil {
			return err
		}
		if got, err := fs.ReadFile(fsys, name); err != nil || !bytes.Equal(got, want) {
			return ErrNotEmpty
		}
		written++
		return nil
	})
	return written, staged, err
}

func removeMoved(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Name() != stageName {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

func fill(dir string, files map[string]Content, executable []string) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, content := range files {
		data, err := content()
		if err != nil {
			return err
		}
		mode := fs.FileMode(0o644)
		if slices.Contains(executable, name) {
			mode = 0o755
		}
		name = filepath.FromSlash(name)
		if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		if err := root.WriteFile(name, data, mode); err != nil {
			return err
		}
	}
	return nil
}

func moveEntries(from, to string) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := os.Rename(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}
