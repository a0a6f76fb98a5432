package olm

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/diff"
	"github.com/purser/purser/internal/olm/edge"
	"github.com/purser/purser/internal/report"
)

type catalogDiffer struct {
	sources  sourceFlags
	findings command.FindingFlags
	edges    edgeFlags
}

func newCatalogDiffCommand() *cobra.Command {
	var d catalogDiffer
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Report what a new catalog does to clusters that use the old one",
		Long: `Take every bundle of every channel in OLD as installed, and follow it through
NEW, along edges only, for OLMv0 and OLMv1. The two bundles of each new edge
are compared as "purser bundle diff" does.

The summary lists new versions and new releases separately, where upgrades now end,
and changed edges, deprecations, dependencies and version limits. NEW must be valid.
Findings are located in NEW, except for what only OLD has.`,
		Example: "  purser catalog diff quay.io/example/catalog:published ./catalog\n  purser catalog diff ./old ./new --pull -o markdown",
		Args:    cobra.ExactArgs(2),
		RunE:    d.run,
	}
	d.sources.AddWithBundles(cmd)
	d.edges.add(cmd)
	d.findings.Add(cmd, slices.Concat(diff.Rules(), edge.CatalogRules(diag.Error)))
	return cmd
}

func (d *catalogDiffer) run(cmd *cobra.Command, args []string) error {
	images, err := d.edges.images(&d.sources)
	if err != nil {
		return err
	}
	defer command.CollectSteadily()()
	oldSource, err := d.sources.openSource(args[0])
	if err != nil {
		return err
	}
	before, err := oldSource.load()
	if err != nil {
		return err
	}
	newSource, err := d.sources.openSource(args[1])
	if err != nil {
		return err
	}
	after, validation, err := newSource.inspect()
	if err != nil {
		return err
	}
	summary, found := diff.Compare(before, after)
	ofEdges, coverage, err := edge.CheckNew(cmd.Context(), oldSource.forEdges(before), newSource.forEdges(after), images)
	if err != nil {
		return err
	}
	return d.findings.Write(cmd, report.Findings{
		List:    slices.Concat(found, diff.Invalid(validation), ofEdges),
		Summary: diffSummary{summary, d.edges.summarize(cmd, coverage)}, Path: newSource.Path, OldPath: oldSource.Path,
	})
}
