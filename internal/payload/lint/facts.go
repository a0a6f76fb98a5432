package lint

import (
	"github.com/purser/purser/internal/parallel"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/payload/workload"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// facts is what rules need to know of a manifest's content. Decoding is most of
// their work and needs no configuration, so it is done beforehand, on all cores.
type facts struct {
	pod       *workload.Pod
	fields    []kinds.FieldProblem
	refusals  []kinds.Refusal
	misplaced []annotationProblem
	// references and selector point at other objects, and defines has those that a controller makes for this one.
	references []reference
	selector   *selector
	defines    []manifest.ID
	// judgedByCEL reports a custom resource whose CRD has CEL rules.
	judgedByCEL bool
}

// readFacts does not inspect a manifest that is never sent to a server.
func (p *pass) readFacts() {
	used := map[kinds.GroupKind]bool{}
	for _, m := range p.Manifests {
		used[kinds.GroupKind{Group: m.ID.Group, Kind: m.ID.Kind}] = true
	}
	inUse := map[*payload.Manifest]*kinds.CRD{}
	for kind := range used {
		for _, crd := range p.crds[kind] {
			inUse[crd.Manifest] = crd
		}
	}
	all := parallel.Map(p.Manifests, func(m *payload.Manifest) *facts {
		f := &facts{misplaced: misplaced(m)}
		if m.Deletes() {
			return f
		}
		f.pod, f.defines = workload.PodOf(m.Manifest), secretsMadeFor(m)
		if p.gets[m] == nil {
			return f
		}
		inspected := p.crds.Inspect(m, f.pod, p.CVO)
		f.fields, f.refusals = inspected.Fields, inspected.Refusals
		if crd := inUse[m]; crd != nil {
			crd.Prepare(inspected)
		}
		f.references, f.selector = referencesOf(m, f.pod), selectorOf(m)
		return f
	})
	p.facts = make(map[*payload.Manifest]*facts, len(all))
	for i, m := range p.Manifests {
		p.facts[m] = all[i]
	}
}
