package rollout

import (
	"context"
	"log/slog"
	"time"

	"github.com/purser/purser/internal/apply"
)

// Watcher applies a payload for as long as its context lasts.
type Watcher struct {
	Engine *apply.Engine
	// Prepare returns the work of one pass, from the cluster as it is now. With
	// a refusal it may return a Work too, as [NewWork] does.
	Prepare func(ctx context.Context, mode Mode) (*Work, error)
	// Mode lasts until a pass is complete. The passes after that reconcile.
	Mode Mode
	// Interval is the pause between passes that reconcile.
	Interval time.Duration
	// PassTimeout, if not zero, ends a pass.
	PassTimeout time.Duration
	Log         *slog.Logger
	Metrics     *Metrics
}

// Start makes passes until ctx ends, and then returns nil.
func (w *Watcher) Start(ctx context.Context) error {
	mode, backoff := w.Mode, passBackoff()
	for pause := time.Duration(0); sleep(ctx, pause); {
		if w.pass(ctx, mode) {
			mode = Reconcile
		}
		pause = w.Interval
		if mode != Reconcile {
			pause = min(pause, backoff.Step())
		}
	}
	return nil
}

// pass reports whether it was complete.
func (w *Watcher) pass(stop context.Context, mode Mode) bool {
	ctx := stop
	if w.PassTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, w.PassTimeout)
		defer cancel()
	}
	start := time.Now()
	work, err := w.Prepare(ctx, mode)
	if work != nil {
		w.Metrics.recordRefused(work.Unsupported)
	}
	if err == nil {
		err = work.Pass(ctx, w.Engine)
	}
	switch {
	case stop.Err() != nil:
		if work != nil {
			w.logWrites(work)
		}
		return false
	case err != nil:
		w.Metrics.passes.WithLabelValues("refused").Inc()
		w.Log.Error("could not start the pass", "mode", mode, "error", err)
		return false
	}
	took := time.Since(start)
	for _, ref := range w.Metrics.recordPass(work, took) {
		w.Log.Warn("rewritten on consecutive passes", "kind", ref.Kind, "namespace", ref.Namespace, "name", ref.Name)
	}
	w.logPass(work, took)
	return work.Done()
}

func (w *Watcher) logOf(t *task) *slog.Logger {
	return w.Log.With("kind", t.ID.Kind, "namespace", t.ID.Namespace, "name", t.ID.Name, "source", t.Pos.String())
}

func (w *Watcher) logWrites(work *Work) (written int) {
	for _, t := range work.tasks {
		if r := t.result; r.Written {
			written++
			w.logOf(t).Info(string(r.WrittenAs()), "fields", r.Fields, "warnings", r.Warnings)
		}
		if t.result.Unconfirmed {
			w.logOf(t).Warn("may have been written")
		}
	}
	return written
}

func (w *Watcher) logPass(work *Work, took time.Duration) {
	written := w.logWrites(work)
	for _, t := range work.tasks {
		if t.result.Action == apply.Failed {
			w.logOf(t).Error("failed", "error", t.result.Reason)
		}
	}
	w.Log.Info("pass finished", "mode", work.options.Mode, "seconds", took.Seconds(), "objects", len(work.tasks),
		"written", written, "notDone", len(work.Results().NotDone()), "unsupported", len(work.Unsupported))
}
