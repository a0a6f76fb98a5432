package payload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/apply/scratch"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/payload/cvo"
	"github.com/purser/purser/internal/payload/rehearsal"
	"github.com/purser/purser/internal/report"
	"github.com/purser/purser/payload"
)

type rehearseCommand struct {
	payloadFlags
	overlay   overlayFlags
	findings  command.FindingFlags
	options   rehearsal.Options
	serverBin string
	timeout   time.Duration
}

func newPayloadRehearseCommand() *cobra.Command {
	var c rehearseCommand
	cmd := &cobra.Command{
		Use:   "rehearse [OLD] NEW",
		Short: "Install and update a payload on a throwaway API server, in the CVO's order",
		Long: `Start an etcd and a kube-apiserver on loopback, install OLD, update to NEW (or
install NEW), and reconcile once more. Report what the server refuses, what
stalls and behind what, and what does not settle. An overlay is laid over NEW.

No kubeconfig is read, and the server is never made to call another.`,
		Example: `  purser payload rehearse ./release-old ./release-new --all
  purser payload rehearse ./release --hosted --keep
  purser payload rehearse ./release ./release --overlay ./manifests --component my-operator`,
		Args: cobra.RangeArgs(1, 2),
		RunE: c.run,
	}
	c.target.addOffline(cmd)
	c.addSource(cmd)
	c.overlay.add(cmd, "")
	flags := cmd.Flags()
	flags.BoolVar(&c.options.All, "all", false, "rehearse each profile and feature set that can take the update; target flags narrow them")
	flags.BoolVar(&c.options.Keep, "keep", false, "leave the server running, and print the path of its kubeconfig")
	flags.StringVar(&c.serverBin, "server-bin", "", "the `DIR` with kube-apiserver and etcd (default: $KUBEBUILDER_ASSETS, or else the PATH)")
	flags.DurationVar(&c.timeout, "timeout", time.Hour, "how long the whole rehearsal may take; 0 means no limit")
	c.findings.Add(cmd, rehearsal.Rules())
	return cmd
}

func (c *rehearseCommand) run(cmd *cobra.Command, args []string) error {
	if c.options.All && c.options.Keep {
		return command.Usagef("--keep cannot be used with --all, which starts a server for each configuration")
	}
	load, err := c.overlay.options()
	if err != nil {
		return err
	}
	var before *rehearsal.Release
	var result report.Findings
	if len(args) == 2 {
		old, err := loadValid(cmd, &c.source, args[0], payload.Options{Component: load.Component})
		if err != nil {
			return err
		}
		before, result.OldPath = &rehearsal.Release{Payload: old.Payload, Files: old.source.FS}, old.source.Path
	}
	after, err := loadValid(cmd, &c.source, args[len(args)-1], load)
	if err != nil {
		return err
	}
	c.overlay.hint(after)
	if c.options.Target, err = c.target.target(cmd, after); err != nil {
		return err
	}
	if c.options.Programs, err = scratch.Find(cmp.Or(c.serverBin, os.Getenv("KUBEBUILDER_ASSETS"))); err != nil {
		return command.NotStarted(fmt.Errorf("%w; install kube-apiserver and etcd with: %s", err, installCommand(after.ReleaseVersion)))
	}
	rehearsed, err := c.rehearse(cmd, before, &rehearsal.Release{Payload: after.Payload, Files: after.source.FS})
	if err != nil {
		return err
	}
	result.List, result.Summary, result.Path = rehearsed.Findings, rehearsalSummary{rehearsed}, after.path
	return c.findings.Write(cmd, result)
}

func (c *rehearseCommand) rehearse(cmd *cobra.Command, before, after *rehearsal.Release) (*rehearsal.Report, error) {
	// A closed terminal or pipe would otherwise end us before the server's files are removed.
	ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGHUP)
	defer stop()
	brokenPipe := make(chan os.Signal, 1)
	signal.Notify(brokenPipe, syscall.SIGPIPE)
	defer signal.Stop(brokenPipe)
	if c.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.timeout)
		defer cancel()
	}
	var doing string
	c.options.Progress = func(what string) {
		doing = what
		command.Notef(cmd, "%s", what)
	}
	rehearsed, err := rehearsal.Run(ctx, before, after, c.options)
	_, notStarted := errors.AsType[*rehearsal.StartError](err)
	switch {
	case errors.Is(err, context.Canceled):
		return nil, fmt.Errorf("interrupted while %s", doing)
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("timed out while %s", doing)
	case notStarted:
		return nil, command.NotStarted(err)
	case err == nil && rehearsed.Kept != nil:
		kept := rehearsed.Kept
		command.Notef(cmd, "the server is still running: export KUBECONFIG=%s", kept.Kubeconfig)
		command.Notef(cmd, "to remove it: kill -9 %s; rm -r %q", strings.Trim(fmt.Sprint(kept.PIDs), "[]"), kept.Dir)
	}
	return rehearsed, err
}

// installCommand gives the shell command that fetches the programs for a release, with a tool that is at hand.
func installCommand(release string) string {
	condaVersion, envtestVersion := "", ""
	if minor, known := cvo.Of(release).KubernetesMinor(); known {
		condaVersion, envtestVersion = fmt.Sprintf("<1.%d", minor+1), fmt.Sprintf(" 1.%d.x", minor)
	}
	if _, err := exec.LookPath("micromamba"); err == nil {
		return "micromamba create -y -p ~/.cache/purser-server -c conda-forge 'kubernetes-server" + condaVersion +
			"' etcd && export KUBEBUILDER_ASSETS=~/.cache/purser-server/bin"
	}
	return `export KUBEBUILDER_ASSETS="$(go run sigs.k8s.io/controller-runtime/tools/setup-envtest@release-0.22 use` +
		envtestVersion + ` -p path)"`
}

type rehearsalSummary struct{ *rehearsal.Report }

func (s rehearsalSummary) table() *report.Table {
	table := &report.Table{Header: []string{
		"profile", "feature set", "mode", "version", "created", "changed", "deleted", "unchanged", "skipped", "failed",
	}}
	for _, c := range s.Clusters {
		for _, p := range c.Phases {
			row := []string{c.Witness.Profile, c.Witness.FeatureSet, string(p.Mode), cmp.Or(p.Version, "-")}
			for _, n := range []int{p.Created, p.Changed, p.Deleted, p.Unchanged, p.Skipped, p.Failed} {
				row = append(row, strconv.Itoa(n))
			}
			table.Add(row...)
		}
	}
	return table
}

func (s rehearsalSummary) WriteText(w io.Writer) error {
	return s.write(w, report.Clean, (*report.Table).WriteText)
}

func (s rehearsalSummary) WriteMarkdown(w io.Writer) error {
	return s.write(w, report.Markdown, (*report.Table).WriteMarkdown)
}

func (s rehearsalSummary) write(w io.Writer, escape func(string) string, table func(*report.Table, io.Writer) error) error {
	headline := "Rehearsed on kube-apiserver " + s.ServerVersion + "."
	if s.Kept != nil {
		headline += " Its kubeconfig is " + s.Kept.Kubeconfig
	}
	if _, err := fmt.Fprintf(w, "%s\n\n", escape(headline)); err != nil {
		return err
	}
	return table(s.table(), w)
}
