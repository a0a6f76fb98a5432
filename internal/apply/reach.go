package apply

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// UnreachableError says that no work could be started on a cluster.
type UnreachableError struct {
	Host string
	Err  error
}

func (e *UnreachableError) Error() string {
	return fmt.Sprintf("cannot reach the cluster at %s: %v", e.Host, e.Err)
}

func (e *UnreachableError) Unwrap() error { return e.Err }

// Ping returns an [UnreachableError] unless the server answers, and accepts
// our credentials, within a few tries.
func (e *Engine) Ping(ctx context.Context) error {
	start := time.Now()
	policy := func(tries int, _ error) bool { return tries < 2 || tries < 8 && time.Since(start) < 15*time.Second }
	return e.unreachable(poll(ctx, policy, func() error {
		_, _, err := e.do(ctx, e.client.Get().AbsPath("/api"))
		return err
	}))
}

// AwaitServer is Ping for a server that may still be starting: it waits until
// the server is ready or ctx ends. Before each pause it tells waiting why.
func (e *Engine) AwaitServer(ctx context.Context, waiting func(error)) error {
	// Anybody may ask about readiness once the server has made its default
	// roles. A refusal that lasts means that an administrator removed them.
	const refusalsWhileStarting = 14
	refusals := 0
	return e.unreachable(poll(ctx, func(_ int, err error) bool {
		waiting(err)
		return true
	}, func() error {
		_, _, err := e.do(ctx, e.client.Get().AbsPath("/readyz"))
		switch {
		case apierrors.IsForbidden(err):
			refusals++
			if refusals > refusalsWhileStarting {
				return nil
			}
			return pendingError("the server does not authorize requests yet")
		case apierrors.IsInternalError(err):
			return pendingError("the server is not ready")
		case apierrors.IsNotFound(err): // behind a proxy that passes on only the API
			return nil
		}
		return err
	}))
}

func (e *Engine) unreachable(err error) error {
	if err == nil {
		return nil
	}
	return &UnreachableError{Host: e.host, Err: err}
}
