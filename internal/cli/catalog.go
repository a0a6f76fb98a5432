package cli

import "github.com/spf13/cobra"

func newCatalogCommand() *cobra.Command {
	return newGroup("catalog", "Check, render and re-release operator catalogs",
		"  purser catalog validate ./catalog\n  purser catalog rerelease ./catalog quay.io/example/demo-bundle:1.2.3-1",

		newCatalogValidateCommand(),
		newCatalogRenderCommand(),
		newCatalogListCommand(),
		newCatalogTemplateCommand(),
		newCatalogRereleaseCommand(),
		newCatalogConvertCommand(),
		newCatalogGraphCommand(),
		newCatalogResolveCommand(),
		newCatalogDiffCommand(),
	)
}
