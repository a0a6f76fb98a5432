// Package extension is the pair of controllers that replace OLMv1: one
// indexes the images of ClusterCatalogs, and the other installs and upgrades
// ClusterExtensions from them.
//
// They keep nothing that a restart would lose. What is installed is recorded in an
// extension's status, and its objects carry its labels and an owner reference.
// Start with [Run]; [Manifests] deploys it.
package extension

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	olmv1 "github.com/purser/purser/api/v1"
	"github.com/purser/purser/image"
	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/olm/bundle/render"
	"github.com/purser/purser/internal/olm/request"
)

// name is that of the controller's Deployment, ServiceAccount, lease and field manager.
const name = "purser-extension-controller"

// Options configure the controllers. The zero value listens nowhere and logs nothing.
type Options struct {
	Gates        request.Gates
	Certificates render.CertificateProvider
	Images       image.Options

	// LeaseNamespace, if set, turns leader election on.
	LeaseNamespace          string
	MetricsAddr, HealthAddr string
	Log                     logr.Logger

	// minute is the length of one minute of polling, and of every other long wait. Tests shorten it.
	minute time.Duration
}

// Run reconciles until ctx ends. It fails with a [*NotReadyError] or an
// [*apply.UnreachableError] if it cannot start.
func Run(ctx context.Context, config *rest.Config, opts Options) error {
	opts.minute = cmp.Or(opts.minute, time.Minute)
	// A failure is better shown in status, and tried again from there, than waited out.
	engine, err := apply.New(config, apply.Options{FieldManager: name, Attempts: 8})
	if err != nil {
		return err
	}
	if err := engine.Ping(ctx); err != nil {
		return err
	}
	if err := checkCluster(ctx, engine, opts); err != nil {
		return err
	}
	mgr, err := newManager(config, opts)
	if err != nil {
		return &NotReadyError{err}
	}
	index := newIndex()
	err = errors.Join(
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("ping", healthz.Ping),
		mgr.Add(manager.RunnableFunc(func(ctx context.Context) error { return watchForOLMv1(ctx, engine, opts.minute) })),
		addCatalogController(mgr, index, opts),
		addExtensionController(mgr, index, engine, opts),
	)
	if err != nil {
		return fmt.Errorf("set up the controllers: %w", err)
	}
	// A counter that first shows at 1 has no increase to alert on.
	catalogLoads().Add(0)
	rollouts().Add(0)
	err = mgr.Start(ctx)
	// The metrics server takes its address only now.
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "listen" {
		return &NotReadyError{err}
	}
	return err
}

func newManager(config *rest.Config, opts Options) (manager.Manager, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(olmv1.AddToScheme(scheme), corev1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	return manager.New(config, manager.Options{
		Scheme:                        scheme,
		Logger:                        opts.Log,
		Metrics:                       metricsserver.Options{BindAddress: cmp.Or(opts.MetricsAddr, "0")},
		HealthProbeBindAddress:        opts.HealthAddr,
		LeaderElection:                opts.LeaseNamespace != "",
		LeaderElectionID:              name,
		LeaderElectionNamespace:       opts.LeaseNamespace,
		LeaderElectionReleaseOnCancel: true,
	})
}

// controllerOptions gives up on a reconcile that takes longer than timeout, and tries a failed one at least every minute.
func (o Options) controllerOptions(workers int, timeout time.Duration) controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: workers,
		ReconciliationTimeout:   timeout,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, o.minute),
		SkipNameValidation:      new(true), // one process may call Run again
	}
}

// pull uses a new client each time, and so sees credentials that have been replaced.
func (o Options) pull(ctx context.Context, ref string, kind image.Kind) (*image.Image, error) {
	client, err := image.NewClient(o.Images)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return client.Open(ctx, ref, kind)
}

func (o Options) pin(ctx context.Context, ref string) (string, error) {
	client, err := image.NewClient(o.Images)
	if err != nil {
		return "", err
	}
	defer client.Close()
	return client.Resolve(ctx, ref)
}
