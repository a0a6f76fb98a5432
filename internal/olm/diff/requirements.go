package diff

import (
	"fmt"
	"slices"
	"sync"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/lookup"
	"github.com/purser/purser/internal/olm/requirement"
	"github.com/purser/purser/internal/rule"
	"github.com/purser/purser/internal/text/phrase"
)

var unmetRequirement = diag.Rule{ID: "unmet-requirement", Severity: diag.Warning,
	Doc: "The old catalog met a requirement, and the new one has no bundle that meets it and that OLMv0 can install."}

// lostRequirements reports the requirements of the new catalog that only the old one meets.
func lostRequirements(before, after *catalog.Catalog) []diag.Finding {
	var found rule.Findings
	offeredBefore := sync.OnceValue(func() *requirement.Index[*catalog.Bundle] { return selectable(before) })
	offeredAfter := sync.OnceValue(func() *requirement.Index[*catalog.Bundle] { return selectable(after) })
	for _, p := range after.Packages {
		var needs requirement.Needs[*catalog.Bundle]
		for _, b := range p.Bundles {
			needs.Add(b, requirement.Parse(b.Properties()))
		}
		for _, need := range needs.List {
			if _, verdict := offeredAfter().BestFor(p.Name, need.Requirement); max(verdict, need.Own) != requirement.Unmet {
				continue
			}
			provider, verdict := offeredBefore().BestFor(p.Name, need.Requirement)
			if verdict != requirement.Met {
				continue
			}
			names := lookup.BundleNames(need.By)
			found.Add(unmetRequirement, need.By[len(need.By)-1].Pos, p.Name+"/"+need.Requirement.String(),
				fmt.Sprintf("OLMv0 can no longer install %s from this catalog alone: nothing that it can install meets "+
					"the requirement for %s, which %q met", brief(phrase.Quoted(names)), need.Requirement, provider.Name),
				fmt.Sprintf("keep %q on a replaces chain and not skipped, or publish another bundle that meets the requirement",
					provider.Name))
		}
	}
	return found
}

// selectable indexes the bundles that OLMv0 can install to meet a requirement.
func selectable(c *catalog.Catalog) *requirement.Index[*catalog.Bundle] {
	var index requirement.Index[*catalog.Bundle]
	for _, p := range c.Packages {
		candidates := map[*catalog.Bundle]bool{}
		for _, channel := range p.Channels {
			entries := channel.Entries // without a single head, which is an error, any might be
			if g := channel.Graph(); g.Head() != nil {
				entries = g.Candidates()
			}
			for _, e := range entries {
				candidates[e.Bundle] = true
			}
		}
		for _, b := range slices.Backward(p.Bundles) {
			if candidates[b] {
				index.Add(b, requirement.Parse(b.Properties()))
			}
		}
	}
	return &index
}
