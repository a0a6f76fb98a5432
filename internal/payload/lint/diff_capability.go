package lint

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/annotation"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/payload"
)

var implicitCapability = checker[*update]{
	diag.Rule{ID: "implicit-capability", Severity: diag.Warning,
		Doc: "An object that is already shipped gains a capability annotation. To keep managing it, the update switches " +
			"that capability on for clusters that had it off, which brings in all else that it guards. There is one " +
			"finding for each capability; where its lists are cut short, `related` in the JSON has every manifest."},
	func(u *update) {
		gainers := map[string][]change{}
		for _, c := range u.changes {
			for _, capability := range u.switchedOn(&c) {
				gainers[capability] = append(gainers[capability], c)
			}
		}
		for _, capability := range slices.Sorted(maps.Keys(gainers)) {
			u.report(u.implicitFinding(capability, gainers[capability]))
		}
	},
}

// switchedOn returns the capabilities that c enables on some cluster, which it
// makes c's witness.
func (u *update) switchedOn(c *change) []string {
	had, has := u.before.Conditions(c.before).Capabilities, u.after.Conditions(c.after).Capabilities
	if len(without(has, had)) == 0 {
		return nil
	}
	c.witness = u.space.Find(append(u.moves(c.before, c.after), u.after.Lacks(c.after))...)
	if c.witness == nil {
		return nil
	}
	return u.after.Resolve(*c.witness).Implicit(c.after, had)
}

func without(names, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(unwanted, name) })
}

func (u *update) implicitFinding(capability string, changes []change) diag.Finding {
	var gainers []*payload.Manifest
	var objects []string
	for _, c := range changes {
		gainers, objects = append(gainers, c.after), append(objects, c.id.String())
	}
	first, with := slices.MinFunc(changes, updatableFirst), "nothing else comes with it"
	brought := u.broughtIn(first, capability, gainers)
	if len(brought) > 0 {
		with = "that also brings " + nameObjects(brought, 12)
	}
	return diag.Finding{
		Pos: locateAnnotation(first.after, annotation.CapabilityKey), Object: capability + " by " + phrase.Few(slices.Compact(objects), 1),
		Related: positions(slices.Concat(filter(gainers, func(m *payload.Manifest) bool { return m != first.after }), brought)), Witness: configspace.Witness(*first.witness),
		Message: fmt.Sprintf("%s %s the capability %s, so the update switches it on for clusters that had it off; %s",
			nameObjects(gainers, 4), verb(len(shortNames(gainers)) > 1, "gains", "gain"), capability, with),
		Remedy: "leave the annotation off, or " + renameAndDelete,
	}
}

// broughtIn returns what c's witness gets only because c switches capability on.
func (u *update) broughtIn(c change, capability string, gainers []*payload.Manifest) []*payload.Manifest {
	t := *c.witness
	t.ImplicitCapabilities = slices.Concat(t.ImplicitCapabilities, u.after.Conditions(c.after).Capabilities)
	cluster := u.after.Resolve(t)
	return filter(u.after.Manifests, func(m *payload.Manifest) bool {
		return slices.Contains(u.after.Conditions(m).Capabilities, capability) && cluster.Includes(m) && !m.Deletes() && !slices.Contains(gainers, m)
	})
}

// nameObjects names up to most objects, and else counts them.
func nameObjects(manifests []*payload.Manifest, most int) string {
	names := shortNames(manifests)
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	// What runs matters most, so workloads are named even in a long list.
	named := shortNames(filter(manifests, func(m *payload.Manifest) bool { return m.ID.Group == "apps" }))
	if named == nil {
		named = names[:1]
	}
	return fmt.Sprintf("%s (%s among them)", phrase.Count(len(names), "object"), phrase.Few(named, 3))
}
