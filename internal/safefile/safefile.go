// Package safefile writes users' files so that a kill or a full disk leaves
// either the old content or the new, never a part.
package safefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/moby/sys/atomicwriter"
)

// Write replaces the file at path, keeping its mode and any link to it.
func Write(path string, data []byte) error {
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	if err := atomicwriter.WriteFile(path, data, mode); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

// ErrNotEmpty is why [WriteDir] refuses to mix its files with others.
var ErrNotEmpty = errors.New("the directory is not empty; remove it or name another")

// WriteDir makes the directory dir, which must be absent or empty, hold exactly
// files. Their names are slash-separated and may not leave the directory.
// Those named in executable may be run.
func WriteDir(dir string, files map[string][]byte, executable ...string) error {
	entries, err := os.ReadDir(dir)
	exists := err == nil
	if !exists && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(entries) > 0 {
		return fmt.Errorf("write %s: %w", dir, ErrNotEmpty)
	}
	// A directory that exists may be a mount point or the working directory, so it
	// is filled and not replaced.
	parent := dir
	if !exists {
		parent = filepath.Dir(filepath.Clean(dir))
	}
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return err
	}
	stage, err := os.MkdirTemp(parent, ".purser-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stage)
	filled := filepath.Join(stage, "new")
	if err := fill(filled, files, executable); err != nil {
		return fmt.Errorf("write %s: %w", dir, err)
	}
	if !exists {
		return os.Rename(filled, filepath.Clean(dir))
	}
	return moveEntries(filled, dir)
}

func fill(dir string, files map[string][]byte, executable []string) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, data := range files {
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
