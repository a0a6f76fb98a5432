package report

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/safefile"
)

const baselineVersion = 1

// Baseline is a set of accepted findings.
type Baseline struct {
	Version  int        `json:"version"`
	Accepted []accepted `json:"accepted"`
}

// accepted has no line, so that it survives edits. It has the severity so that
// accepting a warning does not hide the error that it later becomes.
type accepted struct {
	Rule     string        `json:"rule"`
	Object   string        `json:"object"`
	Severity diag.Severity `json:"severity"`
}

// entriesFor returns the entries that accept f: one for each of its victims.
func entriesFor(f diag.Finding) []accepted {
	if len(f.Objects) == 0 {
		return []accepted{{Rule: f.Rule, Object: cmp.Or(f.Object, f.File), Severity: f.Severity}}
	}
	entries := make([]accepted, len(f.Objects))
	for i, object := range f.Objects {
		entries[i] = accepted{Rule: f.Rule, Object: object, Severity: f.Severity}
	}
	return entries
}

// NewBaseline accepts all of findings.
func NewBaseline(findings []diag.Finding) *Baseline {
	list := []accepted{}
	for _, f := range findings {
		list = append(list, entriesFor(f)...)
	}
	slices.SortFunc(list, func(a, b accepted) int {
		return cmp.Or(cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Object, b.Object), cmp.Compare(a.Severity, b.Severity))
	})
	return &Baseline{Version: baselineVersion, Accepted: slices.Compact(list)}
}

// ReadBaseline reads the file at path.
func ReadBaseline(path string) (*Baseline, error) {
	doc, err := document.ReadOne(path)
	if err != nil {
		return nil, err
	}
	if err := doc.RequireVersion("baseline", baselineVersion); err != nil {
		return nil, err
	}
	var b Baseline
	if err := doc.DecodeStrict(&b); err != nil {
		return nil, err
	}
	for i, a := range b.Accepted {
		if a.Rule == "" || a.Object == "" || severityRank[a.Severity] == 0 {
			return nil, diag.Errorf(doc.Locate("accepted", strconv.Itoa(i)), "the entry needs a rule, an object, and a severity of error, warning or note")
		}
	}
	return &b, nil
}

// Write replaces the file at path.
func (b *Baseline) Write(path string) error {
	var buf bytes.Buffer
	if err := JSON(&buf, b); err != nil {
		return err
	}
	return safefile.Write(path, buf.Bytes())
}

var severityRank = map[diag.Severity]int{diag.Note: 1, diag.Warning: 2, diag.Error: 3, "": 3}

// Filter returns the findings that b does not accept.
func (b *Baseline) Filter(findings []diag.Finding) []diag.Finding {
	upTo := map[[2]string]int{}
	for _, a := range b.Accepted {
		key := [2]string{a.Rule, a.Object}
		upTo[key] = max(upTo[key], severityRank[a.Severity])
	}
	return slices.DeleteFunc(slices.Clone(findings), func(f diag.Finding) bool {
		return !slices.ContainsFunc(entriesFor(f), func(a accepted) bool {
			return severityRank[a.Severity] > upTo[[2]string{a.Rule, a.Object}]
		})
	})
}
