package edge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/parallel"
	"github.com/purser/purser/internal/text/phrase"
)

// Catalog is a catalog's model, and what it was made of: Blobs or, if there are none, the files of FS.
type Catalog struct {
	Model *catalog.Catalog
	FS    fs.FS
	Blobs []catalog.Blob
}

// EachBlob visits the blobs of every file that has a bundle, on several goroutines.
func (c Catalog) EachBlob(visit func(*fbc.Blob)) {
	files := map[string]bool{}
	for _, p := range c.Model.Packages {
		for _, b := range p.Bundles {
			files[b.Pos.File] = true
		}
	}
	c.scan(files, visit)
}

// scan visits the blobs of the named files at least, on several goroutines.
func (c Catalog) scan(files map[string]bool, each func(*fbc.Blob)) {
	visit := func(blob *fbc.Blob) struct{} { //nolint:unparam // Scan wants a result
		each(blob)
		return struct{}{}
	}
	if c.Blobs == nil {
		fbc.Scan(c.FS, slices.Sorted(maps.Keys(files)), visit)
		return
	}
	parallel.Map(c.Blobs, func(b catalog.Blob) struct{} {
		return visit(fbc.Decode(b.JSON, func(...string) diag.Pos { return b.Pos }))
	})
}

// Images is where the manifests of a catalog's bundles come from. The zero value uses only the catalog.
type Images struct {
	// Dirs holds bundles that are on disk, by image. They take the place of what the catalog embeds.
	Dirs map[string]fs.FS
	// Open, if set, fetches a bundle whose manifests are not known otherwise. It is called from several goroutines.
	// The Closer, which may be nil, is closed once the bundle has been read.
	Open func(ctx context.Context, image string) (fs.FS, io.Closer, error)
}

// Coverage says how much was judged. It is the summary of a check of a catalog's edges.
type Coverage struct {
	Edges int `json:"edges"`
	// Partial counts the edges with a bundle whose manifests were not known.
	Partial int `json:"partialEdges"`
}

func (c Coverage) String() string {
	if c.Partial == 0 {
		return "judged " + phrase.Count(c.Edges, "edge") + " in full"
	}
	return fmt.Sprintf("judged %d of %s only in part, for lack of manifests", c.Partial, phrase.Count(c.Edges, "edge"))
}

// CatalogRules returns the rules of [CheckNew] or, with a highest severity of warning, of [CheckAll].
func CatalogRules(highest diag.Severity) []diag.Rule {
	rules := append(withinPackage(), unreadableBundle)
	for i := range rules {
		if highest == diag.Warning {
			rules[i].Severity = lower(rules[i].Severity)
		}
	}
	return rules
}

// CheckAll judges every edge that an OLM takes in c, into any channel. It reports nothing above a warning.
func CheckAll(ctx context.Context, c Catalog, images Images) ([]diag.Finding, Coverage, error) {
	found, coverage, err := CheckNew(ctx, Catalog{}, c, images)
	for i := range found {
		found[i].Severity = lower(found[i].Severity)
	}
	return found, coverage, err
}

// CheckNew judges the edges that an OLM takes in after, and did not in before. They may start at a bundle that only
// before has.
func CheckNew(ctx context.Context, before, after Catalog, images Images) ([]diag.Finding, Coverage, error) {
	var walks []*walk
	for _, p := range after.Model.Packages {
		if w := newWalk(before.Model.Package(p.Name), p, images); len(w.edges) > 0 {
			walks = append(walks, w)
		}
	}
	// A package is judged as soon as its last blob has been read, so that only a few are in memory at a time.
	err := readBlobs(before, walks, func(w *walk) map[string]*catalog.Bundle { return w.removed }, func(*walk) {})
	if err == nil {
		err = readBlobs(after, walks, func(w *walk) map[string]*catalog.Bundle { return w.current }, func(w *walk) { w.judge(ctx) })
	}
	if err := errors.Join(err, ctx.Err()); err != nil {
		return nil, Coverage{}, err
	}
	var found []diag.Finding
	var coverage Coverage
	for _, w := range walks {
		found = append(found, w.found...)
		coverage.Edges += len(w.edges)
		coverage.Partial += w.partial
	}
	diag.Sort(found)
	return found, coverage, nil
}

// readBlobs gives each walk the blobs that it wants from c, and calls done when it has them all.
func readBlobs(c Catalog, walks []*walk, wanted func(*walk) map[string]*catalog.Bundle, done func(*walk)) error {
	byPackage, missing, files := map[string]*walk{}, map[*walk]int{}, map[string]bool{}
	for _, w := range walks {
		for _, b := range wanted(w) {
			byPackage[w.pkg], files[b.Pos.File] = w, true
			missing[w]++
		}
	}
	if len(files) == 0 {
		return nil
	}
	var mu sync.Mutex
	keep := func(blob *fbc.Blob) (complete *walk) {
		mu.Lock()
		defer mu.Unlock()
		w := byPackage[blob.PackageName]
		if w == nil || blob.Bundle == nil || missing[w] == 0 {
			return nil
		}
		// Of two blobs with one name, the model has the first.
		if b := wanted(w)[blob.Name]; b == nil || b.Pos != blob.Locate() || w.blobs[blob.Name] != nil {
			return nil
		}
		w.blobs[blob.Name] = blob.Bundle
		missing[w]--
		if missing[w] > 0 {
			return nil
		}
		return w
	}
	c.scan(files, func(blob *fbc.Blob) {
		if w := keep(blob); w != nil {
			done(w)
		}
	})
	for _, w := range walks {
		if missing[w] > 0 {
			return fmt.Errorf("the bundles of package %q changed while the catalog was being read", w.pkg)
		}
	}
	return nil
}
