// Package lint finds problems in a payload, and between two, for every cluster
// configuration at once. Start with [Check] and [Diff]; each runs a plain list
// of rules, from which the help text and the reference page are made.
package lint

import (
	"cmp"
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/rule"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// checker is a rule and the function that looks for it in a pass of type P.
type checker[P any] struct {
	diag.Rule
	run func(P)
}

func describe[P any](rules []checker[P]) []diag.Rule {
	described := make([]diag.Rule, len(rules))
	for i, r := range rules {
		described[i] = r.Rule
	}
	return described
}

// release is a payload with the indexes that rules share.
type release struct {
	*configspace.Release
	crds kinds.Definitions
	// variants has the manifests of each object, and objects the keys, both in order.
	variants map[manifest.ID][]*payload.Manifest
	objects  []manifest.ID
	// ordered is made by [release.order].
	ordered *ordering
}

func newRelease(p *payload.Payload, profiles []string) *release {
	r := &release{Release: configspace.NewRelease(p, profiles)}
	r.crds = kinds.Define(r.Manifests)
	r.index()
	return r
}

func (r *release) index() {
	r.variants, r.objects = map[manifest.ID][]*payload.Manifest{}, nil
	for _, m := range r.Manifests {
		id := r.crds.Identity(m)
		if r.variants[id] == nil {
			r.objects = append(r.objects, id)
		}
		r.variants[id] = append(r.variants[id], m)
	}
}

// inVersion adds to each witness the version that the release was judged by, unless it states that itself.
func (r *release) inVersion(findings []diag.Finding) []diag.Finding {
	for _, f := range findings {
		if f.Witness != nil && r.ReleaseVersion != r.Version {
			f.Witness.ReleaseVersion = r.ReleaseVersion
		}
	}
	return findings
}

// lacksAll demands that the cluster gets none of manifests.
func (r *release) lacksAll(manifests []*payload.Manifest) []configspace.Demand {
	demands := make([]configspace.Demand, len(manifests))
	for i, m := range manifests {
		demands[i] = r.Lacks(m)
	}
	return demands
}

// withProfile adds the profile that the user asked for, if any.
func withProfile(profiles []string, narrow payload.Target) []string {
	asked := narrow.Profile
	if narrow.Hosted {
		asked = payload.HostedProfile
	}
	if asked == "" || slices.Contains(profiles, asked) {
		return profiles
	}
	return append(slices.Clip(profiles), asked)
}

// collector gathers the findings of the rule that is running.
type collector struct {
	rule     diag.Rule
	findings rule.Findings
	// victims has, for each finding, what it affects, named so that moving a manifest changes nothing.
	victims [][]string
	seen    map[findingKey]bool
}

type findingKey struct {
	rule, message string
	pos           diag.Pos
}

// report adds f, unless another variant of a manifest has reported the same. The
// victims default to its objects.
func (c *collector) report(f diag.Finding, victims ...string) {
	key := findingKey{c.rule.ID, f.Message, f.Pos}
	if c.seen[key] {
		return
	}
	if c.seen == nil {
		c.seen = map[findingKey]bool{}
	}
	c.seen[key] = true
	if victims == nil {
		victims = f.Objects
	}
	if victims == nil {
		victims = []string{cmp.Or(f.Object, f.File)}
	}
	c.findings.Report(c.rule, f)
	c.victims = append(c.victims, victims)
}

func filter(manifests []*payload.Manifest, keep func(*payload.Manifest) bool) []*payload.Manifest {
	return slices.DeleteFunc(slices.Clone(manifests), func(m *payload.Manifest) bool { return !keep(m) })
}

func creates(m *payload.Manifest) bool { return !m.Deletes() }

func positions(manifests []*payload.Manifest) []diag.Pos {
	var locations []diag.Pos
	for _, m := range manifests {
		locations = append(locations, m.Pos)
	}
	return slices.Compact(locations)
}

func shortNames(manifests []*payload.Manifest) []string {
	var names []string
	for _, m := range manifests {
		names = append(names, ids.Short(m.ID))
	}
	return slices.Compact(names)
}
