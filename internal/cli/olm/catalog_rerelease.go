package olm

import (
	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/edit"
)

func newCatalogRereleaseCommand() *cobra.Command {
	var e catalogEdit
	cmd := &cobra.Command{
		Use:   "rerelease TARGET IMAGE",
		Short: "Add a re-released bundle to a catalog or template, superseding the previous release",
		Long: `Add the bundle in IMAGE. In every channel that has its version it supersedes the
highest release there. Among several templates, one that lacks the version is skipped.` + editHelp,
		Example: `  purser catalog rerelease ./catalog quay.io/example/demo-bundle:1.2.3-1 --dry-run
  purser catalog rerelease template.yaml quay.io/example/demo-bundle:1.2.3-1 --reuse ./catalog
  purser catalog rerelease ./catalog quay.io/example/demo-bundle:1.2.3-1 --bundle-dir quay.io/example/demo-bundle:1.2.3-1=./bundle`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			defer command.CollectLess()()
			if err := e.open(args[0], args[1]); err != nil {
				return err
			}
			image, err := e.image(args[1])
			if err != nil {
				return err
			}
			plan, err := edit.Rerelease(cmd.Context(), image, e.bundles, e.targets)
			if err != nil {
				return explainEdit(err)
			}
			return e.finish(cmd, plan, "already in the catalog")
		},
	}
	e.add(cmd)
	e.addForm(cmd, "that of the bundle it supersedes")
	return cmd
}
