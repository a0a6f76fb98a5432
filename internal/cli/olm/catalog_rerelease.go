package olm

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/purser/purser/catalog/template"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/report"
)

type catalogRerelease struct {
	sources sourceFlags
	level   string
	dryRun  bool
}

func newCatalogRereleaseCommand() *cobra.Command {
	var r catalogRerelease
	cmd := &cobra.Command{
		Use:   "rerelease CATALOG_DIR IMAGE",
		Short: "Add a re-released bundle to a catalog, superseding the previous release",
		Long: `Add the bundle in IMAGE to the catalog. In every channel that has its version it
supersedes the highest release there. Nothing is written unless the package
stays valid and no bundle loses its upgrade path under OLMv0 or OLMv1.

Only the package's files change, and in them only the lines that must. Running
the command again changes nothing, or finishes a run that was interrupted.`,
		Example: `  purser catalog rerelease ./catalog quay.io/example/demo-bundle:1.2.3-1 --dry-run
  purser catalog rerelease ./catalog quay.io/example/demo-bundle:1.2.3-1 --bundle-dir quay.io/example/demo-bundle:1.2.3-1=./bundle`,
		Args: cobra.ExactArgs(2),
		RunE: r.run,
	}
	r.sources.AddWithBundles(cmd)
	command.AddChoice(cmd, &r.level, "migrate-level", "",
		"the form of the new bundle (default: that of the bundle it supersedes)", migrateNone, migrateCSVMetadata)
	cmd.Flags().BoolVar(&r.dryRun, "dry-run", false, "print the change as a diff, and write nothing")
	return cmd
}

func (r *catalogRerelease) run(cmd *cobra.Command, args []string) error {
	if _, err := openDir(args[0]); err != nil {
		return err
	}
	src, err := r.sources.openCatalog(args[0])
	if err != nil {
		return err
	}
	ref := strings.TrimPrefix(args[1], "docker://")
	bundles, err := r.sources.bundles()
	if err != nil {
		return err
	}
	if len(bundles.Dirs) > 0 && bundles.Dirs[ref] == nil {
		return command.Usagef("--bundle-dir names %s, but the image to add is %s",
			strings.Join(slices.Sorted(maps.Keys(bundles.Dirs)), ", "), ref)
	}
	defer command.CollectLess()()
	forms := map[string]template.Form{migrateNone: template.Objects, migrateCSVMetadata: template.CSVMetadata}
	opts := template.RereleaseOptions{Bundles: template.Bundles{Dirs: bundles.Dirs, Reuse: bundles.Reuse, Open: bundles.Open}, Form: forms[r.level]}
	plan, err := template.Rerelease(cmd.Context(), src.FS, ref, opts)
	switch {
	case errors.Is(err, template.ErrInvalidImage):
		return command.Usagef("%v; to use a bundle in a directory, pass --bundle-dir IMAGE=DIR", err)
	case errors.Is(err, template.ErrNeedsRelease):
		return fmt.Errorf(`%w with "purser bundle rerelease"`, err)
	case err != nil:
		return err
	}
	for _, step := range plan.Steps {
		command.Notef(cmd, "channel %s: %s supersedes %s", step.Channel, plan.Bundle, step.Base)
	}
	printNotes(cmd.ErrOrStderr(), plan.Notes)
	if len(plan.Files) == 0 {
		command.Notef(cmd, "%s is already in the catalog; nothing to change", plan.Bundle)
	}
	return r.apply(cmd.OutOrStdout(), plan, args[0])
}

func (r *catalogRerelease) apply(out io.Writer, plan *template.Plan, dir string) error {
	if r.dryRun {
		for _, change := range plan.Files {
			if err := writeDiff(out, change); err != nil {
				return err
			}
		}
		return nil
	}
	written, err := plan.Write(dir)
	for _, path := range written {
		_, printErr := fmt.Fprintln(out, "wrote", report.Clean(path))
		err = cmp.Or(err, printErr)
	}
	return err
}

// writeDiff prints what "patch -p1" applies in the catalog's directory. A terminal
// gets it with control characters escaped.
func writeDiff(out io.Writer, change template.FileChange) error {
	from, to := "a/"+report.Clean(change.Name), "b/"+report.Clean(change.Name)
	if change.Old == nil {
		from = "/dev/null"
	}
	diff := udiff.Unified(from, to, string(document.UTF8(change.Old)), string(document.UTF8(change.New)))
	if report.IsTerminal(out) {
		diff = report.CleanLines(strings.ReplaceAll(diff, "\r\n", "\n"))
	}
	_, err := io.WriteString(out, diff)
	return err
}
