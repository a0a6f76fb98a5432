package olm

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/report"
	"github.com/purser/purser/internal/text/suggest"
)

type catalogResolve struct {
	sources    sourceFlags
	request    requestFlags
	priorities map[string]int64
	explain    bool
	format     string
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
  purser catalog resolve ./catalog --package demo --version 1.1.0 --release 1 --feature-gates BundleReleaseSupport=true
  kubectl get clusterextension demo -o yaml | purser catalog resolve ./catalog -f - --explain`,
		Args: cobra.MinimumNArgs(1),
		RunE: r.run,
	}
	r.sources.Add(cmd)
	r.request.add(cmd)
	command.AddOutput(cmd, &r.format, "text", "json", "yaml")
	cmd.Flags().BoolVar(&r.explain, "explain", false, "say why each other bundle lost")
	cmd.Flags().StringToInt64Var(&r.priorities, "priority", nil, "give a catalog a priority other than 0, as `SOURCE=N`; the highest wins")
	return cmd
}

func (r *catalogResolve) run(cmd *cobra.Command, args []string) error {
	args, err := r.request.takeFile(args)
	if err != nil {
		return err
	}
	req, err := r.request.build(cmd)
	if err != nil {
		return err
	}
	sources, err := r.load(cmd, args)
	if err != nil {
		return err
	}
	if err := r.request.findInstalled(cmd, &req, sources); err != nil {
		return err
	}
	resolution, err := catalog.Resolve(req, sources...)
	failure, _ := errors.AsType[*catalog.ResolveError](err)
	if err != nil && failure == nil {
		return err
	}
	if failure == nil {
		printNotes(cmd, resolveCaveats(req, resolution.Next, sources))
	}
	return errors.Join(r.write(cmd, newResolveResult(req, resolution, failure, r.explain), len(sources) > 1), err)
}

// resolveCaveats lists the parts of a request that next, the answer, does not honour.
func resolveCaveats(req catalog.Request, next *catalog.Bundle, sources []catalog.Source) (notes []string) {
	if req.OLM == catalog.OLMv0 && len(next.Requires) > 0 {
		notes = append(notes, next.Name+" has dependencies, which OLMv0 must also satisfy and purser does not resolve")
	}
	if !req.ReleaseSupport && strings.Contains(req.Version, "+") {
		notes = append(notes, fmt.Sprintf("version %q pins no release while the feature gate BundleReleaseSupport is off", req.Version))
	}
	var channels []string
	for _, s := range sources {
		if pkg := s.Catalog.Package(req.Package); pkg != nil {
			channels = append(channels, channelNames(pkg)...)
		}
	}
	for _, name := range req.Channels {
		if !slices.Contains(channels, name) {
			notes = append(notes, fmt.Sprintf("channel %q is in no catalog, and is passed over%s", name, suggest.Hint(name, channels)))
		}
	}
	return notes
}

func (r *catalogResolve) load(cmd *cobra.Command, args []string) ([]catalog.Source, error) {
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
		c, _, err := r.sources.loadCatalog(cmd, arg)
		if err != nil {
			return nil, err
		}
		sources[i] = catalog.Source{Name: arg, Priority: int32(r.priorities[arg]), Catalog: c}
	}
	return sources, nil
}

func (r *catalogResolve) write(cmd *cobra.Command, result resolveResult, manySources bool) error {
	switch out := cmd.OutOrStdout(); r.format {
	case "json":
		return report.JSON(out, result)
	case "yaml":
		return report.YAML(out, result)
	default:
		return result.writeText(out, manySources)
	}
}
