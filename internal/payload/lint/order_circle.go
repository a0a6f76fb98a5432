package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/payload/depend"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/payload/taskgraph"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// circle is a deadlock of nodes that run at once: in each, a manifest waits
// for a Namespace or CRD that the next has after its own waiting manifest.
type circle []gap

func (c circle) finding(severity diag.Severity, effect string) diag.Finding {
	f := diag.Finding{
		Severity: severity, Pos: c[0].user.Pos, Object: c[0].String(), Witness: configspace.Witness(*c[0].witness),
		Remedy: "in each of these components, put Namespaces and CRDs in the files that sort first",
	}
	var links []string
	for i, g := range c {
		links = append(links, fmt.Sprintf("%s needs %s (%s), which comes after %s",
			ids.Short(g.user.ID), ids.Short(g.needed), g.late.Pos, ids.Short(c[(i+1)%len(c)].user.ID)))
		if i > 0 {
			f.Related = append(f.Related, g.user.Pos)
		}
		f.Related = append(f.Related, g.late.Pos)
	}
	f.Message = fmt.Sprintf("components wait for each other, so %s: %s", effect, strings.Join(links, "; "))
	return f
}

// circles plays through each stage of graph with the manifests of all clusters, and looks for a cluster
// wherever it gets stuck. absent, if set, has the demands for a cluster that does not have an object yet.
func (r *release) circles(among *configspace.Space, graph *taskgraph.Graph, absent func(manifest.ID) []configspace.Demand) []circle {
	play := &stagePlay{release: r, graph: graph, among: among, absent: absent, done: map[manifest.ID]bool{}}
	var found []circle
	for _, stage := range graph.Stages {
		play.nodes, play.nodeOf = slices.Clone(stage), map[*payload.Manifest]int{}
		for i, node := range stage {
			for _, m := range node {
				play.nodeOf[m] = i
			}
		}
		for stuck := play.advance(); stuck >= 0; stuck = play.advance() {
			c, first := play.circleFrom(stuck)
			if play.confirm(c) {
				found = append(found, c)
			}
			play.finish(first)
		}
	}
	return found
}

type stagePlay struct {
	*release
	graph  *taskgraph.Graph
	among  *configspace.Space
	absent func(manifest.ID) []configspace.Demand

	done map[manifest.ID]bool
	// nodes has what is left of each node of the stage.
	nodes  []taskgraph.Node
	nodeOf map[*payload.Manifest]int
}

// advance runs all nodes as far as they get, and returns one that is stuck, or -1.
func (s *stagePlay) advance() int {
	for moved := true; moved; {
		moved = false
		for i := range s.nodes {
			for len(s.nodes[i]) > 0 && s.waiting(s.nodes[i][0]).late == nil {
				s.finish(i)
				moved = true
			}
		}
	}
	return slices.IndexFunc(s.nodes, func(n taskgraph.Node) bool { return len(n) > 0 })
}

func (s *stagePlay) finish(node int) {
	if m := s.nodes[node][0]; creates(m) {
		s.done[s.crds.Identity(m)] = true
	}
	s.nodes[node] = s.nodes[node][1:]
}

// waiting returns what m lacks that another node of the stage is still to bring. What the graph has after m is for other rules.
func (s *stagePlay) waiting(m *payload.Manifest) gap {
	for _, w := range s.order().Waits(m) {
		if w.Reason != depend.Storage || s.done[w.Needed] || depend.OnEveryCluster(w.Needed) {
			continue
		}
		providers := s.order().Providers(w.Needed)
		if i := slices.IndexFunc(providers, func(p *payload.Manifest) bool { return !s.graph.Before(m, p) }); i >= 0 {
			return gap{user: m, needed: w.Needed, providers: providers, late: providers[i]}
		}
	}
	return gap{}
}

// circleFrom follows the waits from a stuck node until they repeat. It returns the circle and its first node.
func (s *stagePlay) circleFrom(node int) (circle, int) {
	var path circle
	var nodes []int
	for !slices.Contains(nodes, node) {
		g := s.waiting(s.nodes[node][0])
		path, nodes = append(path, g), append(nodes, node)
		node = s.nodeOf[g.late]
	}
	return path[slices.Index(nodes, node):], node
}

// confirm gives c a witness, if some cluster gets all of it and no way out.
func (s *stagePlay) confirm(c circle) bool {
	var demands []configspace.Demand
	for _, g := range c {
		free := filter(g.providers, func(p *payload.Manifest) bool {
			return !slices.ContainsFunc(c, func(link gap) bool { return s.graph.Before(link.user, p) })
		})
		demands = slices.Concat(demands, s.lacksAll(free), []configspace.Demand{s.Gets(g.user), s.Gets(g.late)})
		if s.absent != nil {
			demands = append(demands, s.absent(g.needed)...)
		}
	}
	witness := s.among.Find(demands...)
	for i := range c {
		c[i].witness = witness
	}
	return witness != nil
}
