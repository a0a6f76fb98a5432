package lint

import (
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/annotation"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/payload"
)

var checkRules = []checker[*pass]{
	duplicateObject, neverSelected, badAnnotation, missingDependency, fileName, templateRule, parseRule, layoutRule, releaseBuild,
	applyOrder, unsupportedKind, unknownField, invalidField, hotLoop, repeatedKey,
	invalidObject, celNotEvaluated, unreplacedImage, danglingReference, unknownResource, partialComponent,
}

// CheckRules describes the rules of [Check].
func CheckRules() []diag.Rule { return append(describe(checkRules), searchLimit) }

// Options adjust [Check].
type Options struct {
	// Narrow holds fixed whatever it sets; all else is judged for every value.
	Narrow    payload.Target
	Allowlist *kinds.Allowlist
}

// pass is one run of the rules over one payload.
type pass struct {
	collector
	*release
	Options
	// space has the configurations that were asked about, and whole all of them.
	space, whole *configspace.Space
	// gets has the smallest configuration of space that gets each manifest, if any.
	gets map[*payload.Manifest]*payload.Target
	// lookAlikes remembers which real key each key resembles, if any.
	lookAlikes map[string]string
	fieldCache map[*payload.Manifest][]fieldProblem
	facts      map[*payload.Manifest]*facts
	// usable and unusable are set by [pass.usableSpace], and overlaidComponents by [pass.componentOf].
	usable             *configspace.Space
	unusable           []string
	overlaidComponents map[string]bool
}

// Check returns the problems of p, in no particular order.
func Check(p *payload.Payload, opts Options) []diag.Finding { return check(p, opts).findings }

func check(p *payload.Payload, opts Options) *pass {
	profiles := withProfile(configspace.Profiles(p), opts.Narrow)
	r := newRelease(p, profiles)
	run := &pass{
		release: r, Options: opts,
		space:      configspace.New(r.Release, profiles, opts.Narrow),
		whole:      configspace.New(r.Release, profiles, payload.Target{}),
		gets:       map[*payload.Manifest]*payload.Target{},
		lookAlikes: map[string]string{},
		fieldCache: map[*payload.Manifest][]fieldProblem{},
	}
	for _, m := range r.Manifests {
		run.gets[m] = run.space.Find(r.Gets(m))
		if run.gets[m] == nil && r.gatesUnknown(m, opts.Narrow) {
			run.gets[m] = run.space.Find(r.Gets(m).Perhaps())
		}
	}
	run.readFacts()
	for _, c := range checkRules {
		run.rule = c.Rule
		for _, problem := range r.Problems {
			if problem.Rule == c.ID {
				run.report(problem)
			}
		}
		if c.run != nil {
			c.run(run)
		}
	}
	run.reportUndecided(r)
	r.inVersion(run.findings)
	return run
}

// reportOn reports a problem that m has in itself, whichever cluster gets it. It is
// left out if m is only for clusters that were not asked about.
func (p *pass) reportOn(m *payload.Manifest, f diag.Finding) {
	if f, asked := p.about(m, f); asked {
		p.report(f)
	}
}

// about fills in what f leaves open with m's location, name and witness. It
// returns false if m is only for clusters that were not asked about.
func (p *pass) about(m *payload.Manifest, f diag.Finding) (diag.Finding, bool) {
	target := p.gets[m]
	if target == nil {
		if p.whole.Find(p.Gets(m).Ignoring(payload.RuleHosted)) != nil {
			return f, false
		}
		target = p.intended(m)
	}
	if f.Pos == (diag.Pos{}) {
		f.Pos = m.Pos
	}
	if f.Object == "" {
		f.Object = m.ID.String()
	}
	if f.Witness == nil {
		f.Witness = configspace.Witness(*target)
	}
	return f, true
}

// intended returns a configuration that m, which none gets, comes nearest to.
func (p *pass) intended(m *payload.Manifest) *payload.Target {
	lenient := p.Gets(m).Ignoring(payload.RuleSetOrGate, payload.RuleCapabilities, payload.RuleMajorVersion)
	for _, demand := range []configspace.Demand{lenient, lenient.Ignoring(payload.RuleFeatureSet, payload.RuleFeatureGates)} {
		if target := p.space.Find(demand); target != nil {
			return target
		}
	}
	return &p.Narrow
}

// listsGates reports a FeatureGate manifest that is there to be read, not applied.
func listsGates(m *payload.Manifest) bool {
	return annotation.Profiles(m.Manifest, annotation.ConfigOperatorOnly) != nil
}
