package compose

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document/edit"
	"github.com/purser/purser/internal/olm/fbc"
)

// FileChange is a file's content before and after. Old is nil for a new file.
type FileChange struct {
	Name     string
	Old, New []byte
}

// fileEditor carries changed blobs over to the files that they were read from.
type fileEditor struct {
	fsys  fs.FS
	list  []FileChange // in the order in which they were first touched
	files map[string]*edit.File
	notes []string
}

func newFileEditor(fsys fs.FS) *fileEditor {
	return &fileEditor{fsys: fsys, files: map[string]*edit.File{}}
}

func (e *fileEditor) open(name string) (*edit.File, error) {
	if file := e.files[name]; file != nil {
		return file, nil
	}
	data, err := fs.ReadFile(e.fsys, name)
	if err != nil {
		return nil, err
	}
	file, err := edit.Open(name, data, fbc.YAML)
	e.files[name], e.list = file, append(e.list, FileChange{Name: name, Old: data})
	return file, err
}

// document finds the document that blob was read from.
func (e *fileEditor) document(blob catalog.Blob) (*edit.Document, error) {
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

func decodeDocument(doc *edit.Document) (*fbc.Blob, error) {
	data, err := fbc.DocumentJSON(doc.Document)
	if err != nil {
		return nil, err
	}
	return fbc.Decode(data, fbc.Locate(doc.Document)), nil
}

// addBundle puts blob in the file of its base, where rendering would put it. If
// the base is alone in its file, so is the new bundle.
func (e *fileEditor) addBundle(blob, base catalog.Blob, blobs []catalog.Blob) error {
	after := base
	for _, b := range blobs {
		if b.Pos.File != base.Pos.File || b.Schema != fbc.SchemaChannel && b.Schema != fbc.SchemaBundle {
			continue
		}
		if b.Schema == fbc.SchemaBundle && b.Name > blob.Name {
			break
		}
		after = b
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
	name := path.Join(path.Dir(base.Pos.File), blob.Name+path.Ext(base.Pos.File))
	if len(e.files[base.Pos.File].Documents) > 1 || path.Base(blob.Name) != blob.Name || !e.canCreate(name) {
		return doc.Follow(data)
	}
	text, err := doc.Format(data)
	if !doc.IsJSON {
		text = append([]byte("---"+doc.Newline()), text...)
	}
	e.list = append(e.list, FileChange{Name: name, New: text})
	return err
}

// canCreate reports whether a new file of that name would be part of the catalog.
func (e *fileEditor) canCreate(name string) bool {
	_, err := fs.Lstat(e.fsys, name)
	listing, listErr := fbc.List(e.fsys)
	return errors.Is(err, fs.ErrNotExist) && listErr == nil && !listing.Ignores(name)
}

// setChannel changes only the lines that differ. Where that cannot be done, as
// with YAML anchors, it rewrites the channel's whole document.
func (e *fileEditor) setChannel(blob catalog.Blob) error {
	doc, err := e.document(blob)
	if err != nil {
		return err
	}
	old, err := decodeDocument(doc)
	if err != nil {
		return err
	}
	want, _ := fbc.DecodeAs[fbc.Channel](blob.JSON)
	original := doc.Text
	if editEntries(doc, old.Channel.Entries, want.Entries) == nil && matches(doc, blob.JSON) {
		for _, comment := range doc.LostComments(original) {
			e.notes = append(e.notes, fmt.Sprintf("%s: channel %q loses the comment %q", blob.Pos, blob.Name, comment))
		}
		return nil
	}
	doc.Text = original
	e.notes = append(e.notes, fmt.Sprintf("%s: channel %q cannot be edited line by line, "+
		"so it is rewritten without its comments, anchors and unknown fields", blob.Pos, blob.Name))
	return doc.Rewrite(blob.JSON)
}

func matches(doc *edit.Document, want []byte) bool {
	b, err := decodeDocument(doc)
	if err != nil || slices.ContainsFunc(b.Problems, fbc.Problem.Refused) {
		return false
	}
	got, err := b.Canonical()
	return err == nil && bytes.Equal(got, want)
}

// editEntries relies on rewiring never moving or removing an entry.
func editEntries(doc *edit.Document, old, want []fbc.Entry) error {
	putComments := takeEdgeComments(doc, old, want)
	defer putComments()
	var errs []error
	for i, entry := range want {
		if i >= len(old) {
			errs = append(errs, doc.Append([]string{"entries"}, entry))
			continue
		}
		at := []string{"entries", strconv.Itoa(i)}
		errs = append(errs,
			editString(doc, at, "replaces", old[i].Replaces, entry.Replaces),
			editString(doc, at, "skipRange", old[i].SkipRange, entry.SkipRange),
			editSkips(doc, at, old[i].Skips, entry.Skips))
	}
	return errors.Join(errs...)
}

func editString(doc *edit.Document, entry []string, key, old, want string) error {
	switch want {
	case old:
		return nil
	case "":
		return doc.Delete(entry, key)
	}
	if doc.IsJSON {
		return doc.Set(entry, key, want, "skips", "replaces", "name")
	}
	return doc.Set(entry, key, want, "replaces", "name")
}

func editSkips(doc *edit.Document, entry, old, want []string) error {
	switch {
	case slices.Equal(old, want):
		return nil
	case len(want) == 0:
		return doc.Delete(entry, "skips")
	case len(old) == 0 && doc.IsJSON:
		return doc.Set(entry, "skips", want, "replaces", "name")
	case len(old) == 0 || len(want) < len(old) || !slices.Equal(old, want[:len(old)]):
		return doc.Set(entry, "skips", want)
	}
	var errs []error
	for _, name := range want[len(old):] {
		errs = append(errs, doc.Append(append(slices.Clip(entry), "skips"), name))
	}
	return errors.Join(errs...)
}

func (e *fileEditor) changes() ([]FileChange, error) {
	var changes []FileChange
	for _, change := range e.list {
		if file := e.files[change.Name]; file != nil {
			var err error
			change.New, err = file.Bytes()
			if err != nil {
				return nil, &diag.PosError{Pos: diag.Pos{File: change.Name}, Err: err}
			}
		}
		if !bytes.Equal(change.Old, change.New) {
			changes = append(changes, change)
		}
	}
	return changes, nil
}
