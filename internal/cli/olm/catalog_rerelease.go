package olm

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/report"
	"github.com/purser/purser/internal/safefile"
)

type catalogRerelease struct {
	bundleFlags
	level  string
	dryRun bool
}

func newCatalogRereleaseCommand() *cobra.Command {
	var r catalogRerelease
	cmd := &cobra.Command{
		Use:   "rerelease CATALOG_DIR IMAGE",
		Short: "Put a re-released bundle into a catalog, in its base's place",
		Long: `Add the bundle in IMAGE to the catalog. In every channel that has its version it
supersedes the highest release there. Nothing is written unless the package
stays valid and nobody is newly stranded under OLMv0 or OLMv1.

Only the package's files change, and in them only the lines that must. Running
the command again changes nothing, or finishes a run that was cut short.`,
		Example: `  purser catalog rerelease ./catalog quay.io/example/demo-bundle:1.2.3-1 --dry-run
  purser catalog rerelease ./catalog quay.io/example/demo-bundle:1.2.3-1 --bundle-dir quay.io/example/demo-bundle:1.2.3-1=./bundle`,
		Args: cobra.ExactArgs(2),
		RunE: r.run,
	}
	r.add(cmd)
	command.AddChoice(cmd, &r.level, "migrate-level", "", "the form of the new bundle (default: that of its base)", migrateNone, migrateCSVMetadata)
	cmd.Flags().BoolVar(&r.dryRun, "dry-run", false, "print the change as a diff, and write nothing")
	return cmd
}

func (r *catalogRerelease) run(cmd *cobra.Command, args []string) error {
	if _, err := openFolder(args[0]); err != nil {
		return err
	}
	src, err := r.sources.openCatalog(cmd, args[0])
	if err != nil {
		return err
	}
	ref := strings.TrimPrefix(args[1], "docker://")
	if err := fbc.CheckImage(ref); err != nil {
		return command.Usagef("%s is not an image reference: %v; give a bundle in a folder with --bundle-dir IMAGE=DIR", ref, err)
	}
	bundles, err := r.bundles()
	if err != nil {
		return err
	}
	if len(bundles.Dirs) > 0 && bundles.Dirs[ref] == nil {
		return command.Usagef("--bundle-dir names %s, and not %s", strings.Join(slices.Sorted(maps.Keys(bundles.Dirs)), ", "), ref)
	}
	defer command.AllowGarbage()()
	form := map[string]compose.Form{"": compose.LikeBase, migrateNone: compose.Objects, migrateCSVMetadata: compose.CSVMetadata}[r.level]
	plan, err := compose.Rerelease(cmd.Context(), src.FS, ref, bundles, form)
	// An interrupt while the plan was being made must not be followed by writes.
	if err := cmp.Or(err, cmd.Context().Err()); err != nil {
		return err
	}
	for _, step := range plan.Steps {
		command.Notef(cmd, "channel %s: %s supersedes %s", step.Channel, plan.Bundle, step.Base)
	}
	printNotes(cmd, plan.Notes)
	if len(plan.Files) == 0 {
		command.Notef(cmd, "%s is in the catalog already; nothing to change", plan.Bundle)
	}
	for _, change := range plan.Files {
		if err := r.carryOut(cmd.OutOrStdout(), src, change); err != nil {
			return err
		}
	}
	return nil
}

func (r *catalogRerelease) carryOut(out io.Writer, src *command.Source, change compose.FileChange) error {
	if r.dryRun {
		return writeDiff(out, change)
	}
	path := src.Path(change.Name)
	if err := safefile.Write(path, change.New); err != nil {
		return err
	}
	_, err := fmt.Fprintln(out, "wrote", report.Clean(path))
	return err
}

// writeDiff prints what "patch -p1" applies in the catalog's folder. A terminal
// gets it with control characters escaped.
func writeDiff(out io.Writer, change compose.FileChange) error {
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
