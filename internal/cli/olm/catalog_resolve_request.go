package olm

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/request"
)

// requestFlags say what is asked of the resolver.
type requestFlags struct {
	file, olm, pkg, version, release, policy string
	startingCSV, installed, installedVersion string
	channels                                 []string
	gates                                    olmGates
}

const selfCertified = "SelfCertified"

func (f *requestFlags) add(cmd *cobra.Command) {
	f.olm, f.policy = "v1", "CatalogProvided"
	command.AddChoice(cmd, &f.olm, "olm", "", "which OLM to predict; a Subscription means v0", "v0", "v1")
	command.AddChoice(cmd, &f.policy, "upgrade-constraint-policy", "", "whether OLMv1 follows the catalog's edges", f.policy, selfCertified)
	f.gates.add(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&f.file, "filename", "f", "", "`FILE` with a ClusterExtension or a Subscription; - is standard input")
	flags.StringVar(&f.pkg, "package", "", "`name` of the package")
	flags.StringSliceVar(&f.channels, "channel", nil, "`name` of a channel (default: all; OLMv0 tries the default channel first)")
	flags.StringVar(&f.version, "version", "", "a version or `RANGE`, as in a ClusterExtension")
	flags.StringVar(&f.release, "release", "", "pin this `release` of an exact --version; \"\" pins the original")
	flags.StringVar(&f.startingCSV, "starting-csv", "", "`BUNDLE` for OLMv0 to install in place of the head")
	flags.StringVar(&f.installed, "installed", "", "name of the installed `BUNDLE`")
	flags.StringVar(&f.installedVersion, "installed-version", "", "its `version`, such as 1.2.3 or 1.2.3+2, if no catalog has it any more")
}

// takeFile takes a FILE out of the arguments, and returns the sources.
func (f *requestFlags) takeFile(args []string) (sources []string, err error) {
	for _, arg := range args {
		switch {
		case !request.IsFile(arg):
			sources = append(sources, arg)
		case f.file != "":
			return nil, command.Usagef("both %s and %s hold a request; give one", f.file, arg)
		default:
			f.file = arg
		}
	}
	if len(sources) == 0 {
		return nil, command.Usagef("name a catalog to resolve %s from", f.file)
	}
	return sources, nil
}

// overrides returns what the command line says, given which flags were set.
func (f *requestFlags) overrides(given func(flag string) bool) request.Overrides {
	o := request.Overrides{Package: f.pkg, StartingBundle: f.startingCSV, Channels: f.channels}
	if f.file == "" || given("olm") {
		o.OLM = new(map[string]catalog.OLM{"v0": catalog.OLMv0, "v1": catalog.OLMv1}[f.olm])
	}
	if given("version") {
		o.Version = &f.version
	}
	if given("release") {
		o.Release = &f.release
	}
	if given("upgrade-constraint-policy") {
		o.SelfCertified = new(f.policy == selfCertified)
	}
	if given("installed") {
		o.InstalledName = &f.installed
	}
	return o
}

// build returns a valid request whose installed bundle may still lack its version.
func (f *requestFlags) build(stdin io.Reader, stderr io.Writer, o request.Overrides) (request.Spec, error) {
	if f.file == "" && f.pkg == "" {
		return request.Spec{}, command.Usagef("give --package, or a file with a ClusterExtension or a Subscription")
	}
	spec, err := f.readFile(stdin, o)
	if errors.Is(err, request.ErrSeveral) {
		err = fmt.Errorf("%w; pick one with --package", err)
	}
	if err != nil {
		return spec, command.InputError(err)
	}
	if spec.HasSelector {
		notef(stderr, "note: the selector is not applied; every SOURCE counts as selected")
	}
	spec = spec.With(o, f.gates.Gates)
	return spec, command.NotStarted(request.Validate(spec.Request))
}

func (f *requestFlags) readFile(stdin io.Reader, o request.Overrides) (request.Spec, error) {
	switch f.file {
	case "":
		return request.Spec{}, nil
	case "-":
		return request.Read(f.file, stdin, o, f.gates.Gates)
	}
	file, err := os.Open(f.file)
	if err != nil {
		return request.Spec{}, err
	}
	defer file.Close()
	return request.Read(f.file, file, o, f.gates.Gates)
}

// installedBundle returns nil for a fresh install.
func (f *requestFlags) installedBundle(stderr io.Writer, spec request.Spec, in []catalog.Source) (*catalog.Bundle, error) {
	switch {
	case spec.InstalledName == "" && f.installedVersion != "":
		return nil, command.Usagef("--installed-version needs --installed")
	case spec.InstalledName == "":
		return spec.Installed, nil
	case f.installedVersion != "":
		b, err := request.InstalledBundle(spec.Package, spec.InstalledName, f.installedVersion)
		return b, command.NotStarted(err)
	}
	b, guessed, err := request.FindInstalled(spec.Package, spec.InstalledName, in)
	if err != nil {
		return nil, command.Usagef("%w (if it was removed from the catalog, give --installed-version)", err)
	}
	if b == nil {
		return nil, nil
	}
	if guessed {
		notef(stderr, "note: no catalog has %s; going by its name, its version is %s (--installed-version overrides that)",
			b.Name, b.Version)
	}
	return b, b.Err
}
