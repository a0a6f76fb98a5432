package payload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/payload/cvo"
	"github.com/purser/purser/internal/payload/rollout"
	"github.com/purser/purser/internal/report"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/payload"
)

type applyCommand struct {
	payloadFlags
	allowlist                 allowlistFlag
	watch                     watchFlags
	options                   rollout.Options
	mode, unsupported, format string

	loaded   *loadedPayload
	engine   *apply.Engine // nil in a dry run on the client
	progress *report.Progress
}

func newPayloadApplyCommand() *cobra.Command {
	c := applyCommand{unsupported: "refuse"}
	cmd := &cobra.Command{
		Use:   "apply SOURCE --mode install|update|reconcile",
		Short: "Apply a payload to a cluster, as the Cluster Version Operator would",
		Long: `Apply what the target cluster gets from a payload, writing only what differs.

  install    ignores run levels, and repeats until all is done or --timeout
  update     goes by run levels, acts on deletion markers, and repeats likewise
  reconcile  makes one pass that repairs drift

The target is read from the cluster; files and flags win over it. A kind that is
not supported, or two manifests that disagree about an object, refuse the run
before any write. So does a Cluster Version Operator (CVO) that is running.`,
		Example: `  purser payload apply ./release --mode install --skip-health --release-image "$RELEASE_IMAGE"
  purser payload apply "$RELEASE_IMAGE" --mode update --dry-run=server
  purser payload apply "$RELEASE_IMAGE" --watch --metrics-addr :8080 --health-addr :8081`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd, args[0]) },
	}
	c.target.fromCluster, c.target.cluster.Timeout = true, 2*time.Hour
	c.add(cmd)
	c.target.cluster.AddDryRun(cmd)
	c.allowlist.add(cmd)
	c.watch.add(cmd)
	command.AddChoice(cmd, &c.mode, "mode", "", "how to apply; a dry run and --watch default to reconcile",
		string(rollout.Install), string(rollout.Update), string(rollout.Reconcile))
	command.AddChoice(cmd, &c.unsupported, "unsupported", "",
		"what to do about manifests whose kind is not supported", "refuse", "skip")
	cmd.Flags().BoolVar(&c.options.SkipHealth, "skip-health", false,
		"do not wait for operators and workloads, as on a cluster with no nodes")
	cmd.Flags().BoolVar(&c.options.AllowRunningCVO, "allow-running-cvo", false, "write even if a CVO is running")
	command.AddOutput(cmd, &c.format, "text", "json")
	return cmd
}

func (c *applyCommand) run(cmd *cobra.Command, source string) error {
	untimed := cmd.Context()
	ctx, cancel := c.target.cluster.Deadline(cmd)
	defer cancel()
	cmd.SetContext(ctx) // for the pull too
	if err := c.start(cmd, source); err != nil {
		return err
	}
	if c.engine != nil {
		if err := c.engine.Ping(ctx); err != nil {
			return command.NotStarted(err)
		}
	}
	selection, implicit, err := c.selectNow(ctx, cmd)
	if err != nil {
		return err
	}
	c.loaded.noteSelection(cmd, selection)
	if len(implicit) > 0 {
		command.Notef(cmd, "note: the cluster already runs %s, and a capability stays enabled", strings.Join(implicit, ", "))
	}
	if c.target.cluster.DryRun == command.DryRunNone && !c.watch.enabled {
		c.progress = report.NewProgress(cmd.ErrOrStderr(), "applying", int64(len(selection.Included)), false)
		c.options.Progress = func() { c.progress.Add(1) }
	}
	work, err := c.prepare(selection, c.options.Mode)
	if err != nil {
		return err
	}
	if c.watch.enabled {
		cmd.SetContext(untimed)
		return c.runWatch(cmd)
	}
	return c.runOnce(ctx, consoleOf(cmd), work)
}

// start checks the flags and reads what does not depend on the cluster.
func (c *applyCommand) start(cmd *cobra.Command, source string) (err error) {
	dryRun := c.target.cluster.DryRun
	if err := c.watch.check(cmd, dryRun); err != nil {
		return err
	}
	if c.mode == "" && !c.watch.enabled && dryRun == command.DryRunNone {
		return command.Usagef("--mode is required: install, update or reconcile")
	}
	c.options.Mode, c.options.SkipUnsupported = cmp.Or(rollout.Mode(c.mode), rollout.Reconcile), c.unsupported == "skip"
	if c.options.Allowlist, err = c.allowlist.read(); err != nil {
		return err
	}
	if c.loaded, err = loadPayload(cmd, &c.source, source, payload.Options{}); err != nil {
		return err
	}
	if dryRun == command.DryRunClient {
		c.target.fromCluster = c.target.fromCluster && cmd.Flags().Changed("from-cluster")
		return nil
	}
	c.engine, err = c.target.cluster.Engine(rollout.EngineOptions())
	return err
}

// selectNow selects for the cluster as it is, and also returns its implicit capabilities.
func (c *applyCommand) selectNow(ctx context.Context, cmd *cobra.Command) (*payload.Selection, []string, error) {
	target, err := c.target.target(cmd, c.loaded)
	if err != nil {
		return nil, nil, err
	}
	if c.engine == nil {
		selection, err := c.loaded.Select(target)
		return selection, nil, err
	}
	return rollout.Select(ctx, c.engine, c.loaded.Payload, target)
}

func (c *applyCommand) prepare(selection *payload.Selection, mode rollout.Mode) (*rollout.Work, error) {
	options := c.options
	options.Mode = mode
	options.Version = cvo.Of(c.loaded.ReleaseVersion)
	options.DryRun = c.target.cluster.DryRun != command.DryRunNone
	work, err := rollout.NewWork(selection, options)
	if err == nil || errors.Is(err, rollout.ErrNoReleaseImage) {
		return work, withReleaseImageHint(err)
	}
	if len(work.Unsupported) > 0 && !options.SkipUnsupported {
		err = errors.Join(err, errors.New("to continue without the unsupported manifests, pass --unsupported=skip"))
	}
	return work, fmt.Errorf("the payload is refused, and nothing was written:\n%w", err)
}

func (c *applyCommand) runOnce(ctx context.Context, out console, work *rollout.Work) (err error) {
	var results apply.Results
	dryRun := c.target.cluster.DryRun
	switch dryRun {
	case command.DryRunClient:
		results = work.Untried()
	case command.DryRunServer:
		results, err = work.Plan(ctx, c.engine)
		err = withReleaseImageHint(err)
	default:
		waits := &waitNotes{out: out, next: time.Now()}
		err = work.Run(ctx, c.engine, func(notDone apply.Results) {
			first := append(notDone.Failed(), notDone...)[0]
			waits.notef("%s not done, trying again; %s: %s", phrase.Count(len(notDone), "object"), first.Ref, first.Reason)
		})
		c.progress.Done()
		if err == nil || work.Begun() {
			results = work.Results()
		}
	}
	if _, runningCVO := errors.AsType[*rollout.RunningCVOError](err); runningCVO {
		err = fmt.Errorf("%w; stop it first, or pass --allow-running-cvo", err)
	}
	if results == nil {
		return err
	}
	return cmp.Or(out.writeOutcome(c.format, dryRun, results), err, incomplete(ctx, results))
}

// incomplete returns an error unless all is done.
func incomplete(ctx context.Context, results apply.Results) error {
	notDone := len(results.NotDone())
	if notDone == 0 {
		return nil
	}
	why := ""
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		why = "timed out: "
	} else if ctx.Err() != nil {
		why = "interrupted: "
	}
	return fmt.Errorf("%s%d of %s not done", why, notDone, phrase.Count(len(results), "object"))
}
