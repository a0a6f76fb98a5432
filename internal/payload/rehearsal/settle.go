package rehearsal

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/payload/rollout"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// reconcile makes one more pass over what the last phase has done, which ought to write nothing.
func (c *cluster) reconcile(ctx context.Context, last *phase) error {
	p := c.newPhase(last.side, rollout.Reconcile)
	c.progress(p.name())
	maps.DeleteFunc(p.tasks, func(m *payload.Manifest, _ *task) bool { return !last.tasks[m].done || !p.Cluster.Includes(m) })
	// All is in place, so the only thing to wait for is what has failed.
	maps.Copy(p.applied, last.applied)
	if err := p.run(ctx, p.graph.Stages); err != nil {
		return err
	}
	p.reportFailures()
	reported := map[manifest.ID]bool{}
	for _, m := range p.Included {
		t := p.tasks[m]
		switch {
		case t == nil || reported[t.id]:
		case t.result.Wrote():
			reported[t.id] = true
			p.reportRewrite(t)
		case t.result.Live != nil && !t.CreateOnly():
			p.reportHotLoop(t)
		}
	}
	c.phases = append(c.phases, p.count())
	return nil
}

func (p *phase) reportRewrite(t *task) {
	copies := p.copies[t.id]
	last := copies[len(copies)-1]
	f := diag.Finding{
		Pos: last.Pos, Object: t.id.String(), Message: ids.Short(t.id) + " is written again when nothing should be left to do",
		Remedy: "find what changes or deletes the object after this manifest is applied",
	}
	fields := t.result.Fields
	for _, other := range copies[:len(copies)-1] {
		f.Related = append(f.Related, other.Pos)
		// Server-side apply also removes what only one copy states, which the CVO would keep.
		if c := kinds.Compare(other, last); c.Conflicts() {
			fields = c.Fields
		}
	}
	if len(fields) > 0 {
		f.Message += ", in " + phrase.Few(fields, maxNames)
	}
	if len(copies) > 1 {
		f.Message += fmt.Sprintf("; it is also defined at %s, and the copies undo each other", copies[0].Pos)
		f.Remedy = "keep one of the manifests, or annotate them so that no cluster gets both"
	}
	p.findings.Report(unsettled, f)
}

// reportHotLoop compares as the CVO's generic handler does, which writes unless the stored fields equal the manifest's.
func (p *phase) reportHotLoop(t *task) {
	var written map[string]any
	_ = kjson.Unmarshal(t.JSON(), &written) // every manifest is a JSON object
	stored := maps.Clone(t.result.Live.Object)
	if _, kept := stored["status"]; kept {
		delete(written, "status")
	}
	for _, ignored := range []string{"apiVersion", "kind", "metadata"} {
		delete(written, ignored)
		delete(stored, ignored)
	}
	delete(stored, "status")
	differences := document.Differences(written, stored, document.ByIndex)
	if len(differences) == 0 {
		return
	}
	var paths []string
	for _, d := range differences {
		paths = append(paths, d.Path.String())
	}
	p.findings.Report(unsettled, diag.Finding{
		Severity: diag.Warning, Pos: t.Locate(differences[0].Path...), Object: t.id.String(),
		Message: fmt.Sprintf("the CVO rewrites %s on every pass, because the server stores %s differently", ids.Short(t.id), phrase.Few(paths, maxNames)),
		Remedy:  "write the manifest as the server stores it: state defaults, and leave out empty lists and unknown fields",
	})
}

// recreate tries the create-only manifests that have changed. The update has left their objects alone,
// so only a new cluster would show that the server refuses them.
func (c *cluster) recreate(ctx context.Context, before *side, p *phase) error {
	for _, m := range p.Included {
		t := p.tasks[m]
		// A Namespace or CRD cannot be deleted without what is in it.
		if t == nil || !t.Object.CreateOnly || t.Object.Delete || t.result.Action != apply.Unchanged ||
			ids.IsCRD(t.id) || t.id == ids.Namespace(t.id.Name) ||
			slices.ContainsFunc(before.copies[t.id], func(old *payload.Manifest) bool { return bytes.Equal(old.JSON(), m.JSON()) }) {
			continue
		}
		c.engine.Sync(ctx, apply.Object{Desired: t.Object.Desired, Delete: true}) // if it stays, there is nothing to report
		if !p.apply(ctx, t) && c.interrupted(ctx) == nil {
			f := p.refusal(t)
			f.Message += "; it is create-only, so that fails new installs only"
			p.report(refused, f)
		}
	}
	return c.interrupted(ctx)
}
