package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
)

// victim is an entry that the channel fails.
type victim struct {
	*Entry
	trouble trouble
}

// checkStranded gives one finding for each cause, however many entries it strands.
func (c *channelCheck) checkStranded() {
	var bundles []*Bundle
	for _, e := range c.channel.Entries {
		if c.graph.entries[e.Name] == e && c.graph.troubleOf(e.Bundle) != 0 {
			bundles = append(bundles, e.Bundle)
		}
	}
	if len(bundles) == 0 {
		return
	}
	sortBundles(bundles)
	d := c.graph.diagnose(bundles)
	for _, cause := range d.causes {
		var victims []victim
		for _, b := range bundles {
			if t := cause.cured[b.Name]; t != 0 {
				victims = append(victims, victim{c.graph.entries[b.Name], t})
			}
		}
		f := c.reportVictims(victims, cause.Problem, cause.Remedy)
		f.Pos, f.Related = c.blame(cause), append([]diag.Pos{f.Pos}, f.Related...)
	}
	c.reportMissingEdges(d.graph, d.victims)
}

// reportMissingEdges groups the victims that no correction helps by what is in their way. The graph has the corrections.
func (c *channelCheck) reportMissingEdges(g *Graph, bundles []*Bundle) {
	var problems []string
	groups := map[string][]victim{}
	obstacles := newObstacles(g)
	for _, b := range bundles {
		v := victim{c.graph.entries[b.Name], g.troubleOf(b)}
		problem := obstacles.describe(b, v.trouble)
		if groups[problem] == nil {
			problems = append(problems, problem)
		}
		groups[problem] = append(groups[problem], v)
	}
	for _, problem := range problems {
		victims := groups[problem]
		// The highest victim would be the head, if it did not name itself.
		if edge, found := c.findSelfEdge(victims[len(victims)-1].Entry); found {
			c.reportVictims(victims, edge.problem(), edge.remedy())
			continue
		}
		if v := victims[0]; len(victims) == 1 {
			problem = cmp.Or(obstacles.barrier(v.Bundle, v.trouble), g.describeEnd(v))
		}
		c.reportVictims(victims, problem, g.additions(victims))
	}
}

func (c *channelCheck) reportVictims(victims []victim, problem, remedy string) *diag.Finding {
	var all trouble
	for _, v := range victims {
		all |= v.trouble
	}
	verb := "is"
	if len(victims) > 1 {
		verb = "are"
	}
	names := namesOf(victims, func(v victim) string { return v.Name })
	message := fmt.Sprintf("%s %s stranded in channel %q", quoted(names), verb, c.channel.Name)
	if olms := all.olms(); len(olms) > 0 {
		message += " under " + joinOLMs(olms)
	}
	severity := diag.Warning
	if all&offChain != 0 {
		// A baseline has accepted the other victims only as warnings, so an error must not depend on them.
		severity = diag.Error
		victims = slices.DeleteFunc(slices.Clone(victims), func(v victim) bool { return v.trouble&offChain == 0 })
	}
	f := c.reportEntry(stranded, victims[0].Entry, c.locate(victims[0].Entry), message+": "+problem, remedy)
	f.Severity = severity
	if len(victims) > 1 {
		f.Objects = namesOf(victims, func(v victim) string { return c.entryObject(v.Entry) })
	}
	for _, v := range victims[1:min(len(victims), 10)] {
		f.Related = append(f.Related, c.locate(v.Entry))
	}
	return f
}

const offChainProblem = "nothing skips it, and the replaces chain from the head stops before it, since it ends at any skipped entry"

func (g *Graph) describeEnd(v victim) string {
	if v.trouble&offChain != 0 {
		return offChainProblem
	}
	var ends []string
	for _, olm := range v.trouble.olms() {
		end := "it has no upgrade"
		if last := g.End(olm, v.Bundle); last != v.Bundle {
			end = fmt.Sprintf("its upgrades end at %q", last.Name)
		}
		ends = append(ends, end)
	}
	return fmt.Sprintf("%s, and the head is %q", strings.Join(slices.Compact(ends), " or "), g.Head().Name)
}

// additions says which edges to add for the victims.
func (g *Graph) additions(victims []victim) string {
	var edges []Edge
	var blocked bool
	for _, v := range victims {
		if v.trouble&offChain != 0 {
			edges = append(edges, Edge{Entry: g.nearestOnChain(v.Bundle).Name, Skip: v.Name})
			continue
		}
		for _, olm := range v.trouble.olms() {
			edge, ok := g.Mend(olm, v.Bundle)
			if ok {
				edges = append(edges, edge)
			}
			blocked = blocked || !ok
		}
	}
	var remedies []string
	if len(edges) > 0 {
		remedies = append(remedies, fbc.DescribeEdges(edges))
	}
	switch {
	case blocked && len(victims) == 1:
		remedies = append(remedies,
			"every bundle that it could upgrade to is deprecated; add one that is not, or deprecate this one too")
	case blocked:
		remedies = append(remedies,
			"every bundle that they could upgrade to is deprecated; add one that is not, or deprecate these too")
	}
	return strings.Join(remedies, "; ")
}

// obstacles finds what stands between a stranded bundle and the head. Victims of one obstacle get equal descriptions.
type obstacles struct {
	*Graph
	// namedBy has an edge from each name: one that leads to a live entry, if there is any.
	namedBy map[string]namedEdge
	exits   map[string]namedEdge
}

func newObstacles(g *Graph) obstacles {
	o := obstacles{g, map[string]namedEdge{}, map[string]namedEdge{}}
	for n := range namedEdges(g.written...) {
		if known, ok := o.namedBy[n.name]; !ok || !g.isLive[known.entry.Name] {
			o.namedBy[n.name] = n
		}
	}
	return o
}

// exit follows edges from the named entry, and returns the first that leads to a live one. It is zero if none does.
func (o obstacles) exit(name string) namedEdge {
	var path []string
	exit, known := o.exits[name]
	for !known {
		o.exits[name] = namedEdge{} // so that a cycle ends
		path = append(path, name)
		n, ok := o.namedBy[name]
		if !ok || o.isLive[n.entry.Name] {
			exit = n
			break
		}
		name = n.entry.Name
		exit, known = o.exits[name]
	}
	for _, name := range path {
		o.exits[name] = exit
	}
	return exit
}

func (o obstacles) deadEnd(b *Bundle, t trouble) *Bundle {
	if t&offChain != 0 {
		return b
	}
	return o.End(t.olms()[0], b)
}

// barrier describes an edge on the way up that only one OLM takes. It is empty if there is none.
func (o obstacles) barrier(b *Bundle, t trouble) string {
	end := o.deadEnd(b, t)
	next, exit := o.Next(OLMv0, end), o.exit(end.Name)
	switch {
	case t == strandedV1 && next != nil && next.Version.Compare(end.Version) < 0:
		return fmt.Sprintf("the way up leads from %q down to %q, and OLMv1 does not move to a lower version", end.Name, next.Name)
	case t == strandedV1 && next != nil && next.Deprecation != "":
		return fmt.Sprintf("OLMv1 does not move from a supported bundle to the deprecated %q", next.Name)
	case t != strandedV1 && exit.entry != nil && exit.entry.Bundle.prohibited():
		return fmt.Sprintf("the way up is through %q, which has the property %s", exit.entry.Name, fbc.TypeDeprecated)
	}
	return ""
}

func (o obstacles) describe(b *Bundle, t trouble) string {
	if barrier := o.barrier(b, t); barrier != "" {
		return barrier
	}
	end := o.deadEnd(b, t)
	switch exit := o.exit(end.Name); {
	case t != strandedV1 && exit.entry != nil && o.skipped[exit.name] && exit.name != end.Name:
		return fmt.Sprintf("the way up is through %q, which is skipped, so OLMv0 ignores its edges", exit.name)
	case t&offChain != 0:
		return "nothing skips them, and the replaces chain from the head stops before them"
	}
	return fmt.Sprintf("their upgrades end at %q, and the head is %q", end.Name, o.Head().Name)
}

// nearestOnChain returns the nearest entry above b that leads to the head, and that opm accepts.
func (g *Graph) nearestOnChain(b *Bundle) *Entry {
	return cmp.Or(firstWhere(g.targetsAbove(b), func(e *Entry) bool { return !g.isOffChain(e.Name) }), g.top())
}
