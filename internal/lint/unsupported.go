package lint

import (
	"errors"
	"fmt"
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/kinds"
	"github.com/purser/purser/internal/space"
	"github.com/purser/purser/payload"
)

var unsupportedKind = rule[*pass]{
	diag.Rule{ID: "unsupported-kind", Severity: diag.Error,
		Doc: "A manifest's group, version and kind are outside the table of kinds. So is one that reconciles a kind " +
			"allowed only as create-only. With `--allowlist`, a component that newly relies on the CVO's generic handler " +
			"is an error too, and an entry that nothing uses is a warning, so that the list only shrinks."},
	func(p *pass) {
		allowed := map[kinds.Use]bool{}
		if p.Allowlist != nil {
			for _, use := range p.Allowlist.GenericUse {
				allowed[use] = true
			}
			p.reportUnusedEntries()
		}
		for _, m := range p.Manifests {
			_, err := p.Allowlist.Supports(m)
			refused, isRefused := errors.AsType[*kinds.UnsupportedError](err)
			switch use := kinds.UseOf(m); {
			case isRefused && !listsGates(m):
				p.reportOn(m, diag.Finding{Message: fmt.Sprintf("%s: %s", shortName(m.ID), refused.Reason), Remedy: refused.Remedy})
			case p.Allowlist != nil && kinds.IsGeneric(m) && !allowed[use]:
				p.reportOn(m, diag.Finding{
					Message: fmt.Sprintf("%s: the component %s newly uses %s %s, which only the CVO's generic handler takes",
						shortName(m.ID), use.Component, use.APIVersion, use.Kind),
					Remedy: "let the component's own operator manage the object; the allowlist's genericUse is meant only to shrink",
				})
			}
		}
	},
}

func (p *pass) reportUnusedEntries() {
	if p.Version == "" {
		return // one component's folder says nothing of the others' entries
	}
	used := map[kinds.Use]bool{}
	for _, m := range filter(p.Manifests, kinds.IsGeneric) {
		used[kinds.UseOf(m)] = true
	}
	unused := func(pos diag.Pos, entry string) {
		p.report(diag.Finding{
			Severity: diag.Warning, Pos: pos, Object: "allowlist " + entry, Witness: space.Witness(p.Narrow),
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
