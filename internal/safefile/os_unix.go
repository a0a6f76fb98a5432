//go:build unix

package safefile

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/gofrs/flock"
)

// lock waits for locks on the directories themselves, so that no file is left behind.
// All runs take them in the same order.
func lock(dirs ...string) (unlock func(), err error) {
	var paths []string
	for _, dir := range dirs {
		// The working directory may be reached through a link, and so may dir.
		if !filepath.IsAbs(dir) {
			wd, err := os.Getwd()
			if err != nil {
				return nil, err
			}
			dir = wd + "/" + dir
		}
		path, err := filepath.EvalSymlinks(dir)
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	slices.Sort(paths)
	var held []*flock.Flock
	unlock = func() {
		for _, l := range held {
			_ = l.Unlock()
		}
	}
	for _, path := range slices.Compact(paths) {
		l := flock.New(path, flock.SetFlag(os.O_RDONLY))
		if err := l.Lock(); err != nil {
			unlock()
			return nil, fmt.Errorf("lock %s: %w", path, err)
		}
		held = append(held, l)
	}
	return unlock, nil
}

// keepOwner gives path the group and the owner of old, each if the user may set it.
func keepOwner(path string, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		_ = os.Chown(path, -1, int(stat.Gid))
		_ = os.Chown(path, int(stat.Uid), -1)
	}
}
