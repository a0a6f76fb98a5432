// Package edit changes a user's YAML or JSON file in place, and leaves every
// byte that it was not asked to change: comments, key order, indentation, line
// ends and encoding.
//
// [Open] gives the documents of a file, whose fields are changed by path.
package edit

import (
	"bytes"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
)

// File is a file being edited.
type File struct {
	Documents []*Document

	encoding encoding.Encoding
	tail     []byte // what follows the last document
}

// Document is one document of a [File].
type Document struct {
	document.Document

	before  []byte // the text between the previous document and this one
	newline string
	toYAML  func([]byte) ([]byte, error)
	added   [][]byte // the documents that follow, each with its separator
	dropped bool
}

// Open reads the content of a file, which is called name in positions.
// toYAML turns the JSON of a new value into block YAML.
func Open(name string, data []byte, toYAML func([]byte) ([]byte, error)) (*File, error) {
	f := &File{encoding: encodingOf(data)}
	text, err := f.encoding.NewDecoder().Bytes(data)
	if err != nil {
		return nil, &diag.PosError{Pos: diag.Pos{File: name}, Err: err}
	}
	stream, err := document.Split(name, bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	newline := "\n"
	if first, _, _ := bytes.Cut(text, []byte("\n")); bytes.HasSuffix(first, []byte("\r")) {
		newline = "\r\n"
	}
	line := 1
	for _, doc := range stream.Documents {
		start := 0
		for ; line < doc.Pos.Line; line++ {
			start += bytes.IndexByte(text[start:], '\n') + 1
		}
		start += bytes.Index(text[start:], doc.Text)
		f.Documents = append(f.Documents, &Document{Document: doc, before: text[:start], newline: newline, toYAML: toYAML})
		text, line = text[start+len(doc.Text):], line+bytes.Count(doc.Text, []byte("\n"))
	}
	f.tail = text
	return f, nil
}

// Text changes a file that need not be YAML or JSON. change gets and returns UTF-8, whatever the file's encoding.
func Text(data []byte, change func(string) (string, error)) ([]byte, error) {
	encoding := encodingOf(data)
	old, err := encoding.NewDecoder().String(string(data))
	if err != nil {
		return nil, err
	}
	text, err := change(old)
	if err != nil || text == old {
		return data, err
	}
	return encoding.NewEncoder().Bytes([]byte(text))
}

func encodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte{0xef, 0xbb, 0xbf}):
		return unicode.UTF8BOM
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		return unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		return unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM)
	}
	return encoding.Nop
}

// Bytes returns the file's new content.
func (f *File) Bytes() ([]byte, error) {
	var text []byte
	started := false
	for i, doc := range f.Documents {
		switch {
		case i == 0:
			text = append(text, doc.before...) // the file's header stays
		case doc.dropped:
		case started:
			text = append(text, doc.before...)
		default:
			text = append(text, afterSeparator(doc.before)...)
		}
		if doc.dropped {
			continue
		}
		text, started = append(text, doc.Text...), true
		for _, added := range doc.added {
			text = append(text, added...)
		}
	}
	return f.encoding.NewEncoder().Bytes(append(text, f.tail...))
}

// afterSeparator returns the comments that belong to a document, of the text between it and the one before.
func afterSeparator(between []byte) []byte {
	var rest []byte
	for line := range bytes.Lines(between) {
		if comment, ok := bytes.CutPrefix(line, []byte("---")); ok {
			rest, line = nil, bytes.TrimLeft(comment, " \t")
		}
		if len(bytes.TrimSpace(line)) > 0 {
			rest = append(rest, line...)
		}
	}
	return rest
}

// Drop removes d from its file, with its separator, the comments after that, and whatever was to follow it.
func (d *Document) Drop() { d.dropped = true }

// Empty reports whether no document is left.
func (f *File) Empty() bool {
	return !slices.ContainsFunc(f.Documents, func(d *Document) bool { return !d.dropped })
}

// Follow puts a new document, given as JSON, after d and in its style.
func (d *Document) Follow(data []byte) error {
	text, err := d.Format(data)
	if err != nil {
		return err
	}
	separator := "---" + d.newline
	switch {
	case d.IsJSON && bytes.Contains(d.before, []byte("---")):
		separator, text = d.newline+separator, bytes.TrimSuffix(text, []byte(d.newline))
	case d.IsJSON:
		separator, text = d.newline, bytes.TrimSuffix(text, []byte(d.newline))
	case !bytes.HasSuffix(d.Text, []byte("\n")):
		separator = d.newline + separator
	}
	d.added = append(d.added, slices.Concat([]byte(separator), text))
	return nil
}

// Rewrite replaces all of d by data, which is JSON, in d's style.
func (d *Document) Rewrite(data []byte) error {
	text, err := d.Format(data)
	if d.IsJSON {
		text = bytes.TrimSuffix(text, []byte(d.newline))
	}
	if err == nil {
		d.Text = text
	}
	return err
}

// Newline returns the line break that the file uses.
func (d *Document) Newline() string { return d.newline }
