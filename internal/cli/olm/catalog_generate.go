package olm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/generate"
	"github.com/purser/purser/internal/olm/project"
	"github.com/purser/purser/internal/report"
	"github.com/purser/purser/internal/text/phrase"
)

type catalogGenerate struct {
	sources             sourceFlags
	findings            command.FindingFlags
	check, dryRun, pull bool
}

func newCatalogGenerateCommand() *cobra.Command {
	var g catalogGenerate
	cmd := &cobra.Command{
		Use:   "generate DIR",
		Short: "Render the catalog of every OpenShift version in place",
		Long: `Render the templates of a project to all its catalogs. DIR has a purser.yaml, or is
operators/NAME in the community or certified repository and has a ci.yaml.

  version: 1
  defaults:                # for every target that does not say otherwise
    template: template.yaml
    layout: split          # or file, the default
    format: yaml           # or json
    images:                # bundles are staged under from, and published under to
    - {from: quay.io/example/staging/demo-bundle, to: registry.example/demo-bundle}
  targets:
  - {openshift: 4.16, directory: catalog-4-16, maxVersion: 1.9}
  - {openshift: 4.20, directory: catalog-4-20, minVersion: 1.4, defaultChannel: stable}

Bundles are reused from the committed catalogs, so only new ones need a registry.
Each result is checked as by "purser catalog validate", and by the rules below.
Nothing is written if the findings fail the command.`,
		Example: "  purser catalog generate .\n  purser catalog generate operators/demo --check",
		Args:    cobra.ExactArgs(1),
		RunE:    g.run,
	}
	g.sources.AddWithBundles(cmd)
	g.findings.Add(cmd, generate.Rules())
	g.findings.Rules = slices.Concat(generate.Rules(), catalog.Rules())
	cmd.Flags().BoolVar(&g.check, "check", false, "write nothing, and fail if a committed file is out of date")
	cmd.Flags().BoolVar(&g.dryRun, "dry-run", false, "print the change as a diff, and write nothing")
	cmd.Flags().BoolVar(&g.pull, "pull", false, "fetch every bundle again, and reuse none")
	cmd.MarkFlagsMutuallyExclusive("pull", "reuse")
	cmd.MarkFlagsMutuallyExclusive("dry-run", "output")
	return cmd
}

func (g *catalogGenerate) run(cmd *cobra.Command, args []string) error {
	p, err := project.Load(args[0])
	if err != nil {
		return command.InputError(err)
	}
	if err := p.RequireDirectories(); err != nil {
		return command.NotStarted(err)
	}
	defer command.CollectLess()()
	bundles, err := g.sources.bundles()
	if err != nil {
		return err
	}
	result, err := generate.Plan(cmd.Context(), p, generate.Options{Bundles: *bundles, Pull: g.pull})
	if failed, ok := errors.AsType[*compose.FetchError](err); ok {
		return errors.Join(fmt.Errorf("%s: %w", failed.Pos, err),
			errors.New("to read the bundle from a directory, pass --bundle-dir IMAGE=DIR"))
	} else if err != nil {
		return err
	}
	printNotes(cmd.ErrOrStderr(), result.Notes)
	command.Notef(cmd, "%s", describeCount(result.Count))
	if err := g.report(cmd, result); err != nil {
		return err
	}
	if len(result.Changes) == 0 {
		command.Notef(cmd, "%s up to date; nothing to change", phrase.Count(len(p.Targets), "catalog"))
	}
	if g.check || g.dryRun {
		return nil
	}
	return writeFiles(cmd.ErrOrStderr(), p.Root, result.Changes)
}

// report prints the findings and any diff. Hiding a finding makes no catalog valid, and none current.
func (g *catalogGenerate) report(cmd *cobra.Command, result *generate.Result) error {
	found := result.Findings
	if g.check {
		found = slices.Concat(found, result.Drift())
	}
	var verdict error
	if g.dryRun {
		verdict = g.findings.WriteBeside(cmd, found)
		for _, change := range result.Changes {
			verdict = cmp.Or(writeDiff(cmd.OutOrStdout(), ".", change), verdict)
		}
	} else {
		verdict = g.findings.Write(cmd, report.Findings{List: found})
	}
	switch {
	case verdict != nil:
		return verdict
	case result.Invalid:
		return errors.New("a catalog would not be valid, so nothing is written; --disable or --baseline hides the errors")
	case g.check && len(result.Changes) > 0:
		return fmt.Errorf("%s out of date", phrase.Count(len(result.Changes), "file"))
	}
	return nil
}

func describeCount(n generate.Count) string {
	text := fmt.Sprintf("reused %s without verifying, and pulled %d", phrase.Count(n.Reused, "bundle"), n.Pulled)
	if n.Local > 0 {
		text += fmt.Sprintf("; read %d from --bundle-dir", n.Local)
	}
	if n.Unread > 0 {
		text += fmt.Sprintf("; pruned %d by name without reading", n.Unread)
	}
	return text
}
