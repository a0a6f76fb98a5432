package diagram

import (
	"fmt"
	"strings"

	"github.com/purser/purser/internal/report"
)

// Mermaid returns the drawing as a Mermaid flowchart.
func (d *Diagram) Mermaid() string {
	var b strings.Builder
	b.WriteString("graph LR\n")
	b.WriteString("  classDef head stroke-width:3px\n")
	b.WriteString("  classDef stranded fill:#fdd,stroke:#c00,color:#000\n")
	b.WriteString("  classDef outside stroke-dasharray:4 4\n")
	for _, c := range d.channels {
		c.mermaid(&b, "  ")
	}
	return b.String()
}

func (g *group) mermaid(b *strings.Builder, indent string) {
	fmt.Fprintf(b, "%ssubgraph %s[\"%s\"]\n", indent, g.id, mermaidText(g.label))
	for _, n := range g.nodes {
		fmt.Fprintf(b, "%s  %s[\"%s\"]", indent, n.id, join(n.lines, mermaidText, "<br>"))
		if n.class != plain {
			b.WriteString(":::" + string(n.class))
		}
		b.WriteByte('\n')
	}
	for _, inner := range g.groups {
		inner.mermaid(b, indent+"  ")
	}
	for _, e := range g.edges {
		arrow := "-.->"
		if e.kind == "replaces" {
			arrow = "-->"
		}
		fmt.Fprintf(b, "%s  %s %s|%s| %s\n", indent, e.from.id, arrow, e.kind, e.to.id)
	}
	fmt.Fprintf(b, "%send\n", indent)
}

// mermaidText writes as a character code whatever Mermaid, or the HTML and
// Markdown that it allows in labels, might act on.
func mermaidText(s string) string {
	var b strings.Builder
	for _, r := range report.Clean(s) {
		if r < 0x80 && !strings.ContainsRune(" .-+=(),/", r) && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z') {
			fmt.Fprintf(&b, "#%d;", r)
		} else {
			b.WriteRune(r)
		}
	}
	if b.Len() == 0 {
		return " " // an empty label is a syntax error
	}
	return b.String()
}

// DOT returns the drawing in Graphviz's language.
func (d *Diagram) DOT() string {
	var b strings.Builder
	fmt.Fprintf(&b, "digraph {\n  label=\"%s\";\n  rankdir=LR;\n  node [shape=box];\n", dotText(d.title))
	for _, c := range d.channels {
		c.dot(&b, "  ")
	}
	b.WriteString("}\n")
	return b.String()
}

func (g *group) dot(b *strings.Builder, indent string) {
	styles := map[class]string{
		head:     ", penwidth=3",
		stranded: `, style=filled, fillcolor="#ffdddd", color="#cc0000"`,
		outside:  ", style=dashed",
	}
	strokes := map[string]string{"replaces": "solid", "skips": "dashed", "skipRange": "dotted"}
	fmt.Fprintf(b, "%ssubgraph cluster_%s {\n%[1]s  label=\"%[3]s\";\n", indent, g.id, dotText(g.label))
	for _, n := range g.nodes {
		fmt.Fprintf(b, "%s  %s [label=\"%s\"%s];\n", indent, n.id, join(n.lines, dotText, `\n`), styles[n.class])
	}
	for _, inner := range g.groups {
		inner.dot(b, indent+"  ")
	}
	for _, e := range g.edges {
		fmt.Fprintf(b, "%s  %s -> %s [label=\"%s\", style=%s];\n", indent, e.from.id, e.to.id, e.kind, strokes[e.kind])
	}
	fmt.Fprintf(b, "%s}\n", indent)
}

// dotText escapes ampersands too, as Graphviz expands entities in labels.
func dotText(s string) string {
	s = strings.ReplaceAll(report.Clean(s), `\`, `\\`)
	return strings.ReplaceAll(strings.ReplaceAll(s, "&", "&amp;"), `"`, `\"`)
}

func join(lines []string, escape func(string) string, separator string) string {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = escape(line)
	}
	return strings.Join(escaped, separator)
}
