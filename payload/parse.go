package payload

import (
	"errors"
	"fmt"
	"io"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/manifest"
)

// parse reads the file's manifests from r.
func (f *file) parse(r io.Reader) ([]*Manifest, []fault) {
	parsed, err := manifest.Read(f.path, r)
	var faults []fault
	if joined, ok := err.(interface{ Unwrap() []error }); ok { //nolint:errorlint // Read documents its error as a join
		for _, err := range joined.Unwrap() {
			faults = append(faults, unreadable(diag.Pos{File: f.path}, err))
		}
	}
	for _, untidy := range parsed.Untidy {
		faults = append(faults, misread(untidy))
	}
	for _, warning := range parsed.Warnings {
		faults = append(faults, fault{Finding: warning})
	}
	manifests := make([]*Manifest, len(parsed.Manifests))
	first := map[manifest.ID]diag.Pos{}
	for i, m := range parsed.Manifests {
		manifests[i] = f.wrap(m)
		if earlier, repeated := first[m.ID]; repeated {
			faults = append(faults, twiceInFile(m, earlier))
		} else {
			first[m.ID] = m.Pos
		}
	}
	return manifests, faults
}

// unreadable is the fault for err, at its own place if it has one.
func unreadable(pos diag.Pos, err error) fault {
	if placed, ok := errors.AsType[*diag.PosError](err); ok {
		pos, err = placed.Pos, placed.Err
	}
	pos.Line = max(pos.Line, 1)
	return fault{fatal: true, Finding: diag.Finding{
		Rule: "parse", Severity: diag.Error, Pos: pos,
		Message: err.Error(),
		Remedy:  "mend the file: the CVO refuses a whole payload for one file that it cannot load",
	}}
}

func misread(err *diag.PosError) fault {
	return fault{Finding: diag.Finding{
		Rule: "parse", Severity: diag.Error, Pos: err.Pos,
		Message: err.Err.Error() + " by the CVO",
		Remedy:  `save it as plain UTF-8 with one object in each document, and a bare "---" line between documents`,
	}}
}

func twiceInFile(m *manifest.Manifest, earlier diag.Pos) fault {
	return fault{fatal: true, Finding: diag.Finding{
		Rule: "duplicate-object", Severity: diag.Error, Pos: m.Pos, Object: m.ID.String(), Related: []diag.Pos{earlier},
		Message: fmt.Sprintf("%s is also defined at %s; the CVO refuses a payload with one object twice in a file, even if no cluster gets both", m.ID, earlier),
		Remedy:  "drop one copy, or move each variant to a file of its own",
	}}
}

func missing(name string) fault {
	return fault{Finding: diag.Finding{
		Rule: "layout", Severity: diag.Warning, Pos: diag.Pos{File: name, Line: 1},
		Message: name + " is missing, and the CVO refuses a payload without it",
		Remedy:  "add it; to check one component, name the folder that holds its manifest files",
	}}
}

func hiddenByCase(name string) fault {
	return fault{Finding: diag.Finding{
		Rule: "file-name", Severity: diag.Warning, Pos: diag.Pos{File: name, Line: 1},
		Message: "the CVO ignores the file, because its extension is not in lower case",
		Remedy:  "rename it to end in .yaml, .yml or .json",
	}}
}
