// Package requirement reads what an operator bundle provides and requires, and says whether a bundle meets a
// requirement, as OLMv0's resolver does.
//
// [Parse] reads a bundle's properties into a [Bundle]. Each [Requirement] asks for one bundle that passes its test,
// so even a compound constraint is tested against a single candidate. An [Index] finds such candidates among many.
// CEL is never evaluated: a test that depends on it has the verdict [NotEvaluated].
package requirement

import (
	"fmt"
	"slices"
	"strings"

	"github.com/blang/semver/v4"

	"github.com/purser/purser/internal/olm/fbc"
)

// Kind is the kind of test that a [Requirement] makes.
type Kind int

// The kinds of test.
const (
	Package Kind = iota
	API
	Label
	All
	Any
	Not // the candidate passes none of the parts
	CEL
)

// Requirement is one test that some selected bundle must pass. Only the fields of its Kind are set.
type Requirement struct {
	Kind           Kind
	Package, Range string
	API            fbc.GVK
	Label          string
	Parts          []Requirement // of All, Any and Not
	Rule           string        // of CEL
	FailureMessage string        // of an olm.constraint

	contains semver.Range
}

// Verdict says whether a bundle meets a requirement. The values are ordered from worst to best.
type Verdict int

// The verdicts.
const (
	Unmet        Verdict = iota
	NotEvaluated         // the answer depends on a CEL rule
	Met
)

// MetBy tests one candidate. A bundle may meet its own requirement.
func (r Requirement) MetBy(b *Bundle) Verdict {
	var met bool
	switch r.Kind {
	case Package:
		met = b.Package == r.Package && b.Version != nil && r.contains != nil && r.contains(*b.Version)
	case API:
		met = slices.Contains(b.APIs, r.API)
	case Label:
		met = slices.Contains(b.Labels, r.Label)
	case All:
		worst := Met
		for _, part := range r.Parts {
			worst = min(worst, part.MetBy(b))
		}
		return worst
	case Any:
		return r.bestPart(b)
	case Not:
		return Met - r.bestPart(b)
	case CEL:
		return NotEvaluated
	}
	if met {
		return Met
	}
	return Unmet
}

func (r Requirement) bestPart(b *Bundle) Verdict {
	best := Unmet
	for _, part := range r.Parts {
		best = max(best, part.MetBy(b))
	}
	return best
}

// HasCEL reports whether r is or contains a CEL rule.
func (r Requirement) HasCEL() bool {
	return r.Kind == CEL || slices.ContainsFunc(r.Parts, Requirement.HasCEL)
}

// String describes what is required, as in `package "etcd" in range ">=1.0.0"`. Equal texts mean equal tests.
func (r Requirement) String() string {
	switch r.Kind {
	case Package:
		return fmt.Sprintf("package %q in range %q", r.Package, r.Range)
	case API:
		return "API " + APIName(r.API)
	case Label:
		return fmt.Sprintf("label %q", r.Label)
	case All:
		return "all of (" + r.join(Requirement.String, ", ") + ")"
	case Any:
		return "any of (" + r.join(Requirement.String, ", ") + ")"
	case Not:
		return "none of (" + r.join(Requirement.String, ", ") + ")"
	}
	return fmt.Sprintf("CEL rule %q", r.Rule)
}

// OLMWording is the text that follows "requires an operator " in OLMv0's messages. It keeps OLM's oddity that the
// first part of a Not reads as if it were wanted.
func (r Requirement) OLMWording() string {
	switch r.Kind {
	case Package:
		return fmt.Sprintf("with package: %s and with version in range: %s", r.Package, r.Range)
	case API:
		return fmt.Sprintf("providing an API with group: %s, version: %s, kind: %s", r.API.Group, r.API.Version, r.API.Kind)
	case Label:
		return "with label: " + r.Label
	case All:
		return r.join(Requirement.OLMWording, " and ")
	case Any:
		return r.join(Requirement.OLMWording, " or ")
	case Not:
		return r.join(Requirement.OLMWording, " and not ")
	}
	return fmt.Sprintf("with constraint: %q and message: %q", r.Rule, r.FailureMessage)
}

func (r Requirement) join(describe func(Requirement) string, separator string) string {
	texts := make([]string, len(r.Parts))
	for i, part := range r.Parts {
		texts[i] = describe(part)
	}
	return strings.Join(texts, separator)
}

// APIName writes an API as OLMv0 does: "Kind (group/version)".
func APIName(api fbc.GVK) string { return api.Kind + " (" + api.Group + "/" + api.Version + ")" }
