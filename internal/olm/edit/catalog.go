package edit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	textedit "github.com/purser/purser/internal/document/edit"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/safefile"
)

func (p *planner) editCatalog(ctx context.Context, o *Outcome, op operation) error {
	blobs, _, err := catalog.Read(o.Target.FS)
	if err != nil {
		return err
	}
	pkg, err := op.packageIn(blobs)
	if err != nil {
		return err
	}
	before := ofPackage(blobs, pkg)
	if len(before) == 0 {
		return &compose.AbsentError{Message: fmt.Sprintf("the catalog has no package %q", pkg)}
	}
	change, err := op.change(o.Target, before)
	if err != nil {
		return err
	}
	if err := p.judge(ctx, o, before, change.Blobs); err != nil {
		return err
	}
	d := differenceOf(before, change.Blobs)
	for i, b := range d.added {
		if b.Schema == fbc.SchemaBundle {
			if d.added[i], err = p.inForm(ctx, b, siblingOf(b, before)); err != nil {
				return err
			}
		}
	}
	files := &catalogFiles{fsys: o.Target.FS, blobs: before, files: map[string]*textedit.File{}, turn: map[string]int{}}
	o.Files, err = files.apply(d)
	o.Steps, o.Notes = change.Steps, slices.Concat(change.Notes, files.notes)
	return err
}

// inForm gives a new bundle the form that was asked for, or else that of its sibling.
func (p *planner) inForm(ctx context.Context, blob, sibling catalog.Blob) (catalog.Blob, error) {
	bundles := p.bundles
	if like := fbc.Decode(sibling.JSON, nil).Bundle; bundles.Form == compose.AnyForm && like != nil {
		if like.Has(fbc.TypeCSVMetadata) {
			bundles.Form = compose.CSVMetadata
		} else if like.Has(fbc.TypeObject) {
			bundles.Form = compose.Objects
		}
	}
	image := fbc.Decode(blob.JSON, nil).Bundle.Image
	blobs, _, err := bundles.Render(ctx, []compose.ImageRef{{Image: image, Pos: blob.Pos}})
	if err != nil {
		return blob, err
	}
	return blobs[0], nil
}

// siblingOf returns the blob that a new one is modelled on: the nearest lower bundle, the
// last channel, or else any. The package must have a blob.
func siblingOf(blob catalog.Blob, blobs []catalog.Blob) catalog.Blob {
	sibling := blobs[0]
	for _, b := range blobs {
		if b.Schema == blob.Schema {
			sibling = b
		}
	}
	added, err := compose.ModelOf(blob)
	if blob.Schema != fbc.SchemaBundle || err != nil {
		return sibling
	}
	var nearest *catalog.Bundle
	for _, b := range blobs {
		if b.Schema != fbc.SchemaBundle {
			continue
		}
		other, err := compose.ModelOf(b)
		if err == nil && other.Version.Compare(added.Version) <= 0 &&
			(nearest == nil || other.Version.Compare(nearest.Version) >= 0) {
			nearest, sibling = other, b
		}
	}
	return sibling
}

// catalogFiles carries the changed blobs of a package over to the files that they were read from.
type catalogFiles struct {
	fsys  fs.FS
	blobs []catalog.Blob
	list  []safefile.Change // in the order in which they were first touched
	files map[string]*textedit.File
	// turn puts the file that gains a bundle first, and one that loses a bundle
	// last, so that no entry is ever without its bundle.
	turn  map[string]int
	notes []string
}

func (e *catalogFiles) apply(d difference) ([]safefile.Change, error) {
	slices.SortStableFunc(d.added, compareRendered)
	for _, b := range d.added {
		if err := e.add(b); err != nil {
			return nil, err
		}
	}
	for _, c := range d.changed {
		if err := e.set(c); err != nil {
			return nil, err
		}
	}
	for _, b := range d.removed {
		doc, err := e.document(b)
		if err != nil {
			return nil, err
		}
		doc.Drop()
		if b.Schema == fbc.SchemaBundle {
			e.turn[b.Pos.File] = 1
		}
	}
	return e.changes()
}

// compareRendered is the order in which opm prints the blobs of a package that an edit can add.
func compareRendered(a, b catalog.Blob) int {
	order := []string{fbc.SchemaBundle, fbc.SchemaChannel, fbc.SchemaPackage}
	return cmp.Or(cmp.Compare(slices.Index(order, b.Schema), slices.Index(order, a.Schema)), cmp.Compare(a.Name, b.Name))
}

func (e *catalogFiles) open(name string) (*textedit.File, error) {
	if file := e.files[name]; file != nil {
		return file, nil
	}
	data, err := fs.ReadFile(e.fsys, name)
	if err != nil {
		return nil, err
	}
	file, err := textedit.Open(name, data, fbc.YAML)
	e.files[name], e.list = file, append(e.list, safefile.Change{Path: name, Old: data})
	return file, err
}

// document finds the document that blob was read from.
func (e *catalogFiles) document(blob catalog.Blob) (*textedit.Document, error) {
	file, err := e.open(blob.Pos.File)
	if err != nil {
		return nil, err
	}
	for _, doc := range file.Documents {
		// Several JSON objects may share a line.
		if doc.Pos == blob.Pos {
			b, err := decodeDocument(doc)
			if err == nil && b.Schema == blob.Schema && b.PackageName == blob.Package && b.Name == blob.Name {
				return doc, nil
			}
		}
	}
	return nil, diag.Errorf(blob.Pos, "cannot edit this object because it is not a separate document; "+
		`rewrite the file first, for example with "purser catalog render"`)
}

func decodeDocument(doc *textedit.Document) (*fbc.Blob, error) {
	data, err := fbc.DocumentJSON(doc.Document)
	if err != nil {
		return nil, err
	}
	return fbc.Decode(data, fbc.Locate(doc.Document)), nil
}

// add puts blob in the file of its sibling, where rendering would put it. If
// the sibling is alone in its file, so is the new blob.
func (e *catalogFiles) add(blob catalog.Blob) error {
	sibling := siblingOf(blob, e.blobs)
	after := sibling
	for _, b := range e.blobs {
		if b.Pos.File != sibling.Pos.File || !isGenerated(b) {
			continue
		}
		if b.Schema == blob.Schema && b.Name > blob.Name {
			break
		}
		if compareRendered(b, blob) < 0 {
			after = b
		}
	}
	doc, err := e.document(after)
	if err != nil {
		return err
	}
	// Reading sorts the keys of properties; a new bundle gets that form at once.
	data, err := fbc.Decode(blob.JSON, nil).Canonical()
	if err != nil {
		return err
	}
	name := fileBeside(sibling, blob)
	if len(e.files[sibling.Pos.File].Documents) > 1 || name == "" || !e.canCreate(name) {
		name, err = sibling.Pos.File, doc.Follow(data)
	} else {
		var text []byte
		if text, err = doc.Format(data); !doc.IsJSON {
			text = append([]byte("---"+doc.Newline()), text...)
		}
		e.list = append(e.list, safefile.Change{Path: name, New: text})
	}
	if blob.Schema == fbc.SchemaBundle {
		e.turn[name] = -1
	}
	return err
}

// canCreate reports whether a new file of that name would be part of the catalog.
func (e *catalogFiles) canCreate(name string) bool {
	_, err := fs.Lstat(e.fsys, name)
	listing, listErr := fbc.List(e.fsys)
	return errors.Is(err, fs.ErrNotExist) && listErr == nil && !listing.Ignores(name)
}

// set changes only the lines that differ. Where that cannot be done, as
// with YAML anchors, it rewrites the blob's whole document.
func (e *catalogFiles) set(c changedBlob) error {
	doc, err := e.document(c.old)
	if err != nil {
		return err
	}
	original := doc.Text
	if editBlob(doc, nil, c) == nil && matches(doc, c.want.JSON) {
		for _, comment := range doc.LostComments(original) {
			e.notes = append(e.notes, fmt.Sprintf("%s: %s loses the comment %q", c.old.Pos, subject(c.old), comment))
		}
		return nil
	}
	doc.Text = original
	e.notes = append(e.notes, rewrittenNote(c.old))
	return doc.Rewrite(c.want.JSON)
}

func subject(b catalog.Blob) string {
	if b.Schema == fbc.SchemaChannel {
		return fmt.Sprintf("channel %q", b.Name)
	}
	return "the " + b.Schema + " blob"
}

func rewrittenNote(b catalog.Blob) string {
	return fmt.Sprintf("%s: %s cannot be edited line by line, "+
		"so it is rewritten without its comments, anchors and unknown fields", b.Pos, subject(b))
}

func matches(doc *textedit.Document, want []byte) bool {
	b, err := decodeDocument(doc)
	if err != nil || slices.ContainsFunc(b.Problems, fbc.Problem.Refused) {
		return false
	}
	got, err := b.Canonical()
	return err == nil && bytes.Equal(got, want)
}

func (e *catalogFiles) changes() ([]safefile.Change, error) {
	var changes []safefile.Change
	for _, change := range e.list {
		if file := e.files[change.Path]; file != nil {
			var err error
			if change.New, err = file.Bytes(); err != nil {
				return nil, &diag.PosError{Pos: diag.Pos{File: change.Path}, Err: err}
			}
			if file.Empty() {
				change.New, change.Remove = nil, true
			}
		}
		if !bytes.Equal(change.Old, change.New) {
			changes = append(changes, change)
		}
	}
	slices.SortStableFunc(changes, func(a, b safefile.Change) int { return cmp.Compare(e.turn[a.Path], e.turn[b.Path]) })
	return changes, nil
}
