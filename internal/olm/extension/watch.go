package extension

import (
	"context"
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/purser/purser/internal/apply"
)

// watches tells the extension controller when an installed object is changed or deleted.
// A kind is watched from its first use, because most clusters lack some.
type watches struct {
	cache      cache.Cache
	controller controller.Controller

	mu      sync.Mutex
	watched map[schema.GroupKind]bool
}

type installedObject = *metav1.PartialObjectMetadata

func newWatches(mgr manager.Manager, c controller.Controller) (*watches, error) {
	installed, err := cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient:           mgr.GetHTTPClient(),
		Scheme:               mgr.GetScheme(),
		Mapper:               mgr.GetRESTMapper(),
		DefaultLabelSelector: labels.SelectorFromSet(labels.Set{ownerKindLabel: ownerKind}),
		DefaultTransform:     cache.TransformStripManagedFields(),
	})
	if err != nil {
		return nil, err
	}
	return &watches{cache: installed, controller: c, watched: map[schema.GroupKind]bool{}}, mgr.Add(installed)
}

// isWatchable is false for a bundle's own kinds: a watch cannot be ended, and would fail forever once they are uninstalled.
func isWatchable(o apply.Object) bool {
	kind := o.Desired.GroupVersionKind().GroupKind()
	return slices.ContainsFunc(usualKinds(), func(k schema.GroupVersionKind) bool { return k.GroupKind() == kind })
}

func (w *watches) cover(objects []apply.Object) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, o := range objects {
		gvk := o.Desired.GroupVersionKind()
		if !isWatchable(o) || w.watched[gvk.GroupKind()] {
			continue
		}
		kind := &metav1.PartialObjectMetadata{}
		kind.SetGroupVersionKind(gvk)
		err := w.controller.Watch(source.Kind(w.cache, kind, handler.TypedEnqueueRequestsFromMapFunc(ownerOf),
			predicate.TypedFuncs[installedObject]{UpdateFunc: mayHaveDrifted}))
		if err != nil {
			return err
		}
		w.watched[gvk.GroupKind()] = true
	}
	return nil
}

func ownerOf(_ context.Context, o installedObject) []reconcile.Request {
	var request reconcile.Request
	if owner := metav1.GetControllerOf(o); owner != nil && owner.Kind == ownerKind {
		request.Name = owner.Name
		return []reconcile.Request{request}
	}
	return nil
}

// mayHaveDrifted ignores a change of status, for the kinds whose generation shows that.
func mayHaveDrifted(e event.TypedUpdateEvent[installedObject]) bool {
	before, after := e.ObjectOld, e.ObjectNew
	return after.Generation == 0 || after.Generation != before.Generation || len(after.OwnerReferences) != len(before.OwnerReferences) ||
		!maps.Equal(after.Labels, before.Labels) || !maps.Equal(after.Annotations, before.Annotations)
}
