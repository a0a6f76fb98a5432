// Package rule is how every check in purser reports. A rule is a [diag.Rule] value in a plain
// list, from which the help text and the reference page are made, and a finding names that value.
package rule

import (
	"cmp"

	"github.com/purser/purser/diag"
)

// Findings collects what rules find.
type Findings []diag.Finding

// Report adds f as a finding of r, with r's severity unless f has one. The result lets the caller
// amend the finding, and is valid until the next call.
func (l *Findings) Report(r diag.Rule, f diag.Finding) *diag.Finding {
	f.Rule, f.Severity = r.ID, cmp.Or(f.Severity, r.Severity)
	*l = append(*l, f)
	return &(*l)[len(*l)-1]
}

// Add is [Findings.Report] for a finding with the usual fields.
func (l *Findings) Add(r diag.Rule, pos diag.Pos, object, message, remedy string) *diag.Finding {
	return l.Report(r, diag.Finding{Pos: pos, Object: object, Message: message, Remedy: remedy})
}
