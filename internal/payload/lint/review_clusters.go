package lint

import (
	"slices"

	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// ClusterChanges is what a change does to the clusters that have one of the
// profiles and one of the feature sets, under some choice of capabilities.
type ClusterChanges struct {
	Profiles    []string
	FeatureSets []string
	Gain        []string
	Lose        []string
	Change      []string
}

func (c ClusterChanges) sameObjects(other ClusterChanges) bool {
	return slices.Equal(c.Gain, other.Gain) && slices.Equal(c.Lose, other.Lose) && slices.Equal(c.Change, other.Change)
}

func clusterChanges(before, after *payload.Payload, narrow payload.Target) []ClusterChanges {
	profiles := configspace.Profiles(before)
	for _, profile := range configspace.Profiles(after) {
		profiles = withProfile(profiles, payload.Target{Profile: profile})
	}
	if asked := withProfile(nil, narrow); asked != nil {
		profiles = asked
	}
	sets := after.Names().FeatureSets
	if narrow.FeatureSet != "" {
		sets = []string{narrow.FeatureSet}
	}
	from, to := newRelease(before, profiles), newRelease(after, profiles)
	touched := touchedObjects(from, to)
	var groups []ClusterChanges
	for _, profile := range profiles {
		var rows []ClusterChanges
		for _, set := range sets {
			target := narrow
			target.Profile, target.FeatureSet = profile, set
			row := changesIn(configspace.New(from.Release, profiles, target), from, to, touched)
			if at := slices.IndexFunc(rows, row.sameObjects); at >= 0 {
				rows[at].FeatureSets = append(rows[at].FeatureSets, set)
			} else if !row.sameObjects(ClusterChanges{}) {
				row.Profiles, row.FeatureSets = []string{profile}, []string{set}
				rows = append(rows, row)
			}
		}
		for _, row := range rows {
			alike := func(g ClusterChanges) bool { return g.sameObjects(row) && slices.Equal(g.FeatureSets, row.FeatureSets) }
			if at := slices.IndexFunc(groups, alike); at >= 0 {
				groups[at].Profiles = append(groups[at].Profiles, profile)
			} else {
				groups = append(groups, row)
			}
		}
	}
	return groups
}

// touchedObjects returns the objects whose manifests differ between two releases.
func touchedObjects(from, to *release) []manifest.ID {
	var ids []manifest.ID
	for _, id := range slices.Concat(from.objects, to.objects) {
		equal := slices.EqualFunc(from.variants[id], to.variants[id], func(a, b *payload.Manifest) bool { return same(a)(b) })
		if !equal && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

func changesIn(s *configspace.Space, from, to *release, ids []manifest.ID) ClusterChanges {
	onlyIn := func(has, lacks *release, id manifest.ID) bool {
		return slices.ContainsFunc(filter(has.variants[id], creates), func(m *payload.Manifest) bool {
			return s.Find(append(lacks.lacksAll(filter(lacks.variants[id], creates)), has.Gets(m))...) != nil
		})
	}
	changes := func(id manifest.ID) bool {
		for _, old := range filter(from.variants[id], creates) {
			for _, m := range filter(to.variants[id], creates) {
				demands := append(from.lacksAll(filter(from.variants[id], same(m))), from.Gets(old), to.Gets(m))
				if kinds.Changed(old, m) && s.Find(demands...) != nil {
					return true
				}
			}
		}
		return false
	}
	var c ClusterChanges
	for _, id := range ids {
		if onlyIn(to, from, id) {
			c.Gain = append(c.Gain, id.String())
		}
		if onlyIn(from, to, id) {
			c.Lose = append(c.Lose, id.String())
		}
		if changes(id) {
			c.Change = append(c.Change, id.String())
		}
	}
	return c
}
