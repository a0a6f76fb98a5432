package olm

import (
	"context"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purser/purser/image"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/bundle"
	"github.com/purser/purser/internal/olm/compose"
)

// bundleFlags are the flags of every command that looks up bundles by image.
type bundleFlags struct {
	sources sourceFlags
	dirs    []string
}

func (f *bundleFlags) add(cmd *cobra.Command) {
	f.sources.Add(cmd)
	cmd.Flags().StringArrayVar(&f.dirs, "bundle-dir", nil, "take an image's bundle from a folder, given as `IMAGE=DIR`, and do not pull it (repeatable)")
}

func (f *bundleFlags) bundles() (*compose.Bundles, error) {
	bundles := &compose.Bundles{Dirs: map[string]fs.FS{}}
	for _, pair := range f.dirs {
		ref, dir, _ := strings.Cut(pair, "=")
		if ref == "" || dir == "" {
			return nil, command.Usagef("--bundle-dir %s is not IMAGE=DIR", pair)
		}
		if bundles.Dirs[ref] != nil {
			return nil, command.Usagef("--bundle-dir names %s twice", ref)
		}
		var err error
		if bundles.Dirs[ref], err = openFolder(dir); err != nil {
			return nil, err
		}
	}
	bundles.Pull = func(ctx context.Context, ref string) (*bundle.Bundle, error) {
		img, err := f.sources.Pull(ctx, ref, image.Bundle)
		if err != nil {
			return nil, err
		}
		defer img.Close()
		return bundle.Load(img.FS)
	}
	return bundles, nil
}
