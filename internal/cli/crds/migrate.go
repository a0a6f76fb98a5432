package crds

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/crds/migrate"
	"github.com/purser/purser/internal/report"
	"github.com/purser/purser/internal/text/phrase"
)

var migrateModes = map[string]migrate.Mode{
	command.DryRunNone: migrate.Write, command.DryRunServer: migrate.DryRun, command.DryRunClient: migrate.ReadOnly,
}

type migrateCommand struct {
	cluster command.ClusterFlags
	options migrate.Options
	all     bool
	format  string
}

func newCRDsMigrateCommand() *cobra.Command {
	var c migrateCommand
	cmd := &cobra.Command{
		Use:   "migrate NAME... | --all",
		Short: "Store a CRD's objects in its storage version, so that older versions can be dropped",
		Long: `Write every object of the named CRDs in the storage version, remove the managedFields
entries of versions that are no longer served, and only then shorten
status.storedVersions. It works for any CRD.

A run that is interrupted is finished by the next. When all is done, a rerun writes nothing.`,
		Example: `  purser crds migrate machines.cluster.x-k8s.io --dry-run
  purser crds migrate machines.cluster.x-k8s.io --retire v1beta1
  purser crds migrate --all`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.BoolVar(&c.all, "all", false, "migrate every CRD of the cluster that needs it")
	flags.BoolVar(&c.options.AllowFieldLoss, "allow-field-loss", false, "go on although the storage version lacks fields of a stored one")
	flags.StringSliceVar(&c.options.Retire, "retire", nil, "also remove the managedFields entries of this served `VERSION`; repeatable")
	flags.DurationVar(&c.options.Settle, "settle", 5*time.Second, "how long all API servers get to see a change of the CRD")
	c.cluster.Add(cmd)
	c.cluster.AddTimeout(cmd, time.Hour)
	c.cluster.AddDryRun(cmd)
	cmd.Flag("dry-run").NoOptDefVal = command.DryRunServer
	cmd.Flag("dry-run").Usage = "write nothing: server, the default, tries each write as a dry run; client only reads"
	command.AddOutput(cmd, &c.format, "text", "json")
	return cmd
}

func (c *migrateCommand) readFlags(cmd *cobra.Command, args []string) error {
	for _, arg := range args {
		// "--dry-run server" leaves its value among the arguments. A CRD's name always has a dot.
		if _, isMode := migrateModes[arg]; isMode && cmd.Flags().Changed("dry-run") {
			c.cluster.DryRun = arg
		} else {
			c.options.Names = append(c.options.Names, arg)
		}
	}
	c.options.Mode = migrateModes[c.cluster.DryRun]
	switch {
	case c.all == (len(c.options.Names) > 0):
		return command.Usagef("name the CRDs to migrate, or give --all, but not both")
	case c.all && c.options.AllowFieldLoss:
		return command.Usagef("--allow-field-loss cannot be used with --all; name each CRD that may lose fields")
	}
	return nil
}

func (c *migrateCommand) run(cmd *cobra.Command, args []string) error {
	if err := c.readFlags(cmd, args); err != nil {
		return err
	}
	config, err := c.cluster.Config()
	if err != nil {
		return err
	}
	ctx, cancel := c.cluster.Deadline(cmd)
	defer cancel()
	engine, err := apply.New(config, apply.Options{Attempts: command.BriefAttempts})
	if err == nil {
		err = engine.Ping(ctx)
	}
	if err != nil {
		return command.NotStarted(err)
	}
	c.options.Progress = func(crd string, objects int64) migrate.Progress {
		return report.NewProgress(cmd.ErrOrStderr(), crd, objects, false)
	}
	results, err := migrate.Run(ctx, config, c.options)
	if err != nil {
		return command.NotStarted(err)
	}
	outcome := migration{CRDs: results, Complete: !slices.ContainsFunc(results, func(r migrate.Result) bool { return r.Err != nil })}
	if c.options.Mode != migrate.Write {
		outcome.DryRun = c.cluster.DryRun
	}
	if c.format == "json" {
		err = report.JSON(cmd.OutOrStdout(), outcome)
	} else {
		err = outcome.writeText(cmd.OutOrStdout())
	}
	if err == nil && !outcome.Complete {
		return command.ErrReported
	}
	return err
}

// migration is what the command did, or would do.
type migration struct {
	DryRun   string           `json:"dryRun,omitempty"`
	CRDs     []migrate.Result `json:"crds"`
	Complete bool             `json:"complete"`
}

func (m migration) writeText(w io.Writer) error {
	table := &report.Table{Header: []string{"crd", "outcome", "stored before", "stored after", "objects", "rewritten", "cleaned"}}
	var lines []string
	for _, r := range m.CRDs {
		table.Add(r.Name, string(r.Outcome), strings.Join(r.StoredBefore, ","), strings.Join(r.StoredVersions, ","),
			strconv.Itoa(r.Objects), strconv.Itoa(r.Rewritten), strconv.Itoa(r.Cleaned))
		switch {
		case errors.Is(r.Err, migrate.ErrFieldLoss):
			lines = append(lines, fmt.Sprintf("%s: %s; add a conversion webhook, or name the CRD with --allow-field-loss", r.Name, r.Reason))
		case r.Err != nil:
			lines = append(lines, r.Name+": "+r.Reason)
		case r.LostFields != nil:
			lines = append(lines, fmt.Sprintf("%s: objects lose %s", r.Name, phrase.Few(r.LostFields, 8)))
		}
		if r.Erased > 0 {
			lines = append(lines, fmt.Sprintf("%s: the server discards the managedFields of %s; check that they are valid "+
				"in %s, and that conversion works", r.Name, phrase.Count(r.Erased, "object"), r.StorageVersion))
		}
		for _, failure := range r.Failures {
			lines = append(lines, "    "+failure)
		}
	}
	if len(m.CRDs) == 0 {
		lines = append(lines, "No CRD needs a migration.")
	} else if err := table.WriteText(w); err != nil {
		return err
	}
	if m.DryRun != "" {
		lines = append(lines, "This was a dry run: nothing was written.")
	}
	for _, line := range lines {
		if _, err := fmt.Fprintln(w, report.Clean(line)); err != nil {
			return err
		}
	}
	return nil
}
