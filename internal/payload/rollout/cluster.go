// Package rollout puts a release payload on a cluster.
//
// [NewBootstrap] prepares a hosted cluster for its Cluster Version Operator
// (CVO). A [Work] does the CVO's own work: it applies a selection by run
// levels, once, until it is done, or forever. [ReadTarget] describes a live
// cluster for selection.
package rollout

import (
	"bytes"
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/payload/cvo"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

const (
	configV1     = "config.openshift.io/v1"
	cvoName      = "cluster-version-operator"
	cvoNamespace = "openshift-cluster-version"
)

var (
	clusterVersionRef = apply.Ref{APIVersion: configV1, Kind: "ClusterVersion", Name: "version"}
	cvoDeploymentRef  = apply.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: cvoNamespace, Name: cvoName}
)

// configRef names one of the cluster's singleton configurations.
func configRef(kind string) apply.Ref {
	return apply.Ref{APIVersion: configV1, Kind: kind, Name: "cluster"}
}

// lookUp returns a live object, or nil if it or its kind does not exist.
func lookUp(ctx context.Context, engine *apply.Engine, ref apply.Ref) (*unstructured.Unstructured, error) {
	live, err := engine.Get(ctx, ref)
	if apply.IsNotServed(err) {
		return nil, nil
	}
	return live, err
}

// lookUpAs is lookUp into a Go type. An absent object gives the zero value.
func lookUpAs[T any](ctx context.Context, engine *apply.Engine, ref apply.Ref) (object T, err error) {
	live, err := lookUp(ctx, engine, ref)
	if err != nil || live == nil {
		return object, err
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &object); err != nil {
		return object, fmt.Errorf("read %s: %w", ref, err)
	}
	return object, nil
}

// ReadTarget describes a live cluster for a payload of the given version. What
// the cluster does not say stays empty.
func ReadTarget(ctx context.Context, engine *apply.Engine, version string) (payload.Target, error) {
	var t payload.Target
	err := readSettings(ctx, engine,
		setting{configRef("FeatureGate"), func(m *manifest.Manifest) error { return t.UseFeatureGate(m, version) }},
		setting{clusterVersionRef, t.UseClusterVersion},
		topology(&t),
		setting{cvoDeploymentRef, func(m *manifest.Manifest) error { return useEnvironment(&t, m) }},
	)
	return t, err
}

// setting is an object that says something about the cluster, and what to do with it if it exists.
type setting struct {
	ref apply.Ref
	use func(*manifest.Manifest) error
}

func readSettings(ctx context.Context, engine *apply.Engine, settings ...setting) error {
	for _, source := range settings {
		live, err := lookUp(ctx, engine, source.ref)
		if err != nil {
			return err
		}
		if live == nil {
			continue
		}
		m, err := asManifest(live)
		if err == nil {
			err = source.use(m)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// topology recognizes a hosted cluster, whose CVO runs elsewhere.
func topology(t *payload.Target) setting {
	return setting{configRef("Infrastructure"), func(infrastructure *manifest.Manifest) error {
		var object struct {
			Status struct {
				Topology string `json:"controlPlaneTopology"`
				Platform struct {
					Type string `json:"type"`
				} `json:"platformStatus"`
			} `json:"status"`
		}
		err := infrastructure.Decode(&object)
		if object.Status.Topology == "External" {
			t.Profile, t.ExternalControlPlane = payload.HostedProfile, true
			if platform := object.Status.Platform.Type; cvo.IsIBM(platform) {
				t.Platform = platform
			}
		}
		return err
	}}
}

// useEnvironment takes the profile and the exclude identifier that the cluster's CVO runs with.
func useEnvironment(t *payload.Target, operator *manifest.Manifest) error {
	var deployment appsv1.Deployment
	err := operator.Decode(&deployment)
	for _, container := range deployment.Spec.Template.Spec.Containers {
		for _, env := range container.Env {
			switch env.Name {
			case "CLUSTER_PROFILE":
				t.Profile = env.Value
			case "EXCLUDE_MANIFESTS":
				t.ExcludeID = env.Value
			}
		}
	}
	return err
}

func asManifest(live *unstructured.Unstructured) (*manifest.Manifest, error) {
	data, err := live.MarshalJSON()
	if err != nil {
		return nil, err
	}
	file, err := manifest.Read("the cluster's "+apply.RefOf(live).String(), bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return file.Manifests[0], nil
}

// asWritten returns a manifest's object with no field added or dropped.
func asWritten(m *manifest.Manifest) (*unstructured.Unstructured, error) {
	u := &unstructured.Unstructured{}
	if err := kjson.Unmarshal(m.JSON(), &u.Object); err != nil {
		return nil, fmt.Errorf("%s: %w", m.Pos, err)
	}
	return u, nil
}

func refOf(m *payload.Manifest) apply.Ref {
	return apply.Ref{APIVersion: m.APIVersion, Kind: m.ID.Kind, Namespace: m.ID.Namespace, Name: m.ID.Name}
}

// skipped is the result for a manifest that is not applied.
func skipped(m *payload.Manifest, reason string) apply.Result {
	return apply.Result{Ref: refOf(m), Source: m.Pos.String(), Action: apply.Skipped, Reason: reason}
}
