package payload

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/payload/rollout"
)

// watchFlags are those of payload apply --watch.
type watchFlags struct {
	enabled  bool
	interval time.Duration
	serve    rollout.ServeOptions
}

func (f *watchFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.enabled, "watch", false, "keep reconciling until stopped, logging JSON; --timeout then bounds each pass")
	flags.DurationVar(&f.interval, "interval", time.Minute, "with --watch, the pause between passes")
	flags.BoolVar(&f.serve.LeaderElect, "leader-elect", true, "with --watch, write only while holding a Lease")
	flags.StringVar(&f.serve.LeaseNamespace, "leader-elect-namespace", "kube-system", "with --watch, the `namespace` of that Lease")
	flags.StringVar(&f.serve.MetricsAddr, "metrics-addr", "", "with --watch, serve /metrics on this `address`")
	flags.StringVar(&f.serve.HealthAddr, "health-addr", "", "with --watch, serve /healthz and /readyz on this `address`")
}

func (f *watchFlags) check(cmd *cobra.Command, dryRun string) error {
	for _, name := range []string{"interval", "leader-elect", "leader-elect-namespace", "metrics-addr", "health-addr"} {
		if !f.enabled && cmd.Flags().Changed(name) {
			return command.Usagef("--%s needs --watch", name)
		}
	}
	if f.enabled && dryRun != command.DryRunNone {
		return command.Usagef("--watch cannot be a dry run")
	}
	if f.interval <= 0 {
		return command.Usagef("--interval must be positive")
	}
	return nil
}

func (c *applyCommand) runWatch(cmd *cobra.Command) error {
	log := slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
	klog.SetSlogLogger(log)
	ctrllog.SetLogger(logr.FromSlogHandler(log.Handler()))
	watcher := &rollout.Watcher{
		Engine: c.engine, Mode: c.options.Mode, Interval: c.watch.interval, PassTimeout: c.target.cluster.Timeout,
		Log: log, Metrics: rollout.NewMetrics(metrics.Registry),
		Prepare: func(ctx context.Context, mode rollout.Mode) (*rollout.Work, error) {
			selection, _, err := c.selectNow(ctx, cmd)
			if err != nil {
				return nil, err
			}
			return c.prepare(selection, mode)
		},
	}
	config, err := c.target.cluster.Config()
	if err != nil {
		return err
	}
	err = watcher.Serve(cmd.Context(), config, c.watch.serve)
	if cause, ok := errors.AsType[*net.OpError](err); ok && cause.Op == "listen" {
		return command.NotStarted(err)
	}
	return err
}
