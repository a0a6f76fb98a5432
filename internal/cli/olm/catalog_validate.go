package olm

import (
	"github.com/spf13/cobra"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/report"
)

func newCatalogValidateCommand() *cobra.Command {
	var sources sourceFlags
	var findings command.FindingFlags
	cmd := &cobra.Command{
		Use:   "validate SOURCE",
		Short: "Report every problem in a catalog, including entries that cannot upgrade",
		Long: `Check the file-based catalog in a directory, file or image.

There are errors exactly where "opm validate" refuses the catalog. What opm
misses is a warning: above all, entries from which OLMv0 or OLMv1 never
reaches the head of their channel.`,
		Example: "  purser catalog validate ./catalog\n  purser catalog validate quay.io/example/catalog:v4.21 --strict -o sarif",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			src, err := sources.openCatalog(args[0])
			if err != nil {
				return err
			}
			defer command.CollectLess()()
			found, err := catalog.Validate(src.FS)
			if err != nil {
				return unreadableSource(args[0], err)
			}
			return findings.Write(cmd, report.Findings{List: found, Path: src.Path})
		},
	}
	sources.Add(cmd)
	findings.Add(cmd, catalog.Rules())
	return cmd
}
