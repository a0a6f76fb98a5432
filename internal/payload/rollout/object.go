package rollout

import (
	"context"
	"errors"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/payload/annotation"
)

// clusterConfig has the cluster's settings that go into the objects of a pass.
// Each is the zero value on a cluster that lacks it.
type clusterConfig struct {
	version        configv1.ClusterVersion
	proxy          configv1.Proxy
	apiServer      configv1.APIServer
	infrastructure configv1.Infrastructure
}

func readClusterConfig(ctx context.Context, engine *apply.Engine) (s *clusterConfig, err error) {
	s = &clusterConfig{}
	if s.version, err = lookUpAs[configv1.ClusterVersion](ctx, engine, clusterVersionRef); err != nil {
		return nil, err
	}
	if s.proxy, err = lookUpAs[configv1.Proxy](ctx, engine, configRef("Proxy")); err != nil {
		return nil, err
	}
	if s.apiServer, err = lookUpAs[configv1.APIServer](ctx, engine, configRef("APIServer")); err != nil {
		return nil, err
	}
	s.infrastructure, err = lookUpAs[configv1.Infrastructure](ctx, engine, configRef("Infrastructure"))
	return s, err
}

// object returns what the engine is to do for t on this cluster.
func (p *pass) object(t *task) apply.Object {
	o := t.bare()
	aggregated := t.ID.Kind == "ClusterRole" && t.desired.Object["aggregationRule"] != nil
	ref := apply.RefOf(t.desired)
	o.Takeover = &apply.Takeover{
		From: isPredecessor,
		Field: func(path []string) bool {
			return t.kind.Owns(path) && (!aggregated || path[0] != "rules") && !isCVOReplicas(ref, path)
		},
	}
	o.Adjust = func(desired, live *unstructured.Unstructured) error {
		if aggregated {
			delete(desired.Object, "rules")
		}
		if injectsCA(desired) || live != nil && injectsCA(live) {
			dropCABundles(desired)
		}
		p.cluster.own(desired, live, !t.CreateOnly())
		err := errors.Join(p.cluster.injectProxy(desired), p.cluster.adaptCVO(desired, live))
		if p.Version.ReadsGates() {
			err = errors.Join(err, p.cluster.injectTLS(desired, live))
		}
		if live != nil {
			t.kind.KeepUnwritten(desired.Object, live.Object)
		}
		return err
	}
	return o
}

// isPredecessor picks the managers that wrote an object from an earlier
// manifest: the CVO, and whoever created or applied it before we did. What
// kubectl writes once the object is ours is an addition.
func isPredecessor(w apply.Writer) bool {
	switch w.Name {
	case cvoName, "before-first-apply":
		return true
	case "kubectl", "kubectl-client-side-apply", "kubectl-create", "kubectl-replace":
		return w.BeforeUs
	}
	return w.BeforeUs && slices.ContainsFunc(w.Annotations, func(key string) bool { return strings.HasPrefix(key, annotation.ProfilePrefix) })
}

func injectsCA(u *unstructured.Unstructured) bool {
	return u.GetAnnotations()["service.beta.openshift.io/inject-cabundle"] == "true"
}

// dropCABundles leaves to the injector what a manifest may have a placeholder for.
func dropCABundles(u *unstructured.Unstructured) {
	unstructured.RemoveNestedField(u.Object, "data", "service-ca.crt")
	unstructured.RemoveNestedField(u.Object, "spec", "caBundle")
	unstructured.RemoveNestedField(u.Object, "spec", "conversion", "webhook", "clientConfig", "caBundle")
	for _, webhook := range itemsAt(u.Object, "webhooks") {
		unstructured.RemoveNestedField(webhook, "clientConfig", "caBundle")
	}
}

// itemsAt returns the objects in the list at path, to be edited in place.
func itemsAt(object map[string]any, path ...string) []map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	list, _ := value.([]any)
	var items []map[string]any
	for _, item := range list {
		if item, ok := item.(map[string]any); ok {
			items = append(items, item)
		}
	}
	return items
}

// own makes the ClusterVersion the owner, unless the manifest names another.
func (s *clusterConfig) own(desired, live *unstructured.Unstructured, controller bool) {
	isVersion := func(o metav1.OwnerReference) bool { return o.Kind == clusterVersionRef.Kind }
	if others := slices.DeleteFunc(desired.GetOwnerReferences(), isVersion); len(others) > 0 {
		desired.SetOwnerReferences(others)
		return
	}
	// An object that owned itself would never be collected.
	if s.version.UID == "" || desired.GetKind() == clusterVersionRef.Kind {
		desired.SetOwnerReferences(nil)
		return
	}
	owner := metav1.OwnerReference{APIVersion: configV1, Kind: clusterVersionRef.Kind, Name: s.version.Name, UID: s.version.UID}
	if live != nil { // the server allows only one controller
		current := metav1.GetControllerOf(live)
		controller = controller && (current == nil || current.UID == owner.UID)
	}
	if controller {
		owner.Controller = &controller
	}
	desired.SetOwnerReferences([]metav1.OwnerReference{owner})
}

// isCVOReplicas picks the field that stops the CVO. We never apply it, so
// taking it over would remove it, and the server's default would start the CVO.
func isCVOReplicas(ref apply.Ref, path []string) bool {
	return ref == cvoDeploymentRef && len(path) == 2 && path[0] == "spec" && path[1] == "replicas"
}
