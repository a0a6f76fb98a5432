package olm

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/extension"
	"github.com/purser/purser/internal/text/suggest"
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
	command.AddChoice(cmd, &f.policy, "upgrade-constraint-policy", "", "whether OLMv1 keeps to the catalog's edges", f.policy, selfCertified)
	f.gates.add(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&f.file, "filename", "f", "", "`FILE` with a ClusterExtension or a Subscription; - is standard input")
	flags.StringVar(&f.pkg, "package", "", "`name` of the package")
	flags.StringSliceVar(&f.channels, "channel", nil, "`name` of a channel (default: all for OLMv1, the default channel for OLMv0)")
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
		case !holdsObjects(arg):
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

// build returns a valid request whose installed bundle may still lack its version.
func (f *requestFlags) build(cmd *cobra.Command) (req catalog.Request, err error) {
	given := cmd.Flags().Changed
	if f.file != "" {
		if req, err = f.readRequest(cmd); err != nil {
			return req, command.InputError(err)
		}
	} else if f.pkg == "" {
		return req, command.Usagef("give --package, or a file with a ClusterExtension or a Subscription")
	}
	if f.file == "" || given("olm") {
		req.OLM = map[string]catalog.OLM{"v0": catalog.OLMv0, "v1": catalog.OLMv1}[f.olm]
	}
	req.Package, req.StartingBundle = cmp.Or(f.pkg, req.Package), cmp.Or(f.startingCSV, req.StartingBundle)
	req.ReleaseSupport = f.gates.BundleReleaseSupport
	if given("channel") {
		req.Channels = f.channels
	}
	if given("version") {
		req.Version, req.Release = f.version, nil // the file's release is one of the file's version
	}
	if given("release") {
		req.Release = &f.release
	}
	if given("upgrade-constraint-policy") {
		req.SelfCertified = f.policy == selfCertified
	}
	if given("installed") {
		req.Installed = nil
	}
	return req, command.NotStarted(req.Validate())
}

// findInstalled fills in req.Installed, unless a ClusterExtension's status has.
func (f *requestFlags) findInstalled(cmd *cobra.Command, req *catalog.Request, sources []catalog.Source) (err error) {
	switch {
	case f.installed == "" && f.installedVersion != "":
		return command.Usagef("--installed-version needs --installed")
	case f.installed == "":
		return nil
	case f.installedVersion != "":
		req.Installed, err = extension.InstalledBundle(req.Package, f.installed, f.installedVersion)
		return command.NotStarted(err)
	}
	var names []string
	for _, s := range slices.SortedStableFunc(slices.Values(sources), func(a, b catalog.Source) int { return cmp.Compare(b.Priority, a.Priority) }) {
		if pkg := s.Catalog.Package(req.Package); pkg != nil {
			if req.Installed = pkg.Bundle(f.installed); req.Installed != nil {
				return req.Installed.Err
			}
			for _, b := range pkg.Bundles {
				names = append(names, b.Name)
			}
		}
	}
	if len(names) == 0 {
		return nil // the resolver says that the package is unknown
	}
	version := versionInName(req.Package, f.installed)
	if req.Installed, err = extension.InstalledBundle(req.Package, f.installed, version); err != nil {
		return command.Usagef("%w (if it has left the catalog, give --installed-version)", suggest.Unknown("bundle", f.installed, names))
	}
	command.Notef(cmd, "note: no catalog has %s; going by its name, its version is %s (--installed-version overrides that)", f.installed, version)
	return nil
}

// versionInName reads the customary names of bundles, re-releases and freshmaker rebuilds.
func versionInName(pkg, name string) string {
	if version, ok := strings.CutPrefix(name, pkg+".v"); ok {
		return regexp.MustCompile(`-(0\.\d+\.p)$`).ReplaceAllString(version, "+$1")
	}
	if version, ok := strings.CutPrefix(name, pkg+"-v"); ok && strings.Count(version, "-") == 1 {
		return strings.Replace(version, "-", "+", 1)
	}
	return ""
}
