package olm

import (
	"cmp"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/edit"
)

type catalogTemplate struct {
	sources  sourceFlags
	output   catalogOutput
	findings command.FindingFlags
}

func newCatalogTemplateCommand() *cobra.Command {
	var t catalogTemplate
	cmd := &cobra.Command{
		Use:   "template FILE",
		Short: "Render a basic, semver or substitutes template",
		Long: `Print the catalog that a template describes. Its schema says which kind it is:
olm.template.basic, olm.semver or olm.template.substitutes. FILE may be "-" for
standard input.

Each image is taken from --bundle-dir, or else from a --reuse catalog, or else
pulled. Migration applies to those bundles, not to ones written out in the template.

The findings of "purser catalog validate" go to standard error, and nothing is written
if they fail the command. A basic template may be only part of a catalog, so its
errors count as warnings.

If --to names a --reuse directory, the template's packages are replaced there.`,
		Example: `  purser catalog template template.yaml --strict -o yaml --to ./catalog
  purser catalog template template.yaml --reuse ./catalog --to ./catalog --bundle-dir quay.io/example/demo-bundle:1.2.3-1=./bundle`,
		Args: cobra.ExactArgs(1),
		RunE: t.run,
	}
	t.sources.AddWithBundles(cmd)
	t.output.add(cmd)
	cmd.Flags().Lookup("to").Usage += ", or be a --reuse directory"
	t.findings.AddFilters(cmd, catalog.Rules())
	return cmd
}

func (t *catalogTemplate) run(cmd *cobra.Command, args []string) error {
	template, err := parseTemplate(cmd, args[0])
	if err != nil {
		return err
	}
	defer command.CollectLess()()
	bundles, err := t.sources.bundles()
	if err != nil {
		return err
	}
	bundles.Form, bundles.KeepHost = t.output.form(cmd), true
	x, err := template.Expand(cmd.Context(), bundles)
	if err != nil {
		return err
	}
	found, invalid := x.Accept()
	printNotes(cmd.ErrOrStderr(), x.Notes)
	// A baseline cannot make an invalid catalog valid.
	if err := cmp.Or(t.findings.WriteBeside(cmd, found), invalid); err != nil {
		return err
	}
	if !slices.ContainsFunc(t.sources.reuse, t.isDestination) {
		return t.output.write(cmd.OutOrStdout(), cmd.ErrOrStderr(), x.Blobs)
	}
	var format catalog.Format
	if cmd.Flags().Changed("output") {
		format = catalog.Format(t.output.format)
	}
	changes, err := edit.Overwrite(t.output.to, x.Blobs, format)
	if err != nil {
		return err
	}
	if len(changes) == 0 {
		command.Notef(cmd, "%s is up to date; nothing to change", t.output.to)
	}
	return writeFiles(cmd.ErrOrStderr(), t.output.to, changes)
}

func (t *catalogTemplate) isDestination(dir string) bool {
	to, toErr := os.Stat(t.output.to)
	info, err := os.Stat(dir)
	return toErr == nil && err == nil && info.IsDir() && os.SameFile(to, info)
}

func parseTemplate(cmd *cobra.Command, arg string) (*compose.Template, error) {
	if arg == "-" {
		return compose.Parse("stdin", cmd.InOrStdin())
	}
	file, err := os.Open(arg)
	if err != nil {
		return nil, command.NotStarted(err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return nil, command.Usagef("%s is a directory, not a template file", arg)
	}
	return compose.Parse(arg, file)
}
