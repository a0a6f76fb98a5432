package document

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	yamlnode "go.yaml.in/yaml/v3"

	"github.com/purser/purser/diag"
)

// Locate returns the location of the field at path, whose elements are keys and
// list indexes in decimal. Where the field is absent it is the location of the
// nearest parent. It parses the document again, so call it only for a finding,
// and use [Document.Locator] for several.
func (d Document) Locate(path ...string) diag.Pos {
	return d.Locator()(path...)
}

// Locator returns [Document.Locate] with the parsing done once.
func (d Document) Locator() func(path ...string) diag.Pos {
	var root *yamlnode.Node
	if d.IsJSON {
		root = jsonTree(d.Text, false)
	} else {
		root = d.tree()
	}
	fields := outlineOf(root, map[*yamlnode.Node][]place{})
	return func(path ...string) diag.Pos {
		pos, within := d.Pos, fields
		for _, step := range path {
			found := find(within, step)
			if found == nil {
				break
			}
			pos.Line, within = d.Pos.Line+int(found.line)-1, found.within
		}
		return pos
	}
}

// place is a field or list item. It takes a sixth of the memory of the parser's nodes, which a locator would else keep.
type place struct {
	key    string
	line   int32
	isItem bool
	within []place
}

func outlineOf(n *yamlnode.Node, anchors map[*yamlnode.Node][]place) (places []place) {
	switch {
	case n == nil:
		return nil
	case n.Kind == yamlnode.AliasNode:
		return anchors[n.Alias]
	case n.Kind == yamlnode.MappingNode:
		places = make([]place, 0, len(n.Content)/2)
		for pair := range slices.Chunk(n.Content, 2) {
			places = append(places, place{key: pair[0].Value, line: lineOf(pair[0]), within: outlineOf(pair[1], anchors)})
		}
	case n.Kind == yamlnode.SequenceNode:
		places = make([]place, 0, len(n.Content))
		for _, item := range n.Content {
			places = append(places, place{isItem: true, line: lineOf(item), within: outlineOf(item, anchors)})
		}
	}
	if n.Anchor != "" {
		anchors[n] = places
	}
	return places
}

func lineOf(n *yamlnode.Node) int32 { return int32(n.Line) } //nolint:gosec // a document has at most MaxSize lines

func find(places []place, step string) *place {
	if len(places) > 0 && places[0].isItem {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(places) {
			return &places[i]
		}
		return nil
	}
	// Of a repeated key, the last counts.
	for i := range slices.Backward(places) {
		if places[i].key == step {
			return &places[i]
		}
	}
	// opm reads keys in any letter case, and semver templates are written with capitals.
	if i := slices.IndexFunc(places, func(p place) bool { return strings.EqualFold(p.key, step) }); i >= 0 {
		return &places[i]
	}
	return nil
}

// tree returns the document's root node, or nil if it does not parse.
func (d Document) tree() *yamlnode.Node {
	defer startParsing(d.Text)()
	var doc yamlnode.Node
	if yamlnode.Unmarshal(d.Text, &doc) != nil || len(doc.Content) == 0 {
		return nil
	}
	return doc.Content[0]
}

// jsonTree builds the same tree from JSON, some of which a YAML parser refuses.
// It holds the text of keys, and that of values only if asked.
func jsonTree(text []byte, values bool) *yamlnode.Node {
	dec := jsontext.NewDecoder(bytes.NewBuffer(text), lenient)
	open := []*yamlnode.Node{{}}
	line, counted := 1, 0
	for {
		token, err := dec.ReadToken()
		if err != nil {
			return nil
		}
		end := int(dec.InputOffset())
		line, counted = line+bytes.Count(text[counted:end], newline), end

		parent, node := open[len(open)-1], &yamlnode.Node{Kind: yamlnode.ScalarNode, Line: line}
		switch token.Kind() {
		case '}', ']':
			if open = open[:len(open)-1]; len(open) == 1 {
				return parent
			}
			continue
		case '{':
			node.Kind, open = yamlnode.MappingNode, append(open, node)
		case '[':
			node.Kind, open = yamlnode.SequenceNode, append(open, node)
		default:
			if values || parent.Kind == yamlnode.MappingNode && len(parent.Content)%2 == 0 {
				node.Value = token.String()
			}
		}
		parent.Content = append(parent.Content, node)
	}
}
