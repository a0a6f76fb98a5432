package adopt

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/purser/purser/adopt/internal/crd"
	"github.com/purser/purser/adopt/internal/marks"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/apply"
)

// stillCCAPIOs reports whether live is a CRD of CCAPIO's that it is not known to have released,
// and that the adopter has not explicitly asked for.
func (p *plan) stillCCAPIOs(live *unstructured.Unstructured) bool {
	if live == nil || p.leavesIPAM(live) || slices.Contains(p.AlsoUnmanage, live.GetName()) {
		return false
	}
	return p.cluster.isLegacy(live) || marks.ByCCAPIO(live) && !slices.Contains(p.cluster.released, live.GetName())
}

// keeps reports whether live is to be left to CCAPIO.
func (p *plan) keeps(live *unstructured.Unstructured) bool {
	return p.KeepCompatible && p.stillCCAPIOs(live)
}

// shortfall is [crd.Shortfall] for an entry.
func (e *entry) shortfall(live *unstructured.Unstructured) (gaps, stricter []string, err error) {
	input, err := crd.SchemasOf(e.object)
	if err != nil {
		return nil, nil, err
	}
	current, err := crd.SchemasOf(live)
	if err != nil {
		return nil, nil, err
	}
	gaps, stricter = crd.Shortfall(input, current)
	return gaps, stricter, nil
}

// checkKept skips a CRD that is left to CCAPIO, or refuses it if CCAPIO's copy cannot stand in for the input.
func (e *entry) checkKept(live *unstructured.Unstructured) error {
	gaps, _, err := e.shortfall(live)
	switch {
	case err != nil:
		return err
	case len(gaps) > 0:
		return &refusal{ruleKeep, "CCAPIO's CRD cannot be kept, because it lacks " + some(gaps),
			"use an input that needs no more than CCAPIO's CRD serves, or upgrade OpenShift"}
	}
	return apply.Skip("CCAPIO's CRD serves every version and field of the input")
}

// evaluateKept reports where a CRD that is left to CCAPIO may refuse what the input allows.
func (p *plan) evaluateKept(e *entry) {
	if _, stricter, _ := e.shortfall(e.live); len(stricter) > 0 { // checkKept has seen any error
		p.findings.Report(ruleSchemaChange, e.subject().finding(
			"objects that suit the input may not suit CCAPIO's CRD, which is kept; compared with the input: "+some(stricter),
			"make sure that your objects meet CCAPIO's schema"))
	}
}

// suggestKeeping says so if no CRD has to be taken from CCAPIO.
func (p *plan) suggestKeeping() {
	if p.KeepCompatible || p.CCAPIO == Off {
		return
	}
	theirs := where(p.crds, func(e *entry) bool { return p.stillCCAPIOs(e.live) })
	falls := func(e *entry) bool {
		gaps, _, err := e.shortfall(e.live)
		return err != nil || len(gaps) > 0
	}
	if len(theirs) == 0 || slices.ContainsFunc(theirs, falls) {
		return
	}
	p.findings.Report(withSeverity(ruleKeep, diag.Note), theCluster.finding(
		fmt.Sprintf("CCAPIO's CRDs already serve every version and field that the input has for %s", some(names(theirs))),
		"keep compatible CRDs"+p.hint("KeepCompatible")+", which leaves them to CCAPIO and needs no signal"))
}
