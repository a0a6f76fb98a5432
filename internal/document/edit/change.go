package edit

import (
	"bytes"
	"errors"
	"slices"

	yamlnode "go.yaml.in/yaml/v3"
)

// A path is a list of keys and, in decimal, list indexes. The methods below work
// on the text, and know nothing of anchors and merge keys; a caller that may
// meet those checks that the edited document says what it should.

// ErrShape says that a document is not shaped as a change expects.
var ErrShape = errors.New("the document's layout does not allow an edit in place")

func (d *Document) splice(start, end int, text string) {
	d.Text = slices.Concat(d.Text[:start], []byte(text), d.Text[end:])
}

// container finds the map or list at path.
func (d *Document) container(path []string, kind yamlnode.Kind) (*span, error) {
	root, err := d.parse()
	if err != nil {
		return nil, err
	}
	s := root.find(path)
	if s == nil || s.kind != kind || len(s.children) == 0 {
		return nil, ErrShape
	}
	return s, nil
}

// Set gives key a value in the map at path, which must not be empty. A new key
// goes after the first of after that the map has, or else last.
func (d *Document) Set(path []string, key string, value any, after ...string) error {
	parent, err := d.container(path, yamlnode.MappingNode)
	if err != nil {
		return err
	}
	data, err := marshal(value)
	if err != nil {
		return err
	}
	i := parent.index(key)
	if i >= 0 && data[0] == '"' && parent.children[i].end > parent.children[i].start {
		return d.setString(parent.children[i], data, parent.flow)
	}
	previous := parent.children[len(parent.children)-1]
	for _, name := range slices.Backward(append([]string{key}, after...)) {
		if at := parent.index(name); at >= 0 {
			previous = parent.children[at]
		}
	}
	member, err := d.member(parent, previous, key, data)
	if err != nil {
		return err
	}
	if i >= 0 {
		d.splice(previous.keyStart, previous.end, member)
	} else {
		d.insert(parent, previous, column(d.Text, previous.keyStart), member)
	}
	return nil
}

// setString keeps the quotes that the old value had.
func (d *Document) setString(old *span, quoted []byte, flow bool) error {
	text := string(quoted)
	switch first := d.Text[old.start]; {
	case first == '\'' && !bytes.ContainsAny(quoted, `\'`):
		text = "'" + text[1:len(text)-1] + "'"
	case first != '"' && !flow:
		plain, err := d.toYAML(quoted)
		if err != nil {
			return err
		}
		plain = bytes.TrimSuffix(plain, []byte("\n"))
		if !bytes.Contains(plain, []byte("\n")) {
			text = string(plain)
		}
	}
	d.splice(old.start, old.end, text)
	return nil
}

// member renders "key: value" for insertion next to sibling.
func (d *Document) member(parent, sibling *span, key string, data []byte) (string, error) {
	name, err := marshal(key)
	if err != nil {
		return "", err
	}
	if !parent.flow {
		object := slices.Concat([]byte("{"), name, []byte(":"), data, []byte("}"))
		return d.render(object, false, column(d.Text, sibling.keyStart))
	}
	colon := ":"
	if d.spaced() {
		colon = ": "
	}
	value, err := d.render(data, true, indentation(d.Text, sibling.keyStart))
	return string(name) + colon + value, err
}

// insert puts text after the child previous. In block style it starts a line with prefix.
func (d *Document) insert(parent, previous *span, prefix, text string) {
	switch {
	case !parent.flow:
		at := lineEnd(d.Text, previous.end)
		d.splice(at, at, d.newline+prefix+text)
		return
	case startsLine(d.Text, previous.keyStart):
		text = d.newline + indentation(d.Text, previous.keyStart) + text
	case d.spaced():
		text = " " + text
	}
	d.splice(previous.end, previous.end, ","+text)
}

// Delete removes key, if it is there, from the map at path. The map's only key
// takes the map with it.
func (d *Document) Delete(path []string, key string) error {
	parent, err := d.container(path, yamlnode.MappingNode)
	if err != nil {
		return err
	}
	i := parent.index(key)
	if i < 0 {
		return nil
	}
	switch child := parent.children[i]; {
	case len(parent.children) == 1 && len(path) > 0:
		return d.Delete(path[:len(path)-1], path[len(path)-1])
	case len(parent.children) == 1:
		return ErrShape
	case i > 0 && parent.flow:
		d.splice(parent.children[i-1].end, child.end, "")
	case i > 0:
		above := bytes.TrimSuffix(d.Text[:max(lineStart(d.Text, child.keyStart)-1, 0)], []byte("\r"))
		start, end := len(above), lineEnd(d.Text, child.end)
		if end == len(d.Text) && bytes.HasSuffix(above, []byte("\n")) {
			// The blank line above may belong to block text, and would vanish without its line break.
			start = lineStart(d.Text, child.keyStart)
		}
		d.splice(start, end, "")
	default:
		// Comments between the two stay; beside a dash, they go above it.
		next := parent.children[1].keyStart
		between := slices.Clone(d.Text[min(lineEnd(d.Text, child.end), next):next])
		d.splice(child.keyStart, next, "")
		at, indent := lineStart(d.Text, child.keyStart), indentation(d.Text, child.keyStart)
		for _, line := range slices.Backward(slices.Collect(bytes.Lines(between))) {
			if line = bytes.TrimSpace(line); bytes.HasPrefix(line, []byte("#")) {
				d.splice(at, at, indent+string(line)+d.newline)
			}
		}
	}
	return nil
}
