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
		run.AddRule(rule.ID).WithDescription(rule.Doc)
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
