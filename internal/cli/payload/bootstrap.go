package payload

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/payload/rollout"
	"github.com/purser/purser/payload"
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
other components that travel in its image, are left out.

A second run writes nothing, and a run that was cut short is finished by the next.`,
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
	cmd.Flags().StringVar(&c.clusterID, "cluster-id", "", "the cluster's `UUID` (default: that of --cluster-version or the cluster, or else a new one)")
	command.AddOutput(cmd, &c.format, "text", "json")
	return cmd
}

func (c *bootstrapCommand) run(cmd *cobra.Command, source string) error {
	cluster := &c.target.cluster
	if c.clusterID != "" && (uuid.Validate(c.clusterID) != nil || len(c.clusterID) != len(uuid.Nil.String())) {
		return command.Usagef("--cluster-id %q is not a UUID such as %s", c.clusterID, "1b4e28ba-2fa1-41d2-883f-0016d3cca427")
	}
	ctx, cancel := cluster.Deadline(cmd)
	defer cancel()
	cmd.SetContext(ctx)
	if c.target.fromCluster {
		if _, err := c.connect(ctx, cmd); err != nil {
			return err
		}
	}
	bootstrap, err := c.prepare(cmd, source)
	if err != nil {
		return err
	}
	for _, warning := range bootstrap.Warnings {
		command.Notef(cmd, "warning: %s", warning)
	}
	if cluster.DryRun == command.DryRunClient {
		return writeOutcome(cmd, c.format, command.DryRunClient, slices.Concat(apply.Untried(bootstrap.Objects), bootstrap.LeftOut))
	}
	if err := requireReleaseImage(bootstrap.Manifests); err != nil {
		return err
	}
	engine, err := c.connect(ctx, cmd)
	if err != nil {
		return err
	}
	plan := engine.Plan(ctx, bootstrap.Objects)
	results := plan.Results
	if cluster.DryRun == command.DryRunNone {
		results, _ = engine.Execute(ctx, plan) // its error is that of the results
	}
	if err := writeOutcome(cmd, c.format, cluster.DryRun, results); err != nil {
		return err
	}
	return results.Err()
}

func (c *bootstrapCommand) connect(ctx context.Context, cmd *cobra.Command) (*apply.Engine, error) {
	waits := &waitNotes{cmd: cmd}
	engine, err := c.target.cluster.Engine(apply.Options{Waiting: waits.forObject, Permanent: rollout.IsRetired})
	if err != nil {
		return nil, err
	}
	return engine, command.ClusterError(engine.AwaitServer(ctx, waits.forServer))
}

func (c *bootstrapCommand) prepare(cmd *cobra.Command, source string) (*rollout.Bootstrap, error) {
	loaded, selection, err := c.selection(cmd, source, payload.Options{OwnOnly: true})
	if err != nil {
		return nil, err
	}
	// The selection's target has defaults filled in, which must not overwrite what a cluster has.
	target, given := selection.Cluster.Target, c.target.given
	version := rollout.ClusterVersion{File: c.target.clusterVersion, ClusterID: c.clusterID, BaselineCapabilities: given.BaselineCapabilities}
	fromInstallConfig := c.target.installConfigFile != "" && version.File == nil
	if fromInstallConfig {
		version.BaselineCapabilities = target.BaselineCapabilities
	}
	if fromInstallConfig || cmd.Flags().Changed("capabilities") {
		version.Capabilities = append([]string{}, target.Capabilities...)
	}
	return rollout.NewBootstrap(loaded.source.FS, selection, version)
}

// requireReleaseImage refuses to write a manifest that was rendered with the placeholder.
func requireReleaseImage(manifests []*payload.Manifest) error {
	for _, m := range manifests {
		if m.NeedsReleaseImage() && !m.Deletes() {
			return command.Usagef("%s: %s uses the release image; name it with --release-image", m.Pos, m.ID)
		}
	}
	return nil
}
