package payload

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/payload/rollout"
	"github.com/purser/purser/internal/text/spelling"
	"github.com/purser/purser/internal/text/suggest"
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
	// clusterVersion is kept from the first reading of its file, which may be a pipe.
	clusterVersion *manifest.Manifest
}

// add registers the flags. What f holds becomes their defaults.
func (f *targetFlags) add(cmd *cobra.Command) {
	flags, t := cmd.Flags(), &f.given
	flags.StringVar(&t.Profile, "profile", t.Profile, "cluster `PROFILE`"+unlessSet(t.Profile, payload.DefaultProfile))
	flags.BoolVar(&t.Hosted, "hosted", false, "select what HyperShift applies: its profile and exclude id, less the files it removes, plus its deletion markers")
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
	flags.BoolVar(&f.fromCluster, "from-cluster", f.fromCluster, "take the profile, feature set, gates, capabilities and overrides from the live cluster")
	f.cluster.Add(cmd)
	writes := f.cluster.Timeout != 0
	f.cluster.AddTimeout(cmd, cmp.Or(f.cluster.Timeout, time.Minute))
	if !writes {
		flags.Lookup("timeout").Usage = "with --from-cluster, how long to keep trying the cluster; 0 means for ever"
	}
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
// Whatever nobody gave stays empty.
func (f *targetFlags) target(cmd *cobra.Command, p *loadedPayload) (payload.Target, error) {
	t, err := f.readCluster(cmd, p.Version)
	if err != nil {
		return t, err
	}
	if err := f.useFiles(&t, p.Version); err != nil {
		return t, command.InputError(err)
	}
	trustCustomGates(&t, p.Names().Gates)
	if err := f.useFlags(cmd, &t); err != nil {
		return t, err
	}
	t.ReleaseImage = cmp.Or(t.ReleaseImage, p.source.Reference)
	return t, command.NotStarted(p.Validate(t))
}

// trustCustomGates takes an install config's gates as the cluster's own, so that
// only near misses are refused: it may name Kubernetes gates that no payload lists.
func trustCustomGates(t *payload.Target, listed []string) {
	for gate, enabled := range t.FeatureGates {
		if t.FeatureSet == payload.CustomFeatureSet && listed != nil && !suggest.IsTypo(gate, listed) {
			if t.ReportedGates == nil {
				t.ReportedGates = map[string]bool{}
			}
			t.ReportedGates[gate] = enabled
		}
	}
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

func (f *targetFlags) useFiles(t *payload.Target, version string) error {
	if f.installConfigFile != "" {
		in, err := os.Open(f.installConfigFile)
		if err != nil {
			return err
		}
		defer in.Close()
		if err := t.UseInstallConfig(f.installConfigFile, in); err != nil {
			return err
		}
	}
	if f.featureGateFile != "" {
		m, err := readObject(f.featureGateFile, "FeatureGate")
		if err != nil {
			return err
		}
		if err := t.UseFeatureGate(m, version); err != nil {
			return err
		}
	}
	if f.clusterVersionFile != "" {
		m, err := readObject(f.clusterVersionFile, "ClusterVersion")
		if err != nil {
			return err
		}
		f.clusterVersion = m
		return t.UseClusterVersion(m)
	}
	return nil
}

func (f *targetFlags) useFlags(cmd *cobra.Command, t *payload.Target) error {
	given := f.given
	t.Profile = cmp.Or(given.Profile, t.Profile)
	t.Hosted, t.Platform = given.Hosted, cmp.Or(given.Platform, t.Platform)
	t.ReleaseImage, t.MajorVersion = given.ReleaseImage, given.MajorVersion
	if given.ExcludeID != "" || cmd.Flags().Changed("exclude-id") {
		t.ExcludeID = given.ExcludeID
	}
	if given.FeatureSet != "" && given.FeatureSet != t.FeatureSet {
		// The gates that a file gave were those of another set.
		t.FeatureSet, t.ReportedGates, t.FeatureGates = given.FeatureSet, nil, nil
	}
	if given.BaselineCapabilities != "" {
		t.BaselineCapabilities, t.ImplicitCapabilities = given.BaselineCapabilities, nil
	}
	if cmd.Flags().Changed("capabilities") {
		t.Capabilities, t.ImplicitCapabilities = nil, nil
		for _, name := range given.Capabilities {
			t.Capabilities = append(t.Capabilities, strings.TrimSpace(name))
		}
	}
	gates := map[string]bool{}
	maps.Copy(gates, t.FeatureGates)
	for _, item := range f.gates {
		name, value, _ := strings.Cut(item, "=")
		enabled, err := strconv.ParseBool(value)
		if err != nil || name == "" {
			return command.Usagef("--feature-gate %q is not NAME=true or NAME=false", item)
		}
		gates[name] = enabled
	}
	t.FeatureGates = gates
	return nil
}

// readObject returns the one object of the given kind in the file at path.
func readObject(path, kind string) (*manifest.Manifest, error) {
	in, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	file, err := manifest.Read(path, in)
	if err != nil {
		return nil, err
	}
	var found *manifest.Manifest
	for _, m := range file.Manifests {
		if m.ID.Kind != kind {
			continue
		}
		if found != nil {
			return nil, diag.Errorf(m.Pos, "a second %s starts here; the file must hold only one", kind)
		}
		found = m
	}
	if found == nil {
		if len(file.Manifests) > 0 {
			return nil, diag.Errorf(file.Manifests[0].Pos, "the kind is %q, and the file holds no %s", file.Manifests[0].ID.Kind, kind)
		}
		return nil, diag.Errorf(diag.Pos{File: path}, "the file is empty; it should hold a %s", kind)
	}
	return found, spelling.OfKind[kind].Check(found)
}
