package olm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/image"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/report"
)

// AddWithBundles is [sourceFlags.Add] for a command that takes a template, or looks up bundles by image.
func (f *sourceFlags) AddWithBundles(cmd *cobra.Command) {
	f.Add(cmd)
	cmd.Flags().StringArrayVar(&f.bundleDirs, "bundle-dir", nil,
		"read an image's bundle from a directory, given as `IMAGE=DIR`, and do not pull it (repeatable)")
	cmd.Flags().StringArrayVar(&f.reuse, "reuse", nil,
		"use the bundles already rendered in this `CATALOG`, and do not pull them (repeatable)")
}

// openBundleDirs returns the directories of --bundle-dir, by image.
func (f *sourceFlags) openBundleDirs() (map[string]fs.FS, error) {
	dirs := map[string]fs.FS{}
	for _, pair := range f.bundleDirs {
		ref, dir, _ := strings.Cut(pair, "=")
		if ref == "" || dir == "" {
			return nil, command.Usagef("--bundle-dir %s must have the form IMAGE=DIR", pair)
		}
		if dirs[ref] != nil {
			return nil, command.Usagef("--bundle-dir names %s twice", ref)
		}
		fsys, err := openDir(dir)
		if err != nil {
			return nil, err
		}
		dirs[ref] = fsys
	}
	return dirs, nil
}

func (f *sourceFlags) pullBundle(ctx context.Context, ref string) (fs.FS, io.Closer, error) {
	img, err := f.Pull(ctx, ref, image.Bundle)
	if err != nil {
		return nil, nil, err
	}
	return img.FS, img, nil
}

// bundles returns where the bundle of an image is found, by --bundle-dir, --reuse and the registry.
func (f *sourceFlags) bundles() (*compose.Bundles, error) {
	dirs, err := f.openBundleDirs()
	if err != nil {
		return nil, err
	}
	bundles := &compose.Bundles{Dirs: dirs, Open: f.pullBundle}
	for _, arg := range f.reuse {
		src, err := f.openCatalog(arg)
		if err != nil {
			return nil, err
		}
		blobs, _, err := catalog.Read(src.FS)
		if err != nil {
			return nil, unreadableSource(arg, err)
		}
		bundles.Reuse = append(bundles.Reuse, blobs...)
	}
	var progress *report.Progress
	bundles.Progress = func(done, total int) {
		if done == 0 {
			progress = report.NewProgress(f.cmd.ErrOrStderr(), "pulling bundles", int64(total), false)
			return
		}
		progress.Add(1)
		if done == total {
			progress.Done()
		}
	}
	return bundles, nil
}

// bundleDir returns the directory that --bundle-dir gives for an image, or "".
func (f *sourceFlags) bundleDir(image string) string {
	for _, pair := range f.bundleDirs {
		if dir, ok := strings.CutPrefix(pair, image+"="); ok {
			return dir
		}
	}
	return ""
}

// explainFetch says why a bundle that a template names was wanted, and how to do without its registry.
func explainFetch(err error) error {
	failed, ok := errors.AsType[*compose.FetchError](err)
	if !ok || failed.Pos.Line == 0 {
		return err
	}
	return errors.Join(fmt.Errorf("%s: %w", failed.Pos, err), errors.New(
		`a template is read with its bundles; as with "purser catalog template", --reuse and --bundle-dir avoid the registry`))
}
