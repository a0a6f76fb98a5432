package cluster

import (
	"bytes"
	"regexp"
)

// item is one object of a List, as written.
type item struct {
	line int
	text []byte
}

// envelope matches the lines that kubectl writes around the items of a List.
var envelope = regexp.MustCompile(`^(apiVersion: \S+|kind: \w*List|items:( \[\])?|metadata:( \{\})?|---)\s*$`)

// splitLists cuts the output of "kubectl get -o yaml", or several in a row, into items. One such List can be larger
// than any document may be, and its items can be parsed in parallel. It returns false for text of any other form.
func splitLists(text []byte) (items []item, ok bool) {
	var inItems, inMetadata bool
	var line, offset, start, lists, kinds int
	open := false
	for content := range bytes.Lines(text) {
		line++
		offset += len(content)
		switch blank := content[0] == '#' || len(bytes.TrimSpace(content)) == 0; {
		case inItems && bytes.HasPrefix(content, []byte("- ")):
			start, open = offset-len(content), true
			items = append(items, item{line, content})
		case open && (blank || bytes.HasPrefix(content, []byte("  "))):
			items[len(items)-1].text = text[start:offset]
		case blank, inMetadata && content[0] == ' ':
		case envelope.Match(content):
			inItems, inMetadata = bytes.HasPrefix(content, []byte("items:")), bytes.HasPrefix(content, []byte("metadata:"))
			open = false
			if inItems {
				lists++
			} else if bytes.HasPrefix(content, []byte("kind:")) {
				kinds++
			}
		default:
			return nil, false
		}
	}
	// kubectl writes the kind last, so output that was cut short lacks it.
	return items, lists > 0 && lists == kinds
}

// document returns the item without its dash and indentation.
func (i item) document() []byte {
	text := make([]byte, 0, len(i.text))
	for line := range bytes.Lines(i.text[len("- "):]) {
		if len(text) > 0 {
			line = bytes.TrimPrefix(line, []byte("  "))
		}
		text = append(text, line...)
	}
	return text
}
