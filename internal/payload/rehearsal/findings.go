package rehearsal

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/payload/depend"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/payload/rollout"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/internal/text/suggest"
	"github.com/purser/purser/payload"
)

var (
	refused = diag.Rule{ID: "refused", Severity: diag.Error,
		Doc: "The API server refuses a manifest, or the CVO fails it before it asks. In the old release it is a warning."}
	stalled = diag.Rule{ID: "stalled", Severity: diag.Error,
		Doc: "A manifest waits for another that the CVO would apply only after it. It is a warning in the old release, and " +
			"where an operator may do without the other."}
	unsettled = diag.Rule{ID: "unsettled", Severity: diag.Error,
		Doc: "An object is written again on every pass. It is a warning if that is only because the server does not " +
			"store it exactly as the manifest has it."}
	assumed = diag.Rule{ID: "assumed", Severity: diag.Warning,
		Doc: "The rehearsal provides something that a real cluster has from elsewhere. It is a note, except where the only " +
			"evidence is that the old release relies on it."}
	notRehearsed = diag.Rule{ID: "not-rehearsed", Severity: diag.Warning,
		Doc: "Something was left out, such as a webhook, which would have the server call another. It is a note, except " +
			"for a manifest that could not be tried because of a mistake in it."}
	serverVersion = diag.Rule{ID: "server-version", Severity: diag.Note,
		Doc: "The API server is not of the release's Kubernetes version."}
)

// Rules describes the findings of [Run].
func Rules() []diag.Rule {
	return []diag.Rule{refused, stalled, unsettled, assumed, notRehearsed, serverVersion}
}

// maxNames is how many names or fields a message lists.
const maxNames = 4

func note(r diag.Rule, object, message, remedy string) diag.Finding {
	return diag.Finding{Rule: r.ID, Severity: diag.Note, Pos: diag.Pos{File: "."}, Object: object, Message: message, Remedy: remedy}
}

// located marks a finding on the old release as such. That release is given, so its problems are at most warnings.
func (s *side) located(f diag.Finding) diag.Finding {
	if !s.old {
		return f
	}
	f.Old, f.Message = true, "in the old release, "+f.Message
	for i := range f.Related {
		f.Related[i].Old = true
	}
	if f.Severity != diag.Note {
		f.Severity = diag.Warning
	}
	return f
}

func (p *phase) report(r diag.Rule, f diag.Finding) { p.findings.Report(r, p.located(f)) }

// unexplained is the finding for something that only the old release's use of it shows to exist.
func (p *phase) unexplained(m *payload.Manifest, what, object string) diag.Finding {
	return p.located(diag.Finding{
		Pos: m.Pos, Object: object, Message: fmt.Sprintf("%s needs %s, which nothing known makes; it is taken to exist", ids.Short(m.ID), what),
		Remedy: "if an operator makes it, accept this finding in a baseline; if not, add it to the release",
	})
}

// reportBootstrap reports each reason why the hosted bootstrap refuses the release.
func (p *phase) reportBootstrap(err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			p.reportBootstrap(part)
		}
		return
	}
	if err == nil {
		return
	}
	pos := diag.Pos{File: "manifests"}
	if located, ok := errors.AsType[*diag.PosError](err); ok {
		pos, err = located.Pos, located.Err
	}
	p.report(refused, diag.Finding{
		Pos: pos, Object: "bootstrap of " + pos.File, Message: "the hosted bootstrap fails: " + brief(err), Remedy: "correct the manifest",
	})
}

// cause is the failures that one change would end. The finding is that of the first.
type cause struct {
	rule    diag.Rule
	finding diag.Finding
	tasks   []*task
}

// reportFailures gives one finding for each cause.
func (p *phase) reportFailures() {
	var causes []*cause
	byKey := map[string]*cause{}
	// What lacks a refused Namespace or CRD may have failed before that was tried.
	var victims []*task
	for _, t := range p.failures {
		if p.refusedProvider(t) != nil {
			victims = append(victims, t)
			continue
		}
		for _, c := range p.causesOf(t) {
			key := c.rule.ID + " " + p.sharedCause(t, c.rule)
			if byKey[key] == nil {
				byKey[key], causes = c, append(causes, c)
			}
			byKey[key].tasks = append(byKey[key].tasks, t)
		}
	}
	for _, c := range causes {
		f, first := c.finding, c.tasks[0]
		var others []string
		for _, t := range c.tasks {
			f.Objects = append(f.Objects, t.id.String())
			if t != first {
				others, f.Related = append(others, ids.Short(t.id)), append(f.Related, t.Pos)
			}
		}
		if others == nil {
			f.Objects = nil
		} else {
			f.Message += "; likewise " + phrase.Few(others, maxNames)
		}
		for _, t := range victims {
			if p.refusedProvider(t) == first {
				f.Related = append(f.Related, t.Pos)
			}
		}
		if f.Severity == "" {
			f.Message += p.heldUp(first)
		}
		p.report(c.rule, f)
	}
}

// refusedProvider returns the failed task for want of whose Namespace or CRD t is not done, or nil.
func (p *phase) refusedProvider(t *task) *task {
	for _, w := range t.waits {
		if providers := p.providers(w.Needed); w.Reason == depend.Storage && len(providers) > 0 && !t.done &&
			!p.applied[w.Needed] && (!p.present[w.Needed] || apply.IsNotServed(t.result.Err)) {
			return p.tasks[providers[0]]
		}
	}
	return nil
}

// sharedCause is equal for the tasks that fail for one reason.
func (p *phase) sharedCause(t *task, r diag.Rule) string {
	switch {
	case r == stalled && t.stall.provider != nil:
		return t.stall.provider.Pos.String()
	case r == refused && markerOf(t.result.Err) != nil:
		return t.result.Err.Error()
	case r == refused && (apply.IsNotServed(t.result.Err) || lacksNamespace(t.result.Err)):
		return t.result.Err.Error()
	}
	return t.Pos.String() + t.id.String()
}

// causesOf judges a task by its state when it was given up, and by whether it succeeded with all else in place.
func (p *phase) causesOf(t *task) []*cause {
	var causes []*cause
	s := t.stall
	lacked := s.err == nil || apply.IsNotServed(s.err) || lacksNamespace(s.err)
	switch {
	case quirkOf(s.err) != nil, s.circular && s.wait.Doubtful:
	case s.provider != nil && (lacked || t.done), s.provider == nil && t.done && !p.followsRetriedProvider(t):
		causes = append(causes, &cause{rule: stalled, finding: p.stallFinding(t)})
	}
	switch q := quirkOf(t.result.Err); {
	case t.done:
	case q != nil:
		causes = append(causes, &cause{rule: notRehearsed, finding: diag.Finding{
			Severity: diag.Warning, Pos: t.Pos, Object: t.id.String(), Remedy: q.remedy,
			Message: fmt.Sprintf("%s has %s, and was not tried without it: %s", ids.Short(t.id), q.what, brief(t.result.Err)),
		}})
	default:
		causes = append(causes, &cause{rule: refused, finding: p.refusal(t)})
	}
	return causes
}

// followsRetriedProvider reports that t failed only because its Namespace or CRD had itself been given up.
func (p *phase) followsRetriedProvider(t *task) bool {
	return slices.ContainsFunc(t.waits, func(w depend.Wait) bool { return w.Reason == depend.Storage && p.lost[w.Needed] })
}

// heldUp ends a message with what the failure keeps from being applied.
func (p *phase) heldUp(t *task) string {
	behind := 0
	for m := range p.tasks {
		if p.graph.Before(t.Manifest, m) {
			behind++
		}
	}
	run := map[rollout.Mode]string{rollout.Install: "the install", rollout.Update: "the update", rollout.Reconcile: "each later pass"}[p.mode]
	switch {
	case behind == 0 && p.mode == rollout.Reconcile:
		return "; each later pass fails"
	case behind == 0:
		return "; " + run + " never finishes"
	}
	return fmt.Sprintf("; %s stops there, with %s behind it", run, phrase.Count(behind, "manifest"))
}

func (p *phase) stallFinding(t *task) diag.Finding {
	s := t.stall
	f := diag.Finding{Pos: t.Pos, Object: t.id.String()}
	if s.provider == nil {
		f.Message = fmt.Sprintf("%s is refused until manifests are applied that come after it: %s", ids.Short(t.id), brief(s.err))
		f.Remedy = "move this manifest after those that make way for it"
		return f
	}
	subject, where := ids.Short(t.id), "which comes after it"
	if via := s.wait.Via; via != nil && via[0] != s.provider.Manifest {
		subject += ", through " + ids.Short(via[0].ID) + ","
	}
	if s.circular {
		where = "whose component is itself waiting for this one"
	}
	f.Message = fmt.Sprintf("%s waits for %s (%s), %s", subject, ids.Short(s.provider.id), s.provider.Pos, where)
	f.Related = []diag.Pos{s.provider.Pos}
	f.Remedy = fmt.Sprintf("move %s before this manifest, by its file name or its place in the file", ids.Short(s.provider.id))
	if s.err != nil && !apply.IsNotServed(s.err) && !lacksNamespace(s.err) {
		f.Message += ", and until then is refused: " + brief(s.err)
	}
	if s.wait.Doubtful {
		f.Severity = diag.Warning
		f.Message += "; that is a stall " + s.wait.Unless()
	}
	return f
}

func lacksNamespace(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsNotFound(err) && status.ErrStatus.Details != nil && status.ErrStatus.Details.Kind == "namespaces"
}

func (p *phase) refusal(t *task) diag.Finding {
	err := t.result.Err
	f := diag.Finding{
		Pos: t.Locate(p.fieldOf(t)...), Object: t.id.String(), Remedy: "correct the manifest",
		Message: fmt.Sprintf("the server refuses %s: %s", ids.Short(t.id), brief(err)),
	}
	_, fromServer := errors.AsType[*apierrors.StatusError](err)
	switch text := err.Error(); {
	case apply.IsNotServed(err):
		f.Remedy = "add its CRD to what this cluster gets; if an operator installs that, accept this finding in a baseline"
		if wrong := p.misspelt(t.Manifest); wrong != nil {
			f.Remedy = wrong.Remedy
		}
		f.Message = fmt.Sprintf("%s cannot be applied: %s", ids.Short(t.id), text)
	case lacksNamespace(err):
		f.Pos = t.Locate("metadata", "namespace")
		f.Remedy = "add the Namespace to what this cluster gets; if an operator makes it, accept this finding in a baseline"
		if known := p.namespaces(); suggest.IsTypo(t.id.Namespace, known) {
			f.Remedy = "correct the namespace" + suggest.Hint(t.id.Namespace, known)
		}
	case markerOf(err) != nil:
		f.Message, f.Related = fmt.Sprintf("%s cannot be applied: %s", ids.Short(t.id), text), []diag.Pos{markerOf(err).Pos}
		f.Remedy = "remove this manifest, or the deletion marker"
	case !fromServer:
		f.Message = fmt.Sprintf("the CVO fails %s: %s", ids.Short(t.id), brief(err))
	case strings.Contains(text, "immutable") || strings.Contains(text, "cannot change roleRef"):
		f.Remedy = "keep the old value, or give the object a new name and add a deletion marker for the old one"
	}
	return f
}

var fieldElement = regexp.MustCompile(`[^.\[\]]+`)

// fieldOf returns the path of the first field that the server names in its refusal of t.
// It names none for a value that it cannot decode, so that one is looked for in the manifest.
func (p *phase) fieldOf(t *task) []string {
	status, ok := errors.AsType[*apierrors.StatusError](t.result.Err)
	if !ok {
		return nil
	}
	if details := status.ErrStatus.Details; details != nil && len(details.Causes) > 0 && details.Causes[0].Field != "" {
		return fieldElement.FindAllString(details.Causes[0].Field, -1)
	}
	problems := kinds.Lookup(kinds.GVKOf(t.Manifest)).CheckFields(t.Manifest)
	if crds := p.crds.Of(t.Manifest); crds != nil {
		custom, _ := crds[0].Check(t.Manifest)
		problems = append(problems, custom...)
	}
	if i := slices.IndexFunc(problems, func(problem kinds.FieldProblem) bool { return problem.Want != "" }); i >= 0 {
		return problems[i].Path
	}
	return nil
}

// brief cuts the middle out of a refusal that quotes a whole pod template or schema.
func brief(err error) string {
	const head, tail = 400, 200
	text := []rune(strings.Join(strings.Fields(err.Error()), " "))
	if len(text) <= head+tail {
		return string(text)
	}
	return string(text[:head]) + " ... " + string(text[len(text)-tail:])
}
