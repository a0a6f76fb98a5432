package extension

import (
	"context"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const (
	olmFinalizers = "olm.operatorframework.io/"
	finalizer     = olmFinalizers + "purser-uninstall"
)

var errEdited = errors.New("the object has changed")

// addFinalizer adds the finalizer, so that o is not removed before it is uninstalled.
func (k kube) addFinalizer(ctx context.Context, o client.Object) error {
	if controllerutil.ContainsFinalizer(o, finalizer) {
		return nil
	}
	return k.setFinalizers(ctx, o, append(slices.Clone(o.GetFinalizers()), finalizer))
}

// removeFinalizers removes our finalizer and those of OLMv1, whose controllers are not there to do it.
func (k kube) removeFinalizers(ctx context.Context, o client.Object) error {
	others := slices.DeleteFunc(slices.Clone(o.GetFinalizers()), func(f string) bool { return strings.HasPrefix(f, olmFinalizers) })
	if len(others) == len(o.GetFinalizers()) {
		return nil
	}
	return k.setFinalizers(ctx, o, others)
}

// setFinalizers leaves o as it is, and fails with errEdited if the server has a newer one.
func (k kube) setFinalizers(ctx context.Context, o client.Object, finalizers []string) error {
	edited := o.DeepCopyObject().(client.Object)
	edited.SetFinalizers(finalizers)
	err := k.client.Patch(ctx, edited, client.MergeFromWithOptions(o, client.MergeFromWithOptimisticLock{}))
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return errEdited
	}
	return err
}
