package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/purser/purser/diag"
)

// Stream is a whole file's documents.
type Stream struct {
	Documents []Document
	// Misread is set if the reader that the CVO, opm and kubectl share would
	// refuse the file or lose part of it.
	Misread *diag.PosError
}

// Split reads all of r, which is called file in positions. With an error it
// also returns the documents before the problem.
func Split(file string, r io.Reader) (Stream, error) {
	var raw bytes.Buffer
	var stream Stream
	line := 1
	if excerpt, ok := r.(Excerpt); ok {
		r, line = excerpt.Reader, excerpt.Line
	}
	reader := NewReader(file, budgetOf(r).Count(io.TeeReader(r, &raw)))
	reader.keeps, reader.line = true, line
	for {
		doc, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return stream, err
		}
		doc.Text = bytes.Clone(doc.Text) // or it would keep the reader's much larger buffer
		stream.Documents = append(stream.Documents, doc)
	}
	if quirk := reader.Quirk(); quirk != nil {
		stream.Misread = quirk.Misread(&raw, len(stream.Documents))
	}
	return stream, nil
}

// Excerpt is a part of a file, for which [Split] gives positions in the whole file.
type Excerpt struct {
	io.Reader
	// Line is the number of its first line.
	Line int
}

// ReadFile is [Split] for a file of fsys.
func ReadFile(fsys fs.FS, name string) (Stream, error) {
	f, err := Open(fsys, name)
	if err != nil {
		return Stream{}, err
	}
	defer f.Close()
	return Split(name, f)
}

// Open opens a file met while walking fsys. It refuses all but regular files and
// links to them, because opening a pipe blocks forever.
func Open(fsys fs.FS, name string) (fs.File, error) {
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "open", Path: name, Err: errors.New("not a regular file")}
	}
	return fsys.Open(name)
}

// ReadOne returns the single document of the file at path, such as a
// configuration file.
func ReadOne(path string) (Document, error) {
	f, err := os.Open(path)
	if err != nil {
		return Document{}, err
	}
	defer f.Close()
	return One(path, f)
}

// One is [ReadOne] for a file that is already open.
func One(path string, r io.Reader) (Document, error) {
	stream, err := Split(path, r)
	switch {
	case err != nil:
		return Document{}, err
	case len(stream.Documents) == 0:
		return Document{}, diag.Errorf(diag.Pos{File: path}, "the file is empty")
	case len(stream.Documents) > 1:
		return Document{}, diag.Errorf(stream.Documents[1].Pos, "a second document starts here; the file must hold only one")
	}
	return stream.Documents[0], nil
}

// Quirk is an untidiness that purser reads past and other tools may not.
type Quirk struct {
	Pos diag.Pos
	// Cause is a noun phrase, such as "a byte order mark".
	Cause string
}

// Misread puts the file's raw bytes through Kubernetes' own stream reader. It
// returns nil if that finds as many documents as we did, and else what goes wrong.
func (q *Quirk) Misread(raw io.Reader, documents int) *diag.PosError {
	dec := kubeyaml.NewYAMLOrJSONDecoder(raw, 4096)
	found := 0
	for {
		var value json.RawMessage
		err := dec.Decode(&value)
		switch {
		case errors.Is(err, io.EOF) && found >= documents:
			return nil
		case errors.Is(err, io.EOF):
			return &diag.PosError{Pos: q.Pos, Err: fmt.Errorf("because of %s, only %d of the file's %d documents would be read", q.Cause, found, documents)}
		case err != nil:
			return &diag.PosError{Pos: q.Pos, Err: fmt.Errorf("because of %s, the file would be refused", q.Cause)}
		case len(value) > 0 && string(value) != "null":
			found++
		}
	}
}

// UTF8 returns a file's text without its byte order mark, for files that are
// not, or not yet, YAML.
func UTF8(raw []byte) []byte {
	if len(raw) == 0 || raw[0] < 0xef {
		return raw
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), raw) // bad input is replaced, not refused
	return text
}
