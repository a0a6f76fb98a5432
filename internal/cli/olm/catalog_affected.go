package olm

import (
	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/affected"
	"github.com/purser/purser/internal/olm/imageref"
	"github.com/purser/purser/internal/olm/project"
)

type catalogAffected struct {
	sources sourceFlags
	format  string
}

func newCatalogAffectedCommand() *cobra.Command {
	var a catalogAffected
	cmd := &cobra.Command{
		Use:   "affected IMAGE SOURCE...",
		Short: "List the bundles that carry an image, and who still ends on one after all upgrades",
		Long: `List the bundles of each catalog or template that carry IMAGE: as their own image, as a
related image, or in an embedded manifest. Then take every bundle of every channel as
installed, and list those whose upgrades end on such a bundle, under OLMv0 and OLMv1.
The exit code is 1 while there are any. A directory of "purser catalog generate"
stands for all its committed catalogs.

IMAGE is a reference or a digest. A digest is matched in any repository, and a
repository without a tag stands for all of its images. IMAGE is never pulled, so give
it as REPOSITORY:TAG@DIGEST to find the bundles that name it either way.

OLMv1 is judged with the feature gate BundleReleaseSupport on. A note names those who
would stay without it.`,
		Example: `  purser catalog affected quay.io/example/app:1.2 ./catalog
  purser catalog affected "sha256:$DIGEST" catalogs/*/demo -o json`,
		Args: cobra.MinimumNArgs(2),
		RunE: a.run,
	}
	a.sources.AddWithBundles(cmd)
	command.AddOutput(cmd, &a.format, "text", "json", "yaml")
	return cmd
}

func (a *catalogAffected) run(cmd *cobra.Command, args []string) error {
	image, err := imageref.Parse(args[0])
	if err != nil {
		return command.NotStarted(err)
	}
	result := &affected.Report{Image: image.String()}
	sources, err := withProjectCatalogs(cmd, args[1:])
	if err != nil {
		return err
	}
	for _, arg := range sources {
		c, err := a.examine(image, arg)
		if err != nil {
			return err
		}
		result.Add(arg, c)
	}
	printNotes(cmd.ErrOrStderr(), result.Notes())
	if err := writeAs(cmd.OutOrStdout(), a.format, result, result.WriteText); err != nil {
		return err
	}
	if result.Affected {
		return command.ErrReported
	}
	return nil
}

// withProjectCatalogs puts the committed catalogs of a project in its place, since those are what clusters get.
func withProjectCatalogs(cmd *cobra.Command, args []string) ([]string, error) {
	var sources []string
	for _, arg := range args {
		if project.Find(arg) == "" {
			sources = append(sources, arg)
			continue
		}
		p, err := project.Load(arg)
		if err != nil {
			return nil, command.InputError(err)
		}
		if err := p.RequireDirectories(); err != nil {
			return nil, command.NotStarted(err)
		}
		committed, missing := p.Committed()
		if len(committed) == 0 {
			return nil, command.Usagef(`%s: %s does not exist; run "purser catalog generate" first`,
				missing[0].Pos, missing[0].Directory)
		}
		for _, t := range missing {
			command.Notef(cmd, "note: %s: %s does not exist yet, and is not examined", t.Pos, t.Directory)
		}
		sources = append(sources, committed...)
	}
	return sources, nil
}

func (a *catalogAffected) examine(image imageref.Ref, arg string) (*affected.Catalog, error) {
	src, err := a.sources.openSource(arg)
	if err != nil {
		return nil, err
	}
	if src.Image != nil {
		defer src.Image.Close()
	}
	if src.template == nil {
		c, err := affected.InCatalog(image, src.FS)
		return c, unreadableSource(arg, err)
	}
	blobs, err := src.read()
	if err != nil {
		return nil, err
	}
	c, err := affected.InBlobs(image, blobs)
	return c, unreadableSource(arg, err)
}
