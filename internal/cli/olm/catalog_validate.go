package olm

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/bundle/gate"
	"github.com/purser/purser/internal/olm/edge"
)

type catalogValidator struct {
	sources  sourceFlags
	findings command.FindingFlags
	edges    edgeFlags
	with     []string
	deep     bool

	options  catalog.InspectOptions
	coverage edge.Coverage
	// incomplete has the errors that cut short the check of a source that has findings.
	incomplete []error
}

func newCatalogValidateCommand() *cobra.Command {
	var v catalogValidator
	cmd := &cobra.Command{
		Use:   "validate SOURCE...",
		Short: "Report every problem in a catalog, including entries that cannot upgrade",
		Long: `Check the file-based catalog in a directory, file or image, or a template.
Each of several sources is checked by itself.

There are errors exactly where "opm validate" refuses the catalog. What opm
misses is a warning: above all, entries from which OLMv0 or OLMv1 never
reaches the head of their channel.

--deep also compares the two bundles of every edge that an OLM takes, as
"purser bundle diff" does, and warns of upgrades that fail. It checks the
embedded CRDs and other manifests too.`,
		Example: "  purser catalog validate ./catalog\n  purser catalog validate catalogs/* --deep --pull\n" +
			"  purser catalog validate quay.io/example/catalog:v4.21 --strict -o sarif",
		Args: cobra.MinimumNArgs(1),
		RunE: v.run,
	}
	v.sources.AddWithBundles(cmd)
	cmd.Flags().StringArrayVar(&v.with, "with", nil,
		"another `catalog` of the cluster, which may meet requirements; unmet ones become warnings (repeatable)")
	cmd.Flags().BoolVar(&v.deep, "deep", false, "check that each upgrade works, by the manifests of its bundles")
	v.edges.add(cmd)
	v.findings.Add(cmd, slices.Concat(catalog.Rules(), gate.EmbeddedRules(), edge.CatalogRules(diag.Warning)))
	return cmd
}

func (v *catalogValidator) run(cmd *cobra.Command, args []string) error {
	if v.edges.pull && !v.deep {
		return command.Usagef("--pull needs --deep")
	}
	for _, arg := range v.with {
		other, err := v.sources.loadCatalog(arg)
		if err != nil {
			return err
		}
		v.options.With = append(v.options.With, other)
	}
	result, err := judgeEach(args, func(arg string) (*command.Source, []diag.Finding, error) { return v.judge(cmd, arg) })
	if err != nil {
		return err
	}
	if v.deep {
		result.Summary = v.edges.summarize(cmd, v.coverage)
	} else { // these rules did not run, so they did not pass
		v.findings.Rules = catalog.Rules()
	}
	verdict, incomplete := v.findings.Write(cmd, result), errors.Join(v.incomplete...)
	if verdict != nil && incomplete != nil {
		printNotes(cmd.ErrOrStderr(), strings.Split("the check is incomplete: "+incomplete.Error(), "\n"))
	}
	return cmp.Or(verdict, incomplete)
}

func (v *catalogValidator) judge(cmd *cobra.Command, arg string) (*command.Source, []diag.Finding, error) {
	src, err := v.sources.openSource(arg)
	if err != nil {
		return nil, nil, err
	}
	restore := command.CollectSteadily()
	found, err := src.validate(v.options)
	restore()
	if err == nil && v.deep {
		var ofEdges []diag.Finding
		var coverage edge.Coverage
		ofEdges, coverage, err = v.edges.checkAll(cmd, src)
		found = append(found, ofEdges...)
		v.coverage.Edges += coverage.Edges
		v.coverage.Partial += coverage.Partial
	}
	if err != nil && len(found) > 0 && cmd.Context().Err() == nil {
		v.incomplete, err = append(v.incomplete, err), nil
	}
	return src.Source, found, err
}
