// Package listing shows the packages, channels and bundles of a catalog: as purser lists
// them with [New], and as OLMv0's package server does with [WritePackageManifests].
package listing

import (
	"cmp"
	"io"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/report"
)

// Listing is the bundles of each channel of some packages, in ascending order.
type Listing struct {
	Packages []listedPackage `json:"packages"`
}

type listedPackage struct {
	Name           string          `json:"name"`
	DefaultChannel string          `json:"defaultChannel"`
	Deprecation    string          `json:"deprecation,omitempty"`
	Channels       []listedChannel `json:"channels"`
}

type listedChannel struct {
	Name        string         `json:"name"`
	Head        string         `json:"head,omitempty"`
	Deprecation string         `json:"deprecation,omitempty"`
	Bundles     []listedBundle `json:"bundles"`
}

type listedBundle struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Release     string `json:"release,omitempty"`
	Image       string `json:"image,omitempty"`
	Deprecation string `json:"deprecation,omitempty"`
}

// New lists the packages; with headsOnly, only the head of each channel.
func New(packages []*catalog.Package, headsOnly bool) Listing {
	l := Listing{Packages: []listedPackage{}}
	for _, pkg := range packages {
		l.Packages = append(l.Packages, listPackage(pkg, headsOnly))
	}
	return l
}

func listPackage(pkg *catalog.Package, headsOnly bool) listedPackage {
	listed := listedPackage{Name: pkg.Name, DefaultChannel: pkg.DefaultChannel, Deprecation: pkg.Deprecation}
	listed.Channels = []listedChannel{}
	for _, c := range pkg.Channels {
		channel := listedChannel{Name: c.Name, Deprecation: c.Deprecation, Bundles: []listedBundle{}}
		if head := c.Graph().Head(); head != nil {
			channel.Head = head.Name
		}
		for _, e := range c.Ascending() {
			if !headsOnly || e.Name == channel.Head {
				channel.Bundles = append(channel.Bundles, listBundle(e))
			}
		}
		listed.Channels = append(listed.Channels, channel)
	}
	return listed
}

func listBundle(e *catalog.Entry) listedBundle {
	listed := listedBundle{Name: e.Name}
	if b := e.Bundle; b != nil {
		listed.Image, listed.Deprecation = b.Image, b.Deprecation
		if b.Err == nil {
			listed.Version, listed.Release = b.Version.Base().String(), b.Version.Release.String()
		}
	}
	return listed
}

// WriteText prints the listing as a table.
func (l Listing) WriteText(w io.Writer) error {
	table := report.Table{Header: []string{"package", "channel", "bundle", "version", "release", "notes"}}
	for _, pkg := range l.Packages {
		if len(pkg.Channels) == 0 {
			table.Add(pkg.Name, "", "", "", "", "")
		}
		for _, c := range pkg.Channels {
			if len(c.Bundles) == 0 {
				table.Add(pkg.Name, c.Name, "", "", "", "no head")
			}
			for _, b := range c.Bundles {
				table.Add(pkg.Name, c.Name, b.Name, b.Version, b.Release, listNotes(pkg, c, b))
			}
		}
	}
	return table.WriteText(w)
}

func listNotes(pkg listedPackage, c listedChannel, b listedBundle) string {
	var notes []string
	if b.Name == c.Head {
		notes = append(notes, "head")
		if c.Name == pkg.DefaultChannel {
			notes = append(notes, "default")
		}
	}
	if cmp.Or(pkg.Deprecation, c.Deprecation, b.Deprecation) != "" {
		notes = append(notes, "deprecated")
	}
	return strings.Join(notes, ",")
}
