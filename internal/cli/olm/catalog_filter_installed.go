package olm

import (
	"github.com/spf13/cobra"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/cluster"
	"github.com/purser/purser/internal/olm/mirror"
)

// installedFlags say which operators a mirror must go on serving.
type installedFlags struct {
	cluster           clusterStateFlags
	live              bool
	previous, bundles []string
}

// add registers --from apart from the cluster's flags, since saved clusters and a live one may come together.
func (f *installedFlags) add(cmd *cobra.Command) {
	f.cluster.addLive(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.cluster.from, "from", nil,
		"serve the cluster saved in this `PATH`: a must-gather, or kubectl output; - is standard input (repeatable)")
	flags.BoolVar(&f.live, "from-cluster", false, "serve the live cluster, which is only read")
	flags.StringArrayVar(&f.previous, "previous", nil, "keep a path from every bundle of the last mirror, this `CATALOG` (repeatable)")
	flags.StringArrayVar(&f.bundles, "installed", nil, "name of an installed `BUNDLE` (repeatable)")
}

func (f *installedFlags) given() bool {
	return f.live || len(f.cluster.from)+len(f.previous)+len(f.bundles) > 0
}

func (f *installedFlags) checkFlags(cmd *cobra.Command) error {
	for _, flag := range []string{"kubeconfig", "context", "as", "as-group"} {
		if cmd.Flags().Changed(flag) && !f.live {
			return command.Usagef("--%s needs --from-cluster", flag)
		}
	}
	return nil
}

func (f *installedFlags) read(cmd *cobra.Command, sources *sourceFlags, source *catalog.Catalog) (*mirror.Installations, error) {
	installed := mirror.NewInstallations(source)
	states, err := f.readClusters(cmd)
	if err != nil {
		return nil, err
	}
	if err := installed.AddClusters(states...); err != nil {
		return nil, command.NotStarted(err)
	}
	for _, name := range f.bundles {
		if err := installed.AddBundle(name); err != nil {
			return nil, err
		}
	}
	for _, arg := range f.previous {
		src, err := sources.openSource(arg)
		if err != nil {
			return nil, err
		}
		previous, err := src.load()
		if err != nil {
			return nil, err
		}
		if len(previous.Packages) == 0 {
			return nil, command.Usagef("--previous: %s holds no package", arg)
		}
		installed.AddPrevious(previous, src.Path)
	}
	return installed, nil
}

// readClusters returns the saved clusters, and then the live one.
func (f *installedFlags) readClusters(cmd *cobra.Command) ([]*cluster.State, error) {
	states, skipped, err := cluster.ReadEach(cmd.InOrStdin(), f.cluster.from)
	for _, why := range skipped {
		command.Notef(cmd, "warning: %v", why)
	}
	if err != nil {
		return nil, savedClusterError(err)
	}
	if !f.live {
		return states, nil
	}
	state, err := f.cluster.readLive(cmd, []cluster.Kind{cluster.Subscriptions, cluster.CSVs, cluster.Extensions})
	if err != nil {
		return nil, err
	}
	noteMissingAPIs(cmd, state)
	return append(states, state), nil
}
