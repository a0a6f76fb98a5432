package lint

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/payload"
)

var invalidObject = checker[*pass]{
	diag.Rule{ID: "invalid-object", Severity: diag.Error,
		Doc: "The API server or the CVO refuses the manifest. The rule checks metadata and namespaces, CRDs and their " +
			"schemas, custom resources against each CRD that a cluster gets with them, and the usual mistakes in " +
			"workloads, roles, bindings, Services and ClusterOperators. It is a warning where only `payload apply` " +
			"refuses, and for a deletion marker without its namespace. A server has more rules, which `payload rehearse` tries."},
	func(p *pass) {
		var found causes
		for _, m := range p.Manifests {
			if p.gets[m] == nil {
				continue
			}
			if m.Deletes() && p.crds.LacksNamespace(m) {
				found.addAbout(diag.Finding{
					Severity: diag.Warning, Pos: m.Locate("metadata"), Object: m.ID.String() + " metadata.namespace",
					Witness: configspace.Witness(*p.gets[m]), Remedy: "add the namespace of the object",
				}, ids.Short(m.ID), "the deletion marker names no namespace, so it deletes nothing")
			}
			seen := map[string]bool{}
			add := func(refusals []kinds.Refusal, crd *kinds.CRD, witness *payload.Target) {
				for _, refusal := range refusals {
					if field := refusal.Path.String(); !seen[field] && len(seen) < maxFieldFindings {
						seen[field] = true
						f := refusalFinding(m, refusal, crd, witness)
						found.addAbout(f, ids.Short(m.ID), f.Message)
					}
				}
			}
			add(p.facts[m].refusals, nil, p.gets[m])
			for crd, witness := range p.definitions(m) {
				refusals, hasCEL := crd.Refusals(m)
				add(refusals, crd, witness)
				p.facts[m].judgedByCEL = p.facts[m].judgedByCEL || hasCEL
			}
		}
		found.reportTo(p.report)
	},
}

func refusalFinding(m *payload.Manifest, r kinds.Refusal, crd *kinds.CRD, witness *payload.Target) diag.Finding {
	field := r.Path.String()
	if field == "" {
		field = "the object"
	}
	f := diag.Finding{
		Pos: m.Locate(r.Path...), Object: m.ID.String() + " " + field, Witness: configspace.Witness(*witness),
		Message: fmt.Sprintf("%s refuses the manifest, because %s %s", r.By, field, r.Reason),
		Remedy:  "correct " + field,
	}
	if r.By == kinds.ByApply {
		f.Severity = diag.Warning
	}
	if crd != nil {
		f.Message += ", according to its CRD at " + crd.Manifest.Pos.String()
		f.Remedy += ", or the CRD"
		f.Related = []diag.Pos{crd.Manifest.Pos}
	}
	return f
}

// celNotEvaluated runs after invalidObject, which finds the CRDs that judge each custom resource.
var celNotEvaluated = checker[*pass]{
	diag.Rule{ID: "cel-not-evaluated", Severity: diag.Note,
		Doc: "Some manifests have CEL rules, or must meet those of their CRD, and `check` neither compiles nor evaluates CEL."},
	func(p *pass) {
		all := filter(p.Manifests, func(m *payload.Manifest) bool {
			return p.gets[m] != nil && creates(m) && (p.facts[m].judgedByCEL || hasCEL(m))
		})
		for _, overlaid := range []bool{false, true} {
			manifests := filter(all, func(m *payload.Manifest) bool { return m.Overlaid == overlaid })
			if len(manifests) == 0 {
				continue
			}
			names := shortNames(manifests)
			p.report(diag.Finding{
				Pos: manifests[0].Pos, Object: "CEL rules", Witness: configspace.Witness(*p.gets[manifests[0]]),
				Message: "the CEL rules in or for " + phrase.Few(names, 2) + " were not evaluated",
				Remedy:  "run `purser payload rehearse`, which leaves them to a real API server",
			}, names...)
		}
	},
}

func hasCEL(m *payload.Manifest) bool {
	return ids.IsCRD(m.ID) && bytes.Contains(m.JSON(), []byte(`"x-kubernetes-validations"`)) ||
		slices.Contains([]string{"ValidatingAdmissionPolicy", "MutatingAdmissionPolicy"}, m.ID.Kind)
}
