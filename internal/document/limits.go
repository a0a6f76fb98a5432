package document

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	yamlnode "go.yaml.in/yaml/v3"
	"golang.org/x/sync/semaphore"
)

// The limits on one document.
const (
	MaxSize  = 64 << 20
	MaxDepth = 1000
	// MaxEntries bounds the memory that parsing takes, which size alone does
	// not: a list item of two bytes costs some hundreds.
	MaxEntries = 1_000_000
	// maxIndentation bounds the sum of the depths of all entries, which is what writing a document out costs.
	maxIndentation = 16_000_000
)

// parsing holds the bytes of YAML that are being parsed, so that memory does not grow with the number of cores.
var parsing = semaphore.NewWeighted(maxParsing)

const maxParsing = 2 * MaxEntries

// startParsing waits until there is room for text.
func startParsing(text []byte) (done func()) {
	size := int64(min(len(text), maxParsing))
	_ = parsing.Acquire(context.Background(), size) // fails only when its context ends
	return func() { parsing.Release(size) }
}

var (
	errTooLarge  = fmt.Errorf("the document is larger than the limit of %d MiB", MaxSize>>20)
	errTooDeep   = fmt.Errorf("the document is nested deeper than the limit of %d levels", MaxDepth)
	errTooMany   = fmt.Errorf("the document has more than the limit of %d million fields and list items", MaxEntries/1_000_000)
	errTooNested = fmt.Errorf("the depths of the document's fields add up to more than the limit of %d million levels",
		maxIndentation/1_000_000)
)

// entries estimates the fields and list items of YAML or JSON without parsing it. For a text
// that is too short to pass the limit, a rough count that errs upwards will do.
func entries(text []byte) int {
	if len(text) <= 2*MaxEntries {
		count := 0
		for _, mark := range []string{"\n", ",", "[", "{", "- "} {
			count += bytes.Count(text, []byte(mark))
		}
		return min(count, len(text)/2)
	}
	count, blockParent := 0, -1
	for line := range bytes.Lines(text) {
		content := bytes.TrimSpace(line)
		indent := len(line) - len(bytes.TrimLeft(line, " "))
		if len(content) == 0 || content[0] == '#' || blockParent >= 0 && indent > blockParent {
			continue
		}
		dashes := len(content) - len(bytes.TrimLeft(content, "-? "))
		blockParent = -1
		if last := content[bytes.LastIndexByte(content, ' ')+1:]; last[0] == '|' || last[0] == '>' {
			// A key in a list item is indented further than the item's dash.
			blockParent = indent + max(dashes-1, 0)
		}
		count += (dashes+1)/2 + entriesInLine(content[dashes:])
	}
	return count
}

func tooManyEntries(text []byte) bool { return len(text) > 2*MaxEntries && entries(text) > MaxEntries }

// entriesInLine counts keys, and the starts of items in brackets. Quoted text has none.
func entriesInLine(line []byte) int {
	count, quote, previous := 0, byte(0), byte(':')
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote == '"' && c == '\\':
			i++
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0 || c == ' ':
		case (c == '"' || c == '\'') && strings.IndexByte(":,[{'", previous) >= 0:
			quote, previous = c, c
		default:
			if c == '[' || c == ':' || c == ',' && i < len(line)-1 {
				count++
			}
			previous = c
		}
	}
	return max(count, min(len(bytes.Trim(line, "]},")), 1))
}

// checkNesting refuses valid JSON that nests past the limits.
func checkNesting(data []byte) error {
	opened := bytes.Count(data, []byte("{")) + bytes.Count(data, []byte("["))
	if opened <= MaxDepth && opened*(opened+bytes.Count(data, []byte(","))) <= maxIndentation {
		return nil
	}
	depth, indentation := 0, 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
			indentation += depth
			if depth > MaxDepth {
				return errTooDeep
			}
		case ',':
			indentation += depth
		case '}', ']':
			depth--
		}
	}
	if indentation > maxIndentation {
		return errTooNested
	}
	return nil
}

// extent is the size of some YAML.
type extent struct{ bytes, entries int }

// aliased returns what the document's aliases add to it. The parser bounds
// that only in part: the number of nodes, but not their size.
func (d Document) aliased() (added extent) {
	if d.IsJSON || !mayUseAlias(d.Text) {
		return added
	}
	if root := d.tree(); root != nil {
		expand(root, map[*yamlnode.Node]extent{}, &added)
	}
	return added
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

// expand returns the extent of n, and adds that of its aliases to added.
func expand(n *yamlnode.Node, anchors map[*yamlnode.Node]extent, added *extent) extent {
	if n.Kind == yamlnode.AliasNode {
		added.add(anchors[n.Alias])
		return anchors[n.Alias]
	}
	size := extent{len(n.Value) + 2, 1}
	for _, child := range n.Content {
		size.add(expand(child, anchors, added))
	}
	if n.Anchor != "" {
		anchors[n] = size
	}
	return size
}

// add saturates past the limits, so that it cannot overflow.
func (e *extent) add(other extent) {
	e.bytes, e.entries = min(e.bytes+other.bytes, MaxSize+1), min(e.entries+other.entries, MaxEntries+1)
}
