package cli

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
)

// sourceFlags are the flags of every command that takes a source.
type sourceFlags struct{}

func (f *sourceFlags) add(*cobra.Command) {}

// source is an opened SOURCE argument.
type source struct {
	FS fs.FS
	// Dir is the folder as the user named it; empty for an image.
	Dir string
	// Reference is the image's; empty for a folder.
	Reference string
}

// path leads from the working directory to a file of the source.
func (s *source) path(file string) string {
	return filepath.Join(s.Dir, filepath.FromSlash(file))
}

// openPayload opens a source that holds a release payload.
func (f *sourceFlags) openPayload(_ *cobra.Command, arg string) (*source, error) {
	info, err := os.Stat(arg)
	if err != nil {
		return nil, notStarted(err)
	}
	if !info.IsDir() {
		return nil, usagef("%s is a file; name the folder that holds it", arg)
	}
	return &source{FS: os.DirFS(arg), Dir: arg}, nil
}
