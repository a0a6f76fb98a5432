package extension

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/olm/bundle/render"
)

// listByLabels returns the objects of those kinds that have this extension's labels.
func (p *pass) listByLabels(ctx context.Context, kinds []schema.GroupVersionKind) ([]unstructured.Unstructured, error) {
	found := make([][]unstructured.Unstructured, len(kinds))
	var group errgroup.Group
	for i, kind := range kinds {
		group.Go(func() (err error) {
			found[i], err = p.engine.List(ctx, kind, ownerLabels(p.ext).String())
			if apply.IsNotServed(err) {
				return nil
			}
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(found...), err
}

func usualKinds() (kinds []schema.GroupVersionKind) {
	for _, kind := range render.Kinds() {
		kinds = append(kinds, kind.GroupVersionKind)
	}
	return kinds
}

// sameNamedKinds returns the kinds that CRDs among objects define, and that a bundle may ship for having a usual kind's name.
func sameNamedKinds(objects []unstructured.Unstructured) (kinds []schema.GroupVersionKind) {
	for _, o := range objects {
		name, _, _ := unstructured.NestedString(o.Object, "spec", "names", "kind")
		if o.GetKind() != render.KindCRD || !slices.ContainsFunc(render.Kinds(), func(k render.Kind) bool { return k.Kind == name }) {
			continue
		}
		if kind, served := kindDefinedBy(&o); served {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// kindDefinedBy prefers the storage version, which can be listed without a conversion webhook.
func kindDefinedBy(live *unstructured.Unstructured) (kind schema.GroupVersionKind, served bool) {
	crd, _ := asCRD(live) // the server has validated it
	for _, version := range crd.Spec.Versions {
		if version.Served && (version.Storage || !served) {
			kind, served = schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}, true
		}
	}
	return kind, served
}

// removals returns a deletion for each object that this extension installed.
// The labels find them, but operators copy labels onto objects of their own, so the owner reference decides.
func (p *pass) removals(ctx context.Context) ([]apply.Object, error) {
	found, err := p.listByLabels(ctx, usualKinds())
	if err != nil {
		return nil, err
	}
	own, err := p.listByLabels(ctx, sameNamedKinds(found))
	if err != nil {
		return nil, err
	}
	stillOurs := func(live *unstructured.Unstructured) error {
		if !metav1.IsControlledBy(live, p.ext) {
			return apply.Skip("it is not managed by this ClusterExtension")
		}
		return nil
	}
	var removals []apply.Object
	for _, live := range slices.Concat(found, own) {
		if stillOurs(&live) == nil {
			removals = append(removals, apply.Object{Desired: &live, Delete: true, Guard: stillOurs})
		}
	}
	return removals, nil
}

// dropped returns a deletion for each installed object that is not among wanted.
func (p *pass) dropped(ctx context.Context, wanted []apply.Object) ([]apply.Object, error) {
	removals, err := p.removals(ctx)
	if err != nil {
		return nil, err
	}
	keep := map[apply.Ref]bool{}
	for _, o := range wanted {
		keep[identity(o)] = true
	}
	removals = slices.DeleteFunc(removals, func(o apply.Object) bool { return keep[identity(o)] })
	for _, o := range removals {
		if isCRD(o) && enforcesCRDSafety(p.ext) {
			if err := p.checkUnused(ctx, o.Desired); err != nil {
				return nil, err
			}
		}
	}
	return removals, nil
}

// identity has only the group for an API version.
func identity(o apply.Object) apply.Ref {
	ref := apply.RefOf(o.Desired)
	ref.APIVersion = o.Desired.GroupVersionKind().Group
	return ref
}

func isCRD(o apply.Object) bool { return o.Desired.GetKind() == render.KindCRD }

// checkUnused keeps an upgrade, which nobody may be watching, from deleting users' objects with their CRD.
func (p *pass) checkUnused(ctx context.Context, live *unstructured.Unstructured) error {
	kind, served := kindDefinedBy(live)
	if !served {
		return nil
	}
	items, err := p.engine.List(ctx, kind, "")
	items = slices.DeleteFunc(items, func(u unstructured.Unstructured) bool { return metav1.IsControlledBy(&u, p.ext) })
	if len(items) > 0 {
		return fmt.Errorf("the CRD upgrade safety check failed: the new bundle drops the CRD %s, which would delete %s and "+
			"all of its kind (%s turns it off)",
			live.GetName(), apply.RefOf(&items[0]), disableCRDSafety)
	}
	return err
}

// uninstall deletes the CRDs first, so that the operator is still there to finalize their objects.
func (p *pass) uninstall(ctx context.Context) (result reconcile.Result, err error) {
	if !controllerutil.ContainsFinalizer(p.ext, finalizer) {
		return result, p.removeFinalizers(ctx, p.saved)
	}
	var removals []apply.Object
	if !controllerutil.ContainsFinalizer(p.ext, metav1.FinalizerOrphanDependents) {
		removals, err = p.removals(ctx)
		if err != nil {
			return result, err
		}
	}
	awaited := slices.DeleteFunc(slices.Clone(removals), func(o apply.Object) bool {
		since := o.Desired.GetDeletionTimestamp()
		return !isCRD(o) || since != nil && time.Since(since.Time) > p.opts.minute
	})
	if len(awaited) > 0 {
		removals = awaited
	}
	if err := p.engine.Converge(ctx, removals).Err(); err != nil {
		return result, fmt.Errorf("uninstall: %w", err)
	}
	if len(awaited) > 0 {
		return reconcile.Result{RequeueAfter: time.Second}, nil
	}
	return result, p.removeFinalizers(ctx, p.saved)
}
