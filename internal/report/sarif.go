package report

import (
	"io"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/purser/purser/diag"
)

// WriteSARIF writes SARIF 2.1.0, for code scanning.
func (f *Findings) WriteSARIF(w io.Writer) error {
	run := sarif.NewRunWithInformationURI("purser", "https://github.com/purser/purser")
	run.Tool.Driver.WithVersion(f.Version)
	for _, rule := range f.Rules {
		// GitHub requires both descriptions, of at most 1,024 characters, and the help.
		run.AddRule(rule.ID).
			WithDescription(RuleSummary(rule)).
			WithFullDescription(sarif.NewMultiformatMessageString().WithText(wholeSentences(rule.Doc, 1024))).
			WithHelp(sarif.NewMultiformatMessageString().WithText(rule.Doc).WithMarkdown(rule.Doc)).
			WithDefaultConfiguration(sarif.NewReportingConfiguration().WithLevel(string(rule.Severity)))
	}
	for _, finding := range f.List {
		text := strings.Join(append([]string{finding.Message}, details(finding)...), "\n")
		result := run.CreateResultForRule(finding.Rule).
			WithLevel(string(finding.Severity)).
			WithMessage(sarif.NewTextMessage(sarifText.Replace(text))).
			AddLocation(f.sarifLocation(finding.Pos))
		for i, pos := range finding.Related {
			result.AddRelatedLocation(f.sarifLocation(pos).WithID(i + 1))
		}
	}
	log := sarif.NewReport()
	log.AddRun(run)
	return JSON(w, log)
}

// RuleSummary returns the first sentence of a rule's description.
func RuleSummary(rule diag.Rule) string {
	summary, _, _ := strings.Cut(rule.Doc, ". ")
	return strings.TrimSuffix(summary, ".") + "."
}

// wholeSentences returns as many of text's sentences as fit in limit bytes.
func wholeSentences(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return text[:strings.LastIndex(text[:limit], ". ")+1]
}

// sarifText keeps a viewer from taking "[text](target)" for a link.
var sarifText = strings.NewReplacer("](", `\](`)

func (f *Findings) sarifLocation(pos diag.Pos) *sarif.Location {
	file := pos.File
	if pos.Old {
		file = f.OldPath(file)
	} else if f.Path != nil {
		file = f.Path(file)
	}
	uri := url.URL{Path: filepath.ToSlash(file)}
	if filepath.IsAbs(file) {
		uri.Scheme = "file"
	}
	return sarif.NewLocationWithPhysicalLocation(sarif.NewPhysicalLocation().
		WithArtifactLocation(sarif.NewSimpleArtifactLocation(uri.String())).
		WithRegion(sarif.NewRegion().WithStartLine(max(pos.Line, 1))))
}
