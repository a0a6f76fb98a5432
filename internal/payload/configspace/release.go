package configspace

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/annotation"
	"github.com/purser/purser/internal/payload/cvo"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// Release is a payload rendered for all profiles at once.
type Release struct {
	*payload.Payload
	// CVO is the version whose rules apply.
	CVO cvo.Version
	// Manifests are in the CVO's order. A template that comes out differently by
	// profile is there once for each outcome.
	Manifests []*payload.Manifest
	// Problems are those of the files, each once, with the profile that shows it.
	Problems []diag.Finding
	// Undecided is the manifest at which a search passed [MaxBacktracks]. From then on, finding nothing proves nothing.
	Undecided *payload.Manifest

	// renderedFor has the profiles for which each outcome of a template exists.
	renderedFor map[*payload.Manifest][]string
	conditions  map[*payload.Manifest]annotation.Set
	clusters    map[string]*payload.Cluster
	classes     map[*payload.Manifest]Class
	// hostedRemovals has the files that HyperShift removes on some platform.
	hostedRemovals map[string]bool
	backtracks     int
}

// NewRelease renders p for each of profiles.
func NewRelease(p *payload.Payload, profiles []string) *Release {
	r := &Release{
		Payload:     p,
		CVO:         cvo.Of(p.ReleaseVersion),
		renderedFor: map[*payload.Manifest][]string{},
		conditions:  map[*payload.Manifest]annotation.Set{},
		clusters:    map[string]*payload.Cluster{},
		classes:     map[*payload.Manifest]Class{},
	}
	r.hostedRemovals = r.CVO.HostedRemovals("")
	maps.Copy(r.hostedRemovals, r.CVO.HostedRemovals("IBMCloud"))
	outcomes := map[outcomeKey][]*payload.Manifest{}
	seenProblems := map[string]bool{}
	for _, profile := range profiles {
		manifests, problems := p.Render(payload.Target{Profile: profile})
		for _, m := range manifests {
			if m.Own {
				key := outcomeKey{m.Pos, m.ID}
				at := slices.IndexFunc(outcomes[key], func(o *payload.Manifest) bool { return bytes.Equal(o.JSON(), m.JSON()) })
				if at >= 0 {
					m = outcomes[key][at]
				} else {
					outcomes[key] = append(outcomes[key], m)
				}
				r.renderedFor[m] = append(r.renderedFor[m], profile)
			}
			if _, seen := r.conditions[m]; !seen {
				r.conditions[m] = conditionsOf(m, r.CVO)
				r.Manifests = append(r.Manifests, m)
			}
		}
		for _, f := range problems {
			if key := f.Pos.String() + f.Message; !seenProblems[key] {
				seenProblems[key] = true
				f.Witness = &diag.Witness{Profile: profile, FeatureSet: payload.DefaultFeatureSet}
				r.Problems = append(r.Problems, f)
			}
		}
	}
	slices.SortStableFunc(r.Manifests, ownFirst)
	return r
}

func conditionsOf(m *payload.Manifest, version cvo.Version) annotation.Set {
	conditions := annotation.Of(m.Manifest)
	if !version.ReadsGates() {
		return conditions.WithoutGates()
	}
	return conditions
}

type outcomeKey struct {
	pos diag.Pos
	id  manifest.ID
}

// ownFirst moves the outcomes for later profiles to their file's position.
func ownFirst(a, b *payload.Manifest) int {
	switch {
	case a.Own && b.Own:
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Pos.Line, b.Pos.Line))
	case a.Own:
		return -1
	case b.Own:
		return 1
	}
	return 0
}

// Conditions returns the parsed annotations of one of the release's manifests.
func (r *Release) Conditions(m *payload.Manifest) annotation.Set { return r.conditions[m] }

// Demand is one thing that a configuration must do with one manifest.
type Demand struct {
	release  *Release
	manifest *payload.Manifest
	wanted   bool
	// everyCapability judges as if all capabilities that exist were enabled.
	everyCapability bool
	// perhaps is met wherever gates that are not known would decide.
	perhaps bool
	skip    []payload.Rule
}

// Gets demands that the cluster gets m.
func (r *Release) Gets(m *payload.Manifest) Demand {
	return Demand{release: r, manifest: m, wanted: true}
}

// Lacks demands that the cluster does not get m. A file that HyperShift removes does not
// count as lacking, since HyperShift then provides for it.
func (r *Release) Lacks(m *payload.Manifest) Demand {
	return Demand{release: r, manifest: m}.Ignoring(payload.RuleHosted)
}

// Perhaps gives the demand the benefit of the doubt where the deciding gates are not known.
func (d Demand) Perhaps() Demand {
	d.perhaps = true
	return d
}

// OnUpdate judges a manifest whose object the cluster already runs, for which an
// update enables whatever capabilities it needs.
func (d Demand) OnUpdate() Demand {
	d.everyCapability = true
	return d
}

// Ignoring switches off inclusion rules.
func (d Demand) Ignoring(rules ...payload.Rule) Demand {
	d.skip = slices.Concat(d.skip, rules)
	return d
}

// selects reports whether c gets the manifest, with further rules switched off.
func (d Demand) selects(c *payload.Cluster, skip ...payload.Rule) bool {
	if d.manifest.Own && !slices.Contains(d.release.renderedFor[d.manifest], c.Target.Profile) {
		return false
	}
	if d.skip != nil {
		skip = slices.Concat(skip, d.skip)
	}
	return c.Includes(d.manifest, skip...)
}
