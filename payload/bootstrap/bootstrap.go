// Package bootstrap gives a hosted cluster what its Cluster Version Operator
// (CVO) needs to start: the CVO's own manifests from the manifests/ directory
// of a release, the two configuration namespaces and the ClusterVersion.
//
// [Plan] reports what would be written, and [Run] writes it. A second run
// writes nothing, and a run that is interrupted is finished by the next.
package bootstrap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"k8s.io/client-go/rest"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/payload/cvo"
	"github.com/purser/purser/internal/payload/rollout"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// ErrNoReleaseImage is wrapped by the error for a manifest whose template uses
// the release image although [payload.Target.ReleaseImage] is empty.
var ErrNoReleaseImage = rollout.ErrNoReleaseImage

// Options describe the hosted cluster. The zero value is one with the Default
// feature set, whose ClusterVersion is created with a new ID or left as it is.
type Options struct {
	// Target selects the manifests. Here an empty profile means [payload.HostedProfile],
	// and an empty exclude ID [payload.HostedExcludeID]. Where it has no capabilities
	// or no overrides, those of the ClusterVersion below apply.
	Target payload.Target
	// NoExcludeID also applies the manifests that opt out of hosted clusters.
	NoExcludeID bool

	// ClusterVersion, if set, has the spec, labels and annotations to apply.
	// [manifest.FromObject] makes one from an object in memory.
	ClusterVersion *manifest.Manifest
	// ClusterID, BaselineCapabilities and Capabilities (the additional ones), if set, are
	// written to the ClusterVersion's spec and win over it. Empty Capabilities that are
	// not nil mean none. A cluster that already has another ID is refused.
	ClusterID, BaselineCapabilities string
	Capabilities                    []string

	// Payload, if set, is the release already loaded, which saves loading it again.
	Payload *payload.Payload
	// Waiting, if set, is told what is about to be retried and why, one call at a time.
	Waiting func(what string, cause error)
}

// Plan reports what [Run] would do, by server-side dry runs, and writes nothing.
// With a nil config it asks no server, and every object is [Selected].
func Plan(ctx context.Context, config *rest.Config, release fs.FS, options Options) (*Report, error) {
	return bootstrap(ctx, config, release, options, false)
}

// Run bootstraps the cluster from the files at the root of a release image. It
// waits for an API server that is still starting and retries transient errors,
// so ctx should have a deadline. Nothing is written if a dry run is refused.
//
// The report is nil only if the work could not be started. Otherwise the error is
// nil if and only if every object is done, and wraps the cause of each failure.
func Run(ctx context.Context, config *rest.Config, release fs.FS, options Options) (*Report, error) {
	if config == nil {
		return nil, errors.New("no cluster is given")
	}
	return bootstrap(ctx, config, release, options, true)
}

func bootstrap(ctx context.Context, config *rest.Config, release fs.FS, options Options, write bool) (*Report, error) {
	work, err := options.prepare(release)
	if err != nil {
		return nil, err
	}
	missing := rollout.RequireReleaseImage(work.Manifests)
	if config == nil {
		report := newReport(work, apply.Untried(work.Objects))
		report.MissingReleaseImage = missing
		return report, nil
	}
	if missing != nil {
		return nil, missing
	}
	engine, err := rollout.AwaitCluster(ctx, config, options.Waiting)
	if err != nil {
		return nil, err
	}
	plan := engine.Plan(ctx, work.Objects)
	results := plan.Results
	if write {
		results, _ = engine.Execute(ctx, plan) // its error is that of the results
	}
	return newReport(work, results), results.Err()
}

func (o Options) prepare(release fs.FS) (*rollout.Bootstrap, error) {
	if release == nil {
		return nil, errors.New("no release is given")
	}
	if err := rollout.ValidateClusterID(o.ClusterID); err != nil {
		return nil, fmt.Errorf("the cluster ID %w", err)
	}
	target, err := o.target()
	if err == nil && o.Payload == nil {
		o.Payload, err = payload.Load(release, payload.Options{OwnOnly: true})
	}
	if err != nil {
		return nil, err
	}
	selection, err := o.Payload.Select(target)
	if err != nil {
		return nil, err
	}
	return rollout.NewBootstrap(release, selection, cvo.Of(o.Payload.ReleaseVersion), rollout.ClusterVersion{
		File: o.ClusterVersion, ClusterID: o.ClusterID, BaselineCapabilities: o.BaselineCapabilities, Capabilities: o.Capabilities,
	})
}

func (o Options) target() (payload.Target, error) {
	t := o.Target
	t.Profile = cmp.Or(t.Profile, payload.HostedProfile)
	if !o.NoExcludeID {
		t.ExcludeID = cmp.Or(t.ExcludeID, payload.HostedExcludeID)
	}
	var stated payload.Target
	if o.ClusterVersion != nil {
		if err := stated.UseClusterVersion(o.ClusterVersion); err != nil {
			return t, err
		}
	}
	if o.Capabilities != nil {
		stated.Capabilities = o.Capabilities
	}
	if t.BaselineCapabilities == "" && t.Capabilities == nil {
		t.BaselineCapabilities = cmp.Or(o.BaselineCapabilities, stated.BaselineCapabilities)
		t.Capabilities = stated.Capabilities
		if t.ImplicitCapabilities == nil && o.BaselineCapabilities == "" && o.Capabilities == nil {
			t.ImplicitCapabilities = stated.ImplicitCapabilities
		}
	}
	if t.Overrides == nil {
		t.Overrides = stated.Overrides
	}
	return t, nil
}
