package payload

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/payload/rollout"
)

// watchFlags are those of payload apply --watch.
type watchFlags struct {
	enabled, leaderElect    bool
	interval                time.Duration
	leaseNamespace          string
	metricsAddr, healthAddr string
}

func (f *watchFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.enabled, "watch", false, "keep reconciling until stopped, logging JSON; --timeout then bounds each pass")
	flags.DurationVar(&f.interval, "interval", time.Minute, "with --watch, the pause between passes")
	flags.BoolVar(&f.leaderElect, "leader-elect", true, "with --watch, write only while holding a Lease")
	flags.StringVar(&f.leaseNamespace, "leader-elect-namespace", "kube-system", "with --watch, the `namespace` of that Lease")
	flags.StringVar(&f.metricsAddr, "metrics-addr", "", "with --watch, serve /metrics on this `address`")
	flags.StringVar(&f.healthAddr, "health-addr", "", "with --watch, serve /healthz and /readyz on this `address`")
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
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	watcher := &rollout.Watcher{
		Engine: c.engine, Mode: c.options.Mode, Interval: c.watch.interval, PassTimeout: c.target.cluster.Timeout,
		Log: log, Metrics: rollout.NewMetrics(registry),
		Prepare: func(ctx context.Context, mode rollout.Mode) (*rollout.Work, error) {
			selection, _, err := c.selectNow(ctx, cmd)
			if err != nil {
				return nil, err
			}
			return c.prepare(selection, mode)
		},
	}
	stop, err := rollout.Serve(c.watch.metricsAddr, c.watch.healthAddr, registry, log)
	if err != nil {
		return command.NotStarted(err)
	}
	defer stop()
	if !c.watch.leaderElect {
		watcher.Run(cmd.Context())
		return nil
	}
	config, err := c.target.cluster.Config()
	if err != nil {
		return err
	}
	if err := rollout.Lead(cmd.Context(), config, c.watch.leaseNamespace, watcher.Run); err != nil {
		return fmt.Errorf("leader election: %w", err)
	}
	return nil
}
