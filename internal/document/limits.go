package document

import (
	"bytes"
	"fmt"

	yamlnode "go.yaml.in/yaml/v3"

	"github.com/purser/purser/diag"
)

// The limits on one document.
const (
	MaxSize  = 64 << 20
	MaxDepth = 1000
	// MaxEntries bounds the memory that parsing takes, which size alone does
	// not: a list item of two bytes costs some hundreds.
	MaxEntries = 3_000_000
)

var (
	errTooLarge = fmt.Errorf("the document is larger than the limit of %d MiB", MaxSize>>20)
	errTooDeep  = fmt.Errorf("the document is nested deeper than the limit of %d levels", MaxDepth)
	errTooMany  = fmt.Errorf("the document has more than the limit of %d million fields and list items", MaxEntries/1_000_000)
)

// tooManyEntries estimates the fields and list items of YAML or JSON without
// parsing it: a line has one, or one for each comma. Quoted text, block scalars
// and comments have none.
func tooManyEntries(text []byte) bool {
	if len(text) <= 2*MaxEntries {
		return false
	}
	entries, blockParent := 0, -1
	for line := range bytes.Lines(text) {
		content := bytes.TrimSpace(line)
		indent := len(line) - len(bytes.TrimLeft(line, " "))
		if len(content) == 0 || content[0] == '#' || blockParent >= 0 && indent > blockParent {
			continue
		}
		blockParent = -1
		if last := content[bytes.LastIndexByte(content, ' ')+1:]; last[0] == '|' || last[0] == '>' {
			// A key in a list item is indented further than the item's dash.
			blockParent = indent + max(len(content)-len(bytes.TrimLeft(content, "- "))-1, 0)
		}
		if entries += max(unquotedCommas(content), 1); entries > MaxEntries {
			return true
		}
	}
	return false
}

func unquotedCommas(line []byte) int {
	commas, quote := 0, byte(0)
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote == '"' && c == '\\':
			i++
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && c == ',':
			commas++
		}
	}
	return commas
}

// tooDeep reports whether valid JSON nests past the limit.
func tooDeep(data []byte) bool {
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) <= MaxDepth {
		return false
	}
	depth := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			if depth++; depth > MaxDepth {
				return true
			}
		case '}', ']':
			depth--
		}
	}
	return false
}

// checkAliases refuses a document whose aliases expand past the size limit. The
// parser bounds the number of nodes that aliases add, but not their size.
func (d Document) checkAliases() error {
	if !mayUseAlias(d.Text) {
		return nil
	}
	if root := d.tree(); root != nil && expandedSize(root, map[*yamlnode.Node]int{}) > MaxSize {
		return diag.Errorf(d.Pos, "with its aliases expanded, %w", errTooLarge)
	}
	return nil
}

// mayUseAlias reports whether some &name has a *name, which spares nearly every
// real document a second parse.
func mayUseAlias(text []byte) bool {
	anchors := namesAfter(text, '&')
	if len(anchors) == 0 {
		return false
	}
	for name := range namesAfter(text, '*') {
		if anchors[name] {
			return true
		}
	}
	return false
}

func namesAfter(text []byte, sigil byte) map[string]bool {
	names := map[string]bool{}
	for {
		at := bytes.IndexByte(text, sigil)
		if at < 0 {
			return names
		}
		text = text[at+1:]
		end := 0
		for end < len(text) && isAnchorByte(text[end]) {
			end++
		}
		if end > 0 {
			names[string(text[:end])] = true
		}
	}
}

func isAnchorByte(c byte) bool {
	return c == '_' || c == '-' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// expandedSize saturates just past the limit, so that it cannot overflow.
func expandedSize(n *yamlnode.Node, known map[*yamlnode.Node]int) int {
	if n.Kind == yamlnode.AliasNode {
		return known[n.Alias]
	}
	size := len(n.Value) + 2
	for _, child := range n.Content {
		size = min(size+expandedSize(child, known), MaxSize+1)
	}
	if n.Anchor != "" {
		known[n] = size
	}
	return size
}
