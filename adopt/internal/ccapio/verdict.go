package ccapio

import (
	"maps"
	"slices"
	"strings"

	"github.com/purser/purser/internal/crdcheck"
)

// Checker is the admission webhook that enforces CompatibilityRequirements.
const Checker = "compatibilityrequirement.operator.openshift.io"

const (
	attribution = "This requirement was added by CompatibilityRequirement "
	// maxLine is far beyond any real field path, and bounds the cost of folding.
	maxLine = 4096
)

// Verdict is what one requirement reports about a CRD.
type Verdict struct {
	Requirement string
	// Changes are sorted and folded.
	Changes []crdcheck.Change
	// Other holds, sorted, the findings in a form that we do not know.
	Other []string
}

// Findings describes each part of the verdict in a few words.
func (v Verdict) Findings() []string {
	var lines []string
	for _, change := range v.Changes {
		lines = append(lines, change.String())
	}
	return append(lines, v.Other...)
}

// ParseVerdicts reads the checker's denials or warnings, which list findings in
// random order. It returns a verdict for each requirement, sorted by name, and
// the texts that mention no requirement.
func ParseVerdicts(texts ...string) (verdicts []Verdict, rest []string) {
	byName := map[string]*Verdict{}
	for _, text := range texts {
		entries := strings.Split(text, attribution)
		if len(entries) == 1 {
			rest = append(rest, text)
		}
		for _, entry := range entries[1:] {
			name, finding, _ := strings.Cut(entry, ": ")
			if byName[name] == nil {
				byName[name] = &Verdict{Requirement: name}
			}
			byName[name].add(strings.TrimSpace(finding))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		v := byName[name]
		v.Changes = crdcheck.Fold(v.Changes)
		slices.Sort(v.Other)
		v.Other = slices.Compact(v.Other)
		verdicts = append(verdicts, *v)
	}
	return verdicts, rest
}

func (v *Verdict) add(finding string) {
	if change, ok := crdcheck.ParseRemovedField(finding); ok && len(finding) <= maxLine {
		v.Changes = append(v.Changes, change)
	} else if versions, ok := strings.CutPrefix(finding, "served versions removed : "); ok {
		for version := range strings.SplitSeq(versions, ",") {
			v.Changes = append(v.Changes,
				crdcheck.Change{Kind: crdcheck.ServedVersionRemoved, Version: strings.TrimSpace(version)})
		}
	} else {
		v.Other = append(v.Other, finding)
	}
}
