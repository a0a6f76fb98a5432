// Package document is the one reader of users' files. It cuts a stream of YAML
// documents or JSON objects into documents that know their location, enforces the
// limits on size and nesting, and reads YAML as Kubernetes does.
//
// Start with [ReadFile] or [Split]; use [Reader] to hold only one part of a
// large file at a time. Splitting is cheap. The cost lies in [Document.JSON],
// which may be called for many documents in parallel.
package document

import (
	"bytes"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/purser/purser/diag"
)

// Document is one YAML document or JSON object of a file.
type Document struct {
	// Pos is the document's first line that is neither blank nor a comment.
	Pos diag.Pos
	// Text is the document as written, from that line on, in UTF-8.
	Text []byte
	// IsJSON reports that Text is valid JSON.
	IsJSON bool
}

// JSON returns the document as JSON; for a JSON document that is Text itself.
// The error is a [*diag.PosError].
func (d Document) JSON() ([]byte, error) {
	if !d.IsJSON {
		d.Text = d.terminated()
	}
	return d.convert()
}

// EmbeddedJSON converts YAML that is a value within another document. No stream
// reader comes between, so its last line stays as it is.
func EmbeddedJSON(text []byte) ([]byte, error) {
	doc := Document{Text: text}
	if tooManyEntries(text) {
		return nil, &diag.PosError{Err: errTooMany}
	}
	if err := new(Budget).spend(doc.Pos, doc.aliased(), extent{}); err != nil {
		return nil, err
	}
	return doc.convert()
}

func (d Document) convert() ([]byte, error) {
	data := d.Text
	if !d.IsJSON {
		defer startParsing(d.Text)()
		var err error
		if data, err = yaml.YAMLToJSON(d.Text); err != nil {
			return nil, d.yamlError(err)
		}
	}
	if err := checkNesting(data); err != nil {
		return nil, &diag.PosError{Pos: d.Pos, Err: err}
	}
	return data, nil
}

// terminated returns Text with its last line ended. Kubernetes' stream reader ends
// every line, so block text at the very end of a file keeps its newline.
func (d Document) terminated() []byte {
	if bytes.HasSuffix(d.Text, newline) {
		return d.Text
	}
	return slices.Concat(d.Text, newline)
}

// posAt is the location of the byte at offset in d.Text.
func (d Document) posAt(offset int) diag.Pos {
	return diag.Pos{File: d.Pos.File, Line: d.Pos.Line + bytes.Count(d.Text[:min(offset, len(d.Text))], newline)}
}
