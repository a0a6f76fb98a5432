// Package check finds problems in a release payload, and in an update between two,
// for every cluster configuration at once.
//
// Load a payload with [payload.Load], and pass it to [Check], [Diff] or [Review].
// Problems in the content are findings; an error means that nothing was checked.
package check

import (
	"errors"
	"fmt"
	"io"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/payload/lint"
	"github.com/purser/purser/payload"
)

// Options adjust a check. The zero value checks every configuration, with no allowlist.
type Options struct {
	// Target holds fixed whatever it sets; every value of the rest is checked.
	Target payload.Target
	// Allowlist is ignored by [Diff].
	Allowlist *Allowlist
}

// Allowlist admits further kinds, and limits which components may use the generic
// handler of the Cluster Version Operator (CVO). The zero value has no effect.
type Allowlist struct{ list *kinds.Allowlist }

// ReadAllowlist reads an allowlist in YAML or JSON, which is called name in findings and errors.
func ReadAllowlist(name string, r io.Reader) (*Allowlist, error) {
	if r == nil {
		return nil, errors.New("the allowlist's reader is nil")
	}
	doc, err := document.One(name, r)
	if err != nil {
		return nil, err
	}
	list, err := kinds.DecodeAllowlist(doc)
	if err != nil {
		return nil, err
	}
	return &Allowlist{list}, nil
}

// ErrUnknownComponent means that an allowlist was given for a component's
// directory that was loaded without [payload.Options.Component].
var ErrUnknownComponent = lint.ErrUnknownComponent

// Report is the result of a check.
type Report struct {
	// Findings are in the order of [diag.Sort].
	Findings []diag.Finding
	// Unread has the files under an overlay that [Check] could not load, so that findings may be missing.
	Unread []diag.Finding
	// Summary is set by [Diff], and by [Review] unless the changed payload does not load.
	Summary *Summary
}

// Rules describes the rules of [Check].
func Rules() []diag.Rule { return lint.CheckRules() }

// DiffRules describes the rules of [Diff].
func DiffRules() []diag.Rule { return lint.DiffRules() }

// ReviewRules describes the rules of [Review].
func ReviewRules() []diag.Rule { return lint.ReviewRules() }

// Check finds the problems of p. If p has an overlay, it reports only those that involve the overlay.
func Check(p *payload.Payload, opts Options) (*Report, error) {
	options, err := opts.validate(p)
	if err != nil {
		return nil, err
	}
	report := newReport(nil, lint.Check(p, options))
	if len(p.OverlayFiles()) > 0 {
		report.Findings, report.Unread = lint.Concerning(p, report.Findings)
		diag.Sort(report.Findings)
	}
	return report, nil
}

// Diff finds what the update from before to after does to running clusters. If after has an overlay,
// it reports only what that changes. It fails if the CVO would not load either payload.
func Diff(before, after *payload.Payload, opts Options) (*Report, error) {
	if _, err := before.Select(payload.Target{}); err != nil {
		return nil, fmt.Errorf("old payload: %w", err)
	}
	if _, err := after.Select(payload.Target{}); err != nil {
		return nil, fmt.Errorf("new payload: %w", err)
	}
	options, err := Options{Target: opts.Target}.validate(after)
	if err != nil {
		return nil, err
	}
	return newReport(lint.Diff(before, after, options.Narrow)), nil
}

// Review checks a pull request. p must be loaded with [payload.Options.Overlay] and
// [payload.Options.Base]. It reports the findings of [Check] that the change introduces,
// in any component, and those of [Diff].
func Review(p *payload.Payload, opts Options) (*Report, error) {
	options, err := opts.validate(p)
	if err != nil {
		return nil, err
	}
	before, err := p.Base()
	if err != nil {
		return nil, err
	}
	if len(p.OverlayFiles()) == 0 {
		return nil, errors.New("neither the overlay nor its base has a .yaml, .yml or .json file")
	}
	return newReport(lint.Review(before, p, options)), nil
}

func (o Options) validate(p *payload.Payload) (lint.Options, error) {
	options := lint.Options{Narrow: o.Target}
	if manifests, problems := p.Render(payload.Target{}); len(manifests)+len(problems) == 0 && len(p.OverlayFiles()) == 0 {
		return options, errors.New("the payload has no manifests")
	}
	if err := p.Validate(o.Target); err != nil {
		return options, err
	}
	// An install config's custom gates count as reported, which fixes all the other gates too.
	options.Narrow.ReportedGates = p.Resolve(o.Target).Target.ReportedGates
	if o.Allowlist == nil || o.Allowlist.list == nil {
		return options, nil
	}
	options.Allowlist = o.Allowlist.list
	return options, lint.RequireComponents(p)
}
