package edit

import (
	"bytes"
	"slices"
	"strings"

	yamlnode "go.yaml.in/yaml/v3"
)

// Comments are those of one field or list item.
type Comments struct {
	above  []string
	beside string // with the blanks before it
}

// TakeComments removes and returns the comments directly above and beside the field or item at path.
func (d *Document) TakeComments(path []string) Comments {
	var c Comments
	s := d.commentable(path)
	if s == nil {
		return c
	}
	if at, ok := d.besideAt(s); ok {
		end := lineEnd(d.Text, at)
		if bytes.Contains(d.Text[at:end], []byte("#")) {
			c.beside = string(d.Text[at:end])
			d.splice(at, end, "")
		}
	}
	if d.ownsLine(s) {
		start, end := d.commentsAbove(s.keyStart), lineStart(d.Text, s.keyStart)
		for line := range bytes.Lines(d.Text[start:end]) {
			c.above = append(c.above, string(bytes.TrimSpace(line)))
		}
		d.splice(start, end, "")
	}
	return c
}

// PutComments gives c to the field or item at path, if there is one. A comment
// with no room beside it goes above.
func (d *Document) PutComments(path []string, c Comments) {
	s := d.commentable(path)
	if s == nil {
		return
	}
	if at, ok := d.besideAt(s); ok && !bytes.Contains(d.Text[at:lineEnd(d.Text, at)], []byte("#")) {
		d.splice(at, at, c.beside)
	} else if c.beside != "" {
		c.above = append(slices.Clip(c.above), strings.TrimSpace(c.beside))
	}
	at, indent := lineStart(d.Text, s.keyStart), indentation(d.Text, s.keyStart)
	for _, line := range slices.Backward(c.above) {
		d.splice(at, at, indent+line+d.newline)
	}
}

// LostComments returns the comments that the YAML in old has, and d no longer does.
func (d *Document) LostComments(old []byte) []string {
	var root yamlnode.Node
	if yamlnode.Unmarshal(old, &root) != nil {
		return nil
	}
	var lost []string
	for todo := []*yamlnode.Node{&root}; len(todo) > 0; todo = append(todo[1:], todo[0].Content...) {
		for line := range strings.Lines(todo[0].HeadComment + "\n" + todo[0].LineComment + "\n" + todo[0].FootComment) {
			if line = strings.TrimSpace(line); !bytes.Contains(d.Text, []byte(line)) {
				lost = append(lost, line)
			}
		}
	}
	return lost
}

func (d *Document) commentable(path []string) *span {
	root, err := d.parse()
	if err != nil || d.IsJSON {
		return nil
	}
	return root.find(path)
}

// besideAt returns where a comment beside s starts, and whether nothing else is there.
func (d *Document) besideAt(s *span) (int, bool) {
	at := s.end
	if !s.flow && len(s.children) > 0 {
		at = d.afterColon(s)
	}
	rest := bytes.TrimSpace(d.Text[at:lineEnd(d.Text, at)])
	return at, (len(rest) == 0 || rest[0] == '#') && lineStart(d.Text, at) == lineStart(d.Text, s.keyStart)
}

// ownsLine is false for a key beside a dash: what stands above that is about the whole item.
func (d *Document) ownsLine(s *span) bool {
	before := string(bytes.TrimSpace(d.Text[lineStart(d.Text, s.keyStart):s.keyStart]))
	return before == "" || before == "-" && s.key == ""
}

// commentsAbove returns the start of the comment lines directly above the line
// around at. Deeper ones belong to the value before, and may be its text.
func (d *Document) commentsAbove(at int) int {
	start, depth := lineStart(d.Text, at), len(indentation(d.Text, at))
	for start > 0 {
		above := lineStart(d.Text, start-1)
		if n := len(indentation(d.Text, above)); n > depth || d.Text[above+n] != '#' {
			break
		}
		start = above
	}
	return start
}
