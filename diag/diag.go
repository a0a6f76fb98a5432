// Package diag holds what every check in purser reports: a [Finding], which
// says that the input is wrong, where, and how to fix it.
//
// A [PosError] is the counterpart for input so broken that the work cannot go on.
package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

// Severity says how much a finding matters.
type Severity string

// The severities. Only errors fail a check, unless the caller asks for more.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// Pos is a location in the input. Line counts from 1; 0 means the whole file.
type Pos struct {
	File string `json:"file"`
	Line int    `json:"line"`
	// Old marks a location in the older of two inputs that are compared.
	Old bool `json:"old,omitempty"`
}

// String gives "file:line", or the file alone.
func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Finding is one problem in the input.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Pos
	// Object names what the finding is about, in a way that survives edits to
	// the file. Baselines match on it and on Rule.
	Object string `json:"object,omitempty"`
	// Objects is set where one cause has several victims. It names each as Object
	// does, and a baseline hides the finding only if it accepts them all.
	Objects []string `json:"objects,omitempty"`
	Message string   `json:"message"`
	Remedy  string   `json:"remedy"`
	// Related lists the other locations involved.
	Related []Pos `json:"related,omitempty"`
	// Witness is set where the problem depends on the cluster's configuration.
	Witness *Witness `json:"witness,omitempty"`
}

// String gives "file:line: severity: message [rule]".
func (f Finding) String() string {
	return fmt.Sprintf("%s: %s: %s [%s]", f.Pos, f.Severity, f.Message, f.Rule)
}

// Rule describes one kind of finding.
type Rule struct {
	ID string
	// Severity is the highest that the rule gives.
	Severity Severity
	// Doc is a short Markdown paragraph whose first sentence stands alone.
	Doc string
}

// Sort orders findings by location, rule and message.
func Sort(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(a.File, b.File),
			cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.Rule, b.Rule),
			cmp.Compare(a.Message, b.Message),
		)
	})
}

// Count returns how many of the findings have the given severity.
func Count(findings []Finding, severity Severity) int {
	n := 0
	for i := range findings {
		if findings[i].Severity == severity {
			n++
		}
	}
	return n
}
