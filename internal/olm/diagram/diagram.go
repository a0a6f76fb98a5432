// Package diagram draws a package's channels for Mermaid and Graphviz.
package diagram

import (
	"fmt"
	"strings"

	"github.com/purser/purser/catalog"
)

// Diagram is a drawing that is ready to be written. The catalog's names are only
// ever labels in it; identifiers are our own.
type Diagram struct {
	title    string
	channels []*group
	ids      int
}

// group is a box: a channel, or within it a version that has several releases.
type group struct {
	id, label string
	nodes     []*node
	groups    []*group
	edges     []edge
}

type node struct {
	id    string
	lines []string
	class class
}

type class string

const (
	plain    class = ""
	head     class = "head"
	stranded class = "stranded"
	outside  class = "outside" // named by an edge, and not in the channel
)

// edge points in the direction of an upgrade. Its kind is the entry's field that makes it.
type edge struct {
	from, to *node
	kind     string
}

// New draws the given channels of pkg.
func New(pkg *catalog.Package, channels []*catalog.Channel) *Diagram {
	d := &Diagram{title: pkg.Name}
	for _, c := range channels {
		box := &group{id: d.id(), label: c.Name}
		if c.Name == pkg.DefaultChannel {
			box.label += " (default)"
		}
		g := c.Graph()
		nodes := d.addEntries(box, c, g)
		d.addEdges(box, c, g, nodes)
		d.channels = append(d.channels, box)
	}
	return d
}

func (d *Diagram) id() string {
	d.ids++
	return fmt.Sprintf("n%d", d.ids)
}

func (d *Diagram) addEntries(box *group, c *catalog.Channel, g *catalog.Graph) map[string]*node {
	entries := c.Ascending()
	bases, released := map[*catalog.Entry]string{}, map[string]bool{}
	for _, e := range entries {
		if b := e.Bundle; b != nil && b.Err == nil {
			bases[e] = b.Version.Base().String()
			released[bases[e]] = released[bases[e]] || !b.Version.Release.IsZero()
		}
	}
	nodes, versions := map[string]*node{}, map[string]*group{}
	for _, e := range entries {
		into, label := box, bases[e]
		if released[label] {
			if versions[label] == nil {
				versions[label] = &group{id: d.id(), label: label}
				box.groups = append(box.groups, versions[label])
			}
			into = versions[label]
		}
		nodes[e.Name] = d.newNode(e, g)
		into.nodes = append(into.nodes, nodes[e.Name])
	}
	return nodes
}

func (d *Diagram) newNode(e *catalog.Entry, g *catalog.Graph) *node {
	n := &node{id: d.id(), lines: []string{e.Name}}
	if e.SkipRange != "" {
		n.lines = append(n.lines, "skipRange "+e.SkipRange)
	}
	if e == g.Head() {
		n.lines, n.class = append(n.lines, "head"), head
	}
	if e.Bundle == nil {
		n.lines, n.class = append(n.lines, "no bundle"), outside
		return n
	}
	if e.Bundle.Deprecation != "" {
		n.lines = append(n.lines, "deprecated")
	}
	var under []string
	for _, olm := range g.StrandedUnder(e.Bundle) {
		under = append(under, olm.String())
	}
	if len(under) > 0 {
		n.lines, n.class = append(n.lines, "stranded under "+strings.Join(under, " and ")), stranded
	}
	return n
}

func (d *Diagram) addEdges(box *group, c *catalog.Channel, g *catalog.Graph, nodes map[string]*node) {
	drawn := map[[2]string]bool{}
	add := func(from, to, kind string) {
		if from == "" || kind == "skipRange" && drawn[[2]string{from, to}] {
			return
		}
		if nodes[from] == nil {
			nodes[from] = &node{id: d.id(), lines: []string{from}, class: outside}
			box.nodes = append(box.nodes, nodes[from])
		}
		drawn[[2]string{from, to}] = true
		box.edges = append(box.edges, edge{nodes[from], nodes[to], kind})
	}
	for _, e := range c.Entries {
		add(e.Replaces, e.Name, "replaces")
		for _, name := range e.Skips {
			add(name, e.Name, "skips")
		}
	}
	// Ranges join nearly every pair, so only the hops that an OLM takes are drawn.
	for _, e := range c.Entries {
		for _, olm := range []catalog.OLM{catalog.OLMv0, catalog.OLMv1} {
			if e.Bundle == nil {
				continue
			}
			if next := g.Next(olm, e.Bundle); next != nil && next.Version.Compare(e.Bundle.Version) != 0 {
				add(e.Name, next.Name, "skipRange")
			}
		}
	}
}
