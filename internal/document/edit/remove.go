package edit

import yamlnode "go.yaml.in/yaml/v3"

// Remove takes item i, and the comments above and beside it, out of the list at
// path, which must have another item.
func (d *Document) Remove(path []string, i int) error {
	list, err := d.container(path, yamlnode.SequenceNode)
	if err != nil {
		return err
	}
	if i < 0 || i >= len(list.children) || len(list.children) == 1 {
		return ErrShape
	}
	switch item := list.children[i]; {
	case list.flow && i+1 < len(list.children):
		d.splice(item.start, list.children[i+1].start, "")
	case list.flow:
		d.splice(list.children[i-1].end, item.end, "")
	case !d.ownsLine(item) || startsLine(d.Text, item.start):
		return ErrShape
	default:
		start := d.commentsAbove(item.start)
		d.splice(max(start-len(d.newline), 0), lineEnd(d.Text, item.end), "")
	}
	return nil
}
