package migrate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/purser/purser/internal/apply"
)

const readBackTimeout = 2 * time.Second

var errUnconfirmed = errors.New("the write got no response, and may have been made")

// commit makes a write, and returns nil if the server took it. One in flight is left to finish, and after
// a lost response wasMade reads the object back, so that the counts are true after a signal or a failure.
func (j *job) commit(ctx context.Context, send func(context.Context) error, wasMade func(context.Context) (bool, error)) error {
	unanswered := false
	err := retry(ctx, func() error {
		err := send(context.WithoutCancel(ctx))
		unanswered = unanswered || err != nil && !apply.IsRefusal(err)
		return err
	})
	if err == nil || !unanswered || j.Mode != Write {
		return err
	}
	brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), readBackTimeout)
	defer cancel()
	made := false
	unread := retry(brief, func() (err error) {
		made, err = wasMade(brief)
		return err
	})
	switch {
	case unread != nil:
		return fmt.Errorf("%w: %s", errUnconfirmed, err.Error())
	case made:
		return nil
	}
	return err
}
