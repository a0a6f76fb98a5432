package command

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/purser/purser/image"
	"github.com/purser/purser/internal/oci"
)

// SourceFlags are the flags of every command that takes a source.
type SourceFlags struct {
	images ImageFlags
	client func() (*image.Client, error)
	// ReleaseVersion is --release-version, which only the payload commands have.
	ReleaseVersion string
}

func (f *SourceFlags) Add(cmd *cobra.Command) {
	f.images.Add(cmd)
	f.client = sync.OnceValues(func() (*image.Client, error) { return f.images.newClient(cmd.ErrOrStderr()) })
}

// UseMirrors adds mirrors to those of the flags, and checks the flags. It must come before the first pull.
func (f *SourceFlags) UseMirrors(mirrors []image.Mirror) error {
	f.images.mirrors = append(f.images.mirrors, mirrors...)
	_, err := f.client()
	return err
}

// Source is an opened SOURCE argument.
type Source struct {
	FS fs.FS
	// Dir is the directory as the user named it; empty for an image.
	Dir string
	// Reference is the image's, as the user named it; empty for a directory.
	Reference string
	// Image is nil for a directory. Only a command that opens many needs to close it.
	Image *image.Image
}

// Path leads from the working directory to a file of the source.
func (s *Source) Path(file string) string {
	return filepath.Join(s.Dir, filepath.FromSlash(file))
}

// OpenPayload opens a source that holds a release payload.
func (f *SourceFlags) OpenPayload(ctx context.Context, arg string) (*Source, error) {
	return f.Open(ctx, arg, image.Payload)
}

// Open opens a directory, or else an image that holds one of the accepted kinds.
// It is safe for concurrent use.
func (f *SourceFlags) Open(ctx context.Context, arg string, accept image.Kind, alsoAccept ...image.Kind) (*Source, error) {
	info, err := os.Stat(arg)
	switch {
	case err == nil && info.IsDir():
		return &Source{FS: os.DirFS(arg), Dir: arg}, nil
	case err == nil:
		return nil, Usagef("%s is a file; name the directory that holds it", arg)
	case !oci.IsReference(arg) || startsInDirectory(arg):
		return nil, NotStarted(err)
	}
	img, err := f.Pull(ctx, arg, accept, alsoAccept...)
	if err != nil {
		return nil, err
	}
	return &Source{FS: img.FS, Reference: strings.TrimPrefix(arg, "docker://"), Image: img}, nil
}

// startsInDirectory tells the mistyped path "release.old/manifest" from an image on a host of that name.
func startsInDirectory(arg string) bool {
	first, _, _ := strings.Cut(arg, "/")
	info, err := os.Stat(first)
	return err == nil && info.IsDir() && !strings.ContainsAny(arg, ":@")
}

// Pull fetches an image, and gives a failure its exit code. It is safe for concurrent use.
func (f *SourceFlags) Pull(ctx context.Context, ref string, accept image.Kind, alsoAccept ...image.Kind) (*image.Image, error) {
	client, err := f.client()
	if err != nil {
		return nil, err
	}
	img, err := client.Open(ctx, ref, append([]image.Kind{accept}, alsoAccept...)...)
	if errors.Is(err, image.ErrContent) {
		return nil, err
	}
	return img, NotStarted(err)
}
