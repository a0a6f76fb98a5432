package migrate

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/purser/purser/internal/apply"
)

const readBackTimeout = 2 * time.Second

var errUnconfirmed = errors.New("the write got no response, and may have been made")

// commit makes a write, and returns nil if the server took it. One in flight gets time to finish, and after
// a lost response wasMade reads the object back, so that the counts are true after a signal or a failure.
func (j *job) commit(ctx context.Context, send func(context.Context) error, wasMade func(context.Context) (bool, error)) error {
	flight, end := apply.NewFlight(ctx)
	defer end()
	var unanswered, pending bool
	err := retry(ctx, func() error {
		err := send(flight.Write)
		if err != nil && !apply.IsRefusal(err) {
			unanswered, pending = true, pending || flight.Pending(err)
		}
		return err
	})
	if err == nil || !unanswered || j.Mode != Write {
		return err
	}
	brief, cancel := context.WithTimeout(flight.Cleanup, readBackTimeout)
	defer cancel()
	made := false
	unread := retry(brief, func() (err error) {
		made, err = wasMade(brief)
		return err
	})
	switch {
	case made:
		return nil
	// After a conflict, the resourceVersion in the write can no longer match.
	case unread != nil || pending && !apierrors.IsConflict(err):
		return fmt.Errorf("%w: %s", errUnconfirmed, err.Error())
	}
	return err
}
