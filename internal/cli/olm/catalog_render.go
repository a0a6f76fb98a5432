package olm

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/purser/purser/bundle"
	"github.com/purser/purser/catalog"
	"github.com/purser/purser/image"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/spool"
	"github.com/purser/purser/internal/text/boundedtemplate"
)

type catalogRender struct {
	sources     sourceFlags
	output      catalogOutput
	refTemplate string
	refs        *boundedtemplate.Template
	spool       *spool.Spool
}

func newCatalogRenderCommand() *cobra.Command {
	var r catalogRender
	cmd := &cobra.Command{
		Use:   "render SOURCE...",
		Short: "Print catalogs and bundles as one file-based catalog",
		Long: `Print the catalogs and bundles in the given directories, files and images, with the
bytes that "opm render" gives. With --to, lay them out as "opm migrate" does.

Nothing is validated, and nothing is silently lost: custom blobs,
deprecations and long integers are kept, and an unknown field of a known schema
is dropped with a warning.`,
		Example: `  purser catalog render ./catalog -o yaml
  purser catalog render ./bundle --image-ref-template 'quay.io/example/{{.Package}}:{{.Version}}{{with .Release}}-{{.}}{{end}}'
  purser catalog render quay.io/example/catalog:v4.16 --migrate-level bundle-object-to-csv-metadata --to ./catalog`,
		Args: cobra.MinimumNArgs(1),
		RunE: r.run,
	}
	r.sources.AddWithBundles(cmd)
	r.output.add(cmd)
	cmd.Flags().StringVar(&r.refTemplate, "image-ref-template", "",
		"name the image of a bundle in a directory by this Go `TEMPLATE` of .Package, .Name, .Version and .Release")
	return cmd
}

func (r *catalogRender) run(cmd *cobra.Command, args []string) error {
	const longestReference = 4096
	var err error
	r.refs, err = boundedtemplate.Parse("--image-ref-template", r.refTemplate, longestReference)
	if err != nil {
		return command.NotStarted(err)
	}
	defer command.CollectSteadily()()
	r.sources.form = r.output.form(cmd)
	r.spool = r.output.spool()
	defer r.spool.Close()
	var entries []spool.Entry
	for _, arg := range args {
		more, err := r.read(cmd.ErrOrStderr(), arg)
		if err != nil {
			return err
		}
		entries = append(entries, more...)
	}
	return r.output.writeSpooled(cmd.OutOrStdout(), cmd.ErrOrStderr(), r.spool, entries)
}

func (r *catalogRender) keep(blob catalog.Blob) (spool.Entry, error) {
	one := []catalog.Blob{blob}
	if r.output.migrate() {
		if err := compose.Migrate(one); err != nil {
			return spool.Entry{}, err
		}
	}
	return r.spool.Add(one[0])
}

func (r *catalogRender) read(stderr io.Writer, arg string) ([]spool.Entry, error) {
	src, err := r.sources.openCatalogOr(arg, image.Bundle)
	if err != nil {
		return nil, err
	}
	if src.Image != nil {
		defer src.Image.Close()
	}
	if !holdsBundle(src) {
		source, err := r.sources.asSource(src, arg)
		if err != nil {
			return nil, err
		}
		return readEach(source, r.keep)
	}
	b, err := bundle.Load(src.FS)
	if err != nil {
		return nil, unreadableSource(arg, err)
	}
	for _, leftOut := range b.Ignored {
		notef(stderr, "%s: warning: left out of %s: %v", leftOut.Pos, b.Name, leftOut.Err)
	}
	ref := src.Reference
	if src.Image == nil {
		ref, err = r.imageOf(stderr, b)
		if err != nil {
			return nil, err
		}
	}
	blob, err := bundle.Render(b, bundle.RenderOptions{Image: ref})
	if err != nil {
		return nil, unreadableSource(arg, err)
	}
	entry, err := r.keep(blob)
	return []spool.Entry{entry}, err
}

func (r *catalogRender) imageOf(stderr io.Writer, b *bundle.Bundle) (string, error) {
	if r.refTemplate == "" {
		return "", nil
	}
	type fields struct{ Package, Name, Version, Release string }
	ref, err := r.refs.Execute(fields{b.Package, b.Name, b.Version, b.Release})
	if err != nil {
		return "", command.NotStarted(fmt.Errorf("%w; the fields are .Package, .Name, .Version and .Release", err))
	}
	if err := fbc.CheckImage(string(ref)); err != nil {
		notef(stderr, "warning: the image %q of %s does not parse: %v", ref, b.Name, err)
	}
	return string(ref), nil
}
