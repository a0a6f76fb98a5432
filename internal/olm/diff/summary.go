package diff

import (
	"fmt"
	"io"
	"strings"

	"github.com/purser/purser/internal/report"
)

// Summary lists the packages that differ, by name.
type Summary struct {
	Packages []*PackageChanges `json:"packages"`
}

// What can become of a package.
const (
	added   = "added"
	removed = "removed"
	changed = "changed"
)

// PackageChanges is how one package differs. Bundles are given by name, in ascending order.
type PackageChanges struct {
	Name   string `json:"name"`
	Change string `json:"change"`

	NewVersions []string `json:"newVersions,omitempty"`
	// NewReleases are further releases of a version.
	NewReleases     []string `json:"newReleases,omitempty"`
	ChangedBundles  []string `json:"changedBundles,omitempty"`
	RemovedBundles  []string `json:"removedBundles,omitempty"`
	NewChannels     []string `json:"newChannels,omitempty"`
	RemovedChannels []string `json:"removedChannels,omitempty"`
	Moves           []Move   `json:"moves,omitempty"`
}

// Move says that clusters with one of the bundles From now end up on To, and not on Was.
type Move struct {
	Channel string   `json:"channel"`
	OLM     []string `json:"olm"`
	From    []string `json:"from"`
	To      string   `json:"to"`
	Was     string   `json:"was"`
}

func (p *PackageChanges) empty() bool { return p.Change == changed && len(p.lines()) == 0 }

func (p *PackageChanges) lines() []string {
	var lines []string
	list := func(title string, items []string) {
		if len(items) > 0 {
			lines = append(lines, title+": "+brief(items))
		}
	}
	list("new versions", p.NewVersions)
	list("new releases", p.NewReleases)
	list("changed bundles", p.ChangedBundles)
	list("removed bundles", p.shortNames(p.RemovedBundles))
	list("new channels", p.NewChannels)
	list("removed channels", p.RemovedChannels)
	for _, m := range p.Moves {
		where := "in " + m.Channel
		if len(m.OLM) == 1 {
			where += ", under " + m.OLM[0]
		}
		lines = append(lines,
			fmt.Sprintf("%s: %s -> %s (was %s)", where, brief(p.shortNames(m.From)), m.To, p.shortNames([]string{m.Was})[0]))
	}
	return lines
}

// shortNames drops the package's name, which is in the heading, from those of its bundles.
func (p *PackageChanges) shortNames(bundles []string) []string {
	short := make([]string, len(bundles))
	for i, name := range bundles {
		short[i] = strings.TrimPrefix(strings.TrimPrefix(name, p.Name+"."), p.Name+"-")
	}
	return short
}

// WriteText implements [report.Summary].
func (s *Summary) WriteText(w io.Writer) error {
	return s.write(w, report.Clean, "package %s: %s\n", "  ")
}

// WriteMarkdown implements [report.Summary].
func (s *Summary) WriteMarkdown(w io.Writer) error {
	return s.write(w, report.Markdown, "- **%s**: %s\n", "  - ")
}

func (s *Summary) write(w io.Writer, escape func(string) string, heading, indent string) error {
	var b strings.Builder
	if len(s.Packages) == 0 {
		b.WriteString("No bundle or channel is added or removed, and every upgrade ends where it did.\n")
	}
	for _, p := range s.Packages {
		fmt.Fprintf(&b, heading, escape(p.Name), p.Change)
		for _, line := range p.lines() {
			b.WriteString(indent + escape(line) + "\n")
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}
