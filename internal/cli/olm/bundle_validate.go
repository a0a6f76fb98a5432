package olm

import (
	"github.com/spf13/cobra"

	"github.com/purser/purser/bundle"
	"github.com/purser/purser/image"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/report"
)

func newBundleValidateCommand() *cobra.Command {
	var sources sourceFlags
	var findings command.FindingFlags
	cmd := &cobra.Command{
		Use:   "validate SOURCE",
		Short: "Check a bundle's version, release, name and annotations",
		Long: `Check the registry+v1 bundle in a directory or image for problems that prevent
adding it to a catalog or installing it. Run it before the image is built: a
published name cannot be changed.`,
		Example: "  purser bundle validate ./bundle",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			src, err := sources.Open(cmd.Context(), args[0], image.Bundle)
			if err != nil {
				return err
			}
			found, err := bundle.Validate(src.FS, bundle.ValidateOptions{})
			if err != nil {
				return err
			}
			return findings.Write(cmd, report.Findings{List: found, Path: src.Path})
		},
	}
	sources.Add(cmd)
	findings.Add(cmd, bundle.Rules())
	return cmd
}
