package affected

import (
	"slices"

	"github.com/purser/purser/catalog"
)

// Remaining says that the clusters that follow a channel from one of the bundles From end on a bundle that carries the image.
type Remaining struct {
	Package string `json:"package"`
	// Channel is empty for a bundle that is in none, and that none upgrades.
	Channel string   `json:"channel"`
	OLM     []string `json:"olm"`
	From    []string `json:"from"`
	EndsOn  string   `json:"endsOn"`
}

// membersOf returns the bundles of a channel in ascending order.
func membersOf(c *catalog.Channel) []*catalog.Bundle {
	var members []*catalog.Bundle
	for _, e := range c.Ascending() {
		if e.Bundle != nil {
			members = append(members, e.Bundle)
		}
	}
	return slices.Compact(members)
}

// follow takes every bundle of every channel as installed, since an upgrade can also lead to the image.
func (c *Catalog) follow(pkg *catalog.Package, carriers map[*catalog.Bundle]bool, channels map[*catalog.Bundle][]string) error {
	if len(carriers) == 0 {
		return nil
	}
	var unlisted []*catalog.Bundle
	var v0Only []string
	for _, b := range pkg.Bundles {
		if carriers[b] && len(channels[b]) == 0 {
			unlisted = append(unlisted, b)
		}
		if carriers[b] && hasDependencies(b) {
			v0Only = append(v0Only, b.Name)
		}
	}
	if len(v0Only) > 0 {
		c.notef("OLMv1 is not judged for bundles with dependencies, which it does not install: %s", few(v0Only))
	}
	upgraded := map[*catalog.Bundle]bool{}
	for _, channel := range pkg.Channels {
		f := follower{pkg, channel, channel.Graph(), carriers}
		installed := membersOf(channel)
		for _, b := range unlisted {
			if f.graph.Next(catalog.OLMv0, b) != nil || f.graph.Next(catalog.OLMv1, b) != nil {
				installed, upgraded[b] = append(installed, b), true
			}
		}
		remaining, withoutGate, err := f.remaining(installed)
		if err != nil {
			return err
		}
		c.Remaining, c.WithoutReleaseSupport = append(c.Remaining, remaining...), append(c.WithoutReleaseSupport, withoutGate...)
	}
	for _, b := range unlisted {
		if !upgraded[b] {
			both := []string{catalog.OLMv0.String(), catalog.OLMv1.String()}
			c.Remaining = append(c.Remaining, Remaining{Package: pkg.Name, OLM: both, From: []string{b.Name}, EndsOn: b.Name})
		}
	}
	return nil
}

func hasDependencies(b *catalog.Bundle) bool { return len(b.Requires) > 0 }

// follower follows the upgrades of one channel.
type follower struct {
	pkg      *catalog.Package
	channel  *catalog.Channel
	graph    *catalog.Graph
	carriers map[*catalog.Bundle]bool
}

func (f follower) remaining(installed []*catalog.Bundle) (remaining, withoutGate []Remaining, err error) {
	v0 := make([]*catalog.Bundle, len(installed))
	for i, b := range installed {
		v0[i] = f.graph.End(catalog.OLMv0, b)
	}
	remaining = f.group(catalog.OLMv0, installed, v0)

	installed = slices.DeleteFunc(slices.Clone(installed), hasDependencies)
	req := catalog.Request{OLM: catalog.OLMv1, Channels: []string{f.channel.Name}}
	off, err := f.pkg.Ends(req, installed...)
	if err != nil {
		return nil, nil, err
	}
	req.ReleaseSupport = true
	on, err := f.pkg.Ends(req, installed...)
	if err != nil {
		return nil, nil, err
	}
	for i, end := range on {
		if f.carriers[end] {
			off[i] = nil
		}
	}
	return merge(remaining, f.group(catalog.OLMv1, installed, on)), f.group(catalog.OLMv1, installed, off), nil
}

// group gives one item for each carrier that is among ends.
func (f follower) group(olm catalog.OLM, installed, ends []*catalog.Bundle) []Remaining {
	var groups []Remaining
	position := map[*catalog.Bundle]int{}
	for i, end := range ends {
		if !f.carriers[end] {
			continue
		}
		if _, ok := position[end]; !ok {
			position[end] = len(groups)
			groups = append(groups, Remaining{Package: f.pkg.Name, Channel: f.channel.Name, OLM: []string{olm.String()}, EndsOn: end.Name})
		}
		g := &groups[position[end]]
		g.From = append(g.From, installed[i].Name)
	}
	return groups
}

// merge says once what holds under both OLMs.
func merge(v0, v1 []Remaining) []Remaining {
	position := map[string]int{}
	for i, r := range v0 {
		position[r.EndsOn] = i
	}
	for _, r := range v1 {
		if i, ok := position[r.EndsOn]; ok && slices.Equal(v0[i].From, r.From) {
			v0[i].OLM = append(v0[i].OLM, r.OLM...)
		} else {
			v0 = append(v0, r)
		}
	}
	return v0
}
