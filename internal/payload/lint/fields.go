package lint

import (
	"fmt"
	"iter"
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/payload"
)

var unknownField = checker[*pass]{
	diag.Rule{ID: "unknown-field", Severity: diag.Warning,
		Doc: "A field would be dropped by the kind's Go type, or by the payload's own CRD. Each variant of the CRD " +
			"that a cluster can get with the manifest is tried. It is a note where nothing is lost: an empty value, or " +
			"a field that resembles no real one in a ClusterOperator, a binding, a status or a CRD's schema."},
	func(p *pass) {
		p.reportFields(true, func(m *payload.Manifest, f fieldProblem) diag.Finding {
			finding := diag.Finding{
				Message: fmt.Sprintf("%s is unknown to %s, and is dropped%s", f.Path, f.judge, f.Hint),
				Remedy:  "remove the field, or correct its name or indentation",
			}
			if harmlessDrop(m, f.FieldProblem) {
				finding.Severity = diag.Note
			}
			return finding
		})
	},
}

// harmlessDrop reports an unknown field whose loss changes nothing that its author can have wanted.
func harmlessDrop(m *payload.Manifest, f kinds.FieldProblem) bool {
	last := f.Path[len(f.Path)-1]
	switch {
	case kinds.IsEmptyAt(m, f.Path):
		return true
	case f.Hint != "" || f.Path[0] == "metadata":
		return false
	case m.ID.Group == rbacGroup:
		// The first two repeat the subjects in OpenShift 3's form; a role is always in its binding's namespace.
		return last == "userNames" || last == "groupNames" || f.Path[0] == "roleRef" && last == "namespace"
	case m.ID.Kind == "ClusterOperator":
		return f.Path[0] == "spec" // the CVO never writes it
	}
	return f.Path[0] == "status" || ids.IsCRD(m.ID) && slices.Contains(f.Path, "openAPIV3Schema") && !isSchemaProperty(m, f.Path)
}

// isSchemaProperty reports a key whose value is a schema of its own, and so a property that is indented wrongly.
func isSchemaProperty(m *payload.Manifest, path kinds.Path) bool {
	return !kinds.IsEmptyAt(m, append(slices.Clip(path), "type"))
}

var invalidField = checker[*pass]{
	diag.Rule{ID: "invalid-field", Severity: diag.Error,
		Doc: "A value has a type that the kind's Go type or CRD refuses. The usual cause is a missing or needless pair " +
			"of quotes, as in `value: 8443` for an environment variable."},
	func(p *pass) {
		p.reportFields(false, func(_ *payload.Manifest, f fieldProblem) diag.Finding {
			return diag.Finding{
				Message: fmt.Sprintf("%s must be %s, so the manifest cannot be applied", f.Path, f.Want),
				Remedy:  "write " + f.Want,
			}
		})
	},
}

// fieldProblem is a field's problem, with what found it and for which cluster.
type fieldProblem struct {
	kinds.FieldProblem
	judge   string
	related []diag.Pos
	witness *payload.Target
}

// maxFieldFindings bounds the findings of one rule on one manifest.
const maxFieldFindings = 50

func (p *pass) reportFields(unknown bool, word func(*payload.Manifest, fieldProblem) diag.Finding) {
	var found causes
	for _, m := range p.Manifests {
		seen := map[string]bool{}
		for _, f := range p.fieldProblems(m) {
			field := f.Path.String()
			if (f.Want == "") != unknown || seen[field] || len(seen) == maxFieldFindings {
				continue
			}
			seen[field] = true
			finding := word(m, f)
			finding.Pos, finding.Object = m.Locate(f.Path...), m.ID.String()+" "+field
			finding.Related, finding.Witness = f.related, configspace.Witness(*f.witness)
			found.addAbout(finding, ids.Short(m.ID), finding.Message)
		}
	}
	found.reportTo(p.report)
}

// fieldProblems has none for a manifest that is never sent to a server.
func (p *pass) fieldProblems(m *payload.Manifest) []fieldProblem {
	problems, done := p.fieldCache[m]
	if done || p.gets[m] == nil || m.Deletes() {
		return problems
	}
	row := kinds.Lookup(kinds.GVKOf(m))
	for _, f := range p.facts[m].fields {
		problems = append(problems, fieldProblem{f, m.APIVersion + " " + m.ID.Kind, nil, p.gets[m]})
	}
	if row == nil || row.Type == nil {
		for crd, witness := range p.definitions(m) {
			held, _ := crd.Check(m)
			for _, f := range held {
				problems = append(problems, fieldProblem{f, "its CRD at " + crd.Manifest.Pos.String(), []diag.Pos{crd.Manifest.Pos}, witness})
			}
		}
	}
	p.fieldCache[m] = problems
	return problems
}

// definitions yields each variant of m's CRD that a cluster gets with m, and
// that cluster. The variant that goes with m's own witness comes first.
func (p *pass) definitions(m *payload.Manifest) iter.Seq2[*kinds.CRD, *payload.Target] {
	return func(yield func(*kinds.CRD, *payload.Target) bool) {
		if p.crds.Of(m) == nil {
			return
		}
		usual := p.Resolve(*p.gets[m])
		// A second CRD of one class is a duplicate, and is reported as that.
		tried := map[configspace.Class]bool{}
		for _, first := range []bool{true, false} {
			for _, crd := range p.crds.Of(m) {
				class := p.ClassOf(crd.Manifest)
				if tried[class] || usual.Includes(crd.Manifest) != first {
					continue
				}
				tried[class] = true
				if witness := p.space.Find(p.Gets(m), p.Gets(crd.Manifest)); witness != nil && !yield(crd, witness) {
					return
				}
			}
		}
	}
}

var hotLoop = checker[*pass]{
	diag.Rule{ID: "hot-loop", Severity: diag.Warning,
		Doc: "The CVO would rewrite the object on every pass. Its generic handler wants the stored object equal to the " +
			"manifest, which it never is if the manifest has an empty list or zero value that the server does not store, " +
			"omits a default, or has a field that is pruned. A custom resource is judged only if the payload has its CRD."},
	func(p *pass) {
		for _, m := range p.Manifests {
			if p.gets[m] == nil || m.Deletes() || m.CreateOnly() || !kinds.IsGeneric(m) {
				continue
			}
			if row := kinds.Lookup(kinds.GVKOf(m)); row != nil && row.Type != nil {
				p.reportRewrites(m, row.Rewrites(m), p.gets[m], nil)
				continue
			}
			for crd, witness := range p.definitions(m) {
				if _, rewrites := crd.Check(m); rewrites != nil {
					p.reportRewrites(m, rewrites, witness, []diag.Pos{crd.Manifest.Pos})
					break
				}
			}
		}
	},
}

func (p *pass) reportRewrites(m *payload.Manifest, rewrites []kinds.Rewrite, witness *payload.Target, related []diag.Pos) {
	if len(rewrites) == 0 {
		return
	}
	var causes, victims, add, remove []string
	for _, r := range rewrites {
		causes = append(causes, r.Path.String()+" "+string(r.Cause))
		victims = append(victims, m.ID.String()+" "+r.Path.String())
		if r.Cause == kinds.Defaulted {
			add = append(add, r.Path.String())
		} else {
			remove = append(remove, r.Path.String())
		}
	}
	remedy := "write the manifest as the server stores it:"
	if remove != nil {
		remedy += " remove " + phrase.Few(remove, 10) + ";"
	}
	if add != nil {
		remedy += " set the default value of " + phrase.Few(add, 10) + ";"
	}
	p.report(diag.Finding{
		Pos: m.Locate(rewrites[0].Path...), Object: m.ID.String(), Related: related, Witness: configspace.Witness(*witness),
		Message: fmt.Sprintf("the CVO rewrites %s on every pass, because %s", ids.Short(m.ID), phrase.Few(causes, 3)),
		Remedy:  remedy[:len(remedy)-1],
	}, victims...)
}
