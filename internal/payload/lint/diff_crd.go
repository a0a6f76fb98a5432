package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/crdcheck"
	"github.com/purser/purser/internal/parallel"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/payload"
)

var crdBreakingChange = checker[*update]{
	diag.Rule{ID: "crd-breaking-change", Severity: diag.Error,
		Doc: "A CRD loses a version or a field. Removing the version that the old release stored is an error, as the " +
			"server refuses it. Removing a served version or a field is a warning. Descriptions do not count."},
	func(u *update) {
		crds := slices.DeleteFunc(slices.Clone(u.changes), func(c change) bool { return !ids.IsCRD(c.id) || !c.rewrites() })
		slices.SortStableFunc(crds, updatableFirst)
		findings := parallel.Map(crds, crdFindings)
		// The variants of one CRD mostly lose the same things.
		said := map[string]bool{}
		for _, f := range slices.Concat(findings...) {
			if !said[f.Message] {
				said[f.Message] = true
				u.report(f)
			}
		}
	},
}

func crdFindings(c change) []diag.Finding {
	changes, err := compareCRDs(c.before, c.after)
	if err != nil {
		f := c.finding(fmt.Sprintf("the CRD %s cannot be compared: %v", c.id.Name, err), `run "purser payload check" on both releases`)
		return []diag.Finding{f}
	}
	var stored, served, fields []string
	for _, change := range changes {
		switch {
		case change.Kind == crdcheck.StoredVersionDropped:
			stored = append(stored, change.Version)
		case change.Kind == crdcheck.ServedVersionRemoved && !slices.Contains(stored, change.Version):
			served = append(served, change.Version)
		case change.Kind == crdcheck.FieldRemoved:
			fields = append(fields, change.Path+" ("+change.Version+")")
		}
	}
	var findings []diag.Finding
	add := func(severity diag.Severity, aspect string, lost []string, message, remedy string) {
		if lost != nil {
			f := c.finding(fmt.Sprintf(message, c.id.Name, phrase.Few(lost, 6)), remedy)
			f.Severity, f.Object = severity, f.Object+" "+aspect
			findings = append(findings, f)
		}
	}
	add(diag.Error, "stored "+strings.Join(stored, ","), stored, "the CRD %s removes the stored version %s, which the server refuses",
		"keep the version, with served: false if necessary, until a release has migrated its objects and taken it out of status.storedVersions")
	add(diag.Warning, "served "+strings.Join(served, ","), served, "the CRD %s no longer serves %s, so its clients break",
		"keep serving it, marked deprecated, until no client uses it")
	add(diag.Warning, "fields", fields, "the CRD %s removes %s, whose stored values are lost",
		"keep each field, marked as deprecated in its description")
	return findings
}

func compareCRDs(before, after *payload.Manifest) ([]crdcheck.Change, error) {
	if before.Version() == "v1" && after.Version() == "v1" {
		return crdcheck.CompareJSON(before.JSON(), after.JSON())
	}
	old, err := crdcheck.Decode(before.Version(), before.JSON())
	if err != nil {
		return nil, err
	}
	updated, err := crdcheck.Decode(after.Version(), after.JSON())
	if err != nil {
		return nil, err
	}
	return crdcheck.Compare(old, updated), nil
}
