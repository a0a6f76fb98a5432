package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/payload"
)

// maxKindFindings is how many new kinds get a finding each.
const maxKindFindings = 5

var newGenericKind = checker[*update]{
	diag.Rule{ID: "new-generic-kind", Severity: diag.Note,
		Doc: "A kind is new to the payload and has only the CVO's generic handler. More than five such kinds are " +
			"reported together."},
	func(u *update) {
		seen := map[kinds.GroupKind]bool{}
		for _, m := range filter(u.before.Manifests, kinds.IsGeneric) {
			seen[kinds.GroupKind{Group: m.ID.Group, Kind: m.ID.Kind}] = true
		}
		var firsts []*payload.Manifest
		var findings []diag.Finding
		for _, m := range filter(u.after.Manifests, kinds.IsGeneric) {
			kind := kinds.GroupKind{Group: m.ID.Group, Kind: m.ID.Kind}
			if seen[kind] || m.Deletes() || !u.concerns(m) {
				continue
			}
			if witness := u.space.Find(u.after.Gets(m)); witness != nil {
				seen[kind], firsts = true, append(firsts, m)
				findings = append(findings, diag.Finding{
					Pos: m.Pos, Object: m.APIVersion + " " + m.ID.Kind, Witness: configspace.Witness(*witness),
					Message: fmt.Sprintf("%s %s is new to the payload, and has only the CVO's generic handler", m.APIVersion, m.ID.Kind),
					Remedy:  "let the component's own operator manage such objects",
				})
			}
		}
		if len(findings) > maxKindFindings {
			findings = []diag.Finding{foldKinds(findings[0], firsts)}
		}
		for _, f := range findings {
			u.report(f)
		}
	},
}

// foldKinds makes one finding of the first manifests of many kinds.
func foldKinds(f diag.Finding, firsts []*payload.Manifest) diag.Finding {
	var names []string
	for _, m := range firsts {
		names = append(names, m.ID.Kind)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	f.Object, f.Related = strings.Join(names, ","), positions(firsts[1:])
	f.Message = fmt.Sprintf("%s are new to the payload, and have only the CVO's generic handler: %s", phrase.Count(len(firsts), "kind"), strings.Join(names, ", "))
	f.Remedy += `; "purser payload kinds" shows who ships each`
	return f
}
