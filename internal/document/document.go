// Package document is the one reader of users' files. It cuts a stream of YAML
// documents or JSON objects into documents that know their place, enforces the
// limits on size and nesting, and reads YAML as Kubernetes does.
//
// Start with [ReadFile] or [Split]; use [Reader] to hold only one part of a
// large file at a time. Splitting is cheap. The cost lies in [Document.JSON],
// which may be called for many documents in parallel.
package document

import (
	"bytes"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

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
	data := d.Text
	if !d.IsJSON {
		if err := d.checkAliases(); err != nil {
			return nil, err
		}
		var err error
		if data, err = yaml.YAMLToJSON(d.Text); err != nil {
			return nil, d.yamlError(err)
		}
	}
	if tooDeep(data) {
		return nil, &diag.PosError{Pos: d.Pos, Err: errTooDeep}
	}
	return data, nil
}

var yamlErrorLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^line (\d+): (.*)`)
})

// yamlError places a parser error in the file. It rewords the errors that quote
// the document, because the document may be a Secret.
func (d Document) yamlError(err error) error {
	pos, text := d.Pos, strings.TrimPrefix(err.Error(), "yaml: ")
	if m := yamlErrorLine().FindStringSubmatch(text); m != nil {
		line, _ := strconv.Atoi(m[1])
		pos.Line, text = d.Pos.Line+line-1, m[2]
	}
	switch {
	case strings.Contains(text, "exceeded max depth"):
		return &diag.PosError{Pos: pos, Err: errTooDeep}
	case strings.Contains(text, "UTF-8"):
		return diag.Errorf(d.posAt(firstInvalidUTF8(d.Text)), "the text is not UTF-8; save the file as UTF-8")
	case strings.HasPrefix(text, "invalid map key"), strings.HasPrefix(text, "unsupported map key"):
		text = "a key is not a plain value"
		if at := bytes.Index(d.Text, []byte(": {{")); at >= 0 {
			pos, text = d.posAt(at), "an unquoted {{ }} is not YAML; is this a template that nothing renders?"
		}
	case strings.HasPrefix(text, "unknown anchor"):
		text = "a value starts with * but names no anchor; quote it"
	case strings.HasPrefix(text, "cannot decode"):
		text = "a value does not fit its !! tag"
	}
	return &diag.PosError{Pos: pos, Err: errors.New("invalid YAML: " + text)}
}

// posAt is the place of the byte at offset in d.Text.
func (d Document) posAt(offset int) diag.Pos {
	return diag.Pos{File: d.Pos.File, Line: d.Pos.Line + bytes.Count(d.Text[:min(offset, len(d.Text))], newline)}
}

func firstInvalidUTF8(text []byte) int {
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRune(text[at:])
		if r == utf8.RuneError && size == 1 {
			return at
		}
		at += size
	}
	return 0
}
