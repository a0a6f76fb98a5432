package compose

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/olm/fbc"
)

// BasicWriter makes the template that "opm alpha convert-template basic" makes of a catalog.
// Blobs keep their order and their unknown fields, and bundles are cut down to their image.
// The zero value is an empty template.
type BasicWriter struct{ entries []jsontext.Value }

// ReadCatalog adds the blobs of the catalog under the root of fsys.
func (w *BasicWriter) ReadCatalog(fsys fs.FS) error {
	listing, err := fbc.List(fsys)
	if err != nil {
		return err
	}
	if len(listing.Unreadable) > 0 {
		return listing.Unreadable[0]
	}
	for _, name := range listing.Files {
		f, err := document.Open(fsys, name)
		if err != nil {
			return err
		}
		if err := errors.Join(w.ReadFile(name, f), f.Close()); err != nil {
			return err
		}
	}
	return nil
}

// AddRendered adds blobs in the order in which a catalog prints them.
func (w *BasicWriter) AddRendered(blobs []catalog.Blob) error {
	var text bytes.Buffer
	if err := catalog.Write(&text, blobs, catalog.JSON); err != nil {
		return err
	}
	return w.ReadFile("the rendered catalog", &text)
}

// ReadFile adds the blobs of a file, which is called name in positions.
func (w *BasicWriter) ReadFile(name string, r io.Reader) error {
	reader := document.NewReader(name, r)
	for {
		doc, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		data, err := fbc.DocumentJSON(doc)
		if err != nil {
			return err
		}
		if err := w.add(data, fbc.Locate(doc)); err != nil {
			return err
		}
	}
}

func (w *BasicWriter) add(data []byte, locate fbc.Locator) error {
	b := fbc.Decode(data, locate)
	if err := errors.Join(fbc.Refusals(b.Problems, locate)...); err != nil {
		return err
	}
	var entry []byte
	var err error
	switch {
	case fbc.IsTemplateSchema(b.Schema):
		err = diag.Errorf(locate(), "this is a template, not a blob of a catalog")
	case b.Bundle == nil:
		entry, err = fbc.Sorted(data)
	case b.Bundle.Image == "":
		err = diag.Errorf(locate(), "bundle %q has no image, so a template cannot refer to it", b.Name)
	default:
		entry, err = fbc.Marshal(fbc.Bundle{Schema: fbc.SchemaBundle, Image: b.Bundle.Image})
	}
	w.entries = append(w.entries, entry)
	return err
}

// Bytes returns the template as opm prints it.
func (w *BasicWriter) Bytes(format catalog.Format) ([]byte, error) {
	data, err := fbc.Marshal(basicSpec{Schema: fbc.SchemaBasic, Entries: w.entries})
	if err != nil {
		return nil, err
	}
	if format == catalog.YAML {
		text, err := fbc.YAML(data)
		return fmt.Appendf(nil, "---\n%s\n", text), err
	}
	var escaped bytes.Buffer
	json.HTMLEscape(&escaped, data)
	return fbc.Indent(escaped.Bytes(), "    ")
}
