package lint

import (
	"fmt"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/payload/depend"
	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/payload"
)

// findDeleted finds a cluster that gets user and a deletion marker for what it needs, which no manifest creates.
func (p *pass) findDeleted(among *configspace.Space, user *payload.Manifest, w depend.Wait) (gap, bool) {
	if w.Reason != depend.Storage || len(p.order().Providers(w.Needed)) > 0 {
		return gap{}, false
	}
	for _, marker := range p.order().Markers(w.Needed) {
		if witness := among.Find(p.Gets(user), p.Gets(marker)); witness != nil {
			return gap{user: user, needed: w.Needed, providers: []*payload.Manifest{marker}, witness: witness}, true
		}
	}
	return gap{}, false
}

func (c *gapCause) deletedFinding() diag.Finding {
	f, first, names := c.finding(), c.gaps[0], shortNames(c.users())
	f.Message = fmt.Sprintf("%s %s %s, which the release deletes (%s); the CVO fails on every pass once that is gone",
		phrase.Few(names, maxVictims), verb(len(names) > 1, "needs", "need"), ids.Short(first.needed), first.providers[0].Pos)
	f.Remedy = fmt.Sprintf("remove %s, since deleting a %s deletes its objects too, or keep the %[2]s",
		verb(len(names) > 1, "this manifest", "these manifests"), first.needed.Kind)
	if !depend.MadeElsewhere(first.needed, isHosted(first.witness.Profile)) {
		f.Severity = diag.Error
	}
	return f
}
