package crds

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/purser/purser/adopt"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/report"
	"github.com/purser/purser/internal/text/phrase"
)

// adoptionView shows a plan, or a run.
type adoptionView struct {
	*adopt.Report
	carriedOut, failed, verbose bool
}

func (v adoptionView) writeText(w io.Writer) error {
	var tables []*report.Table
	for _, part := range []struct {
		title string
		steps []adopt.Step
	}{{"crd", v.CRDs}, {"webhook configuration", v.Webhooks}} {
		if v.carriedOut {
			tables = append(tables, v.outcomes(part.title, part.steps))
		} else {
			tables = append(tables, plannedSteps(part.title, part.steps))
		}
	}
	if !v.carriedOut && !v.verbose && len(tables[0].Rows)+len(tables[1].Rows) > maxPlanRows {
		return v.writeSummary(w)
	}
	return writeSections(w, describeCCAPIO(v.CCAPIO), tables, v.Findings)
}

func plannedSteps(title string, steps []adopt.Step) *report.Table {
	table := &report.Table{Header: []string{title, "owner", "action", "changes"}}
	for _, step := range steps {
		row := []string{step.Name, describeOwner(step.Ownership), string(step.Action)}
		if len(step.Changes) == 0 {
			table.Add(append(row, "")...)
		}
		for _, change := range step.Changes {
			if change.Irreversible {
				change.Description += " (IRREVERSIBLE)"
			}
			table.Add(append(row, change.Description)...)
			row = []string{" ", " ", " "}
		}
	}
	return table
}

// outcomes leaves out what a failed run never came to.
func (v adoptionView) outcomes(title string, steps []adopt.Step) *report.Table {
	table := &report.Table{Header: []string{title, "previous owner", "result"}}
	for _, step := range steps {
		if !v.failed || step.Written || step.Unconfirmed || step.ManagedFieldsOnly || step.Action == adopt.Refuse {
			table.Add(step.Name, describeOwner(step.Ownership), resultOf(step))
		}
	}
	return table
}

func resultOf(step adopt.Step) string {
	switch {
	case step.Action == adopt.Unchanged:
		return "unchanged"
	case step.Action == adopt.Skip:
		return "skipped"
	case step.Action == adopt.Refuse:
		return "refused"
	case step.Unconfirmed:
		return "possibly written"
	case step.ManagedFieldsOnly:
		return "not written except for managedFields"
	case step.Reverted:
		return "reverted"
	case !step.Written:
		return "not written"
	}
	return strings.TrimSuffix(string(step.Action), "e") + "ed"
}

// tally sums the report up in one line.
func (v adoptionView) tally() string {
	counts := map[string]int{}
	var words []string
	for _, step := range slices.Concat(v.CRDs, v.Webhooks) {
		word := resultOf(step)
		if !v.carriedOut && word == "not written" {
			word = "to " + string(step.Action)
		}
		counts[word]++
		if counts[word] == 1 {
			words = append(words, word)
		}
	}
	slices.Sort(words)
	for i, word := range words {
		words[i] = fmt.Sprint(counts[word], " ", word)
	}
	verdict := "done"
	switch {
	case v.failed && v.carriedOut:
		verdict = "not completed"
	case v.failed:
		verdict = "would be refused"
	case !v.carriedOut:
		verdict = "plan"
	}
	return fmt.Sprintf("%s: %s; %s, %s", verdict, cmp.Or(strings.Join(words, ", "), "nothing written"),
		phrase.Count(diag.Count(v.Findings, diag.Error), "error"),
		phrase.Count(diag.Count(v.Findings, diag.Warning), "warning"))
}

func describeCCAPIO(d adopt.Detection) string {
	switch {
	case d.Present:
		return "CCAPIO is present: " + d.Reason
	case !d.Known:
		return "CCAPIO is unknown: " + cmp.Or(d.Reason, "the cluster could not be read")
	}
	return "CCAPIO is absent: " + d.Reason
}

func describeOwner(o adopt.Ownership) string {
	if len(o.Managers) == 0 {
		return string(o.Owner)
	}
	return fmt.Sprintf("%s (%s)", o.Owner, strings.TrimSpace(strings.Join(o.Managers, ", ")+" "+o.BundleVersion))
}

// writeSections writes a headline, the tables that have rows, and the findings, with blank lines between.
func writeSections(w io.Writer, headline string, tables []*report.Table, findings []diag.Finding) error {
	var b strings.Builder
	fmt.Fprintln(&b, report.Clean(headline))
	for _, table := range tables {
		if len(table.Rows) > 0 {
			b.WriteByte('\n')
			if err := table.WriteText(&b); err != nil {
				return err
			}
		}
	}
	if len(findings) > 0 {
		b.WriteByte('\n')
	}
	if _, err := io.WriteString(w, b.String()); err != nil {
		return err
	}
	list := report.Findings{List: findings}
	return list.WriteText(w, report.IsTerminal(w) && os.Getenv("NO_COLOR") == "")
}
