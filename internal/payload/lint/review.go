package lint

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/purser/purser/diag"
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
	found := introduced(Check(before, opts), Check(after, opts))
	for i, f := range found {
		found[i], _ = atOverlay(after, f)
	}
	if _, err := after.Select(payload.Target{}); err != nil {
		return nil, found
	}
	summary, updates := Diff(before, after, opts.Narrow)
	summary.Clusters = clusterChanges(before, after, opts.Narrow)
	// Of a late dependency that the change brings, the update's verdict replaces the note.
	found = slices.DeleteFunc(found, func(f diag.Finding) bool {
		return slices.ContainsFunc(updates, func(other diag.Finding) bool {
			return f.Severity == diag.Note && other.Rule == f.Rule && other.Object == f.Object
		})
	})
	return summary, append(found, updates...)
}

// Concerning keeps the findings that involve the overlay of p, each at a place in
// it. Unread has those of files beneath it that did not load.
func Concerning(p *payload.Payload, all []diag.Finding) (kept, unread []diag.Finding) {
	for _, f := range all {
		if placed, ok := atOverlay(p, f); ok {
			kept = append(kept, placed)
		} else if f.Rule == parseRule.ID {
			unread = append(unread, f)
		}
	}
	return kept, unread
}

// atOverlay moves f to its place in the overlay, and reports whether it has one.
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

// harm is what a finding says of one victim, in words that survive moving it.
type harm struct{ rule, victim, detail string }

var location = regexp.MustCompile(`\S+\.(?:ya?ml|json)(?::\d+)?`)

func harms(f diag.Finding) []harm {
	detail := ""
	// One object can break these rules in many ways, and only the message tells them apart.
	if len(f.Objects) == 0 && slices.Contains([]string{unknownField.ID, invalidField.ID, badAnnotation.ID, hotLoop.ID}, f.Rule) {
		detail = location.ReplaceAllString(f.Message, "")
	}
	if len(f.Objects) == 0 {
		return []harm{{f.Rule, cmp.Or(f.Object, f.File), detail}}
	}
	all := make([]harm, len(f.Objects))
	for i, victim := range f.Objects {
		all[i] = harm{rule: f.Rule, victim: victim}
	}
	return all
}

var weight = map[diag.Severity]int{diag.Note: 1, diag.Warning: 2, diag.Error: 3}

// introduced returns the findings of after that have a victim which before does
// not account for. A file that does not load always counts: it was not judged.
func introduced(before, after []diag.Finding) []diag.Finding {
	type known struct {
		finding diag.Finding
		harm    harm
		used    bool
	}
	old := map[harm][]*known{}
	for _, f := range before {
		for _, h := range harms(f) {
			key := harm{rule: h.rule, victim: h.victim}
			old[key] = append(old[key], &known{finding: f, harm: h})
		}
	}
	accounts := func(f diag.Finding, h harm, exact bool) bool {
		for _, k := range old[harm{rule: h.rule, victim: h.victim}] {
			fits := k.harm.detail == h.detail || k.harm.detail == "" || h.detail == ""
			if exact {
				fits = location.ReplaceAllString(k.finding.Message, "") == location.ReplaceAllString(f.Message, "")
			}
			if fits && !k.used && weight[k.finding.Severity] >= weight[f.Severity] {
				k.used = true
				return true
			}
		}
		return false
	}
	// Unchanged findings take their counterparts first, so that the one left over is the new one.
	open := make([][]harm, len(after))
	for i, f := range after {
		open[i] = slices.DeleteFunc(harms(f), func(h harm) bool { return accounts(f, h, true) })
	}
	var found []diag.Finding
	for i, f := range after {
		left := slices.DeleteFunc(open[i], func(h harm) bool { return accounts(f, h, false) })
		if len(left) > 0 || f.Rule == parseRule.ID {
			found = append(found, f)
		}
	}
	return found
}
