package olm

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/purser/purser/image"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/bundle"
	"github.com/purser/purser/internal/olm/edge"
	"github.com/purser/purser/internal/report"
)

func newBundleDiffCommand() *cobra.Command {
	var sources sourceFlags
	var findings command.FindingFlags
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Report whether a cluster can upgrade from one bundle to another",
		Long: `Compare two registry+v1 bundles, each a directory or an image. An error means
that the upgrade fails on every cluster, and a warning that it fails on some.
The summary lists the permissions that NEW adds.

Findings are located in NEW. Its own problems are left to "purser bundle validate".`,
		Example: "  purser bundle diff quay.io/example/bundle:v1.0.0 ./bundle",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			from, _, err := sources.loadEnd(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			to, src, err := sources.loadEnd(cmd.Context(), args[1])
			if err != nil {
				return err
			}
			found := edge.Check(from, to, edge.Cluster{})
			return findings.Write(cmd, report.Findings{List: found, Summary: edge.Summarize(from, to), Path: src.Path})
		},
	}
	sources.Add(cmd)
	findings.Add(cmd, edge.Rules())
	return cmd
}

// loadEnd reads the bundle at one end of an upgrade.
func (f *sourceFlags) loadEnd(ctx context.Context, arg string) (*edge.Bundle, *command.Source, error) {
	src, err := f.Open(ctx, arg, image.Bundle)
	if err != nil {
		return nil, nil, err
	}
	content, err := bundle.LoadAsOPM(src.FS)
	if err != nil {
		return nil, nil, unreadableSource(arg, err)
	}
	described, err := edge.FromBundle(content)
	return described, src, unreadableSource(arg, err)
}
