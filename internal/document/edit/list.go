package edit

import (
	"bytes"
	"math"
	"slices"

	yamlnode "go.yaml.in/yaml/v3"
)

// Keys returns the keys of the map at path, as written and in order. It returns nil if there is no such map.
func (d *Document) Keys(path []string) []string {
	s, err := d.container(path, yamlnode.MappingNode)
	if err != nil {
		return nil
	}
	keys := make([]string, len(s.children))
	for i, child := range s.children {
		keys[i] = child.key
	}
	return keys
}

// Append adds an item to the list at path.
func (d *Document) Append(path []string, value any) error {
	return d.Insert(path, math.MaxInt, value)
}

// Insert makes value item i of the list at path, or else its last. The list may be
// empty, null or absent. If value is a map, the keys named in order come first, in that order.
func (d *Document) Insert(path []string, i int, value any, order ...string) error {
	data, err := marshal(value)
	if err != nil {
		return err
	}
	list, err := d.container(path, yamlnode.SequenceNode)
	if err != nil {
		return d.startList(path, data, order)
	}
	i = min(max(i, 0), len(list.children))
	neighbour := list.children[max(i-1, 0)]
	indent, dash := indentation(d.Text, neighbour.start), ""
	if !list.flow {
		dash, indent = column(d.Text, list.start)+"- ", column(d.Text, list.start)+"  "
	}
	item, err := d.render(data, list.flow, indent, order...)
	switch {
	case err != nil:
		return err
	case i > 0:
		d.insert(list, neighbour, dash, item)
	case !list.flow && startsLine(d.Text, list.start):
		at := d.commentsAbove(list.start)
		d.splice(at, at, dash+item+d.newline)
	case !list.flow:
		return ErrShape
	case startsLine(d.Text, neighbour.start):
		d.splice(neighbour.start, neighbour.start, item+","+d.newline+indent)
	case d.spaced():
		d.splice(neighbour.start, neighbour.start, item+", ")
	default:
		d.splice(neighbour.start, neighbour.start, item+",")
	}
	return nil
}

// startList gives a list its first item, in the style of the map that holds the list.
func (d *Document) startList(path []string, data []byte, order []string) error {
	if len(path) == 0 {
		return ErrShape
	}
	parentPath, key := path[:len(path)-1], path[len(path)-1]
	parent, err := d.container(parentPath, yamlnode.MappingNode)
	if err != nil {
		return err
	}
	list := parent.find([]string{key})
	if list == nil {
		if err := d.Set(parentPath, key, []string{}); err != nil {
			return err
		}
		if parent, err = d.container(parentPath, yamlnode.MappingNode); err != nil {
			return err
		}
		list = parent.find([]string{key})
	}
	if list == nil || list.kind != yamlnode.SequenceNode && !isNull(d.Text[list.start:list.end]) {
		return ErrShape
	}
	if parent.flow {
		text, err := d.render(slices.Concat([]byte("["), data, []byte("]")), true, indentation(d.Text, list.keyStart))
		if err == nil {
			d.splice(list.start, list.end, text)
		}
		return err
	}
	dash := column(d.Text, list.keyStart)
	if d.indentsLists() {
		dash += "  "
	}
	item, err := d.render(data, false, dash+"  ", order...)
	if err != nil {
		return err
	}
	end := lineEnd(d.Text, list.end)
	d.splice(end, end, d.newline+dash+"- "+item)
	d.splice(d.afterColon(list), list.end, "")
	return nil
}

func isNull(text []byte) bool {
	return slices.Contains([]string{"", "~", "null", "Null", "NULL"}, string(text))
}

// afterColon returns the offset after the colon that follows the key of s.
func (d *Document) afterColon(s *span) int {
	return s.keyStart + bytes.IndexByte(d.Text[s.keyStart:], ':') + 1
}

// Remove takes item i, and the comments above and beside it, out of the list at path.
// Without its only item, the list is written as [].
func (d *Document) Remove(path []string, i int) error {
	list, err := d.container(path, yamlnode.SequenceNode)
	if err != nil {
		return err
	}
	if i < 0 || i >= len(list.children) {
		return ErrShape
	}
	switch item, only := list.children[i], len(list.children) == 1; {
	case list.flow && only:
		d.splice(list.start, list.end, "[]")
	case list.flow && i+1 < len(list.children):
		d.splice(item.start, list.children[i+1].start, "")
	case list.flow:
		d.splice(list.children[i-1].end, item.end, "")
	case !d.ownsLine(item) || startsLine(d.Text, item.start) || only && list.key == "":
		return ErrShape
	default:
		start := d.commentsAbove(item.start)
		d.splice(max(start-len(d.newline), 0), lineEnd(d.Text, item.end), "")
		if only {
			at := d.afterColon(list)
			d.splice(at, at, " []")
		}
	}
	return nil
}
