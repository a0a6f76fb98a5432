package olm

import (
	"errors"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/request"
	"github.com/purser/purser/internal/olm/resolution"
	"github.com/purser/purser/internal/text/suggest"
)

type catalogResolve struct {
	sources      sourceFlags
	request      requestFlags
	priorities   map[string]int64
	explain      bool
	dependencies bool
	format       string
}

func newCatalogResolveCommand() *cobra.Command {
	var r catalogResolve
	cmd := &cobra.Command{
		Use:   "resolve SOURCE... [FILE]",
		Short: "Say which bundle OLM installs next, and why",
		Long: `Print the bundle that OLM would install or upgrade to, and the upgrades after it.

The request comes from flags, from a FILE with a ClusterExtension or a
Subscription, or from both, and then flags win. Each SOURCE is one catalog.

With --feature-gates BundleReleaseSupport=true, OLMv1 takes the highest release
of the version that it chooses, and --release or --version 1.2.3+2 pins one.`,
		Example: `  purser catalog resolve ./catalog --package demo --installed demo.v1.0.0 --olm v0
  purser catalog resolve ./catalog ./other-catalog --package demo --dependencies
  purser catalog resolve ./catalog --package demo --version 1.1.0 --release 1 --feature-gates BundleReleaseSupport=true
  kubectl get clusterextension demo -o yaml | purser catalog resolve ./catalog -f - --explain`,
		Args: cobra.MinimumNArgs(1),
		RunE: r.run,
	}
	r.sources.AddWithBundles(cmd)
	r.request.add(cmd)
	command.AddOutput(cmd, &r.format, "text", "json", "yaml")
	cmd.Flags().BoolVar(&r.explain, "explain", false, "say why each other bundle was not chosen")
	cmd.Flags().BoolVar(&r.dependencies, "dependencies", false,
		"resolve dependencies as OLMv0 does, taking the sources for all of the cluster's catalogs; implies --olm v0")
	cmd.Flags().StringToInt64Var(&r.priorities, "priority", nil, "give a catalog a priority other than 0, as `SOURCE=N`; the highest wins")
	return cmd
}

func (r *catalogResolve) run(cmd *cobra.Command, args []string) error {
	args, err := r.request.takeFile(args)
	if err != nil {
		return err
	}
	stderr := cmd.ErrOrStderr()
	if r.dependencies && !cmd.Flags().Changed("olm") {
		r.request.olm = "v0"
	}
	spec, err := r.request.build(cmd.InOrStdin(), stderr, r.request.overrides(cmd.Flags().Changed))
	if err != nil {
		return err
	}
	if r.dependencies && spec.OLM != catalog.OLMv0 {
		return command.Usagef("--dependencies is for OLMv0; OLMv1 refuses a bundle that has any")
	}
	sources, err := r.load(args)
	if err != nil {
		return err
	}
	req := spec.Request
	req.Installed, err = r.request.installedBundle(stderr, spec, sources)
	if err != nil {
		return err
	}
	answer, along, err := r.resolve(req, sources)
	failure, _ := errors.AsType[*catalog.ResolveError](err)
	if err != nil && failure == nil {
		return err
	}
	if failure == nil && !r.dependencies {
		printNotes(stderr, request.Caveats(req, answer.Next, sources))
	}
	result := newResolveResult(req, answer, failure, r.explain)
	result.addDependencies(along)
	text := func(w io.Writer) error { return result.writeText(w, len(sources) > 1) }
	return errors.Join(writeAs(cmd.OutOrStdout(), r.format, result, text), err)
}

func (r *catalogResolve) resolve(req catalog.Request, sources []catalog.Source) (*catalog.Resolution, *resolution.Along, error) {
	if r.dependencies {
		return resolution.ResolveRequest(req, sources...)
	}
	answer, err := catalog.Resolve(req, sources...)
	return answer, nil, err
}

func (r *catalogResolve) load(args []string) ([]catalog.Source, error) {
	for _, name := range slices.Sorted(maps.Keys(r.priorities)) {
		if !slices.Contains(args, name) {
			return nil, command.Usagef("--priority: %w", suggest.Unknown("source", name, args))
		}
		if p := r.priorities[name]; p < math.MinInt32 || p > math.MaxInt32 {
			return nil, command.Usagef("--priority: %d does not fit in 32 bits", p)
		}
	}
	sources := make([]catalog.Source, len(args))
	for i, arg := range args {
		c, err := r.sources.loadCatalog(arg)
		if err != nil {
			return nil, err
		}
		sources[i] = catalog.Source{Name: arg, Priority: int32(r.priorities[arg]), Catalog: c}
	}
	return sources, nil
}
