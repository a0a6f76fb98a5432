package rollout

import (
	"cmp"
	"slices"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/payload/cvo"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// Step is the work on one manifest, for a caller that keeps an order of its own.
type Step struct {
	Object apply.Object
	// Invalid is why the CVO fails the manifest, whatever the server would say.
	Invalid error
}

// Steps prepares manifests of a selection as the CVO of that version would on a cluster behind a proxy.
// Like the CVO, and unlike [NewWork], it takes any kind, and copies of an object that disagree.
// It leaves out the deletion markers of HyperShift that the payload undoes.
func Steps(manifests []*payload.Manifest, selection *payload.Selection, version cvo.Version) map[*payload.Manifest]Step {
	definitions := kinds.Define(manifests)
	// Copies that agree are prepared together, which makes one object of them.
	copies := map[manifest.ID][][]*task{}
	for _, m := range manifests {
		if stillShipped(m, selection) != nil {
			continue
		}
		t, id := &task{Manifest: m, kind: cmp.Or(kinds.Lookup(kinds.GVKOf(m)), &kinds.Kind{})}, definitions.Identity(m)
		disagrees := func(other *task) bool { return kinds.Compare(other.Manifest, m).Conflicts() }
		if i := slices.IndexFunc(copies[id], func(group []*task) bool { return !slices.ContainsFunc(group, disagrees) }); i >= 0 {
			copies[id][i] = append(copies[id][i], t)
		} else {
			copies[id] = append(copies[id], []*task{t})
		}
	}
	p := &pass{Options: Options{Version: version}, cluster: &clusterConfig{}}
	p.cluster.proxy.Status = configv1.ProxyStatus{NoProxy: ".cluster.local"}
	steps := map[*payload.Manifest]Step{}
	for _, groups := range copies {
		for _, group := range groups {
			err := prepare(group, definitions)
			for _, t := range group {
				steps[t.Manifest] = Step{p.object(t), cmp.Or(err, t.invalid, t.lacksVersions())}
			}
		}
	}
	return steps
}

func (t *task) lacksVersions() error {
	if t.isOperator() && len(operatorStatus(t.desired).Versions) == 0 {
		return errNoVersions
	}
	return nil
}
