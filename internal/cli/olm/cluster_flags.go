package olm

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/cluster"
	"github.com/purser/purser/internal/olm/cluster/live"
)

// clusterStateFlags say where a cluster's operators are read from: saved objects, or the API server.
type clusterStateFlags struct {
	command.ClusterFlags
	from []string
}

func (f *clusterStateFlags) addLive(cmd *cobra.Command) {
	f.Add(cmd)
	f.AddTimeout(cmd, 5*time.Minute)
}

func (f *clusterStateFlags) add(cmd *cobra.Command) {
	f.addLive(cmd)
	cmd.Flags().StringArrayVar(&f.from, "from", nil,
		"read the cluster from this `PATH`: a must-gather, or saved kubectl output; - is standard input (repeatable)")
	for _, flag := range []string{"kubeconfig", "context", "as", "as-group"} {
		cmd.MarkFlagsMutuallyExclusive("from", flag)
	}
}

// read takes all of --from as one cluster. Without that flag, it lists the kinds on the live cluster.
func (f *clusterStateFlags) read(cmd *cobra.Command, kinds []cluster.Kind) (*cluster.State, error) {
	if cmd.Flags().Changed("from") {
		state, err := cluster.Read(cmd.InOrStdin(), f.from...)
		return state, savedClusterError(err)
	}
	return f.readLive(cmd, kinds)
}

func (f *clusterStateFlags) readLive(cmd *cobra.Command, kinds []cluster.Kind) (*cluster.State, error) {
	engine, err := f.Engine(apply.Options{Attempts: command.BriefAttempts})
	if err != nil {
		return nil, err
	}
	ctx, cancel := f.Deadline(cmd)
	defer cancel()
	state, err := live.Read(ctx, engine, kinds)
	return state, command.NotStarted(err)
}

func savedClusterError(err error) error {
	if errors.Is(err, cluster.ErrNoOLM) {
		return command.NotStarted(err)
	}
	return command.InputError(err)
}
