package crds

import (
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/purser/purser/adopt"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/report"
)

func newCRDsAdoptCommand() *cobra.Command {
	return newAdoptionCommand(true, &cobra.Command{
		Use:   "adopt PATH...",
		Short: "Install Cluster API CRDs, taking them over from the Cluster CAPI Operator",
		Long: `Install Cluster API CRDs, all or nothing. Where the Cluster CAPI Operator (CCAPIO)
manages some of them, ask it to release them first. That cannot be undone,
so every write is tried as a dry run before it, and again after it. No released
CCAPIO lets go of a CRD yet: --keep-compatible installs beside it without asking.

A run that is interrupted is finished by the next. An unchanged rerun writes nothing.

` + crdPathsHelp,
		Example: `  purser crds adopt ./crds --manager hypershift --bundle-version 4.22.0
  purser crds adopt ./crds --conversion-service hypershift/operator
  purser crds adopt infrastructure-components.yaml --only-crds
  hypershift install render --outputs crds | purser crds adopt - --keep-compatible`,
	})
}

func newCRDsPlanCommand() *cobra.Command {
	return newAdoptionCommand(false, &cobra.Command{
		Use:   "plan PATH...",
		Short: "Show what adopting CRDs would do, and write nothing",
		Long: `Show the owner of each CRD, what 'crds adopt' would do with it, and which of
those steps cannot be undone. Stored objects are checked against the new schemas.
Every write is tried as a dry run, which needs the permissions of the real one.
The exit code is 1 if the adoption would be refused.

` + crdPathsHelp,
		Example: "  purser crds plan ./crds\n  purser crds plan ./crds --adopt-ipam -o json",
	})
}

// newAdoptionCommand completes adopt or plan, which take the same flags.
func newAdoptionCommand(write bool, cmd *cobra.Command) *cobra.Command {
	var flags adoptFlags
	var cluster command.ClusterFlags
	var format string
	var verbose bool
	flags.add(cmd)
	cluster.Add(cmd)
	cluster.AddTimeout(cmd, 5*time.Minute)
	cmd.Flag("timeout").Usage = "how long to wait for CCAPIO's acknowledgement, and for each other step; 0 means no limit"
	cluster.AddDryRun(cmd)
	command.AddOutput(cmd, &format, "text", "json")
	cmd.Flags().BoolVar(&verbose, "verbose", false, "show every change and finding of a long plan")
	if write {
		command.ListRules(cmd, adopt.Rules())
	}
	cmd.Args = cobra.MinimumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		bundle, options, err := flags.load(cmd.InOrStdin(), cmd.ErrOrStderr(), paths, cluster.Timeout)
		if err != nil {
			return err
		}
		var config *rest.Config
		if cluster.DryRun != command.DryRunClient {
			config, err = cluster.Config()
			if err != nil {
				return err
			}
		}
		write := write && cluster.DryRun == command.DryRunNone
		call := adopt.Plan
		if write {
			call, options.Progress = adopt.Run, func(step string) { command.Notef(cmd, "%s", step) }
		}
		result, verdict := call(cmd.Context(), config, bundle, options)
		if result == nil {
			return command.NotStarted(verdict)
		}
		view := adoptionView{Report: result, carriedOut: write, failed: verdict != nil, verbose: verbose}
		if format == "json" {
			err = report.JSON(cmd.OutOrStdout(), result)
		} else {
			err = view.writeText(cmd.OutOrStdout())
		}
		command.Notef(cmd, "%s", view.tally())
		if err == nil && view.failed {
			return command.ErrReported
		}
		return err
	}
	return cmd
}
