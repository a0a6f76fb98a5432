package catalog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/parallel"
	"github.com/purser/purser/internal/rule"
)

// Blob is one object of a catalog, whole.
type Blob struct {
	Pos     diag.Pos
	Schema  string
	Package string // for an olm.package, its own name
	Name    string
	// JSON is compact, and in the order that [Write] prints.
	JSON []byte
	// Locate, if set, gives the location of the field at a path of keys and list indexes.
	// Otherwise every field is at Pos.
	Locate func(path ...string) diag.Pos `json:"-"`
}

// NewBlob makes a blob of an object in memory, for [New], [Check], [Write] and [Files]. The object is
// anything that encoding/json marshals to a blob: a struct, a map or a [json.RawMessage]. Errors and
// findings have name as their file. As in [Read], unknown fields of the four known schemas are dropped.
func NewBlob(name string, object any) (Blob, error) {
	pos := diag.Pos{File: name}
	data, err := json.Marshal(object)
	if err != nil {
		return Blob{}, &diag.PosError{Pos: pos, Err: err}
	}
	decoded := Blob{Pos: pos, JSON: data}.decode()
	if errs := fbc.Refusals(decoded.Problems, decoded.Locate); len(errs) > 0 {
		return Blob{}, errors.Join(errs...)
	}
	return canonical(decoded)
}

func canonical(b *fbc.Blob) (Blob, error) {
	data, err := b.Canonical()
	if err != nil {
		return Blob{}, &diag.PosError{Pos: b.Locate(), Err: err}
	}
	return Blob{Pos: b.Locate(), Schema: b.Schema, Package: b.PackageName, Name: b.Name, JSON: data}, nil
}

func (b Blob) decode() *fbc.Blob {
	return fbc.Decode(b.JSON, func(path ...string) diag.Pos {
		if b.Locate == nil || len(path) == 0 {
			return b.Pos
		}
		return b.Locate(path...)
	})
}

// Read returns the blobs of the catalog under the root of fsys, in the order of
// its files and in the form that "opm render" gives them. That form has no room
// for unknown fields in the four known schemas; dropped has a warning for each.
// Read fails where [Load] does.
func Read(fsys fs.FS) (blobs []Blob, dropped []diag.Finding, err error) {
	return ReadFunc(fsys, func(b Blob) (Blob, error) { return b, nil })
}

// ReadFunc is [Read] for a catalog that is too large to hold: it returns only what keep makes of each
// blob. It calls keep from several goroutines at once, and fails if keep does.
func ReadFunc[T any](fsys fs.FS, keep func(Blob) (T, error)) (kept []T, dropped []diag.Finding, err error) {
	if keep == nil {
		return nil, nil, errors.New("read the catalog: the function is nil")
	}
	type result struct {
		kept    T
		dropped rule.Findings
		err     error
	}
	results, err := scan(fsys, func(b *fbc.Blob) result {
		var r result
		for _, problem := range b.Problems {
			if problem.Kind == fbc.Unknown {
				reportProblem(&r.dropped, b, problem)
			}
		}
		var blob Blob
		if blob, r.err = canonical(b); r.err == nil {
			r.kept, r.err = keep(blob)
		}
		return r
	})
	for _, r := range results {
		kept = append(kept, r.kept)
		dropped = append(dropped, r.dropped...)
		err = cmp.Or(err, r.err)
	}
	if err != nil {
		return nil, nil, err
	}
	return kept, dropped, nil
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
	if w == nil {
		return errors.New("write the catalog: the writer is nil")
	}
	blobs = slices.Clone(blobs)
	slices.SortStableFunc(blobs, func(a, b Blob) int { return a.key().Compare(b.key()) })
	texts, errs := parallel.TryMap(blobs, func(b Blob) ([]byte, error) {
		text, err := b.format(format)
		if err != nil {
			return nil, &diag.PosError{Pos: b.Pos, Err: err}
		}
		return text, nil
	})
	if len(errs) > 0 {
		return errs[0]
	}
	for _, text := range texts {
		if _, err := w.Write(text); err != nil {
			return err
		}
	}
	return nil
}

// Files lays blobs out as "opm migrate" does, and returns the content of each file by its
// slash-separated path: "<package>/catalog.json" or ".yaml". Blobs of no package go in a file at the root.
func Files(blobs []Blob, format Format) (map[string][]byte, error) {
	byFile := map[string][]Blob{}
	for _, b := range blobs {
		name, err := b.key().File(string(format))
		if err != nil {
			return nil, &diag.PosError{Pos: b.Pos, Err: err}
		}
		byFile[name] = append(byFile[name], b)
	}
	files := map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		var text bytes.Buffer
		if err := Write(&text, byFile[name], format); err != nil {
			return nil, err
		}
		files[name] = text.Bytes()
	}
	return files, nil
}

func (b Blob) format(format Format) ([]byte, error) {
	if format == JSON {
		return fbc.Indent(b.JSON, "    ")
	}
	text, err := fbc.YAML(b.JSON)
	return append([]byte("---\n"), text...), err
}

func (b Blob) key() fbc.Key { return fbc.Key{Schema: b.Schema, Package: b.Package, Name: b.Name} }
