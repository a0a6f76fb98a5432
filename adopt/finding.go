package adopt

import (
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/rule"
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

// withSeverity returns r for a finding that is to have another severity than r's own.
func withSeverity(r diag.Rule, severity diag.Severity) diag.Rule {
	r.Severity = severity
	return r
}

// sharedCauses gathers the objects that one cause affects, so that it is reported once. The zero value is empty.
type sharedCauses struct {
	causes  []refusal
	victims map[refusal][]subject
}

func (s *sharedCauses) add(about subject, cause refusal) {
	if s.victims == nil {
		s.victims = map[refusal][]subject{}
	}
	known := s.victims[cause]
	if known == nil {
		s.causes = append(s.causes, cause)
	}
	if !slices.Contains(known, about) {
		s.victims[cause] = append(known, about)
	}
}

// flush reports each cause, and forgets them all.
func (s *sharedCauses) flush(found *rule.Findings) {
	for _, cause := range s.causes {
		var all []string
		for _, victim := range s.victims[cause] {
			all = append(all, victim.name)
		}
		f := found.Report(cause.rule, subject{s.victims[cause][0].pos, some(all)}.finding(cause.message, cause.remedy))
		if len(all) > 1 {
			f.Objects = all
		}
	}
	*s = sharedCauses{}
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
