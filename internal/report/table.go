package report

import (
	"bufio"
	"cmp"
	"io"
	"strings"
	"text/tabwriter"
)

// Table is rows of plain text under a header in lower case.
type Table struct {
	Header []string
	Rows   [][]string
}

// Add appends a row.
func (t *Table) Add(cells ...string) { t.Rows = append(t.Rows, cells) }

// WriteText aligns the columns for a person to read.
func (t *Table) WriteText(w io.Writer) error {
	var b strings.Builder
	b.WriteString(joinCells(t.Header, strings.ToUpper, "\t") + "\n")
	for _, row := range t.Rows {
		b.WriteString(joinCells(row, func(cell string) string { return cmp.Or(Clean(cell), "-") }, "\t") + "\n")
	}
	buffered := bufio.NewWriter(w)
	aligned := tabwriter.NewWriter(buffered, 0, 0, 2, ' ', 0)
	_, err := io.WriteString(aligned, b.String())
	return cmp.Or(err, aligned.Flush(), buffered.Flush())
}

// WriteTSV separates the columns with tabs.
func (t *Table) WriteTSV(w io.Writer) error {
	var b strings.Builder
	b.WriteString(strings.Join(t.Header, "\t") + "\n")
	for _, row := range t.Rows {
		b.WriteString(joinCells(row, Clean, "\t") + "\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// WriteMarkdown writes a GitHub-flavoured table.
func (t *Table) WriteMarkdown(w io.Writer) error {
	var b strings.Builder
	b.WriteString("| " + joinCells(t.Header, Markdown, " | ") + " |\n|" + strings.Repeat(" --- |", len(t.Header)) + "\n")
	for _, row := range t.Rows {
		b.WriteString("| " + joinCells(row, Markdown, " | ") + " |\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func joinCells(cells []string, render func(string) string, separator string) string {
	rendered := make([]string, len(cells))
	for i, cell := range cells {
		rendered[i] = render(cell)
	}
	return strings.Join(rendered, separator)
}
