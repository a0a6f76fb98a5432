package catalog

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
)

// Blob is one object of a catalog, whole.
type Blob struct {
	Pos     diag.Pos
	Schema  string
	Package string // for an olm.package, its own name
	Name    string
	// JSON is compact, and in the order that [Write] prints.
	JSON []byte
}

func (b Blob) decode() *fbc.Blob {
	return fbc.Decode(b.JSON, func(...string) diag.Pos { return b.Pos })
}

// Read returns the blobs of the catalog under the root of fsys, in the order of
// its files and in the form that "opm render" gives them. That form has no room
// for unknown fields in the four known schemas; dropped has a warning for each.
// Read fails where [Load] does.
func Read(fsys fs.FS) (blobs []Blob, dropped []diag.Finding, err error) {
	type result struct {
		blob    Blob
		dropped []diag.Finding
		err     error
	}
	results, err := scan(fsys, func(b *fbc.Blob) result {
		r := result{blob: Blob{Pos: b.Locate(), Schema: b.Schema, Package: b.PackageName, Name: b.Name}}
		for _, problem := range b.Problems {
			if problem.Kind == fbc.Unknown {
				r.dropped = append(r.dropped, problemFinding(b, problem))
			}
		}
		if r.blob.JSON, r.err = b.Canonical(); r.err != nil {
			r.err = &diag.PosError{Pos: r.blob.Pos, Err: r.err}
		}
		return r
	})
	for _, r := range results {
		blobs, dropped, err = append(blobs, r.blob), append(dropped, r.dropped...), cmp.Or(err, r.err)
	}
	if err != nil {
		return nil, nil, err
	}
	return blobs, dropped, nil
}

// Format is a way to write blobs.
type Format string

// The formats, which are also the extensions of their files.
const (
	JSON Format = "json"
	YAML Format = "yaml"
)

// Write prints blobs as "opm render" does: by package, and in each the package
// blob, channels and bundles by name, other blobs by schema, then deprecations.
// Blobs of no package come last. Nothing is written if a blob is not valid JSON.
func Write(w io.Writer, blobs []Blob, format Format) error {
	if format != JSON && format != YAML {
		return fmt.Errorf("unknown catalog format %q", format)
	}
	blobs = slices.Clone(blobs)
	slices.SortStableFunc(blobs, compareBlobs)
	texts := make([][]byte, len(blobs))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, b := range blobs {
		group.Go(func() (err error) {
			if texts[i], err = b.format(format); err != nil {
				return &diag.PosError{Pos: b.Pos, Err: err}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, text := range texts {
		if _, err := w.Write(text); err != nil {
			return err
		}
	}
	return nil
}

func (b Blob) format(format Format) ([]byte, error) {
	if format == JSON {
		return fbc.Indent(b.JSON, "    ")
	}
	text, err := fbc.YAML(b.JSON)
	return append([]byte("---\n"), text...), err
}

func compareBlobs(a, b Blob) int {
	if a.Package == "" || b.Package == "" {
		return cmp.Compare(min(len(b.Package), 1), min(len(a.Package), 1))
	}
	aRank, aKey := a.rank()
	bRank, bKey := b.rank()
	return cmp.Or(cmp.Compare(a.Package, b.Package), cmp.Compare(aRank, bRank), cmp.Compare(aKey, bKey))
}

// rank gives a blob's section within its package, and its key within that.
func (b Blob) rank() (int, string) {
	switch b.Schema {
	case fbc.SchemaPackage:
		return 0, ""
	case fbc.SchemaChannel:
		return 1, b.Name
	case fbc.SchemaBundle:
		return 2, b.Name
	case fbc.SchemaDeprecations:
		return 4, ""
	}
	return 3, b.Schema
}
