package compose

import (
	"slices"

	"github.com/purser/purser/catalog"
)

// wiring indexes the edges of a channel, so that a substitution costs only as
// much as the edges that it adds, however long the channel is.
type wiring struct {
	channel  *catalog.Channel
	position map[*catalog.Bundle]int
	// naming has the entries that replace or skip a name.
	naming map[string][]*catalog.Entry
	skips  map[skipEdge]bool
}

type skipEdge struct {
	entry *catalog.Entry
	name  string
}

func newWiring(c *catalog.Channel) *wiring {
	w := &wiring{c, map[*catalog.Bundle]int{}, map[string][]*catalog.Entry{}, map[skipEdge]bool{}}
	for i, e := range c.Entries {
		if !w.has(e.Bundle) {
			w.position[e.Bundle] = i
		}
		w.naming[e.Replaces] = append(w.naming[e.Replaces], e)
		for _, name := range e.Skips {
			w.record(e, name)
		}
	}
	return w
}

func (w *wiring) has(b *catalog.Bundle) bool {
	_, ok := w.position[b]
	return ok
}

func (w *wiring) record(e *catalog.Entry, skipped string) {
	w.naming[skipped], w.skips[skipEdge{e, skipped}] = append(w.naming[skipped], e), true
}

func (w *wiring) skip(e *catalog.Entry, name string) {
	if !w.skips[skipEdge{e, name}] {
		e.Skips = append(e.Skips, name)
		w.record(e, name)
	}
}

// supersede adds next as the last entry. It takes the edges that lead into base, shares
// those that lead out, and skips base: a cluster that has base must upgrade as before.
func (w *wiring) supersede(base, next *catalog.Bundle) {
	// The entry that has the edges is renamed, so that the index need not follow them.
	c, at := w.channel, w.position[base]
	entry := c.Entries[at]
	entry.Name, entry.Bundle = next.Name, next
	c.Entries[at] = &catalog.Entry{Name: base.Name, Bundle: base}
	w.position[next], c.Entries = len(c.Entries), append(c.Entries, entry)
	if entry.Replaces == next.Name {
		entry.Replaces = ""
	}
	if self := (skipEdge{entry, next.Name}); w.skips[self] {
		entry.Skips = slices.DeleteFunc(entry.Skips, func(name string) bool { return name == next.Name })
		delete(w.skips, self)
	}
	others := slices.DeleteFunc(slices.Clone(w.naming[base.Name]), func(e *catalog.Entry) bool { return e == entry })
	for _, e := range others {
		if w.skips[skipEdge{e, base.Name}] {
			w.skip(e, next.Name)
		}
	}
	for _, e := range others {
		if e.Replaces == base.Name {
			e.Replaces, w.naming[next.Name] = next.Name, append(w.naming[next.Name], e)
			w.skip(e, base.Name)
		}
	}
	w.skip(entry, base.Name)
}
