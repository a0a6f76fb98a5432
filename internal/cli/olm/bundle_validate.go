package olm

import (
	"github.com/spf13/cobra"

	"github.com/purser/purser/bundle"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/image"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/openshift"
)

func newBundleValidateCommand() *cobra.Command {
	var sources sourceFlags
	var findings command.FindingFlags
	var opts bundle.ValidateOptions
	var olm string
	cmd := &cobra.Command{
		Use:   "validate SOURCE...",
		Short: "Check that a bundle can be added to a catalog and installed",
		Long: `Check each registry+v1 bundle, in a directory or image, for problems that prevent
adding it to a catalog or installing it. Run it before the image is built: a
published name cannot be changed.

What opm or OLMv0 refuses is an error. What only OLMv1 refuses is a note.`,
		Example: "  purser bundle validate ./bundle\n  purser bundle validate operators/demo/*/ --olm v1 --openshift-version 4.21",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if olm != "v0" && olm != "v1" {
				return command.Usagef("--olm must be v0 or v1, not %q", olm)
			}
			opts.OLMv1 = olm == "v1"
			if _, err := openshift.ParseVersion(opts.OpenShiftVersion); err != nil && cmd.Flags().Changed("openshift-version") {
				return command.Usagef("--openshift-version: %v", err)
			}
			result, err := judgeEach(args, func(arg string) (*command.Source, []diag.Finding, error) {
				src, err := sources.Open(cmd.Context(), arg, image.Bundle)
				if err != nil {
					return nil, nil, err
				}
				found, err := bundle.Validate(src.FS, opts)
				return src, found, err
			})
			if err != nil {
				return err
			}
			return findings.Write(cmd, result)
		},
	}
	sources.Add(cmd)
	findings.Add(cmd, bundle.Rules())
	cmd.Flags().StringVar(&olm, "olm", "v0", "with v1, what OLMv1 refuses is an error too: `v0|v1`")
	cmd.Flags().StringVar(&opts.OpenShiftVersion, "openshift-version", "", "the bundle must install on OpenShift `X.Y`")
	return cmd
}
