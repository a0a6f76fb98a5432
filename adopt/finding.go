package adopt

import (
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/text/phrase"
)

// subject is what a finding is about.
type subject struct {
	pos  diag.Pos
	name string
}

// Findings about no object of the input have these locations.
var (
	theCluster = subject{diag.Pos{File: "cluster"}, ""}
	theList    = subject{diag.Pos{File: "clusterapi/cluster"}, "ClusterAPI cluster"}
)

func (s subject) finding(message, remedy string) diag.Finding {
	if s.name != "" {
		message = s.name + ": " + message
	}
	return diag.Finding{Pos: s.pos, Object: s.name, Message: message, Remedy: remedy}
}

// failure is the error for one finding.
type failure struct {
	message string
	cause   error // nil if no error led to the finding
}

func (f *failure) Error() string { return f.message }
func (f *failure) Unwrap() error { return f.cause }

// fail reports a finding, and keeps its cause for the error that the caller gets.
func (p *plan) fail(r diag.Rule, f diag.Finding, cause error) {
	p.causes[f.Message] = cause
	p.findings.Report(r, f)
}

func (p *plan) failed() bool { return slices.ContainsFunc(p.findings, p.fails) }

// some lists the first few of many names, to keep a message short.
func some(names []string) string { return phrase.Few(names, 3) }
