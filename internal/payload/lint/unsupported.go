package lint

import (
	"errors"
	"fmt"
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/payload/cvo"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/payload"
)

var unsupportedKind = checker[*pass]{
	diag.Rule{ID: "unsupported-kind", Severity: diag.Error,
		Doc: "A manifest's group or kind is misspelled, or its API version is not in this release's Kubernetes. A real kind " +
			"outside the table of kinds is a warning, as is reconciling one allowed only as create-only; a deletion marker, " +
			"and a create-only object whose CRD the payload ships, need no row. With `--allowlist`, a component that newly " +
			"relies on the CVO's generic handler is an error, and an entry that nothing uses is a warning, so that the list only shrinks."},
	func(p *pass) {
		if p.Allowlist != nil {
			p.reportUnusedEntries()
		}
		var causes []kindProblem
		victims := map[kindProblem][]*payload.Manifest{}
		for _, m := range p.Manifests {
			if p.gets[m] == nil {
				continue
			}
			if problem, found := p.kindProblem(m); found {
				if victims[problem] == nil {
					causes = append(causes, problem)
				}
				victims[problem] = append(victims[problem], m)
			}
		}
		for _, problem := range causes {
			p.reportKind(problem, victims[problem])
		}
	},
}

// kindProblem is what is wrong with a kind, whichever objects have it.
type kindProblem struct {
	severity       diag.Severity
	reason, remedy string
}

func (p *pass) kindProblem(m *payload.Manifest) (kindProblem, bool) {
	release := cvo.Of(p.ReleaseVersion)
	if unserved := p.Allowlist.Unserved(m, p.crds, release); unserved != nil {
		return kindProblem{diag.Error, unserved.Reason, unserved.Remedy}, true
	}
	if use := kinds.UseOf(m); p.Allowlist != nil && kinds.IsGeneric(m) && !slices.Contains(p.Allowlist.GenericUse, use) {
		return kindProblem{
			diag.Error,
			fmt.Sprintf("the component %s newly uses %s %s, which only the CVO's generic handler takes", use.Component, use.APIVersion, use.Kind),
			"let the component's own operator manage the object; the allowlist's genericUse is meant only to shrink",
		}, true
	}
	_, err := p.Allowlist.Handles(m, p.crds, release)
	if refused, ok := errors.AsType[*kinds.UnsupportedError](err); ok && !listsGates(m) {
		return kindProblem{diag.Warning, refused.Reason, refused.Remedy}, true
	}
	return kindProblem{}, false
}

func (p *pass) reportKind(problem kindProblem, victims []*payload.Manifest) {
	var objects, names []string
	for _, m := range victims {
		if !slices.Contains(objects, m.ID.String()) {
			objects = append(objects, m.ID.String())
			names = append(names, ids.Short(m.ID))
		}
	}
	f := diag.Finding{
		Severity: problem.severity, Message: phrase.Few(names, 3) + ": " + problem.reason, Remedy: problem.remedy,
		Related: positions(victims[1:]),
	}
	if len(objects) > 1 {
		f.Objects = objects
	}
	p.reportOn(victims[0], f)
}

func (p *pass) reportUnusedEntries() {
	if p.Version == "" {
		return // one component's directory says nothing of the others' entries
	}
	used := map[kinds.Use]bool{}
	for _, m := range filter(p.Manifests, kinds.IsGeneric) {
		used[kinds.UseOf(m)] = true
	}
	unused := func(pos diag.Pos, entry string) {
		p.report(diag.Finding{
			Severity: diag.Warning, Pos: pos, Object: "allowlist " + entry, Witness: configspace.Witness(p.Narrow),
			Message: "the allowlist entry for " + entry + " is no longer used",
			Remedy:  "remove the entry",
		})
	}
	for i, use := range p.Allowlist.GenericUse {
		if !used[use] {
			unused(p.Allowlist.Locate("genericUse", i), fmt.Sprintf("%s %s in %s", use.APIVersion, use.Kind, use.Component))
		}
	}
	for i, k := range p.Allowlist.Kinds {
		if !slices.ContainsFunc(p.Manifests, func(m *payload.Manifest) bool { return m.APIVersion == k.APIVersion && m.ID.Kind == k.Kind }) {
			unused(p.Allowlist.Locate("kinds", i), k.APIVersion+" "+k.Kind)
		}
	}
}

// ErrUnknownComponent is the cause of the error of [RequireComponents].
var ErrUnknownComponent = errors.New("allowlist entries are per component, but this directory's component name is unknown")

// RequireComponents refuses a component's directory whose name an allowlist would need, but is unknown.
func RequireComponents(p *payload.Payload) error {
	manifests, _ := p.Render(payload.Target{})
	for _, m := range manifests {
		if m.Level != "" && m.Component == "" && kinds.IsGeneric(m) {
			return fmt.Errorf("%s: %w", m.Pos.File, ErrUnknownComponent)
		}
	}
	return nil
}
