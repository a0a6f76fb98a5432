package catalogtest

import (
	"context"
	"io/fs"
	"maps"
	"testing/fstest"

	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/edit"
)

// Rerelease returns the catalog with a release of a version added, as
// "purser catalog rerelease" would leave it.
func Rerelease(ctx context.Context, fsys fstest.MapFS, version, release string) (fstest.MapFS, error) {
	image := Image(Name(version, release))
	bundles := &compose.Bundles{Dirs: map[string]fs.FS{image: BundleDir(version, release)}}
	plan, err := edit.Rerelease(ctx, image, bundles, []edit.Target{{FS: fsys}})
	if err != nil {
		return nil, err
	}
	changed := maps.Clone(fsys)
	for _, file := range plan.Files() {
		changed[file.Path] = &fstest.MapFile{Data: file.New}
	}
	return changed, nil
}
