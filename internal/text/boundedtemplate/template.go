// Package boundedtemplate runs users' Go templates within limits on output and
// work, which text/template lacks.
package boundedtemplate

import (
	"bytes"
	"fmt"
	"strings"
	"text/template"
	"text/template/parse"
)

// maxSteps is thousands of times what a real template takes. A step is a byte of an action that is run.
const maxSteps = 10_000_000

// LimitError says which limit a template passed.
type LimitError string

func (e LimitError) Error() string { return string(e) }

// Template is a parsed template. It is safe for concurrent use.
type Template struct {
	parsed  *template.Template
	maxSize int
	// steps has the cost of each block, by the address of its checkpoint's text.
	steps map[*byte]int
	// longestAction bounds the length of any string in the template.
	longestAction int
}

// Parse parses text, which may produce up to maxSize bytes.
func Parse(name, text string, maxSize int) (*Template, error) {
	parsed, err := template.New(name).Parse(text)
	if err != nil {
		return nil, err
	}
	t := &Template{parsed: parsed, maxSize: maxSize, steps: map[*byte]int{}}
	for _, defined := range parsed.Templates() {
		t.addCheckpoints(defined.Root)
	}
	return t, nil
}

// addCheckpoints starts every block with a write that stands for its cost. Only a failing
// writer can stop a template, and a loop need not write anything of its own.
func (t *Template) addCheckpoints(block *parse.ListNode) {
	if block == nil {
		return
	}
	steps := 4
	for _, node := range block.Nodes {
		var branch *parse.BranchNode
		switch node := node.(type) {
		case *parse.TextNode:
			continue
		case *parse.IfNode:
			branch = &node.BranchNode
		case *parse.RangeNode:
			branch = &node.BranchNode
		case *parse.WithNode:
			branch = &node.BranchNode
		}
		if branch != nil {
			t.addCheckpoints(branch.List)
			t.addCheckpoints(branch.ElseList)
			node = branch.Pipe
		}
		length := len(node.String())
		steps, t.longestAction = steps+length, max(t.longestAction, length)
	}
	checkpoint := &parse.TextNode{NodeType: parse.NodeText, Text: make([]byte, 1)}
	t.steps[&checkpoint.Text[0]] = steps
	block.Nodes = append([]parse.Node{checkpoint}, block.Nodes...)
}

// Execute renders the template. Past a limit, the error wraps a [LimitError].
func (t *Template) Execute(data any) ([]byte, error) {
	run, err := t.parsed.Clone()
	if err != nil {
		return nil, err
	}
	b := &budget{Template: t}
	// These built-ins can grow a variable without writing it.
	run.Funcs(template.FuncMap{
		"print":    b.metered(fmt.Sprint),
		"println":  b.metered(fmt.Sprintln),
		"html":     b.metered(template.HTMLEscaper),
		"js":       b.metered(template.JSEscaper),
		"urlquery": b.metered(template.URLQueryEscaper),
		"printf":   b.printf,
	})
	err = run.Execute(b, data)
	return b.out.Bytes(), err
}

// budget is one run's writer.
type budget struct {
	out   bytes.Buffer
	built int // bytes of strings made by functions
	taken int // steps
	*Template
}

func (b *budget) Write(p []byte) (int, error) {
	if len(p) == 1 && b.steps[&p[0]] > 0 {
		// An action takes longer where it may compare long strings.
		b.taken += b.steps[&p[0]] * (1 + max(b.built, b.longestAction)/4096)
		if b.taken > maxSteps {
			return 0, LimitError(fmt.Sprintf("the template runs longer than the limit of %d million steps", maxSteps/1_000_000))
		}
		return 1, nil
	}
	if err := b.allow(b.out.Len() + len(p)); err != nil {
		return 0, err
	}
	return b.out.Write(p)
}

func (b *budget) allow(size int) error {
	if size > b.maxSize {
		return LimitError("the template writes more than the limit of " + exactSize(b.maxSize))
	}
	return nil
}

func exactSize(size int) string {
	if size%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", size>>20)
	}
	return fmt.Sprintf("%d bytes", size)
}

func (b *budget) metered(build func(...any) string) func(...any) (string, error) {
	return func(args ...any) (string, error) {
		if err := b.allow(b.built + len(args)*longest(args)); err != nil {
			return "", err
		}
		s := build(args...)
		b.built += len(s)
		return s, nil
	}
}

func (b *budget) printf(format string, args ...any) (string, error) {
	// Each verb may repeat the longest argument, or pad to a width that it names.
	worst := 0
	for _, verb := range strings.Split(format, "%")[1:] {
		worst += longest(args)
		if spec := verb[:len(verb)-len(strings.TrimLeft(verb, "+-# 0123456789.*[]"))]; len(spec) > 4 || strings.Contains(spec, "*") {
			worst += maxWidth
		}
	}
	if err := b.allow(b.built + worst); err != nil {
		return "", err
	}
	return b.metered(func(args ...any) string { return fmt.Sprintf(format, args...) })(args...)
}

// maxWidth is the widest padding that fmt accepts.
const maxWidth = 1e6

func longest(args []any) int {
	n := 0
	for _, arg := range args {
		if s, ok := arg.(string); ok {
			n = max(n, len(s))
		}
	}
	return n
}
