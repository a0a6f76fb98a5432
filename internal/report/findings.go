package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/text/phrase"
)

// Findings is the result of a check, ready to be written.
type Findings struct {
	// Command is what ran, such as "purser payload check", and Version its version.
	Command, Version string
	// Rules are those that ran.
	Rules []diag.Rule
	List  []diag.Finding
	// Summary, if set, goes with the findings in text, Markdown and JSON.
	Summary Summary
	// Closing, if set, follows the findings in text and Markdown.
	Closing Summary
	// AsJSON, if set, makes the whole JSON document of the findings that are left.
	AsJSON func(findings []diag.Finding) any
	// Accepted counts the findings that a baseline hid.
	Accepted int
	// Strict makes warnings fail.
	Strict bool
	// Path, if set, leads from the working directory to a file of a finding,
	// as SARIF needs. OldPath does so for a location that is [diag.Pos.Old].
	Path, OldPath func(file string) string
}

// Summary describes what was compared. It is also marshalled as JSON.
type Summary interface {
	WriteText(w io.Writer) error
	WriteMarkdown(w io.Writer) error
}

// Failed reports whether the answer is no.
func (f *Findings) Failed() bool {
	return diag.Count(f.List, diag.Error) > 0 || f.Strict && diag.Count(f.List, diag.Warning) > 0
}

// Tally gives "1 error, 2 warnings, 0 notes".
func (f *Findings) Tally() string {
	var parts []string
	for _, severity := range []diag.Severity{diag.Error, diag.Warning, diag.Note} {
		parts = append(parts, phrase.Count(diag.Count(f.List, severity), string(severity)))
	}
	if f.Accepted > 0 {
		parts = append(parts, fmt.Sprintf("%d hidden by the baseline", f.Accepted))
	}
	return strings.Join(parts, ", ")
}

var severityColour = map[diag.Severity]string{diag.Error: "\x1b[1;31m", diag.Warning: "\x1b[1;33m", diag.Note: "\x1b[1;36m"}

// WriteText writes the findings as a compiler would, each with its remedy.
func (f *Findings) WriteText(w io.Writer, colour bool) error {
	if f.Summary != nil {
		if err := f.Summary.WriteText(w); err != nil {
			return err
		}
	}
	var b strings.Builder
	if f.Summary != nil && len(f.List) > 0 {
		b.WriteByte('\n')
	}
	for _, finding := range f.List {
		severity := string(finding.Severity)
		if colour {
			severity = severityColour[finding.Severity] + severity + "\x1b[0m"
		}
		fmt.Fprintf(&b, "%s: %s: %s [%s]\n", Clean(finding.Pos.String()), severity, Clean(finding.Message), finding.Rule)
		for _, line := range details(finding) {
			fmt.Fprintf(&b, "    %s\n", Clean(line))
		}
	}
	if f.Closing != nil {
		b.WriteByte('\n')
		if err := f.Closing.WriteText(&b); err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// details are the lines that follow a finding's message.
func details(f diag.Finding) []string {
	var lines []string
	if f.Remedy != "" {
		lines = append(lines, "remedy: "+f.Remedy)
	}
	if f.Witness != nil {
		lines = append(lines, "witness: "+ShellWords(f.Witness.Flags()...))
	}
	return lines
}

// WriteJSON writes {"findings": [...]}, with "summary" if there is one.
func (f *Findings) WriteJSON(w io.Writer) error {
	if f.AsJSON != nil {
		return JSON(w, f.AsJSON(append([]diag.Finding{}, f.List...)))
	}
	return JSON(w, struct {
		Findings []diag.Finding `json:"findings"`
		Summary  Summary        `json:"summary,omitempty"`
	}{append([]diag.Finding{}, f.List...), f.Summary})
}

// WriteMarkdown writes a summary to paste into a pull request.
func (f *Findings) WriteMarkdown(w io.Writer) error {
	var b strings.Builder
	fmt.Fprintf(&b, "## %s\n\n%s.\n\n", f.Command, f.Tally())
	if f.Summary != nil {
		if err := f.Summary.WriteMarkdown(&b); err != nil {
			return err
		}
		b.WriteByte('\n')
	}
	for _, severity := range []diag.Severity{diag.Error, diag.Warning, diag.Note} {
		n := diag.Count(f.List, severity)
		if n == 0 {
			continue
		}
		fmt.Fprintf(&b, "### %s\n\n", phrase.Count(n, string(severity)))
		for _, finding := range f.List {
			if finding.Severity != severity {
				continue
			}
			fmt.Fprintf(&b, "- **%s** %s: %s\n", finding.Rule, Markdown(finding.Pos.String()), Markdown(finding.Message))
			for _, line := range details(finding) {
				fmt.Fprintf(&b, "  - %s\n", Markdown(line))
			}
		}
		b.WriteByte('\n')
	}
	if f.Closing != nil {
		if err := f.Closing.WriteMarkdown(&b); err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, strings.TrimRight(b.String(), "\n")+"\n")
	return err
}
