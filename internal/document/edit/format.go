package edit

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	yamlnode "go.yaml.in/yaml/v3"

	"github.com/purser/purser/internal/document"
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
// before every line but the first. In block style, a map starts with the keys in order.
func (d *Document) render(data []byte, flow bool, indent string, order ...string) (string, error) {
	var text []byte
	var err error
	switch unit := d.jsonIndent(); {
	case !flow:
		text, err = d.block(data, order)
	case unit != "":
		text, err = jsontext.AppendFormat(nil, data, asIs, jsontext.WithIndent(unit))
	default:
		spaced := d.spaced()
		text, err = jsontext.AppendFormat(nil, data, jsontext.PreserveRawStrings(true),
			jsontext.SpaceAfterColon(spaced), jsontext.SpaceAfterComma(spaced))
	}
	return strings.ReplaceAll(strings.TrimSuffix(string(text), "\n"), "\n", d.newline+indent), err
}

func (d *Document) block(data []byte, order []string) ([]byte, error) {
	text, err := d.toYAML(data)
	if err != nil {
		return nil, err
	}
	if len(order) > 0 {
		text = orderKeys(text, order)
	}
	if d.indentsLists() {
		text = indentLists(text)
	}
	return text, nil
}

// orderKeys takes block YAML that ends with a line break.
func orderKeys(text []byte, order []string) []byte {
	root, err := (&Document{Document: document.Document{Text: text}}).parse()
	if err != nil || root.kind != yamlnode.MappingNode || root.flow {
		return text
	}
	type member struct {
		rank int
		text []byte
	}
	var members []member
	end := len(text)
	for _, child := range slices.Backward(root.children) {
		rank := slices.Index(order, child.key)
		if rank < 0 {
			rank = len(order)
		}
		members, end = slices.Insert(members, 0, member{rank, text[child.keyStart:end]}), child.keyStart
	}
	slices.SortStableFunc(members, func(a, b member) int { return a.rank - b.rank })
	var ordered []byte
	for _, m := range members {
		ordered = append(ordered, m.text...)
	}
	return ordered
}

// blockLists yields the lists under s that are in block style and are the value of a key.
func (s *span) blockLists(yield func(*span) bool) bool {
	if s.kind == yamlnode.SequenceNode && !s.flow && s.key != "" && !yield(s) {
		return false
	}
	return !slices.ContainsFunc(s.children, func(child *span) bool { return !child.blockLists(yield) })
}

// indentsLists reports whether the items of d's first list are further in than its key.
func (d *Document) indentsLists() (indents bool) {
	if root, err := d.parse(); err == nil {
		root.blockLists(func(list *span) bool {
			indents = len(column(d.Text, list.start)) > len(column(d.Text, list.keyStart))
			return false
		})
	}
	return indents
}

// indentLists moves the items of every list in block YAML further in than its key.
func indentLists(text []byte) []byte {
	root, err := (&Document{Document: document.Document{Text: text}}).parse()
	if err != nil {
		return text
	}
	steps := map[int]int{} // by how many lists the depth changes at the start of a line
	root.blockLists(func(list *span) bool {
		steps[lineStart(text, list.start)]++
		steps[lineEnd(text, list.end)+1]--
		return true
	})
	var indented []byte
	at, depth := 0, 0
	for line := range bytes.Lines(text) {
		if depth += steps[at]; len(line) > 1 {
			indented = append(indented, strings.Repeat("  ", depth)...)
		}
		indented, at = append(indented, line...), at+len(line)
	}
	return indented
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
