package olm

import (
	"github.com/spf13/cobra"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/catalog/template"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/compose"
)

func newCatalogConvertCommand() *cobra.Command {
	var sources sourceFlags
	var output catalogOutput
	var asTemplate, asBasic bool
	cmd := &cobra.Command{
		Use:   "convert SOURCE",
		Short: "Turn freshmaker's olm.substitutesFor annotations into graph edges",
		Long: `Print the catalog with the edges that its freshmaker rebuilds only imply: in each
channel the newest rebuild supersedes the original and skips all earlier ones.
Names and versions stay as they were published.

The catalog may be invalid because those edges are missing. One that already
has them is printed unchanged.

With --as-basic-template no edge changes: it prints what "opm alpha convert-template
basic" does, and SOURCE may be "-" for standard input.`,
		Example: `  purser catalog convert ./catalog -o yaml --to ./converted
  purser catalog convert ./catalog --as-template -o yaml > template.yaml
  purser catalog convert ./catalog --as-basic-template -o yaml > template.yaml`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			defer command.CollectLess()()
			if asBasic {
				return convertToBasic(cmd, &sources, args[0], catalog.Format(output.format))
			}
			src, err := sources.openSource(args[0])
			if err != nil {
				return err
			}
			sources.form = output.form(cmd)
			blobs, err := src.read()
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
	sources.AddWithBundles(cmd)
	output.add(cmd)
	cmd.Flags().BoolVar(&asTemplate, "as-template", false,
		"print a substitutes template whose substitutions are the rebuilds")
	cmd.MarkFlagsMutuallyExclusive("as-template", "to")
	cmd.Flags().BoolVar(&asBasic, "as-basic-template", false,
		"print the catalog as a basic template, in which each bundle is only its image")
	for _, other := range []string{"as-template", "to", "migrate", "migrate-level"} {
		cmd.MarkFlagsMutuallyExclusive("as-basic-template", other)
	}
	return cmd
}

func convertToBasic(cmd *cobra.Command, sources *sourceFlags, arg string, format catalog.Format) error {
	var basic compose.BasicWriter
	if err := readIntoBasic(&basic, sources, arg); err != nil {
		return err
	}
	text, err := basic.Bytes(format)
	if err == nil {
		_, err = cmd.OutOrStdout().Write(text)
	}
	return err
}

func readIntoBasic(basic *compose.BasicWriter, sources *sourceFlags, arg string) error {
	if arg == "-" {
		return basic.ReadFile("stdin", sources.cmd.InOrStdin())
	}
	src, err := sources.openSource(arg)
	if err != nil {
		return err
	}
	if src.template == nil {
		return unreadableSource(arg, basic.ReadCatalog(src.FS))
	}
	blobs, err := src.read()
	if err != nil {
		return err
	}
	return basic.AddRendered(blobs)
}
