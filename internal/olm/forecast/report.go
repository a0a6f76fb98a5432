package forecast

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/report"
)

// Report is the result of [Check]. With next catalogs, Operators and Namespaces describe
// the cluster as it is now, once those catalogs have replaced today's.
type Report struct {
	Findings   []diag.Finding `json:"findings"`
	Operators  Operators      `json:"operators"`
	Namespaces []Namespace    `json:"namespaces"`
	// Steps is set if an update was asked about.
	Steps Steps `json:"steps,omitempty"`
}

// Namespace is what OLMv0 does with one. Each field but the name is nil if it is not known.
type Namespace struct {
	Name     string `json:"name"`
	Resolves *bool  `json:"resolves"`
	// Selected and Settled name the CSVs after one round and after all, sorted.
	Selected []string `json:"selected"`
	Settled  []string `json:"settled"`
}

// Operator is a Subscription or a ClusterExtension.
type Operator struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Package   string `json:"package"`
	Channel   string `json:"channel,omitempty"`
	Installed string `json:"installed,omitempty"`
	Prospect
	// Today is set if the prospect is that under the next catalogs.
	Today *Prospect `json:"today,omitempty"`
	// OLMv1 is set for a Subscription.
	OLMv1 *OLMv1Verdict `json:"olmv1,omitempty"`
}

// Prospect is where an operator goes.
type Prospect struct {
	Next string `json:"next,omitempty"`
	// End is the last bundle that it gets to run. It is empty if that is not known.
	End string `json:"end,omitempty"`
	// Path is every bundle that OLM selects for it, in order.
	Path    []string `json:"path"`
	Verdict Verdict  `json:"verdict"`
}

// OLMv1Verdict says whether OLMv1 could install a Subscription's bundle.
type OLMv1Verdict struct {
	// Installable is nil if too little is known of the bundle.
	Installable *bool    `json:"installable"`
	Bundle      string   `json:"bundle,omitempty"`
	Reasons     []string `json:"reasons"`
	// Complete reports that all of the bundle's manifests were judged, and not just its CSV.
	Complete bool `json:"complete"`
}

func (v *OLMv1Verdict) String() string {
	switch {
	case v == nil:
		return ""
	case v.Installable == nil:
		return "unknown"
	case *v.Installable:
		return "yes"
	}
	return "no"
}

// Verdict is the most important thing to know about an operator.
type Verdict string

// The verdicts.
const (
	UpToDate       Verdict = "up to date"
	Installs       Verdict = "installs"
	Upgrades       Verdict = "upgrades"
	AwaitsApproval Verdict = "waits for approval"
	Deprecated     Verdict = "deprecated"
	HeldBack       Verdict = "held back"
	Stranded       Verdict = "stranded"
	Unknown        Verdict = "unknown"
	NotInstalled   Verdict = "not installed"
	NeverSettles   Verdict = "never settles"
	BlocksUpdate   Verdict = "blocks update"
	UpgradeFails   Verdict = "upgrade fails"
	Unresolved     Verdict = "does not resolve"
	Failed         Verdict = "failed"
)

var bestToWorst = []Verdict{UpToDate, Installs, Upgrades, AwaitsApproval, Deprecated, HeldBack, Stranded, Unknown,
	NotInstalled, NeverSettles, BlocksUpdate, UpgradeFails, Unresolved, Failed}

func worse(a, b Verdict) Verdict {
	if slices.Index(bestToWorst, b) > slices.Index(bestToWorst, a) {
		return b
	}
	return a
}

// Operators prints as a table.
type Operators []Operator

func (l Operators) table() *report.Table {
	table := &report.Table{Header: []string{"namespace", "name", "installed", "next", "ends at", "verdict", "olmv1"}}
	for _, op := range l {
		table.Add(op.Namespace, op.Name, op.Installed, op.Next, op.End, string(op.Verdict), op.OLMv1.String())
	}
	return table
}

// refusals has a line for each Subscription that OLMv1 could not install.
func (l Operators) refusals() []string {
	var lines []string
	for _, op := range l {
		if op.OLMv1 != nil && len(op.OLMv1.Reasons) > 0 {
			lines = append(lines, fmt.Sprintf("%s/%s: %s", op.Namespace, op.Name, strings.Join(op.OLMv1.Reasons, "; ")))
		}
	}
	return lines
}

const (
	noOperators     = "There is no Subscription or ClusterExtension.\n"
	refusalsHeading = "OLMv1 could not install"
)

// WriteText writes the table, and why OLMv1 could not install some.
func (l Operators) WriteText(w io.Writer) error {
	return l.write(w, (*report.Table).WriteText, "\n"+refusalsHeading+":\n", "  ", report.Clean)
}

// WriteMarkdown is WriteText in Markdown.
func (l Operators) WriteMarkdown(w io.Writer) error {
	return l.write(w, (*report.Table).WriteMarkdown, "\n"+refusalsHeading+":\n\n", "- ", report.Markdown)
}

func (l Operators) write(w io.Writer, table func(*report.Table, io.Writer) error,
	heading, bullet string, escape func(string) string) error {
	if len(l) == 0 {
		_, err := io.WriteString(w, noOperators)
		return err
	}
	if err := table(l.table(), w); err != nil {
		return err
	}
	var b strings.Builder
	for i, line := range l.refusals() {
		if i == 0 {
			b.WriteString(heading)
		}
		b.WriteString(bullet + escape(line) + "\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// When places a step.
type When string

// The times of a step.
const (
	Before When = "before"
	During When = "update"
	After  When = "after"
)

// Action is the kind of a step.
type Action string

// The actions.
const (
	Upgrade Action = "upgrade"
	Move    Action = "move" // to another channel or version limit, and upgrade there if Bundle is set
	Fix     Action = "fix"  // no upgrade helps
	Update  Action = "update"
)

// Step is one thing to do around an update of the cluster.
type Step struct {
	When    When   `json:"when"`
	Action  Action `json:"action"`
	Object  string `json:"object,omitempty"`
	Channel string `json:"channel,omitempty"`
	Bundle  string `json:"bundle,omitempty"`
	Text    string `json:"text"`
}

func (s Step) String() string {
	if s.When == During {
		return s.Text
	}
	return fmt.Sprintf("%s the update, %s: %s", s.When, s.Object, s.Text)
}

// Steps prints as a numbered list.
type Steps []Step

// WriteText writes the steps under a heading.
func (l Steps) WriteText(w io.Writer) error { return l.write(w, "Steps:\n", "  ", report.Clean) }

// WriteMarkdown is WriteText in Markdown.
func (l Steps) WriteMarkdown(w io.Writer) error {
	return l.write(w, "### Steps\n\n", "", report.Markdown)
}

func (l Steps) write(w io.Writer, heading, indent string, escape func(string) string) error {
	var b strings.Builder
	b.WriteString(heading)
	for i, step := range l {
		fmt.Fprintf(&b, "%s%d. %s\n", indent, i+1, escape(step.String()))
	}
	_, err := io.WriteString(w, b.String())
	return err
}
