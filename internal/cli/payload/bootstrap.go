package payload

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/payload/rollout"
	"github.com/purser/purser/payload"
	"github.com/purser/purser/payload/bootstrap"
)

type bootstrapCommand struct {
	payloadFlags
	clusterID, format string
}

func newPayloadBootstrapCommand() *cobra.Command {
	var c bootstrapCommand
	cmd := &cobra.Command{
		Use:   "bootstrap SOURCE",
		Short: "Prepare a hosted cluster for its Cluster Version Operator",
		Long: `Give a hosted cluster what its Cluster Version Operator (CVO) needs to start:
the CVO's own manifests from manifests/, the two configuration namespaces and
the ClusterVersion. Manifests are rendered and chosen by their annotations, for
the hosted or the self-managed profile. The CVO's Deployment and monitoring, and
other components that are shipped in its image, are left out.

A second run writes nothing, and an interrupted run is finished by the next.`,
		Example: `  purser payload bootstrap ./release --feature-set TechPreviewNoUpgrade --dry-run=client
  purser payload bootstrap / --kubeconfig /etc/kubernetes/kubeconfig --cluster-version /tmp/version.json
  purser payload bootstrap "$RELEASE_IMAGE" -a pull-secret.json --baseline-capabilities None --capabilities Ingress,Console`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd, args[0]) },
	}
	c.target.given = payload.Target{Profile: payload.HostedProfile, ExcludeID: payload.HostedExcludeID}
	c.target.cluster.Timeout = 5 * time.Minute
	c.add(cmd)
	c.target.cluster.AddDryRun(cmd)
	cmd.Flags().Lookup("cluster-version").Usage = "apply the ClusterVersion in this `FILE`, and select by its capabilities and overrides"
	cmd.Flags().StringVar(&c.clusterID, "cluster-id", "",
		"the cluster's `UUID` (default: that of --cluster-version or the cluster, or else a new one)")
	command.AddOutput(cmd, &c.format, "text", "json")
	return cmd
}

func (c *bootstrapCommand) run(cmd *cobra.Command, source string) error {
	if err := rollout.ValidateClusterID(c.clusterID); err != nil {
		return command.Usagef("--cluster-id %w", err)
	}
	cluster, out := &c.target.cluster, consoleOf(cmd)
	ctx, cancel := cluster.Deadline(cmd)
	defer cancel()
	cmd.SetContext(ctx)
	waits := &waitNotes{out: out}
	config, configErr := cluster.Config()
	if c.target.fromCluster {
		if configErr != nil {
			return configErr
		}
		if _, err := rollout.AwaitCluster(ctx, config, waits.waiting); err != nil {
			return command.ClusterError(err)
		}
	}
	loaded, selection, err := c.selection(cmd, source, payload.Options{OwnOnly: true})
	if err != nil {
		return err
	}
	options := c.options(selection.Cluster.Target, cmd.Flags().Changed("capabilities"))
	options.Payload, options.Waiting = loaded.Payload, waits.waiting
	run := bootstrap.Plan
	switch {
	case cluster.DryRun == command.DryRunClient:
		config, configErr = nil, nil
	case cluster.DryRun == command.DryRunNone && configErr == nil:
		run = bootstrap.Run
	}
	report, err := run(ctx, config, loaded.source.FS, options)
	if report == nil {
		return command.ClusterError(withReleaseImageHint(err))
	}
	if configErr != nil { // problems in the release are reported first
		return cmp.Or(withReleaseImageHint(report.MissingReleaseImage), configErr)
	}
	return cmp.Or(c.write(out, report), err)
}

// options writes to the ClusterVersion only what the flags gave: target has
// defaults filled in, which must not overwrite what a cluster has.
func (c *bootstrapCommand) options(target payload.Target, capabilitiesGiven bool) bootstrap.Options {
	o := bootstrap.Options{
		Target: target, NoExcludeID: target.ExcludeID == "", ClusterID: c.clusterID,
		ClusterVersion: c.target.clusterVersion, BaselineCapabilities: c.target.given.BaselineCapabilities,
	}
	fromInstallConfig := c.target.installConfigFile != "" && o.ClusterVersion == nil
	if fromInstallConfig {
		o.BaselineCapabilities = target.BaselineCapabilities
	}
	if fromInstallConfig || capabilitiesGiven {
		o.Capabilities = append([]string{}, target.Capabilities...)
	}
	return o
}

func (c *bootstrapCommand) write(out console, report *bootstrap.Report) error {
	for _, warning := range report.Warnings {
		out.notef("warning: %s", warning)
	}
	shown := report.Objects
	if c.target.cluster.DryRun == command.DryRunClient {
		shown = slices.Concat(shown, report.LeftOut)
	}
	var results apply.Results
	for _, r := range shown {
		results = append(results, apply.Result{
			Ref:    apply.Ref{APIVersion: r.APIVersion, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name},
			Source: r.Source, Action: apply.Action(r.Action), Fields: r.Fields, Reason: r.Reason, Held: r.Held, Warnings: r.Warnings,
			Written: r.Written, Unconfirmed: r.Unconfirmed,
		})
	}
	return out.writeOutcome(c.format, c.target.cluster.DryRun, results)
}

// withReleaseImageHint names the flag for a missing release image, and returns any other error as it is.
func withReleaseImageHint(err error) error {
	if errors.Is(err, bootstrap.ErrNoReleaseImage) {
		return command.Usagef("%w; name it with --release-image", err)
	}
	return err
}
