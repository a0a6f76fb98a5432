package payload

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/payload/rollout"
	"github.com/purser/purser/internal/payload/settings"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// targetFlags describe the cluster that a payload command selects for.
type targetFlags struct {
	// given holds the flags that map straight to a field.
	given              payload.Target
	gates              []string
	featureGateFile    string
	clusterVersionFile string
	installConfigFile  string
	fromCluster        bool
	cluster            command.ClusterFlags
	pipes              settings.Pipes
	// clusterVersion is the object in its file, as last read.
	clusterVersion *manifest.Manifest
}

// add registers the flags. What f holds becomes their defaults.
func (f *targetFlags) add(cmd *cobra.Command) {
	f.addOffline(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.fromCluster, "from-cluster", f.fromCluster, "take the profile, feature set, gates, capabilities and overrides from the live cluster")
	f.cluster.Add(cmd)
	writes := f.cluster.Timeout != 0
	f.cluster.AddTimeout(cmd, cmp.Or(f.cluster.Timeout, time.Minute))
	if !writes {
		flags.Lookup("timeout").Usage = "with --from-cluster, how long to keep trying the cluster; 0 means no limit"
	}
}

// addOffline registers the flags that name no live cluster.
func (f *targetFlags) addOffline(cmd *cobra.Command) {
	flags, t := cmd.Flags(), &f.given
	f.pipes = settings.Pipes{}
	flags.StringVar(&t.Profile, "profile", t.Profile, "cluster `PROFILE`"+unlessSet(t.Profile, payload.DefaultProfile))
	flags.BoolVar(&t.Hosted, "hosted", false, "select what HyperShift applies: its profile and exclude id, without the files it removes, plus its deletion markers")
	flags.StringVar(&t.Platform, "platform", "", "a hosted cluster's platform `TYPE` (default: any except IBMCloud and PowerVS)")
	flags.StringVar(&t.FeatureSet, "feature-set", "", "feature `SET` (default Default)")
	flags.StringSliceVar(&f.gates, "feature-gate", nil, "switch a gate of the feature set: `NAME=true|false` (repeatable)")
	flags.StringVar(&t.BaselineCapabilities, "baseline-capabilities", "", "baseline capability `SET` (default vCurrent)")
	flags.StringSliceVar(&t.Capabilities, "capabilities", nil, "capabilities to enable beyond the baseline: `A,B`")
	flags.StringVar(&t.ExcludeID, "exclude-id", t.ExcludeID, "leave out what is annotated exclude.release.openshift.io/`ID`")
	flags.StringVar(&t.ReleaseImage, "release-image", "", "the release's pull `SPEC`, for templates (default: the source, if an image)")
	flags.Uint64Var(&t.MajorVersion, "major-version", 0, "select for major version `N` (default: that of the release version)")
	flags.StringVar(&f.featureGateFile, "feature-gate-file", "", "take the feature set and gates from the FeatureGate in this `FILE`")
	flags.StringVar(&f.clusterVersionFile, "cluster-version", "", "take capabilities and overrides from the ClusterVersion in this `FILE`")
	flags.StringVar(&f.installConfigFile, "install-config", "", "take the feature set, gates and capabilities from this install config `FILE`")
}

// used reports whether any flag says which cluster is meant.
func (f *targetFlags) used(cmd *cobra.Command) bool {
	return slices.ContainsFunc([]string{
		"profile", "feature-set", "feature-gate", "baseline-capabilities", "capabilities", "exclude-id", "major-version",
		"feature-gate-file", "cluster-version", "install-config", "from-cluster", "hosted", "platform",
	}, cmd.Flags().Changed)
}

func unlessSet(value, usual string) string {
	if value != "" {
		return ""
	}
	return " (default " + usual + ")"
}

// target merges the cluster, the files and the flags, and validates the result against p.
func (f *targetFlags) target(cmd *cobra.Command, p *loadedPayload) (payload.Target, error) {
	sources := settings.Sources{
		InstallConfig: f.installConfigFile, FeatureGate: f.featureGateFile, ClusterVersion: f.clusterVersionFile,
		Explicit: f.given, HasExcludeID: cmd.Flags().Changed("exclude-id"), HasCapabilities: cmd.Flags().Changed("capabilities"),
		Image: p.source.Reference, Pipes: f.pipes,
	}
	sources.Explicit.FeatureGates = map[string]bool{}
	for _, item := range f.gates {
		name, value, _ := strings.Cut(item, "=")
		enabled, err := strconv.ParseBool(value)
		if err != nil || name == "" {
			return payload.Target{}, command.Usagef("--feature-gate %q is not NAME=true or NAME=false", item)
		}
		sources.Explicit.FeatureGates[name] = enabled
	}
	var err error
	sources.Cluster, err = f.readCluster(cmd, p.Version)
	if err != nil {
		return payload.Target{}, err
	}
	merged, err := sources.Merge(p.Version)
	if err != nil {
		return payload.Target{}, command.InputError(err)
	}
	f.clusterVersion = merged.ClusterVersion
	return merged.Target, command.NotStarted(p.Validate(merged.Target))
}

func (f *targetFlags) readCluster(cmd *cobra.Command, version string) (payload.Target, error) {
	if !f.fromCluster {
		// Only a command that writes has --dry-run, and another use for a cluster.
		if f.cluster.DryRun == "" && f.cluster.Kubeconfig+f.cluster.Context != "" {
			command.Notef(cmd, "note: the cluster is not read without --from-cluster")
		}
		return payload.Target{}, nil
	}
	engine, err := f.cluster.Engine(apply.Options{Attempts: command.BriefAttempts})
	if err != nil {
		return payload.Target{}, err
	}
	ctx, cancel := f.cluster.Deadline(cmd)
	defer cancel()
	if err := engine.Ping(ctx); err != nil {
		return payload.Target{}, command.NotStarted(err)
	}
	t, err := rollout.ReadTarget(ctx, engine, version)
	if err == nil && t.FeatureSet == "" && t.BaselineCapabilities == "" && cmd.Flags().Changed("from-cluster") {
		command.Notef(cmd, "note: the cluster has no FeatureGate and no ClusterVersion, so the defaults apply")
	}
	return t, command.NotStarted(err)
}
