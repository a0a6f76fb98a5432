package extension

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	olmv1 "github.com/purser/purser/api/v1"
	"github.com/purser/purser/catalog"
	"github.com/purser/purser/image"
)

// catalogReconciler keeps the index in step with the ClusterCatalogs and their images.
type catalogReconciler struct {
	kube
	index *index
	opts  Options
}

// edited passes what a person does to an object, and not our own writes to its status.
func edited() builder.Predicates {
	return builder.WithPredicates(predicate.Or(
		predicate.GenerationChangedPredicate{}, predicate.LabelChangedPredicate{}, predicate.AnnotationChangedPredicate{},
	))
}

func addCatalogController(mgr manager.Manager, index *index, opts Options) error {
	return builder.ControllerManagedBy(mgr).
		For(&olmv1.ClusterCatalog{}, edited()).
		WithOptions(opts.controllerOptions(4, 30*time.Minute)).
		Complete(&catalogReconciler{newKube(mgr), index, opts})
}

func (r *catalogReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	c := &olmv1.ClusterCatalog{}
	switch err := r.get(ctx, req, c); {
	case client.IgnoreNotFound(err) != nil:
		return reconcile.Result{}, err
	case err != nil || c.DeletionTimestamp != nil:
		r.index.set(req.Name, indexed{})
		return reconcile.Result{}, r.removeFinalizers(ctx, c)
	}
	if value := labelValue(c.Name); c.Labels[olmv1.MetadataNameLabel] != value {
		before := c.DeepCopy()
		metav1.SetMetaDataLabel(&c.ObjectMeta, olmv1.MetadataNameLabel, value)
		if err := r.client.Patch(ctx, c, client.MergeFrom(before)); err != nil {
			return reconcile.Result{}, err
		}
	}
	before := c.DeepCopy()
	result, err := r.refresh(ctx, c)
	err = errors.Join(err, r.patchStatus(ctx, before, c))
	if err != nil {
		return reconcile.Result{}, err
	}
	return result, nil
}

// refresh brings the index up to date with c's image, and c's status with the index.
func (r *catalogReconciler) refresh(ctx context.Context, c *olmv1.ClusterCatalog) (result reconcile.Result, err error) {
	status := conditions{&c.Status.Conditions, c.Generation}
	if c.Spec.AvailabilityMode == olmv1.AvailabilityModeUnavailable {
		r.index.set(c.Name, indexed{})
		c.Status = olmv1.ClusterCatalogStatus{Conditions: c.Status.Conditions}
		status.set(olmv1.TypeServing, metav1.ConditionFalse, olmv1.ReasonUserSpecifiedUnavailable,
			"The catalog's availabilityMode is Unavailable")
		status.progress(nil)
		return result, nil
	}

	c.Status.URLs = nil // OLMv1's catalogd may have left one
	state := r.index.get(c)
	state.uid, state.generation = c.UID, c.Generation
	pinned, found, err := r.fetch(ctx, c.Spec.Source.Image.Ref)
	switch {
	case err != nil:
		status.progress(err)
	case found.err != nil:
		state.rejected = found
		status.progress(blocked(found.err))
	default:
		state.serving, state.rejected = found, nil
		status.progress(nil)
		if was := c.Status.ResolvedSource; was == nil || was.Image.Ref != pinned {
			c.Status.ResolvedSource = &olmv1.ResolvedCatalogSource{Type: olmv1.SourceTypeImage,
				Image: &olmv1.ResolvedImageSource{Ref: pinned}}
			c.Status.LastUnpacked = new(metav1.Now())
		}
	}
	r.index.set(c.Name, state)

	if state.serving != nil {
		status.set(olmv1.TypeServing, metav1.ConditionTrue, olmv1.ReasonAvailable,
			"Extensions are resolved from the content of resolvedSource")
	} else {
		c.Status = olmv1.ClusterCatalogStatus{Conditions: c.Status.Conditions}
		status.set(olmv1.TypeServing, metav1.ConditionFalse, olmv1.ReasonUnavailable, "No content is loaded")
	}
	if minutes := c.Spec.Source.Image.PollIntervalMinutes; minutes != nil {
		const year = 365 * 24 * 60 // more could overflow
		result.RequeueAfter = time.Duration(min(*minutes, year)) * r.opts.minute
	}
	return result, err
}

// fetch returns the digest that ref names now, and its content. The error may be temporary; found.err is permanent.
func (r *catalogReconciler) fetch(ctx context.Context, ref string) (pinned string, found *content, err error) {
	pinned, err = r.opts.pin(ctx, ref)
	if err != nil {
		return "", nil, err
	}
	found, err = r.index.content(digestOf(pinned), func() (*content, error) {
		loaded := &content{digest: digestOf(pinned)}
		// Pulling by digest would ask other mirrors than those that have just served the tag.
		img, err := r.opts.pull(ctx, ref, image.Catalog)
		if isContentError(err) {
			loaded.err = err
			return loaded, nil
		}
		if err != nil {
			return nil, err
		}
		defer img.Close()
		if img.Digest != loaded.digest {
			return nil, fmt.Errorf("%s was pushed again while it was being pulled", ref)
		}
		catalogLoads().Inc()
		loaded.catalog, err = catalog.Load(img.FS)
		if err != nil {
			loaded.err = fmt.Errorf("read the catalog %s: %w", pinned, err)
		}
		log.FromContext(ctx).Info("indexed a catalog", "image", pinned, "readable", err == nil)
		return loaded, nil
	})
	return pinned, found, err
}

func isContentError(err error) bool {
	return errors.Is(err, image.ErrContent)
}
