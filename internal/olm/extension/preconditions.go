package extension

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	olmv1 "github.com/purser/purser/api/v1"
	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/olm/bundle/render"
)

// NotReadyError says that the controllers cannot run on this cluster, or this machine, as it is.
type NotReadyError struct{ Err error }

func (e *NotReadyError) Error() string { return e.Err.Error() }
func (e *NotReadyError) Unwrap() error { return e.Err }

// OLMv1RunningError says that one of OLMv1's own controllers is on the cluster.
type OLMv1RunningError struct{ Deployment apply.Ref }

func (e *OLMv1RunningError) Error() string {
	return fmt.Sprintf("OLMv1 runs on this cluster (%s), and purser's controller must not run alongside it; "+
		"remove OLMv1 or scale it to zero", e.Deployment)
}

func checkCluster(ctx context.Context, engine *apply.Engine, opts Options) error {
	switch conflict, err := findOLMv1(ctx, engine); {
	case err != nil:
		return &NotReadyError{fmt.Errorf("look for OLMv1: %w", err)}
	case conflict != nil:
		return conflict
	}
	const install = "purser extension manifests --crds-only | kubectl apply --server-side -f -"
	for _, plural := range []string{"clustercatalogs", "clusterextensions"} {
		ref := apply.Ref{APIVersion: "apiextensions.k8s.io/v1", Kind: render.KindCRD, Name: plural + "." + olmv1.GroupVersion.Group}
		switch crd, err := engine.Get(ctx, ref); {
		case err != nil:
			return &NotReadyError{err}
		case crd == nil:
			return &NotReadyError{fmt.Errorf("the CRD %s is missing; run: %s", ref.Name, install)}
		case plural == "clusterextensions" && opts.Gates.BundleReleaseSupport && !hasReleaseField(crd):
			opts.Log.Info("the cluster has OLMv1's own CRD, which drops spec.source.catalog.release", "remedy", install)
		}
	}
	return nil
}

func hasReleaseField(crd *unstructured.Unstructured) bool {
	path := strings.Split("schema.openAPIV3Schema.properties.spec.properties.source.properties.catalog.properties.release", ".")
	versions, _, _ := unstructured.NestedSlice(crd.Object, "spec", "versions")
	return slices.ContainsFunc(versions, func(version any) bool {
		fields, _ := version.(map[string]any)
		_, found, _ := unstructured.NestedFieldNoCopy(fields, path...)
		return found
	})
}

// findOLMv1 looks in all namespaces, because upstream and OpenShift use different ones.
func findOLMv1(ctx context.Context, engine *apply.Engine) (*OLMv1RunningError, error) {
	deployments, err := engine.List(ctx, appsv1.SchemeGroupVersion.WithKind("Deployment"), "!"+ownerKindLabel)
	for _, d := range deployments {
		wanted, _, _ := unstructured.NestedInt64(d.Object, "spec", "replicas")
		running, _, _ := unstructured.NestedInt64(d.Object, "status", "replicas")
		isOLMv1 := slices.ContainsFunc([]string{"operator-controller", "catalogd"}, func(component string) bool {
			return d.GetName() == component+"-controller-manager" || d.GetLabels()["app.kubernetes.io/name"] == component
		})
		if isOLMv1 && wanted+running > 0 {
			return &OLMv1RunningError{apply.RefOf(&d)}, nil
		}
	}
	return nil, err
}

// watchForOLMv1 stops the controllers if OLMv1 is installed after them.
func watchForOLMv1(ctx context.Context, engine *apply.Engine, interval time.Duration) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(interval):
		}
		// A failed lookup is retried at the next interval.
		if conflict, _ := findOLMv1(ctx, engine); conflict != nil {
			return conflict
		}
	}
}
