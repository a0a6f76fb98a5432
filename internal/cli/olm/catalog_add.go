package olm

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/edit"
	"github.com/purser/purser/release"
)

type catalogAdd struct {
	catalogEdit
	placement     compose.Placement
	releaseConfig string
}

func newCatalogAddCommand() *cobra.Command {
	var a catalogAdd
	cmd := &cobra.Command{
		Use:   "add TARGET IMAGE",
		Short: "Add a version to a catalog or template, or put one in another channel",
		Long: `Put the bundle in IMAGE into each --channel. Without --replaces or --skips it goes in
version order, and a new channel gets an edge from the highest lower version.

Without --channel, the bundle's release-config.yaml names the templates, channels and
edges, as in the community and certified repositories, and no edge is inferred. It is
looked for in the --bundle-dir, and in the directory named after the version.
A template that it names, and that the ci.yaml maps, is created if it is missing.` + editHelp,
		Example: `  purser catalog add ./catalog quay.io/example/demo-bundle:1.3.0 --channel stable --dry-run
  purser catalog add template.yaml quay.io/example/demo-bundle:1.3.0 --channel stable,1.3 --skip-range '<1.3.0' --reuse ./catalog
  purser catalog add operators/demo quay.io/example/demo-bundle:1.3.0`,
		Args: cobra.ExactArgs(2),
		RunE: a.run,
	}
	a.add(cmd)
	a.addForm(cmd, "that of the version below it")
	flags := cmd.Flags()
	flags.StringSliceVar(&a.placement.Channels, "channel", nil, "put the bundle in this `CHANNEL`, which may be new (repeatable)")
	flags.StringVar(&a.placement.Replaces, "replaces", "", "the `BUNDLE` that it replaces")
	flags.StringSliceVar(&a.placement.Skips, "skips", nil, "a `BUNDLE` that it skips (repeatable)")
	flags.StringVar(&a.placement.SkipRange, "skip-range", "", "the `RANGE` of versions that may upgrade straight to it")
	flags.StringVar(&a.releaseConfig, "release-config", "", "take the templates, channels and edges from this `FILE`")
	for _, other := range []string{"channel", "replaces", "skips", "skip-range"} {
		cmd.MarkFlagsMutuallyExclusive("release-config", other)
	}
	return cmd
}

func (a *catalogAdd) run(cmd *cobra.Command, args []string) error {
	p := a.placement
	if slices.Contains(p.Channels, "") || len(p.Channels) == 0 && (p.Replaces+p.SkipRange != "" || len(p.Skips) > 0) {
		return command.Usagef("--channel must name a channel")
	}
	defer command.CollectLess()()
	if err := a.open(args[0], args[1]); err != nil {
		return err
	}
	image, err := a.image(args[1])
	if err != nil {
		return err
	}
	plan, err := edit.Add(cmd.Context(), image, a.bundles, func(v release.Version) ([]edit.Target, error) {
		if len(p.Channels) == 0 {
			return a.placeByConfig(cmd, image, v)
		}
		for i := range a.targets {
			a.targets[i].Placement = p
		}
		return a.targets, nil
	})
	if err != nil {
		return explainEdit(err)
	}
	return a.finish(cmd, plan, "already in those channels")
}

func (a *catalogAdd) placeByConfig(cmd *cobra.Command, image string, v release.Version) ([]edit.Target, error) {
	operatorDir := a.root
	if a.project == nil {
		operatorDir = filepath.Join(a.root, "..") // from catalog-templates
	}
	file := cmp.Or(a.releaseConfig, edit.FindReleaseConfig(operatorDir, a.sources.bundleDir(image), image, v))
	switch {
	case a.targets[0].Template == "":
		return nil, command.Usagef("pass --channel; a %s applies only to templates", edit.ReleaseConfigName)
	case file == "":
		return nil, command.Usagef("version %s has no %s; pass --channel or --release-config", v, edit.ReleaseConfigName)
	}
	config, err := edit.ReadReleaseConfig(file)
	if err != nil {
		return nil, command.InputError(err)
	}
	if a.releaseConfig == "" {
		command.Notef(cmd, "following %s", file)
	}
	printNotes(cmd.ErrOrStderr(), config.Notes)
	return config.Place(a.targets, a.project != nil)
}
