package olm

import (
	"context"
	"io"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purser/purser/catalog/template"
	"github.com/purser/purser/image"
	"github.com/purser/purser/internal/cli/command"
)

// bundleFlags are the flags of every command that looks up bundles by image.
type bundleFlags struct {
	sources sourceFlags
	dirs    []string
}

func (f *bundleFlags) add(cmd *cobra.Command) {
	f.sources.Add(cmd)
	cmd.Flags().StringArrayVar(&f.dirs, "bundle-dir", nil,
		"read an image's bundle from a directory, given as `IMAGE=DIR`, and do not pull it (repeatable)")
}

func (f *bundleFlags) bundles() (template.Bundles, error) {
	bundles := template.Bundles{Dirs: map[string]fs.FS{}}
	for _, pair := range f.dirs {
		ref, dir, _ := strings.Cut(pair, "=")
		if ref == "" || dir == "" {
			return bundles, command.Usagef("--bundle-dir %s must have the form IMAGE=DIR", pair)
		}
		if bundles.Dirs[ref] != nil {
			return bundles, command.Usagef("--bundle-dir names %s twice", ref)
		}
		fsys, err := openDir(dir)
		if err != nil {
			return bundles, err
		}
		bundles.Dirs[ref] = fsys
	}
	bundles.Open = func(ctx context.Context, ref string) (fs.FS, io.Closer, error) {
		img, err := f.sources.Pull(ctx, ref, image.Bundle)
		if err != nil {
			return nil, nil, err
		}
		return img.FS, img, nil
	}
	return bundles, nil
}
