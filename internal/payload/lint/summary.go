package lint

import (
	"maps"
	"slices"

	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// Summary is what an update adds, removes and changes, for any cluster.
type Summary struct {
	From    string
	To      string
	Added   int
	Removed int
	Changed int
	// Components has those with any difference, in order.
	Components []ComponentChanges
	// Clusters is set by [Review] alone.
	Clusters []ClusterChanges
}

// ComponentChanges names one component's objects that differ.
type ComponentChanges struct {
	Name    string
	Added   []string
	Removed []string
	Changed []string
	// ChangedFields has the paths that differ in each object of Changed.
	ChangedFields map[string][]string
}

func (u *update) summarise() *Summary {
	s := &Summary{From: u.before.Version, To: u.after.Version, Components: []ComponentChanges{}}
	components := map[string]*ComponentChanges{}
	of := func(m *payload.Manifest) *ComponentChanges {
		name := kinds.ComponentOf(m)
		if components[name] == nil {
			components[name] = &ComponentChanges{name, []string{}, []string{}, []string{}, map[string][]string{}}
		}
		return components[name]
	}
	for _, id := range u.after.objects {
		if m := u.shipped(u.after, id); m != nil && u.concerns(m) && u.shipped(u.before, id) == nil {
			of(m).Added = append(of(m).Added, id.String())
			s.Added++
		}
	}
	for _, id := range u.before.objects {
		if m := u.shipped(u.before, id); m != nil && u.concerns(m) && u.shipped(u.after, id) == nil {
			of(m).Removed = append(of(m).Removed, id.String())
			s.Removed++
		}
	}
	owners := map[manifest.ID]*ComponentChanges{}
	for _, c := range u.changes {
		fields := kinds.ChangedFields(c.before, c.after)
		if c.after.Deletes() || len(fields) == 0 {
			continue
		}
		name := c.id.String()
		if owners[c.id] == nil {
			owners[c.id] = of(c.after)
			owners[c.id].Changed = append(owners[c.id].Changed, name)
			s.Changed++
		}
		known := owners[c.id].ChangedFields
		known[name] = append(known[name], without(fields, known[name])...)
	}
	for _, name := range slices.Sorted(maps.Keys(components)) {
		s.Components = append(s.Components, *components[name])
	}
	return s
}

// shipped returns a manifest with which r creates the object on some cluster, or nil.
func (u *update) shipped(r *release, id manifest.ID) *payload.Manifest {
	for _, m := range r.variants[id] {
		if !m.Deletes() && u.space.Find(r.Gets(m)) != nil {
			return m
		}
	}
	return nil
}
