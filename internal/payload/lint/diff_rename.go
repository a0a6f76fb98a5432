package lint

import (
	"cmp"
	"index/suffixarray"
	"slices"
	"strings"

	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/payload"
)

// newObjects has the manifests whose object the old release lacks, by kind and component.
type newObjects map[[2]string]*arrivals

// arrivals are new objects of one kind and component, in order.
type arrivals struct {
	manifests []*payload.Manifest
	// byName and byContent give the first index in manifests.
	byName, byContent map[string]int
	// names indexes all names, each followed by a line break; starts has the offset of each.
	names  *suffixarray.Index
	starts []int
}

// renamed returns the new object that seems to take the place of old: one of the same kind and
// component whose name extends or shortens old's, or that has its content and file.
func (u *update) renamed(old *payload.Manifest) *payload.Manifest {
	if u.newObjects == nil {
		u.newObjects = newObjects{}
		for _, m := range u.after.Manifests {
			if key := [2]string{m.ID.Kind, m.Component}; !m.Deletes() && u.before.variants[u.after.crds.Identity(m)] == nil {
				u.newObjects[key] = cmp.Or(u.newObjects[key], &arrivals{})
				u.newObjects[key].manifests = append(u.newObjects[key].manifests, m)
			}
		}
	}
	a := u.newObjects[[2]string{old.ID.Kind, old.Component}]
	if a == nil {
		return nil
	}
	a.index()
	name := old.ID.Name
	var matches []int
	if i, ok := a.byContent[old.File+kinds.Content(old)]; ok {
		matches = append(matches, i)
	}
	for _, offset := range a.names.Lookup([]byte(name), 16) {
		after, _ := slices.BinarySearch(a.starts, offset+1)
		matches = append(matches, after-1)
	}
	for start := range min(len(name), maxName) {
		for end := start + 1; end <= min(len(name), maxName); end++ {
			if i, ok := a.byName[name[start:end]]; ok {
				matches = append(matches, i)
			}
		}
	}
	if matches == nil {
		return nil
	}
	return a.manifests[slices.Min(matches)]
}

// maxName is the length of the longest name that a server takes.
const maxName = 253

func (a *arrivals) index() {
	if a.names != nil {
		return
	}
	a.byName, a.byContent = map[string]int{}, map[string]int{}
	for i, m := range slices.Backward(a.manifests) {
		a.byName[m.ID.Name], a.byContent[m.File+kinds.Content(m)] = i, i
	}
	var names strings.Builder
	for _, m := range a.manifests {
		a.starts = append(a.starts, names.Len())
		names.WriteString(m.ID.Name + "\n")
	}
	a.names = suffixarray.New([]byte(names.String()))
}
