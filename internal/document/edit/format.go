package edit

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var asIs = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))

func marshal(v any) ([]byte, error) {
	return json.Marshal(v, asIs, jsontext.EscapeForJS(true), json.Deterministic(true))
}

// Format returns data, which is JSON, as a whole document in d's style.
func (d *Document) Format(data []byte) ([]byte, error) {
	text, err := d.render(data, d.IsJSON, "")
	return []byte(text + d.newline), err
}

// render returns a value in d's style, in brackets if flow is set, with indent
// before every line but the first.
func (d *Document) render(data []byte, flow bool, indent string) (string, error) {
	var text []byte
	var err error
	switch unit := d.jsonIndent(); {
	case !flow:
		text, err = d.toYAML(data)
	case unit != "":
		text, err = jsontext.AppendFormat(nil, data, asIs, jsontext.WithIndent(unit))
	default:
		spaced := d.spaced()
		text, err = jsontext.AppendFormat(nil, data, jsontext.PreserveRawStrings(true),
			jsontext.SpaceAfterColon(spaced), jsontext.SpaceAfterComma(spaced))
	}
	return strings.ReplaceAll(strings.TrimSuffix(string(text), "\n"), "\n", d.newline+indent), err
}

// indentLists moves the items of the plain lists in text, which are at indent,
// further in than their keys if d's first list is written that way.
func (d *Document) indentLists(text, indent string) string {
	var above []byte
	for line := range bytes.Lines(d.Text) {
		switch content := bytes.TrimSpace(line); {
		case len(content) == 0 || content[0] == '#':
		case !bytes.HasPrefix(content, []byte("- ")):
			above = line
		case len(indentation(line, 0)) > len(indentation(above, 0)):
			return strings.ReplaceAll(text, "\n"+indent+"- ", "\n"+indent+"  - ")
		default:
			return text
		}
	}
	return text
}

// jsonIndent returns one level of indentation, or "" unless d is indented JSON.
func (d *Document) jsonIndent() string {
	first, rest, _ := bytes.Cut(d.Text, []byte("\n"))
	if !d.IsJSON || string(bytes.TrimSpace(first)) != "{" {
		return ""
	}
	return indentation(rest, 0)
}

// spaced reports whether a space follows colons and commas in brackets.
func (d *Document) spaced() bool {
	_, rest, _ := bytes.Cut(d.Text, []byte(":"))
	return !d.IsJSON || bytes.HasPrefix(rest, []byte(" "))
}

// indentation returns the spaces and tabs that start the line around at.
func indentation(text []byte, at int) string {
	line := text[lineStart(text, at):]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

// column returns as many spaces as there are bytes before at on its line.
func column(text []byte, at int) string {
	return strings.Repeat(" ", at-lineStart(text, at))
}

// startsLine reports whether only spaces and tabs come before at on its line.
func startsLine(text []byte, at int) bool {
	return len(indentation(text, at)) == at-lineStart(text, at)
}
