package document

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	yamlnode "go.yaml.in/yaml/v3"

	"github.com/purser/purser/diag"
)

// RepeatedKey is the rule of [Repeat.Finding].
var RepeatedKey = diag.Rule{ID: "repeated-key", Severity: diag.Warning,
	Doc: "A document repeats a top-level key with another value, and only the last counts. The usual cause is a missing " +
		"`---`, which loses the object above it."}

// Repeat is a location where a document's top-level keys start over.
type Repeat struct {
	pos, earlier diag.Pos
	key          string
	isJSON       bool
	// above has the keys since the start or the previous repeat, and whole all of them.
	above, whole *yamlnode.Node
}

// Namer says which object has the given fields: object is its identity in a
// baseline, and subject its name in a message. Both are empty if it has no name.
type Namer func(field func(path ...string) string) (object, subject string)

// Finding returns the warning for r. name is nil for a file that holds no objects.
func (r Repeat) Finding(name Namer) diag.Finding {
	var lost, lostSubject, kept string
	if name != nil {
		lost, lostSubject = name(fieldsOf(r.above))
		kept, _ = name(fieldsOf(r.whole))
	}
	f := diag.Finding{
		Rule: RepeatedKey.ID, Severity: RepeatedKey.Severity, Pos: r.pos, Related: []diag.Pos{r.earlier},
		Object:  cmp.Or(kept, r.pos.File) + "#" + r.key,
		Message: fmt.Sprintf("the top-level key %q repeats, so only the last value counts", r.key),
		Remedy:  "if a new object starts here, close the one above first; otherwise merge the values under one key",
	}
	if lost != "" && lost != kept {
		f.Object = lost
		f.Message = fmt.Sprintf("the top-level key %q repeats, so %s is lost", r.key, lostSubject)
	}
	if !r.isJSON {
		f.Message += `; is a "---" missing?`
		f.Remedy = `if a new object starts here, put a "---" line before it; otherwise merge the values under one key`
	}
	return f
}

func fieldsOf(root *yamlnode.Node) func(...string) string {
	return func(path ...string) string {
		node := root
		for _, step := range path {
			node = child(node, step)
		}
		if node == nil {
			return ""
		}
		return cmp.Or(node.Alias, node).Value
	}
}

// child returns the last value of a key, or nil.
func child(n *yamlnode.Node, key string) *yamlnode.Node {
	if n == nil {
		return nil
	}
	n = cmp.Or(n.Alias, n)
	for i := len(n.Content) - 2; i >= 0 && n.Kind == yamlnode.MappingNode; i -= 2 {
		if n.Content[i].Value == key {
			return n.Content[i+1]
		}
	}
	return nil
}

// Repeats returns the locations where top-level keys start over, except where they
// only say the same again. It parses d only if a quick scan finds a repeat.
func (d Document) Repeats() []Repeat {
	var root *yamlnode.Node
	switch {
	case d.IsJSON && repeatsInJSON(d.Text):
		root = jsonTree(d.Text, true)
	case !d.IsJSON && mayRepeatInYAML(d.Text):
		root = d.tree()
	}
	if root == nil || root.Kind != yamlnode.MappingNode {
		return nil
	}
	at := func(n *yamlnode.Node) diag.Pos { return diag.Pos{File: d.Pos.File, Line: d.Pos.Line + n.Line - 1} }
	var repeats []Repeat
	var pending *Repeat // the latest start, until a value after it differs
	last, start := map[string]int{}, 0
	for i := 0; i+1 < len(root.Content); i += 2 {
		key := root.Content[i]
		before, repeated := last[key.Value]
		last[key.Value] = i
		if !repeated || key.Kind != yamlnode.ScalarNode || key.Tag == "!!merge" {
			continue
		}
		if before >= start {
			above := &yamlnode.Node{Kind: yamlnode.MappingNode, Content: root.Content[start:i]}
			pending = &Repeat{pos: at(key), earlier: at(root.Content[before]), key: key.Value, isJSON: d.IsJSON, above: above, whole: root}
			start = i
		}
		if pending != nil && !sameValue(root.Content[before+1], root.Content[i+1]) {
			repeats, pending = append(repeats, *pending), nil
		}
		if len(repeats) == maxRepeats {
			break
		}
	}
	return repeats
}

// maxRepeats bounds the findings for one document, each of which searches its keys.
const maxRepeats = 1000

func sameValue(a, b *yamlnode.Node) bool {
	return a.Kind == b.Kind && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, sameValue)
}

// mayRepeatInYAML compares the starts of the least indented lines. It may take
// quoted text for a key, and leaves a map in braces, or with a tag or anchor, to the parser.
func mayRepeatInYAML(text []byte) bool {
	indent := len(text) - len(bytes.TrimLeft(text, " "))
	if indent < len(text) && strings.IndexByte("{&!", text[indent]) >= 0 {
		return true
	}
	keys := make([][]byte, 0, 32)
	for line := range bytes.Lines(text) {
		if len(line) <= indent || strings.IndexByte(" \t\r\n#-", line[indent]) >= 0 {
			continue
		}
		key, _, _ := bytes.Cut(line[indent:], []byte(":"))
		key = bytes.Trim(key, `"' `)
		if len(keys) == cap(keys) || slices.ContainsFunc(keys, func(seen []byte) bool { return bytes.Equal(seen, key) }) {
			return true
		}
		keys = append(keys, key)
	}
	return false
}

func repeatsInJSON(text []byte) bool {
	dec := jsontext.NewDecoder(bytes.NewBuffer(text), lenient)
	if open, err := dec.ReadToken(); err != nil || open.Kind() != '{' {
		return false
	}
	seen := map[string]bool{}
	for dec.PeekKind() == '"' {
		token, err := dec.ReadToken()
		if err != nil {
			return false
		}
		key := token.String()
		if seen[key] {
			return true
		}
		seen[key] = true
		if _, err := dec.ReadValue(); err != nil {
			return false
		}
	}
	return false
}

// RepeatedFields returns an error for each key, at any depth, that its map already has. It is for formats
// whose own reader refuses them.
func (d Document) RepeatedFields() []*diag.PosError {
	var repeats []*diag.PosError
	var walk func(*yamlnode.Node)
	walk = func(n *yamlnode.Node) {
		seen := map[string]bool{}
		for i, part := range n.Content {
			switch {
			case n.Kind != yamlnode.MappingNode || i%2 == 1:
				walk(part)
			case seen[part.Value] && part.Tag != "!!merge":
				pos := diag.Pos{File: d.Pos.File, Line: d.Pos.Line + part.Line - 1}
				repeats = append(repeats, &diag.PosError{Pos: pos, Err: fmt.Errorf("the key %q repeats", part.Value)})
			default:
				seen[part.Value] = true
			}
		}
	}
	if d.IsJSON {
		walk(cmp.Or(jsonTree(d.Text, false), &yamlnode.Node{}))
	} else {
		walk(cmp.Or(d.tree(), &yamlnode.Node{}))
	}
	return repeats
}
