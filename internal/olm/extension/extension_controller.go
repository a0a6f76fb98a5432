package extension

import (
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	olmv1 "github.com/purser/purser/api/v1"
	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/olm/request"
)

const noBundle = "No bundle installed"

// unwatchedInterval is how often an extension is checked that has objects of kinds that are not watched.
const unwatchedInterval = time.Minute

var again = reconcile.Result{RequeueAfter: time.Millisecond}

// extensionReconciler resolves each ClusterExtension and installs the result, one hop a pass.
type extensionReconciler struct {
	kube
	index   *index
	engine  *apply.Engine
	events  events.EventRecorder
	watches *watches
	opts    Options

	bundles sync.Map // an extension's name to its last pulledBundle
}

func addExtensionController(mgr manager.Manager, index *index, engine *apply.Engine, opts Options) error {
	r := &extensionReconciler{kube: newKube(mgr), index: index, engine: engine, events: mgr.GetEventRecorder(name), opts: opts}
	c, err := builder.ControllerManagedBy(mgr).
		For(&olmv1.ClusterExtension{}, edited()).
		Watches(&olmv1.ClusterCatalog{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []reconcile.Request {
			return r.all(ctx, struct{}{})
		}), edited()).
		WatchesRawSource(source.Channel(index.changed, handler.TypedEnqueueRequestsFromMapFunc(r.all))).
		WithOptions(opts.controllerOptions(8, 5*time.Minute)).
		Build(r)
	if err == nil {
		r.watches, err = newWatches(mgr, c)
	}
	return err
}

func (r *extensionReconciler) all(ctx context.Context, _ struct{}) []reconcile.Request {
	var list olmv1.ClusterExtensionList
	if err := r.client.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "list the extensions")
	}
	requests := make([]reconcile.Request, len(list.Items))
	for i := range list.Items {
		requests[i].Name = list.Items[i].Name
	}
	return requests
}

// pass is one reconcile of one extension.
type pass struct {
	*extensionReconciler
	ext    *olmv1.ClusterExtension
	saved  *olmv1.ClusterExtension // as the server has it
	status conditions
	// unwatched reports an installed object whose deletion no watch would report.
	unwatched bool
}

func (r *extensionReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	ext := &olmv1.ClusterExtension{}
	if err := r.get(ctx, req, ext); apierrors.IsNotFound(err) {
		r.bundles.Delete(req.Name)
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	p := &pass{extensionReconciler: r, ext: ext, saved: ext.DeepCopy()}
	p.status = conditions{&ext.Status.Conditions, ext.Generation}
	work := p.install
	if ext.DeletionTimestamp != nil {
		work = p.uninstall
	}
	result, err := work(ctx)
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return reconcile.Result{}, nil // shutting down is not a failure
	case errors.Is(err, errLoading) && len(p.saved.Status.Conditions) > 0:
		return reconcile.Result{}, nil // nor is starting up
	case errors.Is(err, errEdited):
		return again, nil
	case err != nil:
		p.fail(ctx, err)
	}
	if err := p.save(ctx); err != nil {
		return reconcile.Result{}, err
	}
	if needsEdit(err) {
		err = nil
	}
	return result, err
}

// needsEdit reports whether retrying is pointless until a watch reports a change.
func needsEdit(err error) bool {
	_, permanent := errors.AsType[*permanentError](err)
	_, unresolved := errors.AsType[*catalog.ResolveError](err)
	return permanent || unresolved || errors.Is(err, errLoading)
}

func (p *pass) save(ctx context.Context) error {
	err := p.patchStatus(ctx, p.saved, p.ext)
	if err == nil {
		p.saved = p.ext.DeepCopy()
	}
	return err
}

// install makes one hop toward what the spec asks for, or else reverts drift.
func (p *pass) install(ctx context.Context) (result reconcile.Result, err error) {
	var pkg *catalog.Package
	defer func() { setDeprecations(p.ext, pkg) }()

	req, err := request.FromExtension(p.ext, p.opts.Gates)
	if err != nil {
		return result, misconfigured(err)
	}
	sources, err := p.sources(ctx, p.ext)
	if err != nil {
		return result, p.repairDespite(ctx, req.Installed, err)
	}
	pkg = packageFrom(sources, "", req.Package)
	if err := request.Validate(req); err != nil {
		return result, misconfigured(err)
	}
	resolved, err := catalog.Resolve(req, sources...)
	if err != nil {
		return result, p.repairDespite(ctx, req.Installed, err)
	}
	pkg = packageFrom(sources, resolved.Source, req.Package)

	next := resolved.Next
	if next == req.Installed { // no catalog has it any more
		next, err = p.withInstalledImage(*next)
		if err != nil {
			return result, err
		}
	}
	if err := p.rollOut(ctx, next); err != nil {
		return result, err
	}
	if len(resolved.Path) > 1 || resolved.Blocked != nil {
		p.status.set(olmv1.TypeProgressing, metav1.ConditionTrue, olmv1.ReasonRollingOut, "Upgrading from bundle "+resolved.Next.Name)
		return again, nil
	}
	p.status.progress(nil)
	if p.unwatched {
		result.RequeueAfter = unwatchedInterval
	}
	return result, nil
}

// fail records err, and emits an Event if it is new.
func (p *pass) fail(ctx context.Context, err error) {
	p.keepInstalled()
	was := p.status.current(olmv1.TypeProgressing)
	p.status.progress(err)
	if p.status.current(olmv1.TypeProgressing).Message == was.Message || errors.Is(err, errLoading) {
		return
	}
	reason := p.status.current(olmv1.TypeProgressing).Reason
	if unresolved, ok := errors.AsType[*catalog.ResolveError](err); ok {
		reason = string(unresolved.Failure)
	}
	p.recordEvent(ctx, corev1.EventTypeWarning, reason, err.Error())
}

func (p *pass) recordEvent(ctx context.Context, kind, reason, message string) {
	const maxNote = 1024
	log.FromContext(ctx).Info(message, "reason", reason)
	p.events.Eventf(p.ext, nil, kind, reason, "Reconcile", "%s", truncate(message, maxNote))
}

// keepInstalled carries the Installed condition over to this generation.
func (p *pass) keepInstalled() {
	if p.ext.Status.Install == nil {
		p.status.set(olmv1.TypeInstalled, metav1.ConditionFalse, olmv1.ReasonFailed, noBundle)
	}
	for i := range p.ext.Status.Conditions {
		if c := &p.ext.Status.Conditions[i]; c.Type == olmv1.TypeInstalled {
			c.ObservedGeneration = p.ext.Generation
		}
	}
}
