package olm

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/catalog/template"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/report"
)

type catalogTemplate struct {
	bundleFlags
	output catalogOutput
	reuse  []string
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
pulled. Migration applies to those bundles, not to ones written out in the template.`,
		Example: `  purser catalog template template.yaml -o yaml > catalog/demo/catalog.yaml
  purser catalog template template.yaml --reuse ./catalog --bundle-dir quay.io/example/demo-bundle:1.2.3-1=./bundle`,
		Args: cobra.ExactArgs(1),
		RunE: t.run,
	}
	t.add(cmd)
	t.output.add(cmd)
	cmd.Flags().StringArrayVar(&t.reuse, "reuse", nil,
		"use the bundles already rendered in this `CATALOG`, and do not pull them (repeatable)")
	return cmd
}

func (t *catalogTemplate) run(cmd *cobra.Command, args []string) error {
	name, in := "stdin", cmd.InOrStdin()
	if args[0] != "-" {
		file, err := os.Open(args[0])
		if err != nil {
			return command.NotStarted(err)
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.IsDir() {
			return command.Usagef("%s is a directory, not a template file", args[0])
		}
		name, in = args[0], file
	}
	bundles, err := t.bundles()
	if err != nil {
		return err
	}
	defer command.CollectLess()()
	for _, arg := range t.reuse {
		src, err := t.sources.openCatalog(arg)
		if err != nil {
			return err
		}
		blobs, _, err := catalog.Read(src.FS)
		if err != nil {
			return unreadableSource(arg, err)
		}
		bundles.Reuse = append(bundles.Reuse, blobs...)
	}
	var progress *report.Progress
	bundles.Progress = func(done, total int) {
		if done == 0 {
			progress = report.NewProgress(cmd.ErrOrStderr(), "pulling bundles", int64(total), false)
		} else {
			progress.Add(1)
		}
	}
	opts := template.RenderOptions{Name: name, Bundles: bundles, Migrate: t.output.migrate()}
	result, err := template.Render(cmd.Context(), in, opts)
	if progress != nil {
		progress.Done()
	}
	if err != nil {
		return err
	}
	printNotes(cmd.ErrOrStderr(), result.Notes)
	return t.output.write(cmd.OutOrStdout(), cmd.ErrOrStderr(), result.Blobs)
}
