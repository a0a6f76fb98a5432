package document

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	yamlnode "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/purser/purser/diag"
)

var newline = []byte("\n")

// errBareCR is for line ends that YAML honours and Kubernetes' splitting does
// not, so that documents would be lost.
var errBareCR = errors.New("lines end in a carriage return alone; save the file with LF or CRLF line ends")

// Reader cuts a stream into documents, leaving out the empty ones.
type Reader struct {
	window
	file   string
	quirk  *Quirk
	budget *Budget
	// keeps reports that the caller holds on to every document.
	keeps bool
	// afterJSON and afterEnd say what came since the last "---".
	afterJSON, afterEnd bool
	// marked reports that there was one.
	marked bool
}

// NewReader reads r, which is called file in positions.
func NewReader(file string, r io.Reader) *Reader {
	buffered := bufio.NewReader(r)
	reader := &Reader{file: file, budget: budgetOf(r), window: window{src: buffered, line: 1}}
	if head, _ := buffered.Peek(1); len(head) == 1 && head[0] >= 0xef {
		reader.src = transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
		if head[0] == 0xef {
			reader.noteQuirk("a byte order mark")
		} else {
			reader.noteQuirk("the UTF-16 encoding")
		}
	}
	return reader
}

// Quirk returns the first untidiness met so far, or nil.
func (r *Reader) Quirk() *Quirk { return r.quirk }

func (r *Reader) noteQuirk(cause string) {
	if r.quirk == nil {
		r.quirk = &Quirk{Pos: r.pos(), Cause: cause}
	}
}

func (r *Reader) pos() diag.Pos { return diag.Pos{File: r.file, Line: r.line} }

// Next returns the next document, or [io.EOF] after the last. Any other error
// is a [*diag.PosError], after which the rest of the stream cannot be read.
// A document stays valid after later calls.
func (r *Reader) Next() (Document, error) {
	doc, err := r.next()
	if err == nil {
		var kept extent
		if r.keeps {
			kept = extent{len(doc.Text), entries(doc.Text)}
		}
		err = r.budget.spend(doc.Pos, doc.aliased(), kept)
	}
	if _, placed := errors.AsType[*diag.PosError](err); err != nil && !placed && !errors.Is(err, io.EOF) {
		err = &diag.PosError{Pos: r.pos(), Err: err}
	}
	return doc, err
}

func (r *Reader) next() (Document, error) {
	first, commented, err := r.skipToContent()
	if err != nil {
		return Document{}, err
	}
	if r.afterEnd {
		r.noteQuirk(`a document that follows "..." without "---"`)
	}
	if first != '{' {
		r.afterJSON = false
		return r.nextYAML()
	}
	doc, jsonErr := r.nextJSON()
	if _, syntax := errors.AsType[*diag.PosError](jsonErr); syntax && !r.afterJSON {
		// A YAML flow mapping opens with a brace too.
		if doc, err = r.nextYAML(); errors.Is(err, errTooMany) || err == nil && doc.tree() != nil {
			return doc, err
		}
	}
	if commented {
		r.noteQuirk("a comment among JSON objects")
	} else if r.afterJSON && r.marked {
		r.noteQuirk(`a mix of "---" and JSON objects without it`)
	}
	r.afterJSON = true
	return doc, jsonErr
}

// skipToContent passes blank lines, comments and markers, and returns the first
// byte of what follows that is not a space.
func (r *Reader) skipToContent() (first byte, commented bool, err error) {
	for skipped := 0; skipped <= MaxSize; {
		head, err := r.peekLine(0)
		if err != nil {
			return 0, false, err
		}
		size, text := len(head), bytes.TrimSpace(head)
		switch {
		case size == 0:
			return 0, false, io.EOF
		case bytes.IndexByte(text, '\r') > 0 && (text[0] == '#' || isMarker(head)):
			return 0, false, errBareCR
		case isMarker(head):
			r.marked, r.afterJSON, r.afterEnd = true, false, head[0] == '.'
			if rest := bytes.TrimSpace(head[3:]); len(rest) > 0 && rest[0] != '#' {
				r.noteQuirk(`text on the line of a "---"`)
				size = len(head) - len(bytes.TrimLeft(head[3:], " \t"))
			}
		case bytes.HasPrefix(head, []byte("%YAML")):
			r.noteQuirk("a %YAML directive")
		case bytes.HasPrefix(text, []byte("//")):
			// YAML would take the comment for a string, or for the start of a key.
			return 0, false, errors.New(noSlashComments)
		case len(text) > 0 && text[0] != '#':
			return text[0], commented, nil
		case len(text) > 0:
			commented = true
			if size, err = r.endOfLine(0); err != nil {
				return 0, false, err
			}
		}
		r.take(size)
		skipped += size
	}
	return 0, false, errTooLarge
}

// isMarker reports whether line starts or ends a YAML document.
func isMarker(line []byte) bool {
	if !bytes.HasPrefix(line, []byte("---")) && !bytes.HasPrefix(line, []byte("...")) {
		return false
	}
	return len(line) == 3 || strings.IndexByte(" \t\r\n#", line[3]) >= 0
}

func (r *Reader) nextYAML() (Document, error) {
	end := 0
	for {
		var err error
		if end, err = r.endOfLine(end); err != nil {
			return Document{}, err
		}
		head, err := r.peek(end, len("---\n"))
		if err != nil {
			return Document{}, err
		}
		if len(head) == 0 || isMarker(head) {
			break
		}
		if r.quirk == nil && bytes.HasPrefix(head, []byte("---")) {
			// Kubernetes takes it for a faulty marker.
			r.quirk = &Quirk{Pos: Document{Pos: r.pos(), Text: r.buf}.posAt(end), Cause: `a line that starts with "---"`}
		}
	}
	doc := Document{Pos: r.pos()}
	doc.Text = r.take(end)
	if tooManyEntries(doc.Text) {
		return doc, &diag.PosError{Pos: doc.Pos, Err: errTooMany}
	}
	return doc, doc.checkWhole()
}

// checkWhole refuses text that goes on after its top-level value has ended,
// which the parser would drop without a word. Only a value that is indented or
// in brackets can end early.
func (d Document) checkWhole() error {
	if bytes.IndexByte(d.Text, '\r') >= 0 && bytes.Contains(d.Text, []byte("\r---")) {
		return &diag.PosError{Pos: d.Pos, Err: errBareCR}
	}
	if strings.IndexByte(" {[", d.Text[0]) < 0 {
		return nil
	}
	defer startParsing(d.Text)()
	dec := yamlnode.NewDecoder(bytes.NewReader(d.Text))
	var first, second yamlnode.Node
	if dec.Decode(&first) == nil && !errors.Is(dec.Decode(&second), io.EOF) {
		return diag.Errorf(d.Pos, `invalid YAML: text follows the end of the document; is its first line indented, or a "---" missing?`)
	}
	return nil
}

// nextJSON consumes nothing if it fails; a syntax error is a [*diag.PosError].
func (r *Reader) nextJSON() (Document, error) {
	for {
		dec := jsontext.NewDecoder(bytes.NewBuffer(r.buf), lenient)
		_, err := dec.ReadValue()
		doc := Document{Pos: r.pos(), Text: r.buf, IsJSON: true}
		switch bad, _ := errors.AsType[*jsontext.SyntacticError](err); {
		case err == nil && dec.InputOffset() > MaxSize:
			return doc, errTooLarge
		case err == nil && tooManyEntries(r.buf[:dec.InputOffset()]):
			return doc, errTooMany
		case err == nil:
			doc.Text = r.take(int(dec.InputOffset()))
			return doc, nil
		case errors.Is(err, io.ErrUnexpectedEOF) && !r.eof:
			if err := r.grow(); err != nil {
				return doc, err
			}
		case strings.Contains(err.Error(), "exceeded max depth"):
			return doc, errTooDeep
		case bad != nil && bytes.HasPrefix(r.buf[bad.ByteOffset:], []byte("//")):
			return doc, diag.Errorf(doc.posAt(int(bad.ByteOffset)), "invalid JSON: %s", noSlashComments)
		case bad != nil:
			return doc, diag.Errorf(doc.posAt(int(bad.ByteOffset)), "invalid JSON: %w", bad.Err)
		default:
			return doc, err
		}
	}
}
