package olm

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/purser/purser/bundle"
	"github.com/purser/purser/internal/cli/command"
	registryv1 "github.com/purser/purser/internal/olm/bundle"
	"github.com/purser/purser/internal/report"
	"github.com/purser/purser/internal/safefile"
	"github.com/purser/purser/release"
)

func newBundleRereleaseCommand() *cobra.Command {
	var to, chosen string
	var pairs []string
	cmd := &cobra.Command{
		Use:   "rerelease DIR --to DIR",
		Short: "Make the next release of a bundle",
		Long: `Copy a registry+v1 bundle, give its ClusterServiceVersion the next spec.release
and the name that goes with it, and print that name. No other line changes.

--replace-image swaps an image wherever a file of the bundle names it: in containers,
environment variables, arguments, related images and annotations. If OLD has a digest,
it is matched in any repository. NEW may be a digest alone, which keeps the repository.
It is an error if the bundle does not name OLD.

A freshmaker rebuild becomes a native release: its version loses the build
metadata, and its olm.substitutesFor annotation is removed.`,
		Example: `  purser bundle rerelease ./bundle --to ./bundle-1
  purser bundle rerelease ./bundle --to ./bundle-cve --release 2025.1.24
  purser bundle rerelease ./bundle --to ./bundle-1 --replace-image quay.io/example/app:1.2=quay.io/example/app:1.2.1`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := release.Parse(chosen)
			if err != nil {
				return command.NotStarted(err)
			}
			if to == "" || r.IsZero() && cmd.Flags().Changed("release") {
				return command.Usagef("--to and --release cannot be empty")
			}
			replacements, err := registryv1.ParseReplacements(pairs)
			if err != nil {
				return command.Usagef("--replace-image: %v", err)
			}
			fsys, err := openDir(args[0])
			if err != nil {
				return err
			}
			next, err := bundle.Rerelease(fsys, bundle.RereleaseOptions{Release: r})
			if errors.Is(err, bundle.ErrNoNextRelease) {
				return fmt.Errorf("%w; choose one with --release", err)
			}
			if err != nil {
				return err
			}
			safefile.DropOutput(next.Files, args[0], to)
			replaced, err := registryv1.ReplaceImages(next.Files, replacements)
			if err != nil {
				return err
			}
			if err := next.Write(to); errors.Is(err, safefile.ErrNotEmpty) {
				return command.NotStarted(err)
			} else if err != nil {
				return err
			}
			for _, r := range replaced {
				command.Notef(cmd, "%s: %s is now %s", r.Pos, r.Old, r.New)
			}
			command.Notef(cmd, "wrote %s, a re-release of %s", to, next.Base)
			_, err = fmt.Fprintln(cmd.OutOrStdout(), report.Clean(next.Name))
			return err
		},
	}
	cmd.Flags().StringVar(&to, "to", "", "write the new bundle to this `DIR`, which must be empty or absent")
	cmd.Flags().StringVar(&chosen, "release", "", "the new `RELEASE` (default: 1, or the bundle's own plus one)")
	cmd.Flags().StringArrayVar(&pairs, "replace-image", nil,
		"swap an image wherever the bundle names it, given as `OLD=NEW` (repeatable)")
	cobra.CheckErr(cmd.MarkFlagRequired("to"))
	return cmd
}
