package mirror

import (
	"fmt"
	"io"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/report"
	"github.com/purser/purser/internal/text/phrase"
)

// Summary is what a mirror holds.
type Summary struct {
	// Bundles are by package, and then in release order.
	Bundles []Kept `json:"bundles"`
	// Images is sorted, and ImagesByTag has those of them that have no digest.
	Images      []string `json:"images"`
	ImagesByTag []string `json:"imagesByTag"`
	Counts      Counts   `json:"counts"`

	predicted bool
}

// Counts are the sizes of a mirror and of its source.
type Counts struct {
	Packages       int `json:"packages"`
	Bundles        int `json:"bundles"`
	Images         int `json:"images"`
	SourcePackages int `json:"sourcePackages"`
	SourceBundles  int `json:"sourceBundles"`
}

// Kept is a bundle of a mirror.
type Kept struct {
	Package  string   `json:"package"`
	Name     string   `json:"name"`
	Version  string   `json:"version"`
	Channels []string `json:"channels"`
	// Reasons is empty in a prediction.
	Reasons []string `json:"reasons,omitempty"`
}

func (p *Plan) summary() *Summary {
	s := &Summary{Bundles: []Kept{}, predicted: p.predicted != nil}
	var all []*catalog.Bundle
	for _, pkg := range p.Catalog.Packages {
		channels := map[string][]string{}
		for _, c := range pkg.Channels {
			for _, e := range c.Entries {
				channels[e.Name] = append(channels[e.Name], c.Name)
			}
		}
		for _, b := range pkg.Bundles {
			s.Bundles = append(s.Bundles, Kept{pkg.Name, b.Name, b.Version.String(), append([]string{}, channels[b.Name]...), p.reasons[b]})
		}
		all = append(all, pkg.Bundles...)
	}
	s.Images = append([]string{}, p.imagesOf(all)...)
	s.ImagesByTag = withoutDigest(s.Images)
	s.Counts = p.counts
	s.Counts.Packages, s.Counts.Bundles, s.Counts.Images = len(p.Catalog.Packages), len(all), len(s.Images)
	return s
}

func (s *Summary) total() string {
	verb := "Kept"
	if s.predicted {
		verb = "oc-mirror would keep"
	}
	c := s.Counts
	return fmt.Sprintf("%s %d of %s in %d of %s, with %s (%d by tag).", verb, c.Bundles, phrase.Count(c.SourceBundles, "bundle"),
		c.Packages, phrase.Count(c.SourcePackages, "package"), phrase.Count(c.Images, "image"), len(s.ImagesByTag))
}

// WriteText says why each bundle is kept, and counts them.
func (s *Summary) WriteText(w io.Writer) error { return s.write(w, (*report.Table).WriteText) }

// WriteMarkdown is [Summary.WriteText] with a Markdown table.
func (s *Summary) WriteMarkdown(w io.Writer) error { return s.write(w, (*report.Table).WriteMarkdown) }

func (s *Summary) write(w io.Writer, writeTable func(*report.Table, io.Writer) error) error {
	gap := ""
	if !s.predicted {
		table := &report.Table{Header: []string{"package", "bundle", "channels", "why"}}
		for _, b := range s.Bundles {
			reasons := b.Reasons
			if more := len(reasons) - 3; more > 1 {
				reasons = append(reasons[:3:3], fmt.Sprintf("and %d more", more))
			}
			table.Add(b.Package, b.Name, strings.Join(b.Channels, ","), strings.Join(reasons, "; "))
		}
		if err := writeTable(table, w); err != nil {
			return err
		}
		gap = "\n"
	}
	_, err := fmt.Fprintln(w, gap+s.total())
	return err
}
