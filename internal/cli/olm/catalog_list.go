package olm

import (
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/report"
)

type catalogList struct {
	sources sourceFlags
	format  string
	heads   bool
}

func newCatalogListCommand() *cobra.Command {
	var l catalogList
	cmd := &cobra.Command{
		Use:   "list SOURCE [PACKAGE]",
		Short: "List packages, channels and bundles in release order",
		Long: `List the bundles of each channel of a catalog, or of one package in it, in
ascending order of version and then release.

-o packagemanifest gives, as JSON, what OLMv0's package server shows, with
re-releases before their originals.`,
		Example: "  purser catalog list ./catalog --heads\n  purser catalog list ./catalog demo -o json",
		Args:    cobra.RangeArgs(1, 2),
		RunE:    l.run,
	}
	l.sources.Add(cmd)
	command.AddOutput(cmd, &l.format, "text", "json", "yaml", "packagemanifest")
	cmd.Flags().BoolVar(&l.heads, "heads", false, "list only the head of each channel")
	return cmd
}

func (l *catalogList) run(cmd *cobra.Command, args []string) error {
	c, _, err := l.sources.loadCatalog(cmd, args[0])
	if err != nil {
		return err
	}
	packages := c.Packages
	if len(args) > 1 {
		pkg, err := findPackage(c, args[1])
		if err != nil {
			return err
		}
		packages = []*catalog.Package{pkg}
	}
	if l.format == "packagemanifest" {
		return writePackageManifests(cmd.OutOrStdout(), packages, len(args) > 1, l.heads)
	}
	list := catalogListing{Packages: []listedPackage{}}
	for _, pkg := range packages {
		list.Packages = append(list.Packages, l.listPackage(cmd, pkg))
	}
	switch l.format {
	case "json":
		return report.JSON(cmd.OutOrStdout(), list)
	case "yaml":
		return report.YAML(cmd.OutOrStdout(), list)
	}
	return list.writeText(cmd.OutOrStdout())
}

type catalogListing struct {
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

func (l *catalogList) listPackage(cmd *cobra.Command, pkg *catalog.Package) listedPackage {
	listed := listedPackage{Name: pkg.Name, DefaultChannel: pkg.DefaultChannel, Deprecation: pkg.Deprecation, Channels: []listedChannel{}}
	for _, b := range pkg.Bundles {
		if b.Err != nil {
			command.Notef(cmd, "%s: warning: bundle %q is listed without a version: %v", b.Pos, b.Name, b.Err)
		}
	}
	for _, c := range pkg.Channels {
		channel := listedChannel{Name: c.Name, Deprecation: c.Deprecation, Bundles: []listedBundle{}}
		if head := c.Graph().Head(); head != nil {
			channel.Head = head.Name
		}
		for _, e := range c.Ascending() {
			if !l.heads || e.Name == channel.Head {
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

func (l catalogListing) writeText(w io.Writer) error {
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
	if slices.ContainsFunc([]string{pkg.Deprecation, c.Deprecation, b.Deprecation}, func(message string) bool { return message != "" }) {
		notes = append(notes, "deprecated")
	}
	return strings.Join(notes, ",")
}
