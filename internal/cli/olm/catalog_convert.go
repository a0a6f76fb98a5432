package olm

import (
	"github.com/spf13/cobra"

	"github.com/purser/purser/catalog/template"
	"github.com/purser/purser/internal/cli/command"
)

func newCatalogConvertCommand() *cobra.Command {
	var sources sourceFlags
	var output catalogOutput
	var asTemplate bool
	cmd := &cobra.Command{
		Use:   "convert SOURCE",
		Short: "Turn freshmaker's olm.substitutesFor annotations into graph edges",
		Long: `Print the catalog with the edges that its freshmaker rebuilds only imply: in each
channel the newest rebuild supersedes the original and skips all earlier ones.
Names and versions stay as they were published.

The catalog may be invalid because those edges are missing. One that already
has them is printed unchanged.`,
		Example: `  purser catalog convert ./catalog -o yaml --to ./converted
  purser catalog convert ./catalog --as-template -o yaml > template.yaml`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			src, err := sources.openCatalog(args[0])
			if err != nil {
				return err
			}
			defer command.CollectLess()()
			blobs, err := readCatalog(cmd.ErrOrStderr(), src, args[0])
			if err != nil {
				return err
			}
			opts := template.ConvertOptions{Migrate: output.migrate()}
			if asTemplate {
				opts.As = template.Substitutes
			}
			result, err := template.Convert(blobs, opts)
			if err != nil {
				return err
			}
			printNotes(cmd.ErrOrStderr(), result.Notes)
			return output.write(cmd.OutOrStdout(), cmd.ErrOrStderr(), result.Blobs)
		},
	}
	sources.Add(cmd)
	output.add(cmd)
	cmd.Flags().BoolVar(&asTemplate, "as-template", false,
		"print a substitutes template whose substitutions are the rebuilds")
	cmd.MarkFlagsMutuallyExclusive("as-template", "to")
	return cmd
}
