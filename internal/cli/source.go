package cli

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/oci"
)

// sourceFlags are the flags of every command that takes a source.
type sourceFlags struct {
	images imageFlags
	client func() (*oci.Client, error)
	// releaseVersion is --release-version, which only the payload commands have.
	releaseVersion string
}

func (f *sourceFlags) add(cmd *cobra.Command) {
	f.images.add(cmd)
	f.client = sync.OnceValues(func() (*oci.Client, error) { return f.images.newClient(cmd) })
}

// source is an opened SOURCE argument.
type source struct {
	FS fs.FS
	// Dir is the folder as the user named it; empty for an image.
	Dir string
	// Reference is the image's, as the user named it; empty for a folder.
	Reference string
	// Image is nil for a folder. It need be closed only by a command that opens many.
	Image *oci.Image
}

// path leads from the working directory to a file of the source.
func (s *source) path(file string) string {
	return filepath.Join(s.Dir, filepath.FromSlash(file))
}

// openPayload opens a source that holds a release payload.
func (f *sourceFlags) openPayload(cmd *cobra.Command, arg string) (*source, error) {
	return f.open(cmd, arg, oci.Payload)
}

// open opens a folder, or else an image that holds one of the accepted kinds.
// It is safe for concurrent use.
func (f *sourceFlags) open(cmd *cobra.Command, arg string, accept oci.Kind, alsoAccept ...oci.Kind) (*source, error) {
	info, err := os.Stat(arg)
	switch {
	case err == nil && info.IsDir():
		return &source{FS: os.DirFS(arg), Dir: arg}, nil
	case err == nil:
		return nil, usagef("%s is a file; name the folder that holds it", arg)
	case !oci.IsReference(arg) || startsInFolder(arg):
		return nil, notStarted(err)
	}
	img, err := f.pull(cmd.Context(), arg, accept, alsoAccept...)
	if err != nil {
		return nil, err
	}
	return &source{FS: img.FS, Reference: strings.TrimPrefix(arg, "docker://"), Image: img}, nil
}

// startsInFolder tells the mistyped path "release.old/manifest" from an image on a host of that name.
func startsInFolder(arg string) bool {
	first, _, _ := strings.Cut(arg, "/")
	info, err := os.Stat(first)
	return err == nil && info.IsDir() && !strings.ContainsAny(arg, ":@")
}

// pull fetches an image, and gives a failure its exit code. It is safe for concurrent use.
func (f *sourceFlags) pull(ctx context.Context, ref string, accept oci.Kind, alsoAccept ...oci.Kind) (*oci.Image, error) {
	client, err := f.client()
	if err != nil {
		return nil, err
	}
	img, err := client.Pull(ctx, ref, accept, alsoAccept...)
	if _, malformed := errors.AsType[*oci.ContentError](err); malformed {
		return nil, err
	}
	return img, notStarted(err)
}
