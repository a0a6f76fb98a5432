package payload

import (
	"errors"
	"fmt"
	"io"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/manifest"
)

// parse reads the file's manifests from r.
func (f *file) parse(r io.Reader) ([]*Manifest, []problem) {
	parsed, err := manifest.Read(f.path, r)
	var problems []problem
	if joined, ok := err.(interface{ Unwrap() []error }); ok { //nolint:errorlint // Read documents its error as a join
		for _, err := range joined.Unwrap() {
			problems = append(problems, unreadable(diag.Pos{File: f.path}, err))
		}
	}
	for _, untidy := range parsed.Untidy {
		problems = append(problems, misread(untidy))
	}
	for _, warning := range parsed.Warnings {
		problems = append(problems, problem{Finding: warning})
	}
	manifests := make([]*Manifest, len(parsed.Manifests))
	first := map[manifest.ID]diag.Pos{}
	for i, m := range parsed.Manifests {
		manifests[i] = f.wrap(m)
		if earlier, repeated := first[m.ID]; repeated {
			problems = append(problems, twiceInFile(m, earlier))
		} else {
			first[m.ID] = m.Pos
		}
	}
	return manifests, problems
}

// unreadable is the problem for err, at its own location if it has one.
func unreadable(pos diag.Pos, err error) problem {
	if positioned, ok := errors.AsType[*diag.PosError](err); ok {
		pos, err = positioned.Pos, positioned.Err
	}
	pos.Line = max(pos.Line, 1)
	return problem{fatal: true, Finding: diag.Finding{
		Rule: "parse", Severity: diag.Error, Pos: pos,
		Message: err.Error(),
		Remedy:  "fix the file: the CVO refuses a whole payload for one file that it cannot load",
	}}
}

func misread(err *diag.PosError) problem {
	return problem{Finding: diag.Finding{
		Rule: "parse", Severity: diag.Error, Pos: err.Pos,
		Message: err.Err.Error() + " by the CVO",
		Remedy:  `save it as plain UTF-8 with one object in each document, and a bare "---" line between documents`,
	}}
}

func twiceInFile(m *manifest.Manifest, earlier diag.Pos) problem {
	return problem{fatal: true, Finding: diag.Finding{
		Rule: "duplicate-object", Severity: diag.Error, Pos: m.Pos, Object: m.ID.String(), Related: []diag.Pos{earlier},
		Message: fmt.Sprintf("%s is also defined at %s; the CVO refuses a payload with one object twice in a file, even if no cluster gets both", m.ID, earlier),
		Remedy:  "drop one copy, or move each variant to a file of its own",
	}}
}

func missing(name string) problem {
	return problem{Finding: diag.Finding{
		Rule: "layout", Severity: diag.Warning, Pos: diag.Pos{File: name, Line: 1},
		Message: name + " is missing, and the CVO refuses a payload without it",
		Remedy:  "add it; to check one component, name the directory that holds its manifest files",
	}}
}

func hiddenByCase(name string) problem {
	return problem{Finding: diag.Finding{
		Rule: "file-name", Severity: diag.Warning, Pos: diag.Pos{File: name, Line: 1},
		Message: "the CVO ignores the file, because its extension is not in lower case",
		Remedy:  "rename it to end in .yaml, .yml or .json",
	}}
}
