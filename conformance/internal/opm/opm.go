// Package opm does what opm's commands do with a directory, by the library that opm
// is built on. The commands themselves would bring a container runtime's
// dependencies with them.
package opm

import (
	"context"
	"io/fs"
	"sort"

	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"github.com/operator-framework/operator-registry/alpha/property"
)

// Validate is "opm validate".
func Validate(ctx context.Context, fsys fs.FS) error {
	cfg, err := declcfg.LoadFS(ctx, fsys)
	if err == nil {
		_, err = declcfg.ConvertToModel(*cfg)
	}
	return err
}

// Render is "opm render", short of printing.
func Render(ctx context.Context, fsys fs.FS) (*declcfg.DeclarativeConfig, error) {
	cfg, err := declcfg.LoadFS(ctx, fsys)
	if err != nil {
		return nil, err
	}
	bulk := map[string]int{property.TypeBundleObject: 1, property.TypeCSVMetadata: 1}
	for _, b := range cfg.Bundles {
		sort.SliceStable(b.Properties, func(i, j int) bool { return bulk[b.Properties[i].Type] < bulk[b.Properties[j].Type] })
		sort.Slice(b.RelatedImages, func(i, j int) bool { return b.RelatedImages[i].Image < b.RelatedImages[j].Image })
	}
	return cfg, nil
}
