package document

import (
	"bytes"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/purser/purser/diag"
)

const noSlashComments = "neither YAML nor JSON has // comments"

var yamlErrorLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^line (\d+): (.*)`)
})

// yamlError locates a parser error in the file. It rewords the errors that quote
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
	default:
		if at, cause := d.likelyCause(pos.Line); cause != "" {
			pos.Line, text = at, text+"; "+cause
		}
	}
	return &diag.PosError{Pos: pos, Err: errors.New("invalid YAML: " + text)}
}

// likelyCause looks near a syntax error for a slip that is hard to see.
func (d Document) likelyCause(near int) (line int, cause string) {
	line = d.Pos.Line
	for text := range bytes.Lines(d.Text) {
		content := bytes.TrimLeft(text, " ")
		switch {
		case line < near-1:
		case line > near+1:
			return 0, ""
		case bytes.HasPrefix(content, []byte("\t")):
			return line, "the line is indented with a tab"
		case bytes.HasPrefix(content, []byte("```")):
			return line, "the line is a Markdown fence"
		case bytes.HasPrefix(content, []byte("//")):
			return line, noSlashComments
		case bytes.ContainsRune(text, '\u00a0'):
			return line, "the line has a no-break space"
		}
		line++
	}
	return 0, ""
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
