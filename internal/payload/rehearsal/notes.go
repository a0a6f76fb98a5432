package rehearsal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/depend"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/payload/workload"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/payload"
)

// assumptions are what a cluster was given, beside stand-ins.
type assumptions struct {
	namespacesAssumed []string
	// rendered names the objects that were applied ahead of their turn.
	rendered []string
}

func (c *cluster) noteAssumptions(release *side) {
	add := func(r diag.Rule, object string, names []string, format, remedy string) {
		if len(names) > 0 {
			c.findings = append(c.findings, note(r, object, fmt.Sprintf(format, strings.Join(slices.Sorted(slices.Values(names)), ", ")), remedy))
		}
	}
	var apis []string
	for kind := range c.standIns {
		apis = append(apis, kind.Kind+"."+kind.Group)
	}
	add(assumed, "namespaces", c.namespacesAssumed, "these namespaces were provided, as the installer, operators or other components would: %s",
		"nothing, if a real cluster has them")
	if len(c.rendered) > 0 {
		c.findings = append(c.findings, note(assumed, "rendered manifests",
			"these were applied ahead of their turn, as the installer would: "+phrase.Few(c.rendered, maxNames), "nothing, if the installer does"))
	}
	add(assumed, "APIs", apis, "these kinds were served by CRDs with no schema, so their objects were not validated: %s",
		"try those objects on a real cluster")
	if slices.ContainsFunc(release.Included, func(m *payload.Manifest) bool { return workload.Is(m.ID) || depend.IsClusterOperator(m.ID) }) {
		c.findings = append(c.findings, note(notRehearsed, "pods", "no pod ran; an operator or webhook was taken to work once its Deployment, "+
			"and what that needs, had been applied", "try the release on a real cluster"))
	}
}

// noteOmissions notes each manifest of which the server saw less than a real one would.
func (p *phase) noteOmissions() {
	for _, m := range p.manifests() {
		t := p.tasks[m]
		if t == nil || t.Object.Delete || !t.done {
			continue
		}
		f := diag.Finding{Severity: diag.Note, Pos: t.Pos, Object: t.id.String(), Remedy: "try it on a real cluster"}
		switch kind := callout(t.Object.Desired); {
		case t.result.Reason == notServedHere:
			f.Message = fmt.Sprintf("%s was left out, because this server does not serve %s", ids.Short(t.id), t.APIVersion)
		case kind == "conversion":
			f.Message = "the conversion webhook of " + ids.Short(t.id) + " was validated but withheld, so that the server calls no other"
		case kind != "":
			f.Message = ids.Short(t.id) + " was validated but withheld, so that the server calls no other"
		default:
			continue
		}
		if !slices.ContainsFunc(p.findings, func(other diag.Finding) bool { return other.Rule == notRehearsed.ID && other.Object == f.Object }) {
			p.report(notRehearsed, f)
		}
	}
}
