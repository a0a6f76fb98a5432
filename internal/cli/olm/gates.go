package olm

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/olm/request"
	"github.com/purser/purser/internal/text/suggest"
)

// olmGates is the flag --feature-gates, in the form that Kubernetes components take it.
type olmGates struct{ request.Gates }

func (g *olmGates) add(cmd *cobra.Command) {
	cmd.Flags().Var(g, "feature-gates", "OLMv1's feature gates, all off by default: "+strings.Join(g.names(), ", "))
}

func (g *olmGates) byName() map[string]*bool {
	return map[string]*bool{
		"BundleReleaseSupport":             &g.BundleReleaseSupport,
		"SingleOwnNamespaceInstallSupport": &g.SingleOwnNamespaceInstallSupport,
	}
}

func (g *olmGates) names() []string { return slices.Sorted(maps.Keys(g.byName())) }

func (g *olmGates) Type() string { return "NAME=true|false,..." }

func (g *olmGates) String() string {
	var on []string
	for _, name := range g.names() {
		if *g.byName()[name] {
			on = append(on, name+"=true")
		}
	}
	return strings.Join(on, ",")
}

func (g *olmGates) Set(list string) (err error) {
	for pair := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		name, value, _ := strings.Cut(pair, "=")
		gate := g.byName()[name]
		if gate == nil {
			return suggest.Unknown("feature gate", name, g.names())
		}
		*gate, err = strconv.ParseBool(value)
		if err != nil {
			return fmt.Errorf("write %s=true or %s=false", name, name)
		}
	}
	return nil
}
