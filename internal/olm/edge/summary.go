package edge

import (
	"fmt"
	"io"
	"strings"

	"github.com/purser/purser/internal/report"
	"github.com/purser/purser/internal/text/phrase"
)

// Summary describes the upgrade from one bundle to another.
type Summary struct {
	Old            string       `json:"old"`
	New            string       `json:"new"`
	NewPermissions []Permission `json:"newPermissions"`
	// Unread lists the files that were left out of the comparison, because they cannot be read.
	Unread []string `json:"unread,omitempty"`
}

// Summarize describes the upgrade between two bundles whose CSVs are known.
func Summarize(from, to *Bundle) *Summary {
	s := &Summary{Old: from.Name, New: to.Name, NewPermissions: NewPermissions(from, to)}
	for _, b := range []*Bundle{from, to} {
		for _, ignored := range b.ignored {
			s.Unread = append(s.Unread, ignored.Pos.File+" of "+b.Name)
		}
	}
	return s
}

func (s *Summary) write(w io.Writer, escape func(string) string, indent string) error {
	var b strings.Builder
	fmt.Fprintf(&b, "%s -> %s: %s\n", escape(s.Old), escape(s.New), phrase.Count(len(s.NewPermissions), "new permission"))
	for _, p := range s.NewPermissions {
		b.WriteString(indent + escape(p.String()) + "\n")
	}
	for _, file := range s.Unread {
		b.WriteString(indent + "not compared, because it cannot be read: " + escape(file) + "\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// WriteText writes one line for the upgrade, and one for each new permission.
func (s *Summary) WriteText(w io.Writer) error { return s.write(w, report.Clean, "  ") }

// WriteMarkdown writes the same as a list.
func (s *Summary) WriteMarkdown(w io.Writer) error { return s.write(w, report.Markdown, "- ") }
