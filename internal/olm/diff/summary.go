package diff

import (
	"fmt"
	"io"
	"strings"

	"github.com/purser/purser/internal/report"
	"github.com/purser/purser/internal/rule"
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

	DefaultChannel *Replacement `json:"defaultChannel,omitempty"`
	// Entries and Edges are empty for a package that is added.
	Entries       []Detail `json:"entries,omitempty"`
	Edges         []Detail `json:"edges,omitempty"`
	Deprecations  []Detail `json:"deprecations,omitempty"`
	Dependencies  []Detail `json:"dependencies,omitempty"`
	VersionLimits []Detail `json:"versionLimits,omitempty"`
}

// Replacement is a value that changed.
type Replacement struct {
	Was string `json:"was"`
	Now string `json:"now"`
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
			lines = append(lines, title+": "+strings.Join(items, ", "))
		}
	}
	list("new versions", p.NewVersions)
	list("new releases", p.NewReleases)
	list("changed bundles", p.ChangedBundles)
	list("removed bundles", p.RemovedBundles)
	list("new channels", p.NewChannels)
	list("removed channels", p.RemovedChannels)
	for _, m := range p.Moves {
		where := "in " + m.Channel
		if len(m.OLM) == 1 {
			where += ", under " + m.OLM[0]
		}
		lines = append(lines, fmt.Sprintf("%s: %s -> %s (was %s)", where, brief(m.From), m.To, m.Was))
	}
	if d := p.DefaultChannel; d != nil {
		lines = append(lines, fmt.Sprintf("default channel: %s (was %s)", d.Now, d.Was))
	}
	details := func(title string, list []Detail) {
		for _, d := range mergeChannels(list) {
			lines = append(lines, title+" of "+d.String())
		}
	}
	details("entries", p.Entries)
	details("edges", p.Edges)
	details("deprecation", p.Deprecations)
	details("dependencies", p.Dependencies)
	details("version limits", p.VersionLimits)
	return lines
}

// mergeChannels makes one detail of a change that several channels share.
func mergeChannels(list []Detail) []Detail {
	var alike rule.Groups[string, Detail]
	for _, d := range list {
		alike.Add(fmt.Sprintf("%q %t %q %q", d.Bundle, d.Channel == "", d.Added, d.Removed), d)
	}
	merged := make([]Detail, len(alike.Keys))
	for i, key := range alike.Keys {
		merged[i] = alike.Values[key][0]
		for _, d := range alike.Values[key][1:] {
			merged[i].Channel += ", " + d.Channel
		}
	}
	return merged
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
