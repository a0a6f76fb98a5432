package forecast

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/olm/edge"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/parallel"
)

// manifests has what the catalogs say about the content of some bundles. A loaded catalog does not hold that,
// as it is most of the files.
type manifests map[*catalog.Bundle]described

type described struct {
	*edge.Bundle // nil if not even its blob can be read
	// err says why its manifests could not be read.
	err error
}

type catalogFile struct {
	source *Source
	name   string
}

// readManifests reads each file once, and decodes only the blobs that are wanted.
func readManifests(ctx context.Context, wanted []hop, images edge.Images) (manifests, error) {
	byFile := map[catalogFile]map[*catalog.Bundle]bool{}
	for _, h := range wanted {
		if h.bundle == nil {
			continue
		}
		file := catalogFile{h.source, h.bundle.Pos.File}
		if byFile[file] == nil {
			byFile[file] = map[*catalog.Bundle]bool{}
		}
		byFile[file][h.bundle] = true
	}
	parts, errs := parallel.TryMap(slices.Collect(maps.Keys(byFile)), func(f catalogFile) (manifests, error) {
		return f.read(ctx, slices.Collect(maps.Keys(byFile[f])), images)
	})
	all := manifests{}
	for _, part := range parts {
		maps.Copy(all, part)
	}
	return all, errors.Join(append(errs, ctx.Err())...)
}

func (f catalogFile) read(ctx context.Context, bundles []*catalog.Bundle, images edge.Images) (manifests, error) {
	byName, lines := map[[2]string]*catalog.Bundle{}, map[int]bool{}
	for _, b := range bundles {
		byName[[2]string{b.Package, b.Name}], lines[b.Pos.Line] = b, true
	}
	type result struct {
		bundle *catalog.Bundle
		described
	}
	describe := func(blob *fbc.Blob) result {
		b := byName[[2]string{blob.PackageName, blob.Name}]
		if b == nil || blob.Bundle == nil {
			return result{}
		}
		content, err := images.Describe(ctx, b, blob.Bundle)
		return result{b, described{content, err}}
	}
	found := manifests{}
	keep := func(results []result) {
		for _, r := range slices.Backward(results) {
			if r.bundle != nil {
				found[r.bundle] = r.described
			}
		}
	}
	docs, err := f.documentsAt(lines)
	if err != nil {
		return nil, err
	}
	keep(parallel.Map(docs, func(doc document.Document) result {
		data, _ := fbc.DocumentJSON(doc) // what does not parse is missed below
		return describe(fbc.Decode(data, fbc.Locate(doc)))
	}))
	if len(found) < len(bundles) { // they may be items of a list
		keep(fbc.Scan(f.source.files, []string{f.name}, describe)[0].Values)
	}
	if len(found) < len(bundles) {
		return nil, fmt.Errorf("the catalog file %s changed while it was read", f.name)
	}
	return found, nil
}

func (f catalogFile) documentsAt(lines map[int]bool) ([]document.Document, error) {
	file, err := document.Open(f.source.files, f.name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var docs []document.Document
	reader := document.NewReader(f.name, file)
	for {
		doc, err := reader.Next()
		switch {
		case errors.Is(err, io.EOF):
			return docs, nil
		case err != nil:
			return nil, err
		case lines[doc.Pos.Line]:
			doc.Text = slices.Clone(doc.Text) // so that it does not pin the reader's buffer
			docs = append(docs, doc)
		}
	}
}
