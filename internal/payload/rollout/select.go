package rollout

import (
	"cmp"
	"context"
	"slices"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/payload/annotation"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// Select selects for a target on the live cluster, which has the last word on
// three things whatever the target says: its ClusterVersion's overrides hold, a
// capability that it runs stays enabled, and an external control plane gets nothing
// that HyperShift removes. It also returns the capabilities that are enabled only
// because they run.
func Select(ctx context.Context, engine *apply.Engine, p *payload.Payload, target payload.Target) (*payload.Selection, []string, error) {
	asked := p.Resolve(target).Capabilities()
	if err := addClusterState(ctx, engine, &target); err != nil {
		return nil, nil, err
	}
	selection, err := p.Select(target)
	if err != nil {
		return nil, nil, err
	}
	running, err := runningCapabilities(ctx, engine, selection)
	if err != nil {
		return nil, nil, err
	}
	if len(running) > 0 {
		target.ImplicitCapabilities = slices.Concat(target.ImplicitCapabilities, running)
		if selection, err = p.Select(target); err != nil {
			return nil, nil, err
		}
	}
	implicit := slices.DeleteFunc(selection.Cluster.Capabilities(), func(name string) bool { return slices.Contains(asked, name) })
	return selection, implicit, nil
}

func addClusterState(ctx context.Context, engine *apply.Engine, target *payload.Target) error {
	var reported payload.Target
	err := readSettings(ctx, engine, setting{clusterVersionRef, reported.UseClusterVersion}, topology(&reported))
	target.ExternalControlPlane = target.ExternalControlPlane || reported.ExternalControlPlane
	target.Platform = cmp.Or(target.Platform, reported.Platform)
	target.ImplicitCapabilities = slices.Concat(target.ImplicitCapabilities, reported.ImplicitCapabilities)
	target.Overrides = slices.Concat(reported.Overrides, target.Overrides)
	return err
}

// runningCapabilities returns those named by the manifests that capabilities
// alone exclude, and whose objects an earlier payload has put on the cluster.
// The CVO learns that from the earlier payload and notes it in its status; we
// have neither, so the objects themselves are the record.
func runningCapabilities(ctx context.Context, engine *apply.Engine, s *payload.Selection) ([]string, error) {
	included := map[manifest.ID]bool{}
	for _, m := range s.Included {
		included[m.ID] = true
	}
	var running []string
	for _, m := range s.All {
		names := s.Cluster.Implicit(m, running)
		if len(names) == 0 || included[m.ID] || m.Deletes() {
			continue
		}
		live, err := lookUp(ctx, engine, refOf(m))
		if err != nil {
			return nil, err
		}
		// The annotation tells a payload's object from an unrelated one of the same name.
		if live != nil && live.GetAnnotations()[annotation.ProfilePrefix+s.Cluster.Target.Profile] == "true" {
			running = append(running, names...)
		}
	}
	return running, nil
}
