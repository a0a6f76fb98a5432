package migrate

import (
	"context"
	"errors"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/purser/purser/internal/apply"
)

// maxExpiries bounds how often in a row a list may expire before it yields a new object.
const maxExpiries = 5

// EachPage calls visit with each page of a list, and the number of objects that follow it if the server
// tells. It holds one page at a time. A list that expires goes on after the last object that was visited,
// so objects created meanwhile may be missed, but none is visited twice.
func EachPage[T any, P interface {
	*T
	metav1.Object
}](
	ctx context.Context, pageSize int64,
	list func(context.Context, metav1.ListOptions) ([]T, metav1.ListMeta, error),
	visit func(items []T, remaining int64),
) error {
	// The server lists in the order of this key.
	keyOf := func(item *T) string { return P(item).GetNamespace() + "/" + P(item).GetName() }
	opts := metav1.ListOptions{Limit: pageSize}
	var last string
	for expiries, restarted := 0, false; ; {
		var items []T
		var meta metav1.ListMeta
		err := retry(ctx, func() (err error) {
			items, meta, err = list(ctx, opts)
			return err
		})
		if expired, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsResourceExpired(err) && expiries < maxExpiries {
			// The error mostly has a token that goes on from the same object. Without one, the list starts over.
			opts.Continue, restarted = expired.ErrStatus.Continue, true
			expiries++
			continue
		}
		if err != nil {
			return err
		}
		for restarted && len(items) > 0 && keyOf(&items[0]) <= last {
			items = items[1:]
		}
		if len(items) > 0 {
			last, expiries = keyOf(&items[len(items)-1]), 0
			var remaining int64
			if meta.RemainingItemCount != nil {
				remaining = *meta.RemainingItemCount
			}
			visit(items, remaining)
		}
		if meta.Continue == "" {
			return nil
		}
		opts.Continue = meta.Continue
	}
}

// retry repeats a request for about 13 seconds while its error is transient. A webhook that does not
// answer gives such an error too, but for every object, so waiting for it would take hours.
func retry(ctx context.Context, request func() error) error {
	backoff := wait.Backoff{Duration: 50 * time.Millisecond, Factor: 2, Jitter: 0.1, Steps: 8}
	for {
		if err := ctx.Err(); err != nil {
			return err
		}
		err := request()
		if err == nil || backoff.Steps == 0 || !apply.IsTransient(err) || strings.Contains(err.Error(), " webhook ") {
			return err
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(backoff.Step()):
		}
	}
}
