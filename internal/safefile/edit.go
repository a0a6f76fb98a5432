package safefile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// stageName is the directory in which new content waits for its rename.
const stageName = ".purser-stage"

// ErrChanged means that a file is no longer what an edit read.
var ErrChanged = errors.New("the file changed after it was read; run the command again")

// Change is the content of a file before and after an edit. Old is nil for a new file.
type Change struct {
	Path     string
	Old, New []byte
	Remove   bool // the file is deleted, and New is unused
}

// Edit makes the changes in order under a lock, or none if any file is not what was read.
// Unless root is empty, it clears what killed runs left there, and creates the directories of new files.
// It returns the paths that it wrote, also when it fails.
func Edit(root string, changes []Change) (written []string, err error) {
	if root != "" {
		sweep(root)
	}
	var dirs []string
	for _, change := range changes {
		if change.Old == nil && root != "" {
			if err := os.MkdirAll(filepath.Dir(change.Path), 0o755); err != nil {
				return nil, err
			}
		}
		dirs = append(dirs, home(change.Path))
	}
	unlock, err := lock(dirs...)
	if err != nil {
		return nil, err
	}
	defer unlock()
	for _, change := range changes {
		now, err := os.ReadFile(change.Path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if !bytes.Equal(now, change.Old) {
			return nil, fmt.Errorf("%s: %w", change.Path, ErrChanged)
		}
	}
	for _, change := range changes {
		if err := change.apply(); err != nil {
			return written, fmt.Errorf("write %s: %w", change.Path, err)
		}
		written = append(written, change.Path)
	}
	return written, nil
}

func (c Change) apply() error {
	if c.Remove {
		return os.Remove(c.Path)
	}
	return replace(c.Path, c.New)
}

// home returns the directory that really holds the file at path.
func home(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return filepath.Dir(path)
}

// sweep removes the stages under root. One that stays does no harm, so errors are dropped.
func sweep(root string) {
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, _ error) error {
		if entry == nil || !entry.IsDir() || entry.Name() != stageName {
			return nil
		}
		clearStage(filepath.Dir(filepath.Join(root, name)))
		return fs.SkipDir
	})
}

// clearStage removes the stage that a killed run left in dir, if there is one.
func clearStage(dir string) {
	stage := filepath.Join(dir, stageName)
	if _, err := os.Lstat(stage); err != nil {
		return
	}
	if unlock, err := lock(dir); err == nil {
		_ = removeStage(stage)
		unlock()
	}
}

// newStage makes an empty stage in dir, in place of any that a killed run left. Its
// .indexignore hides it from readers of catalogs. The caller holds a lock.
func newStage(dir string) (string, error) {
	stage := filepath.Join(dir, stageName)
	if err := removeStage(stage); err != nil {
		return "", err
	}
	if err := os.Mkdir(stage, 0o755); err != nil {
		return "", err
	}
	return stage, os.WriteFile(filepath.Join(stage, ".indexignore"), []byte("*\n"), 0o644)
}

// removeStage removes the content before the file that hides it.
func removeStage(stage string) error {
	if err := os.RemoveAll(filepath.Join(stage, "new")); err != nil {
		return err
	}
	return os.RemoveAll(stage)
}

func replace(path string, data []byte) (err error) {
	old, err := os.Stat(path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	stage, err := newStage(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, removeStage(stage)) }()
	mode := fs.FileMode(0o644)
	if old != nil {
		mode = old.Mode().Perm()
	}
	f, err := os.OpenFile(filepath.Join(stage, "new"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if old != nil {
		keepOwner(f.Name(), old)
	}
	_, err = f.Write(data)
	if err := errors.Join(err, f.Chmod(mode), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
