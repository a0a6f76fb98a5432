package rollout

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"time"

	"github.com/go-logr/logr"
	"github.com/google/uuid"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

const (
	leaseName = "purser-payload-apply"
	// An API server that restarts is down for less than renewDeadline.
	leaseDuration = 60 * time.Second
	renewDeadline = 45 * time.Second
)

// ServeOptions say what runs beside a [Watcher].
type ServeOptions struct {
	// MetricsAddr serves /metrics, and HealthAddr /healthz and /readyz. They may be empty, or the same.
	MetricsAddr, HealthAddr string
	// LeaderElect runs the watcher only while it holds a Lease in LeaseNamespace.
	LeaderElect    bool
	LeaseNamespace string
}

// Serve runs the watcher until ctx ends. Losing the Lease is an error. A replica
// that waits for the Lease is ready too, or a rolling update of it would never finish.
func (w *Watcher) Serve(ctx context.Context, config *rest.Config, serve ServeOptions) error {
	running, stop := context.WithCancel(ctx)
	defer stop()
	host, _ := os.Hostname() // only to help a person find the holder
	lock, err := resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock, serve.LeaseNamespace, leaseName,
		resourcelock.ResourceLockConfig{Identity: host + "_" + uuid.NewString()}, config, renewDeadline)
	if err != nil {
		return err
	}
	options := manager.Options{
		Logger:                        logr.FromSlogHandler(w.Log.Handler()),
		Metrics:                       metricsserver.Options{BindAddress: cmp.Or(serve.MetricsAddr, "0")},
		HealthProbeBindAddress:        serve.HealthAddr,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 new(leaseDuration),
		RenewDeadline:                 new(renewDeadline),
	}
	if serve.LeaderElect {
		options.LeaderElection = true
		options.LeaderElectionResourceLockInterface = &watchedLock{Interface: lock, lost: stop}
	}
	if serve.HealthAddr == serve.MetricsAddr {
		ok := healthz.CheckHandler{Checker: healthz.Ping}
		options.Metrics.ExtraHandlers = map[string]http.Handler{"/healthz": ok, "/readyz": ok}
		options.HealthProbeBindAddress = ""
	}
	mgr, err := manager.New(config, options)
	if err != nil {
		return err
	}
	err = errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("ping", healthz.Ping), mgr.Add(w))
	if err == nil {
		err = mgr.Start(running)
	}
	if running.Err() != nil && ctx.Err() == nil {
		return errors.New("leader election: lost the Lease " + lock.Describe())
	}
	return err
}

// watchedLock calls lost as soon as the Lease may be another replica's. The elector
// itself goes on leading for renewDeadline after it has seen another holder, and
// then for as long as it takes to try a release.
type watchedLock struct {
	resourcelock.Interface
	lost   func()
	expiry *time.Timer // nil until the Lease is acquired
}

func (l *watchedLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	if err == nil && l.expiry != nil && record.HolderIdentity != l.Identity() {
		l.lost()
	}
	return record, raw, err
}

func (l *watchedLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.renewed(l.Interface.Create(ctx, record))
}

func (l *watchedLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.renewed(l.Interface.Update(ctx, record))
}

func (l *watchedLock) renewed(err error) error {
	if err == nil && (l.expiry == nil || l.expiry.Stop()) {
		l.expiry = time.AfterFunc(renewDeadline, l.lost)
	}
	return err
}
