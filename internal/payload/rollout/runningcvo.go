package rollout

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/purser/purser/internal/apply"
)

var cvoLeaseRef = apply.Ref{APIVersion: "coordination.k8s.io/v1", Kind: "Lease", Namespace: cvoNamespace, Name: "version"}

// RunningCVOError says that a CVO is running, and how we know.
type RunningCVOError struct{ Evidence string }

func (e *RunningCVOError) Error() string {
	return "a Cluster Version Operator is running, and the two would undo each other's writes: " + e.Evidence
}

// refuseRunningCVO returns a [RunningCVOError] if a CVO runs for the cluster. A hosted
// one has no Deployment there, but does hold its Lease there.
func refuseRunningCVO(ctx context.Context, engine *apply.Engine) error {
	lease, err := lookUpAs[coordinationv1.Lease](ctx, engine, cvoLeaseRef)
	if err != nil {
		return err
	}
	if s := lease.Spec; s.HolderIdentity != nil && *s.HolderIdentity != "" && s.RenewTime != nil && s.LeaseDurationSeconds != nil &&
		time.Since(s.RenewTime.Time) < time.Duration(*s.LeaseDurationSeconds)*time.Second {
		return &RunningCVOError{fmt.Sprintf("%s holds the %s", *s.HolderIdentity, cvoLeaseRef)}
	}
	deployment, err := lookUpAs[appsv1.Deployment](ctx, engine, cvoDeploymentRef)
	if err == nil && max(deployment.Status.ReadyReplicas, deployment.Status.AvailableReplicas) > 0 {
		return &RunningCVOError{fmt.Sprintf("the %s has a ready pod", cvoDeploymentRef)}
	}
	return err
}
