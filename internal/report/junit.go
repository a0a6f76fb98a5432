package report

import (
	"encoding/xml"
	"io"
	"strings"

	"github.com/purser/purser/diag"
)

type junitSuites struct {
	XMLName xml.Name   `xml:"testsuites"`
	Suite   junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitFailure `xml:"failure"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitFailure struct {
	Type    diag.Severity `xml:"type,attr"`
	Message string        `xml:"message,attr"`
	Text    string        `xml:",chardata"`
}

// WriteJUnit writes one test case for each finding, failed if the finding fails
// the run, and a passed one for each rule that found nothing.
func (f *Findings) WriteJUnit(w io.Writer) error {
	suite := junitSuite{Name: f.Command}
	fired := map[string]bool{}
	for _, finding := range f.List {
		fired[finding.Rule] = true
		name := Clean(strings.TrimSpace(finding.Pos.String() + " " + finding.Object))
		c := junitCase{Name: name, Class: finding.Rule, File: Clean(finding.File), Line: finding.Line}
		text := joinCells(append([]string{string(finding.Severity) + ": " + finding.Message}, details(finding)...), Clean, "\n")
		if finding.Severity == diag.Error || f.Strict && finding.Severity == diag.Warning {
			c.Failure = &junitFailure{Type: finding.Severity, Message: Clean(finding.Message), Text: text}
			suite.Failures++
		} else {
			c.Output = text
		}
		suite.Cases = append(suite.Cases, c)
	}
	for _, rule := range f.Rules {
		if !fired[rule.ID] {
			suite.Cases = append(suite.Cases, junitCase{Name: rule.ID, Class: rule.ID})
		}
	}
	suite.Tests = len(suite.Cases)
	data, err := xml.MarshalIndent(junitSuites{Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+string(data)+"\n")
	return err
}
