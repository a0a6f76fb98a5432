package olm

import (
	"github.com/spf13/cobra"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/listing"
	"github.com/purser/purser/internal/olm/lookup"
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
	l.sources.AddWithBundles(cmd)
	command.AddOutput(cmd, &l.format, "text", "json", "yaml", "packagemanifest")
	cmd.Flags().BoolVar(&l.heads, "heads", false, "list only the head of each channel")
	return cmd
}

func (l *catalogList) run(cmd *cobra.Command, args []string) error {
	c, err := l.sources.loadCatalog(args[0])
	if err != nil {
		return err
	}
	packages := c.Packages
	if len(args) > 1 {
		pkg, err := lookup.Package(c, args[1])
		if err != nil {
			return err
		}
		packages = []*catalog.Package{pkg}
	}
	if l.format == "packagemanifest" {
		return listing.WritePackageManifests(cmd.OutOrStdout(), packages, len(args) > 1, l.heads)
	}
	for _, pkg := range packages {
		for _, b := range pkg.Bundles {
			if b.Err != nil {
				notef(cmd.ErrOrStderr(), "%s: warning: bundle %q is listed without a version: %v", b.Pos, b.Name, b.Err)
			}
		}
	}
	list := listing.New(packages, l.heads)
	return writeAs(cmd.OutOrStdout(), l.format, list, list.WriteText)
}
