package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// windDown is how long a command has to end by itself after a signal.
const windDown = 10 * time.Second

// interruptible returns a context that SIGINT or SIGTERM cancels. Parsing and
// reading a pipe take no notice of that, so giveUp is called once grace has
// passed too. A second signal gets the default handling, and so ends the process at once.
func interruptible(grace time.Duration, giveUp func()) (ctx context.Context, stop func()) {
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	disarm := context.AfterFunc(ctx, func() {
		cancel()
		time.AfterFunc(grace, giveUp)
	})
	return ctx, func() {
		disarm()
		cancel()
	}
}
