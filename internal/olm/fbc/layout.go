package fbc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
)

const saveAsUTF8 = "save the file as UTF-8 without a byte order mark"

// Layout records what lies between a file's documents. Nearly always that is
// nothing or one "---", which opm cuts as we do.
type Layout struct {
	ends    []int // the last line of each document
	isJSON  bool
	unusual bool
	quirk   *document.Quirk
}

func (l *Layout) add(doc document.Document) {
	if len(l.ends) == 0 {
		l.isJSON = doc.IsJSON
	}
	l.unusual = l.unusual || doc.IsJSON != l.isJSON
	l.gapUntil(doc.Pos.Line)
	l.ends = append(l.ends, doc.Pos.Line+bytes.Count(bytes.TrimSuffix(doc.Text, []byte("\n")), []byte("\n")))
}

func (l *Layout) finish(lines int, quirk *document.Quirk) {
	l.gapUntil(lines + 1)
	l.quirk = quirk
	l.unusual = l.unusual || quirk != nil || len(l.ends) == 0 && lines > 0
}

func (l *Layout) gapUntil(line int) {
	gap := line - l.after(len(l.ends))
	l.unusual = l.unusual || gap > 1 || gap > 0 && l.isJSON
}

// after returns the line that follows the first n documents.
func (l *Layout) after(n int) int {
	n = min(n, len(l.ends))
	if n == 0 {
		return 1
	}
	return l.ends[n-1] + 1
}

// Reading is what opm makes of a file.
type Reading struct {
	// Refusals lists why opm refuses the file.
	Refusals []Untidiness
	// Loss is set if opm silently drops documents. Kept then has the others.
	Loss *Untidiness
	Kept []json.RawMessage
}

// ReadByOPM puts a file with an unusual layout through the stream reader that opm uses.
func (l *Layout) ReadByOPM(fsys fs.FS, name string) Reading {
	if !l.unusual {
		return Reading{}
	}
	kept, empties, err := readAsOPM(fsys, name)
	read := len(kept)
	var reading Reading
	for _, before := range empties {
		remedy := `remove the empty document, or the "---" between a comment and the blob that follows it`
		if len(l.ends) == 0 {
			remedy = "remove the file, or list it in " + IgnoreFile
		}
		reading.Refusals = append(reading.Refusals,
			Untidiness{diag.Pos{File: name, Line: l.after(before)},
				"opm refuses a document that is empty or holds only comments", remedy})
	}
	problem := Untidiness{Pos: diag.Pos{File: name, Line: l.after(read)},
		Remedy: `separate all documents by lines of "---", or write only JSON objects`}
	why := "the way its documents are separated"
	if l.quirk != nil {
		problem.Pos, why = l.quirk.Pos, l.quirk.Cause
		if strings.Contains(why, "byte order mark") || strings.Contains(why, "UTF-16") {
			problem.Remedy = saveAsUTF8
		}
	}
	if err != nil {
		problem.Message = "opm refuses the file because of " + why
		reading.Refusals = append(reading.Refusals, problem)
	} else if read < len(l.ends) {
		problem.Message = fmt.Sprintf("because of %s, opm reads only %d of the file's %d blobs and silently drops the rest",
			why, read, len(l.ends))
		reading.Loss, reading.Kept = &problem, kept
	}
	return reading
}

// readAsOPM reads documents up to the first that fails. For each run of empty
// ones, it gives the number of documents before.
func readAsOPM(fsys fs.FS, name string) (kept []json.RawMessage, empties []int, err error) {
	f, err := document.Open(fsys, name)
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	dec := kubeyaml.NewYAMLOrJSONDecoder(f, 4096)
	for {
		var value json.RawMessage
		switch err := dec.Decode(&value); {
		case errors.Is(err, io.EOF):
			return kept, empties, nil
		case err != nil:
			return kept, empties, err
		case len(value) == 0 || string(value) == "null":
			if len(empties) == 0 || empties[len(empties)-1] != len(kept) {
				empties = append(empties, len(kept))
			}
		default:
			kept = append(kept, value)
		}
	}
}

// CheckFirstDocument says why opm, which takes only the first document of a
// manifest or a template, would not get the object that we read from data.
func CheckFirstDocument(data []byte) error {
	var first map[string]json.RawMessage
	switch err := kubeyaml.NewYAMLOrJSONDecoder(bytes.NewReader(data), 4096).Decode(&first); {
	case err != nil:
		return errors.New("its encoding or its document separators are not supported")
	case first == nil:
		return errors.New("its first document is empty, or holds only comments")
	case first["items"] != nil && bytes.HasSuffix(first["kind"], []byte(`List"`)):
		return errors.New("it holds a List")
	}
	return nil
}

// lineCounter counts the lines that pass through it.
type lineCounter struct {
	r        io.Reader
	newlines int
	midLine  bool
}

func (c *lineCounter) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	if n > 0 {
		c.newlines += bytes.Count(p[:n], []byte("\n"))
		c.midLine = p[n-1] != '\n'
	}
	return n, err
}

func (c *lineCounter) lines() int {
	if c.midLine {
		return c.newlines + 1
	}
	return c.newlines
}
