package rollout

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

const (
	leaseName = "purser-payload-apply"
	// An API server that restarts is away for less than renewDeadline.
	leaseDuration = 60 * time.Second
	renewDeadline = 45 * time.Second
	retryPeriod   = 2 * time.Second
)

// Lead waits for a Lease in namespace and then calls work, whose context ends
// with ctx or with the Lease. Losing the Lease is an error.
func Lead(ctx context.Context, config *rest.Config, namespace string, work func(context.Context)) error {
	config = rest.CopyConfig(config)
	config.Timeout = renewDeadline / 3 // so that one stalled request does not cost the Lease
	client, err := coordinationclient.NewForConfig(config)
	if err != nil {
		return err
	}
	host, _ := os.Hostname() // only to help a person find the holder
	elected := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta:  metav1.ObjectMeta{Namespace: namespace, Name: leaseName},
			Client:     client,
			LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + uuid.NewString()},
		},
		LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod, ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(leading context.Context) { elected <- leading },
			OnStoppedLeading: func() {},
		},
	})
	if err != nil {
		return err
	}
	// The election outlives ctx, so that the Lease is given up only after the last write.
	election, resign := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	defer running.Wait()
	defer resign()
	running.Go(func() { elector.Run(election) })
	select {
	case <-ctx.Done():
	case leading := <-elected:
		working, stop := context.WithCancel(ctx)
		defer stop()
		defer context.AfterFunc(leading, stop)()
		running.Go(func() {
			defer stop()
			awaitLoss(working, elector)
		})
		if work(working); ctx.Err() == nil {
			return errors.New("lost the Lease " + namespace + "/" + leaseName)
		}
	}
	return nil
}

// awaitLoss returns when ctx ends, or once the Lease may be another's. The
// elector itself goes on leading for renewDeadline after it has seen another
// holder, and then for as long as it takes to try a release.
func awaitLoss(ctx context.Context, elector *leaderelection.LeaderElector) {
	for sleep(ctx, 100*time.Millisecond) {
		if !elector.IsLeader() || elector.Check(renewDeadline-leaseDuration) != nil {
			return
		}
	}
}
