// Package template builds file-based catalogs and changes their upgrade graphs.
//
// [Render] expands opm's basic, semver and substitutes templates. [Rerelease] adds a re-released
// bundle to the files of a catalog. [Convert] gives freshmaker rebuilds the edges that their
// annotations imply. The package has no registry client: [Bundles] says where images come from.
package template

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/compose"
)

// Bundles finds the bundle for an image reference, in the first of Dirs, Reuse and Open that has
// it. The zero value has no bundles.
type Bundles struct {
	// Dirs holds the content of bundles, by the image reference under which they are published.
	Dirs map[string]fs.FS
	// Reuse holds blobs as [catalog.Read] returns them. A bundle among them is used unchanged, for
	// its own image and for the same repository and digest on another host. For its digest in another
	// repository, it is used with that image in place of its own.
	Reuse []catalog.Blob
	// Open returns the content of a bundle image, and is called from several goroutines. The
	// Closer, if not nil, is closed once the bundle has been read. With the img that image.Open
	// gives, return img.FS and img. If Open is nil, nothing is pulled.
	Open func(ctx context.Context, image string) (fs.FS, io.Closer, error)
	// Progress, if set, is called with done = 0 before the first image is opened, and again after
	// each one. The calls do not overlap.
	Progress func(done, total int)
}

func (b Bundles) source(migrate bool) *compose.Bundles {
	source := &compose.Bundles{Dirs: b.Dirs, Reuse: b.Reuse, KeepHost: true, Open: b.Open, Progress: b.Progress}
	if migrate {
		source.Form = compose.CSVMetadata
	}
	return source
}

// Result is a catalog that was rendered or converted. Print it with [catalog.Write].
type Result struct {
	Blobs []catalog.Blob
	// Notes tell the user about choices that were made for them, and about what is left to do.
	Notes []string
}

// RenderOptions configure [Render].
type RenderOptions struct {
	// Name is the template's file name in locations. Empty means "template".
	Name    string
	Bundles Bundles
	// Migrate replaces the manifests of each bundle that comes from Bundles with a summary of its
	// ClusterServiceVersion, like opm's migration level bundle-object-to-csv-metadata.
	Migrate bool
}

// Render expands the YAML or JSON template in r, whose schema says which kind it is. A semver or
// substitutes template must give a valid catalog. A basic one may describe only part of a catalog,
// so an invalid result is reported by a note.
func Render(ctx context.Context, r io.Reader, opts RenderOptions) (*Result, error) {
	if ctx == nil || r == nil {
		return nil, errors.New("rendering requires a context and a template")
	}
	result, err := compose.Render(ctx, cmp.Or(opts.Name, "template"), r, opts.Bundles.source(opts.Migrate))
	return (*Result)(result), err
}

// Schema identifies a kind of template.
type Schema string

// Substitutes is the template that lists a catalog and the re-releases to add to it.
const Substitutes Schema = "olm.template.substitutes"

// ConvertOptions configure [Convert].
type ConvertOptions struct {
	// As makes the result a single blob: a template of this schema. Empty means a catalog.
	As Schema
	// Migrate is like [RenderOptions.Migrate], and applies to every bundle.
	Migrate bool
}

// Convert gives each freshmaker rebuild the edges that its olm.substitutesFor annotation implies.
// Names and versions do not change, and neither does a catalog that already has those edges. It
// fails if the result would be invalid, and does not modify blobs.
func Convert(blobs []catalog.Blob, opts ConvertOptions) (*Result, error) {
	convert := compose.Convert
	if opts.As == Substitutes {
		convert = compose.AsTemplate
	} else if opts.As != "" {
		return nil, fmt.Errorf("cannot convert a catalog to a template of schema %q", opts.As)
	}
	if opts.Migrate {
		blobs = slices.Clone(blobs)
		if err := compose.Migrate(blobs); err != nil {
			return nil, err
		}
	}
	result, err := convert(blobs)
	return (*Result)(result), err
}
