package olm

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/report"
)

func newCatalogValidateCommand() *cobra.Command {
	var sources sourceFlags
	var findings command.FindingFlags
	var with []string
	cmd := &cobra.Command{
		Use:   "validate SOURCE",
		Short: "Report every problem in a catalog, including entries that cannot upgrade",
		Long: `Check the file-based catalog in a directory, file or image, or a template.

There are errors exactly where "opm validate" refuses the catalog. What opm
misses is a warning: above all, entries from which OLMv0 or OLMv1 never
reaches the head of their channel.`,
		Example: "  purser catalog validate ./catalog\n  purser catalog validate quay.io/example/catalog:v4.21 --strict -o sarif",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			src, err := sources.openSource(args[0])
			if err != nil {
				return err
			}
			var options catalog.InspectOptions
			for _, arg := range with {
				other, _, err := sources.loadCatalog(arg)
				if err != nil {
					return err
				}
				options.With = append(options.With, other)
			}
			defer command.CollectLess()()
			found, err := src.validate(options)
			if err != nil && len(found) == 0 {
				return err
			}
			verdict := findings.Write(cmd, report.Findings{List: found, Path: src.Path})
			if verdict != nil && err != nil {
				printNotes(cmd.ErrOrStderr(), strings.Split("the check is incomplete: "+err.Error(), "\n"))
			}
			return cmp.Or(verdict, err)
		},
	}
	sources.AddWithBundles(cmd)
	cmd.Flags().StringArrayVar(&with, "with", nil,
		"another `catalog` of the cluster, which may meet requirements; unmet ones become warnings (repeatable)")
	findings.Add(cmd, catalog.Rules())
	return cmd
}
