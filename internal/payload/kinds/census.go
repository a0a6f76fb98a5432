package kinds

import (
	"cmp"
	"slices"

	"github.com/purser/purser/payload"
)

// Census counts a payload's manifests by kind, whichever clusters they are for.
type Census struct {
	// Kinds has the typed kinds first, and the most used first among each.
	Kinds   []Count `json:"kinds"`
	Summary struct {
		Kinds      int `json:"kinds"`
		Manifests  int `json:"manifests"`
		Components int `json:"components"`
		// These still need the generic handler.
		GenericKinds      int `json:"genericKinds"`
		GenericManifests  int `json:"genericManifests"`
		GenericComponents int `json:"genericComponents"`
		UnsupportedKinds  int `json:"unsupportedKinds"`
	} `json:"summary"`
}

// Count is one kind's line in a census.
type Count struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Handler is the CVO's: "typed" or "generic".
	Handler string `json:"handler"`
	// Support is ours: "reconciled", "create-only", "allowlisted" or "unsupported".
	Support    string   `json:"support"`
	Manifests  int      `json:"manifests"`
	CreateOnly int      `json:"createOnly"`
	Delete     int      `json:"delete"`
	Components []string `json:"components"`
}

const (
	handlerGeneric     = "generic"
	supportUnsupported = "unsupported"
)

// TakeCensus counts manifests.
func TakeCensus(manifests []*payload.Manifest, allowlist *Allowlist) *Census {
	c := &Census{Kinds: []Count{}}
	index := map[[2]string]int{}
	for _, m := range manifests {
		key := [2]string{m.APIVersion, m.ID.Kind}
		if _, seen := index[key]; !seen {
			index[key] = len(c.Kinds)
			c.Kinds = append(c.Kinds, newCount(m, allowlist))
		}
		c.Kinds[index[key]].add(m)
	}
	slices.SortFunc(c.Kinds, func(a, b Count) int {
		return cmp.Or(cmp.Compare(b.Handler, a.Handler), cmp.Compare(b.Manifests, a.Manifests),
			cmp.Compare(a.APIVersion, b.APIVersion), cmp.Compare(a.Kind, b.Kind))
	})
	c.sum()
	return c
}

func newCount(m *payload.Manifest, allowlist *Allowlist) Count {
	count := Count{APIVersion: m.APIVersion, Kind: m.ID.Kind, Handler: "typed", Support: "reconciled"}
	if IsGeneric(m) {
		count.Handler = handlerGeneric
	}
	switch row := Lookup(GVKOf(m)); {
	case row != nil && !row.CreateOnly:
	case allowlist.Admits(m.APIVersion, m.ID.Kind):
		count.Support = "allowlisted"
	case row != nil:
		count.Support = "create-only"
	default:
		count.Support = supportUnsupported
	}
	return count
}

func (c *Count) add(m *payload.Manifest) {
	c.Manifests++
	if m.CreateOnly() {
		c.CreateOnly++
	}
	if m.Deletes() {
		c.Delete++
	}
	component := ComponentOf(m)
	if at, found := slices.BinarySearch(c.Components, component); !found {
		c.Components = slices.Insert(c.Components, at, component)
	}
}

func (c *Census) sum() {
	s, all, generic := &c.Summary, map[string]bool{}, map[string]bool{}
	for _, count := range c.Kinds {
		s.Manifests += count.Manifests
		for _, component := range count.Components {
			all[component] = true
		}
		if count.Handler == handlerGeneric {
			s.GenericKinds++
			s.GenericManifests += count.Manifests
		}
		if count.Support == supportUnsupported {
			s.UnsupportedKinds++
		}
	}
	for _, use := range c.GenericUse() {
		generic[use.Component] = true
	}
	s.Kinds, s.Components, s.GenericComponents = len(c.Kinds), len(all), len(generic)
}

// GenericUse returns, in order, every use of the generic handler.
func (c *Census) GenericUse() []Use {
	var uses []Use
	for _, count := range c.Kinds {
		for _, component := range count.Components {
			if count.Handler == handlerGeneric {
				uses = append(uses, Use{count.APIVersion, count.Kind, component})
			}
		}
	}
	slices.SortFunc(uses, func(a, b Use) int {
		return cmp.Or(cmp.Compare(a.APIVersion, b.APIVersion), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Component, b.Component))
	})
	return uses
}
