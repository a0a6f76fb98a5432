package edit

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	yamlnode "go.yaml.in/yaml/v3"
)

// span is a value and its position in its document's text.
type span struct {
	start, end int
	// key is the value's name in its map, and keyStart where that begins. For
	// an item of a list, keyStart is start.
	key      string
	keyStart int

	kind     yamlnode.Kind
	flow     bool // in brackets or braces, as all JSON is
	children []*span
}

func (s *span) find(path []string) *span {
	for _, step := range path {
		i := s.index(step)
		if i < 0 {
			return nil
		}
		s = s.children[i]
	}
	return s
}

// index returns -1 if s has no such child. Of a repeated key, the last counts.
// Without an exact match, a case-insensitive one is used, as in opm.
func (s *span) index(step string) int {
	if s.kind == yamlnode.SequenceNode {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(s.children) {
			return i
		}
		return -1
	}
	for i, child := range slices.Backward(s.children) {
		if child.key == step {
			return i
		}
	}
	return slices.IndexFunc(s.children, func(child *span) bool { return strings.EqualFold(child.key, step) })
}

func (d *Document) parse() (*span, error) {
	if d.IsJSON {
		return parseJSON(jsontext.NewDecoder(bytes.NewBuffer(d.Text),
			jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)))
	}
	var root yamlnode.Node
	if err := yamlnode.Unmarshal(d.Text, &root); err != nil {
		return nil, err
	}
	if len(root.Content) == 0 {
		return nil, errors.New("the document is empty")
	}
	p := yamlSpans{text: d.Text, lines: []int{0}}
	for at, r := range string(d.Text) {
		// These are the line breaks that the parser counts.
		if strings.ContainsRune("\n\r\u0085\u2028\u2029", r) && !bytes.HasPrefix(d.Text[at:], []byte("\r\n")) {
			p.lines = append(p.lines, at+utf8.RuneLen(r))
		}
	}
	return p.span(root.Content[0], 0), nil
}

func parseJSON(dec *jsontext.Decoder) (*span, error) {
	open := dec.PeekKind()
	if open != '{' && open != '[' {
		value, err := dec.ReadValue()
		end := int(dec.InputOffset())
		return &span{kind: yamlnode.ScalarNode, start: end - len(value), keyStart: end - len(value), end: end}, err
	}
	if _, err := dec.ReadToken(); err != nil {
		return nil, err
	}
	start := int(dec.InputOffset()) - 1
	s := &span{kind: yamlnode.SequenceNode, flow: true, start: start, keyStart: start}
	if open == '{' {
		s.kind = yamlnode.MappingNode
	}
	for dec.PeekKind() != '}' && dec.PeekKind() != ']' {
		child, err := parseJSONChild(dec, open == '{')
		if err != nil {
			return nil, err
		}
		s.children = append(s.children, child)
	}
	_, err := dec.ReadToken()
	s.end = int(dec.InputOffset())
	return s, err
}

func parseJSONChild(dec *jsontext.Decoder, named bool) (*span, error) {
	if !named {
		return parseJSON(dec)
	}
	quoted, err := dec.ReadValue()
	if err != nil {
		return nil, err
	}
	keyStart := int(dec.InputOffset()) - len(quoted)
	key, _ := jsontext.AppendUnquote(nil, quoted) // a key that is not UTF-8 never matches a path
	child, err := parseJSON(dec)
	if err != nil {
		return nil, err
	}
	child.key, child.keyStart = string(key), keyStart
	return child, nil
}

// yamlSpans adds the ends of values to the starts that the parser gives.
type yamlSpans struct {
	text  []byte
	lines []int // where each starts
}

func (p yamlSpans) offset(n *yamlnode.Node) int {
	at := p.lines[min(n.Line, len(p.lines))-1]
	for range n.Column - 1 {
		_, size := utf8.DecodeRune(p.text[at:])
		at += size
	}
	return at
}

// span takes the indentation of the key or dash that n belongs to.
func (p yamlSpans) span(n *yamlnode.Node, indent int) *span {
	start := p.offset(n)
	s := &span{kind: n.Kind, flow: n.Style&yamlnode.FlowStyle != 0, start: start, keyStart: start, end: start}
	switch n.Kind {
	case yamlnode.MappingNode:
		for i := 0; i+1 < len(n.Content); i += 2 {
			key := n.Content[i]
			child := p.span(n.Content[i+1], key.Column-1)
			child.key, child.keyStart = key.Value, p.offset(key)
			s.children = append(s.children, child)
		}
	case yamlnode.SequenceNode:
		for _, item := range n.Content {
			s.children = append(s.children, p.span(item, n.Column-1))
		}
	default:
		s.end = p.scalarEnd(n, start, indent)
	}
	if len(s.children) > 0 {
		s.end = s.children[len(s.children)-1].end
	}
	if s.flow {
		s.end = p.closer(s.end)
	}
	return s
}

func (p yamlSpans) scalarEnd(n *yamlnode.Node, start, indent int) int {
	switch {
	case n.Style&(yamlnode.SingleQuotedStyle|yamlnode.DoubleQuotedStyle) != 0:
		return p.quoteEnd(start)
	case n.Style == 0 && bytes.HasPrefix(p.text[start:], []byte(n.Value)):
		return start + len(n.Value)
	}
	// A scalar of several lines goes on while they are indented below its key.
	end, at := start, start
	for line := range bytes.Lines(p.text[start:]) {
		content := bytes.TrimRight(line, " \t\r\n")
		if at > start && len(content) > 0 && len(content)-len(bytes.TrimLeft(content, " ")) <= indent {
			break
		}
		if len(content) > 0 {
			end = at + len(content)
		}
		at += len(line)
	}
	return end
}

func (p yamlSpans) quoteEnd(start int) int {
	start += max(bytes.IndexAny(p.text[start:], `'"`), 0)
	quote := p.text[start]
	for at := start + 1; at < len(p.text); at++ {
		switch {
		case quote == '"' && p.text[at] == '\\', quote == '\'' && bytes.HasPrefix(p.text[at:], []byte("''")):
			at++
		case p.text[at] == quote:
			return at + 1
		}
	}
	return len(p.text)
}

// closer returns the offset after the next bracket or brace that closes.
func (p yamlSpans) closer(at int) int {
	for ; at < len(p.text); at++ {
		switch p.text[at] {
		case '#':
			at = lineEnd(p.text, at)
		case ']', '}':
			return at + 1
		}
	}
	return len(p.text)
}

// lineStart and lineEnd bound the line around at, without its line break.
func lineStart(text []byte, at int) int { return bytes.LastIndexByte(text[:at], '\n') + 1 }

func lineEnd(text []byte, at int) int {
	if n := bytes.IndexAny(text[at:], "\r\n"); n >= 0 {
		return at + n
	}
	return len(text)
}
