package lint

import (
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/parallel"
	"github.com/purser/purser/payload"
)

// ReviewRules describes the rules of [Review]. One that both commands have is described as [Diff] has it.
func ReviewRules() []diag.Rule {
	updates := DiffRules()
	checks := slices.DeleteFunc(CheckRules(), func(r diag.Rule) bool {
		return slices.ContainsFunc(updates, func(other diag.Rule) bool { return other.ID == r.ID })
	})
	return append(checks, updates...)
}

// Review judges a change to a component: before is a release with the base laid
// over it, and after the same with the overlay. It returns the findings of
// [Check] that are new, wherever they are, and those of [Diff]. The summary is
// nil if after does not load, since its objects would count as removed.
func Review(before, after *payload.Payload, opts Options) (*Summary, []diag.Finding) {
	passes := parallel.Map([]*payload.Payload{before, after}, func(p *payload.Payload) *pass { return check(p, opts) })
	found := introduced(&passes[0].collector, &passes[1].collector)
	for i, f := range found {
		found[i], _ = atOverlay(after, f)
	}
	if _, err := after.Select(payload.Target{}); err != nil {
		return nil, found
	}
	summary, updates := Diff(before, after, opts.Narrow)
	summary.Clusters = clusterChanges(before, after, opts.Narrow)
	// Of a late dependency that the change brings, only the graver verdict stays.
	sameAs := func(f diag.Finding) func(diag.Finding) bool {
		return func(other diag.Finding) bool {
			return isAboutOrder(f) && isAboutOrder(other) && other.Object == f.Object
		}
	}
	found = slices.DeleteFunc(found, func(f diag.Finding) bool {
		i := slices.IndexFunc(updates, sameAs(f))
		return i >= 0 && (f.Severity == diag.Note || f.Severity == diag.Warning && updates[i].Severity == diag.Error)
	})
	updates = slices.DeleteFunc(updates, func(f diag.Finding) bool { return slices.ContainsFunc(found, sameAs(f)) })
	return summary, append(found, updates...)
}

// Concerning keeps the findings that involve the overlay of p, each at a location in
// it. Unread has those of files beneath it that did not load.
func Concerning(p *payload.Payload, all []diag.Finding) (kept, unread []diag.Finding) {
	for _, f := range all {
		if positioned, ok := atOverlay(p, f); ok {
			kept = append(kept, positioned)
		} else if f.Rule == parseRule.ID {
			unread = append(unread, f)
		}
	}
	return kept, unread
}

// atOverlay moves f to its location in the overlay, and reports whether it has one.
func atOverlay(p *payload.Payload, f diag.Finding) (diag.Finding, bool) {
	if p.InOverlay(f.File) {
		return f, true
	}
	at := slices.IndexFunc(f.Related, func(pos diag.Pos) bool { return p.InOverlay(pos.File) })
	if at < 0 {
		return f, false
	}
	f.Message = "in " + f.Pos.String() + ", " + f.Message
	f.Related = slices.Clone(f.Related)
	f.Pos, f.Related[at] = f.Related[at], f.Pos
	return f, true
}

// introduced returns the findings of after that have a new victim, or an old one at a higher
// severity. A file that does not load always counts: it was not checked.
func introduced(before, after *collector) []diag.Finding {
	type entry struct {
		rule, victim string
		severity     diag.Severity
	}
	bySeverity := []diag.Severity{diag.Error, diag.Warning, diag.Note}
	// Entries are counted, so that a third copy of a duplicate is new.
	known := map[entry]int{}
	for i, f := range before.findings {
		for _, victim := range before.victims[i] {
			for _, severity := range bySeverity[slices.Index(bySeverity, f.Severity):] {
				known[entry{f.Rule, victim, severity}]++
			}
		}
	}
	var found []diag.Finding
	for i, f := range after.findings {
		isNew := f.Rule == parseRule.ID
		for _, victim := range after.victims[i] {
			key := entry{f.Rule, victim, f.Severity}
			isNew = isNew || known[key] <= 0
			known[key]--
		}
		if isNew {
			found = append(found, f)
		}
	}
	return found
}
