package olm

import (
	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/edit"
)

func newCatalogRemoveCommand() *cobra.Command {
	var e catalogEdit
	var opts edit.RemoveOptions
	cmd := &cobra.Command{
		Use:   "remove TARGET BUNDLE",
		Short: "Take a bundle out of a catalog or template, and leave its users an upgrade",
		Long: `Remove the bundle named BUNDLE, its channel entries and its deprecation. The entry
that followed it takes its edges and skips it, so those who installed it still upgrade.
The head of a channel has no such entry, and is removed only with --allow-head.` + editHelp,
		Example: `  purser catalog remove ./catalog demo.v1.2.2 --dry-run
  purser catalog remove template.yaml demo.v1.2.2 --reuse ./catalog`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			defer command.CollectLess()()
			if err := e.open(args[0], args[1]); err != nil {
				return err
			}
			plan, err := edit.Remove(cmd.Context(), args[1], e.bundles, e.targets, opts)
			if err != nil {
				return explainEdit(err)
			}
			return e.finish(cmd, plan, "not in the catalog")
		},
	}
	e.add(cmd)
	cmd.Flags().BoolVar(&opts.AllowHead, "allow-head", false,
		"remove a channel's head too, which leaves those who installed it without an upgrade")
	return cmd
}
