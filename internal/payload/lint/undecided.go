package lint

import (
	"fmt"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/payload/ids"
)

var searchLimit = diag.Rule{ID: "search-limit", Severity: diag.Error,
	Doc: "The feature gates of some manifests exclude each other in so many ways that purser stopped searching for " +
		"clusters. The other findings may then be incomplete. No real release comes near the limit."}

// reportUndecided must come after the last search.
func (c *collector) reportUndecided(releases ...*release) {
	for i, r := range releases {
		if m := r.Undecided; m != nil {
			c.rule = searchLimit
			c.report(diag.Finding{
				Pos: diag.Pos{File: m.Pos.File, Line: m.Pos.Line, Old: i < len(releases)-1}, Object: m.ID.String(),
				Message: fmt.Sprintf("the search for clusters passed the limit of %d retries at the gates of %s, so findings may be missing",
					configspace.MaxBacktracks, ids.Short(m.ID)),
				Remedy: "give the variants of each object fewer gates, or check one feature set at a time",
			})
		}
	}
}
