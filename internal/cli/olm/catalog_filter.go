package olm

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/olm/imageset"
	"github.com/purser/purser/internal/olm/mirror"
	"github.com/purser/purser/internal/olm/spool"
	"github.com/purser/purser/internal/report"
	"github.com/purser/purser/internal/safefile"
)

type catalogFilter struct {
	sources   sourceFlags
	installed installedFlags
	findings  command.FindingFlags
	output    catalogOutput

	configPath, ref, images string
	packages                []string
	check                   bool
}

func newCatalogFilterCommand() *cobra.Command {
	var f catalogFilter
	cmd := &cobra.Command{
		Use:   "filter SOURCE",
		Short: "Cut a catalog down for a disconnected mirror, and strand nobody",
		Long: `Write the smallest part of a catalog or template that serves a request, and say why
each bundle is kept. The request is oc-mirror's ImageSetConfiguration, or --package.

What is installed keeps its bundle, its channel and a path to the head under
both OLMs. What a kept bundle requires is kept too. With no request, the result
is just what those clusters need. Copying the images is left to oc-mirror.

With --check, predict instead what oc-mirror itself makes of a configuration.`,
		Example: `  purser catalog filter ./catalog --package lighthouse --to ./mirror
  purser catalog filter ./catalog --config imageset.yaml --from-cluster --previous ./last --to ./mirror --images images.txt
  purser catalog filter ./catalog --config imageset.yaml --from ./must-gather --check`,
		Args: cobra.ExactArgs(1),
		RunE: f.run,
	}
	f.sources.AddWithBundles(cmd)
	f.installed.add(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.output.to, "to", "", "write one file for each package under this `DIR`, which must be empty or absent")
	f.output.format = string(catalog.JSON)
	command.AddChoice(cmd, &f.output.format, "catalog-format", "", "the format of those files", string(catalog.JSON), string(catalog.YAML))
	flags.StringVar(&f.configPath, "config", "", "the request, as an ImageSetConfiguration in this `FILE`")
	flags.StringVar(&f.ref, "catalog", "", "among several entries of the configuration, take the one for this `REF`")
	flags.StringArrayVar(&f.packages, "package", nil, "keep the head of the default channel of the package of this `NAME` (repeatable)")
	flags.StringVar(&f.images, "images", "", "list the images in this `FILE`, one on each line")
	flags.BoolVar(&f.check, "check", false, "write no catalog, and report what oc-mirror would make of --config")
	f.findings.Add(cmd, mirror.Rules())
	return cmd
}

func (f *catalogFilter) checkFlags(cmd *cobra.Command, source string) error {
	switch {
	case f.check && f.configPath == "":
		return command.Usagef("--check needs --config")
	case f.check && (f.output.to != "" || len(f.packages) > 0):
		return command.Usagef("--check judges the configuration alone, and takes neither --to nor --package")
	case !f.check && f.output.to == "":
		return command.Usagef("give --to DIR to write the catalog, or --check to judge a configuration")
	case f.ref != "" && f.configPath == "":
		return command.Usagef("--catalog needs --config")
	case f.configPath == "" && len(f.packages) == 0 && !f.installed.given():
		return command.Usagef("say what to keep: --config, --package, --from, --from-cluster, --previous or --installed")
	case f.output.to != "" && isUnder(f.output.to, source):
		return command.Usagef("--to must name a directory outside %s, which would otherwise hold its packages twice", source)
	case f.images != "" && f.output.to != "" && isUnder(f.images, f.output.to):
		return command.Usagef("--images must name a file outside %s, as opm reads every file of a catalog", f.output.to)
	}
	if _, err := os.Stat(filepath.Dir(f.images)); err != nil {
		return command.Usagef("--images: %w", err)
	}
	if info, err := os.Stat(f.images); err == nil && info.IsDir() {
		return command.Usagef("--images must name a file, and %s is a directory", f.images)
	}
	return f.installed.checkFlags(cmd)
}

func isUnder(file, dir string) bool {
	file, fileErr := filepath.Abs(file)
	dir, dirErr := filepath.Abs(dir)
	relative, err := filepath.Rel(dir, file)
	return errors.Join(fileErr, dirErr, err) == nil && filepath.IsLocal(relative)
}

// readConfig returns nil for both if there is none.
func (f *catalogFilter) readConfig() (*imageset.Config, *imageset.Operators, error) {
	if f.configPath == "" {
		return nil, nil, nil
	}
	doc, err := document.ReadOne(f.configPath)
	if err != nil {
		return nil, nil, command.InputError(err)
	}
	config, err := imageset.Read(doc)
	if err != nil {
		return nil, nil, err
	}
	if config.Err() != nil {
		return config, nil, nil //nolint:nilerr // --check reports these problems as findings
	}
	entry, err := config.Pick(f.ref)
	switch {
	case errors.Is(err, imageset.ErrSeveral):
		err = command.Usagef("%w; pick one with --catalog", err)
	case err != nil && len(config.Operators) > 0:
		err = command.Usagef("--catalog: %w", err)
	}
	return config, entry, err
}

func (f *catalogFilter) run(cmd *cobra.Command, args []string) error {
	if err := f.checkFlags(cmd, args[0]); err != nil {
		return err
	}
	defer command.CollectOften()()
	config, entry, err := f.readConfig()
	if err != nil {
		return err
	}
	var found []diag.Finding
	if config != nil {
		found = mirror.ConfigFindings(config, f.check)
	}
	if config != nil && entry == nil {
		if !f.check {
			return config.Err()
		}
		// Not a finding, so that hiding the others cannot make the check pass.
		command.Notef(cmd, "note: nothing else was checked, as the meaning of the configuration is in doubt")
		if err := f.findings.Write(cmd, report.Findings{List: found}); err != nil {
			return err
		}
		return command.ErrReported
	}
	source, err := f.sources.openSource(args[0])
	if err != nil {
		return err
	}
	plan, err := f.plan(cmd, source, config, entry)
	if err != nil {
		return err
	}
	debug.FreeOSMemory() // the source's model and the planning are done with
	summary, more, err := f.write(cmd, source, plan)
	if err != nil {
		return err
	}
	return f.findings.Write(cmd, report.Findings{List: append(found, more...), Summary: summary, Path: func(file string) string {
		if _, err := fs.Stat(source.FS, file); err != nil || file == f.configPath {
			return file
		}
		return source.Path(file)
	}})
}

func (f *catalogFilter) plan(cmd *cobra.Command, source *catalogSource, config *imageset.Config,
	entry *imageset.Operators) (*mirror.Plan, error) {
	model, err := source.load()
	if err != nil {
		return nil, err
	}
	installed, err := f.installed.read(cmd, &f.sources, model)
	if err != nil {
		return nil, err
	}
	debug.FreeOSMemory() // parsing leaves the heap in pieces that planning cannot use
	if !f.check {
		return mirror.Filter(model, mirror.Request{Operators: entry, Packages: f.packages, Installed: installed})
	}
	if !f.installed.given() {
		command.Notef(cmd, "note: no installations were checked; give --from, --from-cluster, --previous or --installed")
	}
	return mirror.Check(model, config, entry, installed), nil
}

// write reads the source a second time, and writes nothing unless the whole result is valid.
func (f *catalogFilter) write(cmd *cobra.Command, source *catalogSource, plan *mirror.Plan) (*mirror.Summary, []diag.Finding, error) {
	texts := f.output.spool()
	defer texts.Close()
	copied, err := readEach(source, func(blob catalog.Blob) (*spool.Entry, error) {
		blob, kept, err := plan.Copy(blob)
		if err != nil || !kept || f.check {
			return nil, err
		}
		entry, err := texts.Add(blob)
		return &entry, err
	})
	if err != nil {
		return nil, nil, err
	}
	summary, found, err := plan.Finish()
	if err != nil {
		return nil, nil, err
	}
	if !f.check {
		var entries []spool.Entry
		for _, entry := range copied {
			if entry != nil {
				entries = append(entries, *entry)
			}
		}
		if err := f.output.writeSpooled(cmd.OutOrStdout(), cmd.ErrOrStderr(), texts, entries); err != nil {
			return nil, nil, err
		}
	}
	if f.images != "" {
		var list strings.Builder
		for _, image := range summary.Images {
			list.WriteString(report.Clean(image) + "\n")
		}
		err = command.OutputError(safefile.Write(f.images, []byte(list.String())))
	}
	return summary, found, err
}
