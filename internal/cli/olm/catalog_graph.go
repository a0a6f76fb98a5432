package olm

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/diagram"
	"github.com/purser/purser/internal/olm/lookup"
)

func newCatalogGraphCommand() *cobra.Command {
	var sources sourceFlags
	var format string
	var names []string
	cmd := &cobra.Command{
		Use:   "graph SOURCE PACKAGE",
		Short: "Draw a package's upgrade graph",
		Long: `Draw the channels of a package for Mermaid or Graphviz. Arrows point in the direction
of upgrades. The releases of a version are boxed together, and stranded bundles
are red. Of the edges that a skipRange makes, only those that an OLM takes are drawn.`,
		Example: `  purser catalog graph ./catalog demo
  purser catalog graph ./catalog demo --channel stable -o dot | dot -Tsvg > demo.svg`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := sources.loadCatalog(args[0])
			if err != nil {
				return err
			}
			pkg, err := lookup.Package(c, args[1])
			if err != nil {
				return err
			}
			channels, err := lookup.Channels(pkg, names)
			if err != nil {
				return err
			}
			draw := (*diagram.Diagram).Mermaid
			if format == "dot" {
				draw = (*diagram.Diagram).DOT
			}
			_, err = io.WriteString(cmd.OutOrStdout(), draw(diagram.New(pkg, channels)))
			return err
		},
	}
	sources.AddWithBundles(cmd)
	command.AddOutput(cmd, &format, "mermaid", "dot")
	cmd.Flags().StringArrayVar(&names, "channel", nil, "draw only this `CHANNEL` (repeatable)")
	return cmd
}
