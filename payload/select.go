package payload

import (
	"errors"
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/manifest"
)

// Selection is what one cluster gets from a payload.
type Selection struct {
	Cluster *Cluster
	// Included has the cluster's manifests, and All every manifest. Both are
	// rendered for the cluster, and in the CVO's order.
	Included, All []*Manifest
	// Warnings are the problems that do not prevent a selection: a template that
	// the CVO would skip, or a file that purser reads and the CVO would not.
	Warnings []diag.Finding
}

// Select returns what t gets. It fails if t is not valid, or if the payload is
// so broken that the CVO would not load it; the error then joins a
// [*diag.PosError] for each cause.
func (p *Payload) Select(t Target) (*Selection, error) {
	if p.orEmpty() != p {
		return nil, errors.New("the payload is not loaded")
	}
	all, problems := p.render(t)
	if err := fatalError(problems); err != nil {
		return nil, err
	}
	if err := p.Validate(t); err != nil {
		return nil, err
	}
	problems = slices.DeleteFunc(problems, func(f problem) bool { return f.advice })
	s := &Selection{Cluster: p.Resolve(t), All: all, Warnings: findingsOf(problems)}
	for _, m := range all {
		if s.Cluster.Includes(m) {
			s.Included = append(s.Included, m)
		}
	}
	return s, nil
}

// Render returns every manifest that can be read, rendered for t and in the
// CVO's order, and all that is wrong with the files. Only a manifest from a
// template is a new value on each call.
func (p *Payload) Render(t Target) ([]*Manifest, []diag.Finding) {
	all, problems := p.orEmpty().render(t)
	return all, findingsOf(problems)
}

func (p *Payload) render(t Target) ([]*Manifest, []problem) {
	cluster := p.Resolve(t)
	data, usual := p.templateData(cluster.Target), p.templateData(Target{})
	again := data.ReleaseImage != usual.ReleaseImage || data.ClusterProfile != usual.ClusterProfile
	var all []*Manifest
	problems := slices.Clone(p.problems)
	for _, f := range p.files {
		manifests, found := f.manifests, f.problems
		// A template that ran into a limit is not given the time to do so again.
		if f.template != nil && again && !slices.ContainsFunc(found, func(f problem) bool { return f.endless }) {
			manifests, found = f.render(data, nil)
		}
		all = append(all, manifests...)
		if !cluster.removesFile(f.name, f.own) {
			problems = append(problems, found...)
		}
	}
	if t.Hosted {
		all = p.withHostedMarkers(all, t.Platform)
	}
	return all, problems
}

// Implicit returns, in order, the capabilities that an update to s switches on.
// A manifest that only its capabilities exclude stays managed if the cluster
// already runs the object: those that it names, and the running one did not,
// become enabled.
func (s *Selection) Implicit(running []*Manifest) []string {
	if s == nil {
		return nil
	}
	before := map[manifest.ID]*Manifest{}
	for _, m := range running {
		if !m.empty() {
			before[m.ID] = m
		}
	}
	var implicit []string
	for _, m := range s.All {
		if !m.empty() && before[m.ID] != nil {
			implicit = append(implicit, s.Cluster.Implicit(m, before[m.ID].conditions().Capabilities)...)
		}
	}
	slices.Sort(implicit)
	return slices.Compact(implicit)
}

// Implicit is [Selection.Implicit] for one manifest, whose object the cluster
// already runs from a manifest that named the capabilities had.
func (c *Cluster) Implicit(m *Manifest, had []string) []string {
	c = c.resolved()
	if !c.Includes(m, RuleCapabilities) {
		return nil
	}
	var implicit []string
	for _, name := range m.conditions().Capabilities {
		if enabled, known := c.capabilities[name]; known && !enabled && !slices.Contains(had, name) {
			implicit = append(implicit, name)
		}
	}
	return implicit
}
