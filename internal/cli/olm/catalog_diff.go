package olm

import (
	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/diff"
	"github.com/purser/purser/internal/report"
)

func newCatalogDiffCommand() *cobra.Command {
	var sources sourceFlags
	var findings command.FindingFlags
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Report what a new catalog does to clusters that use the old one",
		Long: `Take every bundle of every channel in OLD as installed, and follow it through
NEW, along edges only, for OLMv0 and OLMv1.

The summary lists new versions and new releases separately, where upgrades now end,
and changed edges, deprecations, dependencies and version limits. NEW must be valid.
Findings are located in NEW, except for a removed package.`,
		Example: "  purser catalog diff quay.io/example/catalog:published ./catalog\n  purser catalog diff ./old ./new -o markdown",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			before, oldSource, err := sources.loadCatalog(args[0])
			if err != nil {
				return err
			}
			after, validation, newSource, err := sources.inspectCatalog(args[1])
			if err != nil {
				return err
			}
			summary, found := diff.Compare(before, after)
			found = append(found, diff.Invalid(validation)...)
			return findings.Write(cmd, report.Findings{List: found, Summary: summary, Path: newSource.Path, OldPath: oldSource.Path})
		},
	}
	sources.AddWithBundles(cmd)
	findings.Add(cmd, diff.Rules())
	return cmd
}
