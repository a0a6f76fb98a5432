package olm

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/cluster"
	"github.com/purser/purser/internal/olm/forecast"
	"github.com/purser/purser/internal/olm/openshift"
	"github.com/purser/purser/internal/report"
	"github.com/purser/purser/internal/text/phrase"
)

// NewClusterCommand returns "purser cluster".
func NewClusterCommand() *cobra.Command {
	return command.NewGroup("cluster", "Predict what happens to the operators on a cluster",
		"  purser cluster check --pull", newClusterCheckCommand())
}

type clusterCheck struct {
	cluster           clusterStateFlags
	catalogs          clusterCatalogFlags
	findings          command.FindingFlags
	gates             olmGates
	global, toVersion string
}

func newClusterCheckCommand() *cobra.Command {
	var c clusterCheck
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Say what will happen to every operator, now and around a cluster update",
		Long: `Predict where OLMv0 and OLMv1 take every operator on a cluster, and report
what is stuck, what will fail and what blocks an update. It only reads.

It reads the live cluster, or with --from a must-gather or saved kubectl
output. No object holds a catalog's upgrade graph, so give the catalogs with
--catalog, or let --pull fetch them.

With --next-catalog, the table shows what happens once those catalogs replace
today's. With --to-version, the report ends with the steps to take.`,
		Example: `  purser cluster check --pull
  purser cluster check --from ./must-gather --catalog redhat-operators=./catalog-4.20
  purser cluster check --pull --to-version 4.21 --next-catalog redhat-operators=registry.example.com/catalog:v4.21`,
		Args: cobra.NoArgs,
		RunE: c.run,
	}
	c.cluster.add(cmd)
	c.catalogs.add(cmd)
	c.gates.add(cmd)
	cmd.Flags().StringVar(&c.global, "global-namespace", forecast.DefaultGlobalNamespace,
		"the `namespace` whose CatalogSources all others see")
	cmd.Flags().StringVar(&c.toVersion, "to-version", "", "plan the cluster's update to this next minor `version`, such as 4.21")
	cmd.MarkFlagsMutuallyExclusive("from", "pull")
	c.findings.Add(cmd, forecast.Rules())
	return cmd
}

func (c *clusterCheck) run(cmd *cobra.Command, _ []string) (err error) {
	opts := forecast.Options{GlobalNamespace: c.global, Gates: c.gates.Gates}
	if cmd.Flags().Changed("to-version") {
		if opts.ToVersion, err = openshift.ParseVersion(c.toVersion); err != nil {
			return command.Usagef("--to-version: %w", err)
		}
	}
	kinds := forecast.Kinds()
	if c.catalogs.pull || c.catalogs.pullBundles {
		kinds = slices.Concat(kinds, cluster.MirrorKinds)
	}
	defer command.CollectLess()()
	state, err := c.cluster.read(cmd, kinds)
	if err != nil {
		return err
	}
	noteMissingAPIs(cmd, state)
	if err := forecast.ValidateUpdate(state, opts.ToVersion); err != nil {
		return command.Usagef("--to-version: %w", err)
	}
	if err := c.catalogs.load(cmd, state, &opts); err != nil {
		return err
	}
	result, err := forecast.Check(cmd.Context(), state, opts)
	if err != nil {
		return err
	}
	out := report.Findings{List: result.Findings, Summary: result.Operators, AsJSON: func(left []diag.Finding) any {
		result.Findings = left
		return result
	}}
	if result.Steps != nil {
		out.Closing = result.Steps
	}
	return c.findings.Write(cmd, out)
}

// noteMissingAPIs is no finding, because a kind that is not served has no objects to check.
func noteMissingAPIs(cmd *cobra.Command, state *cluster.State) {
	var missing []string
	for _, gap := range state.Gaps {
		if !gap.Forbidden {
			missing = append(missing, gap.Kind.String())
		}
	}
	if len(missing) > 0 {
		command.Notef(cmd, "note: the cluster does not serve %s", phrase.Few(missing, len(missing)))
	}
}
