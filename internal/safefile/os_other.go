//go:build !unix

package safefile

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// lock waits for the one lock that all of a user's edits share: Windows cannot lock a directory.
func lock(...string) (unlock func(), err error) {
	l := flock.New(filepath.Join(os.TempDir(), "purser-edit.lock"))
	if err := l.Lock(); err != nil {
		return nil, fmt.Errorf("lock %s: %w", l.Path(), err)
	}
	return func() { _ = l.Unlock() }, nil
}

func keepOwner(string, fs.FileInfo) {}
