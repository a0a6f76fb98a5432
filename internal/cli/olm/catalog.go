// Package olm has the commands of "purser catalog", "bundle", "cluster" and "extension".
package olm

import (
	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/cli/command"
)

// NewCatalogCommand returns "purser catalog".
func NewCatalogCommand() *cobra.Command {
	return command.NewGroup("catalog", "Check, render and re-release operator catalogs",
		"  purser catalog validate ./catalog\n  purser catalog rerelease ./catalog quay.io/example/demo-bundle:1.2.3-1",

		newCatalogValidateCommand(),
		newCatalogRenderCommand(),
		newCatalogListCommand(),
		newCatalogTemplateCommand(),
		newCatalogGenerateCommand(),
		newCatalogAddCommand(),
		newCatalogRemoveCommand(),
		newCatalogRereleaseCommand(),
		newCatalogConvertCommand(),
		newCatalogGraphCommand(),
		newCatalogResolveCommand(),
		newCatalogDiffCommand(),
		newCatalogFilterCommand(),
		newCatalogAffectedCommand(),
	)
}
