package olm

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/edit"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/generate"
	"github.com/purser/purser/internal/olm/project"
	"github.com/purser/purser/internal/report"
	"github.com/purser/purser/internal/safefile"
)

const editHelp = `

TARGET is a catalog's directory or file, or a basic, semver or substitutes template.
It may also be a directory of "purser catalog generate". Its templates are then edited,
with bundles reused from its catalogs, and those are left for that command to render.

Only the lines that must change do. Nothing is written if the package would be
invalid, if a bundle would lose its upgrade path under OLMv0 or OLMv1, or if the
format cannot express the change. Running the command again changes nothing, or
finishes a run that was interrupted.`

// catalogEdit is what the commands that edit a TARGET share.
type catalogEdit struct {
	sources sourceFlags
	level   string
	dryRun  bool

	// These are set by open.
	root    string // the directory that a diff is relative to
	project *project.Project
	targets []edit.Target
	bundles *compose.Bundles
}

func (e *catalogEdit) add(cmd *cobra.Command) {
	e.sources.AddWithBundles(cmd)
	cmd.Flags().BoolVar(&e.dryRun, "dry-run", false, "print the change as a diff, and write nothing")
}

func (e *catalogEdit) addForm(cmd *cobra.Command, byDefault string) {
	command.AddChoice(cmd, &e.level, "migrate-level", "",
		"the form of the new bundle in a catalog (default: "+byDefault+")", migrateNone, migrateCSVMetadata)
}

// open finds the targets of arg, and their bundles. subject is the image or the name of the bundle that the edit is about.
func (e *catalogEdit) open(arg, subject string) (err error) {
	if _, err := os.Stat(arg); err != nil {
		return command.NotStarted(err)
	}
	if e.bundles, err = e.sources.bundles(); err != nil {
		return err
	}
	e.bundles.Form = map[string]compose.Form{migrateNone: compose.Objects, migrateCSVMetadata: compose.CSVMetadata}[e.level]
	if project.Find(arg) != "" {
		return e.openProject(arg, subject)
	}
	src, err := e.sources.openSource(arg)
	if err != nil {
		return err
	}
	e.root, e.targets = src.Dir, []edit.Target{{FS: src.FS, Dir: src.Dir, Template: src.templateName}}
	return nil
}

func (e *catalogEdit) openProject(arg, subject string) (err error) {
	if e.project, err = project.Load(arg); err != nil {
		return command.InputError(err)
	}
	e.root, e.targets = filepath.Dir(e.project.File), edit.TargetsOf(e.project)
	e.bundles, err = generate.BundlesForEdit(e.sources.cmd.Context(), e.project, *e.bundles, strings.TrimPrefix(subject, "docker://"))
	return explainFetch(err)
}

// image checks the argument that names the new bundle.
func (e *catalogEdit) image(arg string) (string, error) {
	ref := strings.TrimPrefix(arg, "docker://")
	// A template may need other bundles from directories.
	if dirs := e.bundles.Dirs; len(dirs) > 0 && dirs[ref] == nil && e.targets[0].Template == "" {
		return "", command.Usagef("--bundle-dir names %s, but the image to add is %s",
			strings.Join(slices.Sorted(maps.Keys(dirs)), ", "), ref)
	}
	if err := fbc.CheckImage(ref); err != nil {
		return "", command.Usagef(
			"%q is not a valid image reference: %v; to use a bundle in a directory, pass --bundle-dir IMAGE=DIR", ref, err)
	}
	return ref, nil
}

// explainEdit adds the command or flag that an error calls for.
func explainEdit(err error) error {
	switch {
	case errors.Is(err, compose.ErrNeedsRelease):
		return fmt.Errorf(`%w with "purser bundle rerelease"`, err)
	case errors.Is(err, compose.ErrHead):
		return fmt.Errorf("%w, or pass --allow-head if nobody has installed it", err)
	}
	return explainFetch(err)
}

// finish reports a plan and carries it out. state says of the bundle why nothing changes.
func (e *catalogEdit) finish(cmd *cobra.Command, plan *edit.Plan, state string) error {
	printNotes(cmd.ErrOrStderr(), plan.Notes)
	for _, o := range plan.Outcomes {
		prefix := ""
		if len(plan.Outcomes) > 1 {
			prefix = o.Target.String() + ": "
		}
		printOutcome(cmd.ErrOrStderr(), prefix, o)
	}
	changes := plan.Files()
	if len(changes) == 0 {
		command.Notef(cmd, "%s is %s; nothing to change", plan.Bundle, state)
	}
	if !e.dryRun {
		err := writeFiles(cmd.OutOrStdout(), e.root, changes)
		if err == nil && len(changes) > 0 {
			e.suggestGenerate(cmd)
		}
		return err
	}
	for _, change := range changes {
		if err := writeDiff(cmd.OutOrStdout(), e.root, change); err != nil {
			return err
		}
	}
	return nil
}

// suggestGenerate repeats --bundle-dir, since a template names only the image.
func (e *catalogEdit) suggestGenerate(cmd *cobra.Command) {
	if e.project == nil || e.project.RequireDirectories() != nil {
		return
	}
	args := []string{e.root}
	for _, pair := range e.sources.bundleDirs {
		args = append(args, "--bundle-dir", pair)
	}
	command.Notef(cmd, "to render the catalogs, run: purser catalog generate %s", report.ShellWords(args...))
}

func printOutcome(stderr io.Writer, prefix string, o *edit.Outcome) {
	if o.Skipped != "" {
		reason, _, _ := strings.Cut(o.Skipped, ";")
		notef(stderr, "%sskipped: %s", prefix, reason)
	}
	for _, step := range o.Steps {
		notef(stderr, "%schannel %s: %s", prefix, step.Channel, step.Text)
	}
	for _, note := range o.Notes {
		notef(stderr, "%snote: %s", prefix, note)
	}
	for _, f := range o.Warnings {
		notef(stderr, "%swarning: %s; %s", prefix, f.Message, f.Remedy)
	}
}

// writeDiff prints what "patch -p1" applies in root. A terminal gets it with control characters escaped.
func writeDiff(out io.Writer, root string, change safefile.Change) error {
	name, err := filepath.Rel(root, change.Path)
	if err != nil {
		name = change.Path
	}
	name = report.Clean(filepath.ToSlash(name))
	from, to := "a/"+name, "b/"+name
	if change.Old == nil {
		from = "/dev/null"
	}
	if change.Remove {
		to = "/dev/null"
	}
	diff := udiff.Unified(from, to, string(document.UTF8(change.Old)), string(document.UTF8(change.New)))
	if report.IsTerminal(out) {
		diff = report.CleanLines(strings.ReplaceAll(diff, "\r\n", "\n"))
	}
	_, err = io.WriteString(out, diff)
	return err
}
