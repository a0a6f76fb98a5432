// Package crdcheck compares two revisions of a CustomResourceDefinition and
// lists the changes that can break its stored objects or its clients.
//
// Start with [Compare]. Additions, relaxed constraints and documentation are
// not changes in this sense. The package needs no cluster.
package crdcheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Kind is the type of a Change. Its value is stable, and fit for reports.
type Kind string

// The kinds of change, most severe first.
const (
	// StoredVersionDropped is the one kind that the API server itself refuses.
	StoredVersionDropped Kind = "stored-version-dropped"
	ScopeChanged         Kind = "scope-changed"
	// ServedVersionRemoved and FieldRemoved are what a CompatibilityRequirement checks.
	ServedVersionRemoved Kind = "served-version-removed"
	FieldRemoved         Kind = "field-removed"
	TypeChanged          Kind = "type-changed"
	RequiredAdded        Kind = "required-added"
	EnumNarrowed         Kind = "enum-narrowed"
	LimitTightened       Kind = "limit-tightened"
	DefaultChanged       Kind = "default-changed"
	// ConstraintChanged is a pattern, rule or other keyword whose effect cannot be judged.
	ConstraintChanged Kind = "constraint-changed"
)

var bySeverity = []Kind{
	StoredVersionDropped, ScopeChanged, ServedVersionRemoved, FieldRemoved, TypeChanged,
	RequiredAdded, EnumNarrowed, LimitTightened, DefaultChanged, ConstraintChanged,
}

// Change is one incompatible difference between two revisions of a CRD.
type Change struct {
	Kind Kind `json:"kind"`
	// Version is the API version concerned. It is empty for ScopeChanged.
	Version string `json:"version,omitempty"`
	// Path names the field, as in spec.gates[*].type, where [*] is any item of
	// a list or value of a map. It is empty for the whole version.
	Path string `json:"path,omitempty"`
	// Detail says what became of the field, where Kind does not say it all.
	Detail string `json:"detail,omitempty"`
	// Folded counts the fields below Path that were removed with it.
	Folded int `json:"folded,omitzero"`
}

// String describes the change in one line, without naming the CRD.
func (c Change) String() string {
	switch {
	case c.Kind == StoredVersionDropped:
		return "stored version " + c.Version + " is dropped"
	case c.Kind == ServedVersionRemoved:
		return "version " + c.Version + " is no longer served"
	case c.Kind == ScopeChanged:
		return c.Detail
	case c.Kind == FieldRemoved && c.Folded > 0:
		return fmt.Sprintf("%s: field %s is removed, with %d below it", c.Version, c.Path, c.Folded)
	case c.Kind == FieldRemoved:
		return fmt.Sprintf("%s: field %s is removed", c.Version, c.Path)
	case c.Path == "":
		return c.Version + ": " + c.Detail
	}
	return fmt.Sprintf("%s: field %s: %s", c.Version, c.Path, c.Detail)
}

// ParseRemovedField reads a finding of crdify's field removal check, such as
// "removed field : v1.^.spec.size". CompatibilityRequirements quote these.
func ParseRemovedField(finding string) (Change, bool) {
	location, isRemoval := strings.CutPrefix(finding, "removed field : ")
	version, path, hasRoot := strings.Cut(location, ".^")
	if !isRemoval || !hasRoot {
		return Change{}, false
	}
	return Change{Kind: FieldRemoved, Version: version, Path: strings.TrimPrefix(path, ".")}, true
}

// Fold returns the changes in report order and without repeats. A removed
// field whose ancestor is removed too only counts in that ancestor's Folded.
func Fold(changes []Change) []Change {
	sorted := slices.Compact(slices.SortedFunc(slices.Values(changes), compareChanges))
	var folded []Change
	removed := map[[2]string]int{} // version and path to index in folded
next:
	for _, c := range sorted {
		if c.Kind == FieldRemoved {
			for end, char := range c.Path {
				if char != '.' && char != '[' {
					continue
				}
				if ancestor, ok := removed[[2]string{c.Version, c.Path[:end]}]; ok {
					// The items of a list are a schema, but nobody would call them a field.
					if !strings.HasSuffix(c.Path, "[*]") {
						folded[ancestor].Folded++
					}
					continue next
				}
			}
			removed[[2]string{c.Version, c.Path}] = len(folded)
		}
		folded = append(folded, c)
	}
	return folded
}

func compareChanges(a, b Change) int {
	return cmp.Or(
		cmp.Compare(slices.Index(bySeverity, a.Kind), slices.Index(bySeverity, b.Kind)),
		cmp.Compare(a.Version, b.Version),
		cmp.Compare(a.Path, b.Path),
		cmp.Compare(a.Detail, b.Detail),
	)
}
