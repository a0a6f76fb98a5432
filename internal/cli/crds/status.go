package crds

import (
	"cmp"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/purser/purser/adopt"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/report"
)

func newCRDsStatusCommand() *cobra.Command {
	var cluster command.ClusterFlags
	var format string
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show who owns a cluster's Cluster API CRDs",
		Long: `Show the owner and the stored versions of each Cluster API CRD, the unmanaged
list of the Cluster CAPI Operator (CCAPIO), and every CompatibilityRequirement.
Warnings name the CRDs that need a migration, or that CCAPIO has taken back.`,
		Example: "  purser crds status\n  purser crds status -o json | jq .unmanaged",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := cluster.Config()
			if err != nil {
				return err
			}
			ctx, cancel := cluster.Deadline(cmd)
			defer cancel()
			status, err := adopt.Inspect(ctx, config)
			if err != nil {
				return command.NotStarted(err)
			}
			for i, f := range status.Findings {
				if f.Rule == "signal-stands" {
					status.Findings[i].Remedy += " (purser crds adopt)"
				}
			}
			if format == "json" {
				return report.JSON(cmd.OutOrStdout(), status)
			}
			return writeCRDStatus(cmd.OutOrStdout(), status)
		},
	}
	cluster.Add(cmd)
	cluster.AddTimeout(cmd, time.Minute)
	command.AddOutput(cmd, &format, "text", "json")
	return cmd
}

func writeCRDStatus(w io.Writer, status *adopt.Status) error {
	crds := &report.Table{Header: []string{"crd", "owner", "storage", "stored", "conversion"}}
	for _, c := range status.CRDs {
		crds.Add(c.Name, describeOwner(c.Ownership), c.StorageVersion, strings.Join(c.StoredVersions, ","), c.Conversion)
	}
	unmanaged := &report.Table{Header: []string{"unmanaged list (not acknowledged)"}}
	if status.Acknowledged {
		unmanaged.Header[0] = "unmanaged list (acknowledged)"
	}
	for _, name := range status.Unmanaged {
		unmanaged.Add(name)
	}
	requirements := &report.Table{Header: []string{"requirement", "crd", "action", "compatible"}}
	for _, r := range status.Requirements {
		requirements.Add(r.Name, cmp.Or(r.CRD, "(not in effect yet)"), r.Action, r.Compatible)
	}
	headline := describeCCAPIO(status.CCAPIO)
	if len(status.CRDs) == 0 {
		headline += "; the cluster has no Cluster API CRD"
	}
	return writeSections(w, headline, []*report.Table{crds, unmanaged, requirements}, status.Findings)
}
