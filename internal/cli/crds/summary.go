package crds

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/purser/purser/adopt"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/report"
	"github.com/purser/purser/internal/text/phrase"
)

// maxPlanRows is the length from which a plan is summed up, so that it fits on a screen.
const maxPlanRows = 20

// writeSummary writes a long plan with a row for each kind of step, and one of each kind of repetitive finding.
func (v adoptionView) writeSummary(w io.Writer) error {
	tables := []*report.Table{summedSteps("crd", v.CRDs), summedSteps("webhook configuration", v.Webhooks)}
	shown, folded := foldFindings(v.Findings)
	if err := writeSections(w, describeCCAPIO(v.CCAPIO), tables, shown); err != nil {
		return err
	}
	more := "every change"
	if len(folded) > 0 {
		more += ", and more findings: " + strings.Join(folded, ", ")
	}
	_, err := fmt.Fprintf(w, "\n--verbose shows %s\n", more)
	return err
}

func summedSteps(title string, steps []adopt.Step) *report.Table {
	type kind struct{ owner, action, irreversible string }
	var kinds []kind
	members := map[kind][]string{}
	for _, step := range steps {
		var irreversible []string
		for _, change := range step.Changes {
			if change.Irreversible {
				irreversible = append(irreversible, change.Description+" (IRREVERSIBLE)")
			}
		}
		k := kind{describeOwner(step.Ownership), string(step.Action), strings.Join(irreversible, "; ")}
		if members[k] == nil {
			kinds = append(kinds, k)
		}
		members[k] = append(members[k], step.Name)
	}
	table := &report.Table{Header: []string{title, "owner", "action", "cannot be undone"}}
	for _, k := range kinds {
		table.Add(phrase.Few(members[k], 1), k.owner, k.action, k.irreversible)
	}
	return table
}

// repetitive names the rules that tend to say much the same of many CRDs. Those that count affected objects are not among them.
var repetitive = []string{
	"contract-label", "migration-needed", "requirement-predicted", "schema-change", "server-warning", "storage-version-held",
}

// foldFindings keeps the first warning or note of each repetitive rule, and counts the others. Every error stays.
func foldFindings(findings []diag.Finding) (shown []diag.Finding, folded []string) {
	counts := map[string]int{}
	for _, f := range findings {
		if f.Severity != diag.Error && slices.Contains(repetitive, f.Rule) {
			counts[f.Rule]++
			if counts[f.Rule] > 1 {
				continue
			}
		}
		shown = append(shown, f)
	}
	for _, rule := range repetitive {
		if counts[rule] > 1 {
			folded = append(folded, fmt.Sprint(counts[rule]-1, " ", rule))
		}
	}
	return shown, folded
}
