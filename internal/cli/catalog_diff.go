package cli

import (
	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/olm/diff"
	"github.com/purser/purser/internal/report"
)

func newCatalogDiffCommand() *cobra.Command {
	var sources sourceFlags
	var findings findingFlags
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Report what a new catalog does to clusters that use the old one",
		Long: `Take every bundle of every channel in OLD as installed, and follow it through
NEW, along edges only, for OLMv0 and OLMv1.

The summary lists new versions and new releases apart, and who moves where.
Findings have their place in NEW, but for a removed package.`,
		Example: "  purser catalog diff quay.io/example/catalog:published ./catalog\n  purser catalog diff ./old ./new -o markdown",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			before, oldSource, err := sources.loadCatalog(cmd, args[0])
			if err != nil {
				return err
			}
			after, newSource, err := sources.loadCatalog(cmd, args[1])
			if err != nil {
				return err
			}
			summary, found := diff.Compare(before, after)
			return findings.write(cmd, report.Findings{List: found, Summary: summary, Path: newSource.path, OldPath: oldSource.path})
		},
	}
	sources.add(cmd)
	findings.add(cmd, diff.Rules())
	return cmd
}
