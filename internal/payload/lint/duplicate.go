package lint

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

var duplicateObject = checker[*pass]{
	diag.Rule{ID: "duplicate-object", Severity: diag.Error,
		Doc: "Two manifests that one cluster can get define the same object. The API version, and a namespace on a " +
			"cluster-scoped kind, make no difference. Identical copies are a warning and diverging ones an error. " +
			"Twice in one file is always an error, as the CVO refuses it."},
	func(p *pass) {
		for _, id := range p.objects {
			copies, comparer := p.variants[id], kinds.Comparer{}
			for i := 1; i < len(copies); i++ {
				if d := p.worstDuplicate(comparer, copies[:i], copies[i]); d != nil {
					p.report(p.duplicateFinding(id, d))
				}
			}
		}
	},
}

// findOriginals leaves out templates, whose outcomes exist only for some profiles.
func findOriginals(variants map[manifest.ID][]*payload.Manifest) map[*payload.Manifest]*payload.Manifest {
	originals := map[*payload.Manifest]*payload.Manifest{}
	for _, copies := range variants {
		if len(copies) == 1 {
			continue
		}
		byDigest := map[[sha256.Size]byte]*payload.Manifest{}
		for _, m := range filter(copies, func(m *payload.Manifest) bool { return !m.Own }) {
			if digest := sha256.Sum256(m.JSON()); byDigest[digest] == nil {
				byDigest[digest] = m
			} else {
				originals[m] = byDigest[digest]
			}
		}
	}
	return originals
}

type duplicate struct {
	first, again *payload.Manifest
	kinds.Comparison
	witness *payload.Target
}

// maxClashes bounds the comparisons for one copy, which would else be quadratic.
const maxClashes = 16

// worstDuplicate returns the earlier copy that clashes most with again, or nil.
func (p *pass) worstDuplicate(comparer kinds.Comparer, earlier []*payload.Manifest, again *payload.Manifest) *duplicate {
	var worst *duplicate
	clashes := 0
	for _, first := range earlier {
		if clashes >= maxClashes && !first.Overlaid {
			continue
		}
		if first.Pos.File == again.Pos.File && first.ID == again.ID {
			continue // the loader has reported it
		}
		if original := p.originals[first]; original != nil && original.Pos.File != again.Pos.File && !first.Overlaid {
			continue // its original has been tried
		}
		witness := p.space.Find(p.Gets(first), p.Gets(again))
		if witness == nil {
			continue
		}
		clashes++
		// Of equal clashes, an overlay's author needs to hear of their own.
		c := comparer.Compare(first, again)
		if worst == nil || c.Effect > worst.Effect || c.Effect == worst.Effect && first.Overlaid {
			worst = &duplicate{first, again, c, witness}
		}
	}
	return worst
}

var consequences = map[kinds.Effect]string{
	kinds.Merge:     "they are merged, but can drift further apart",
	kinds.FirstWins: "they are not merged: whichever is applied first stays",
	kinds.Overwrite: "they will overwrite each other on every pass",
}

func (p *pass) duplicateFinding(id manifest.ID, d *duplicate) diag.Finding {
	here, there := d.again, d.first
	if there.Overlaid && !here.Overlaid {
		here, there = there, here
	}
	f := diag.Finding{
		Pos: here.Pos, Object: id.String(), Related: []diag.Pos{there.Pos}, Witness: configspace.Witness(*d.witness),
		Message: fmt.Sprintf("%s is also defined at %s", id, there.Pos),
		Remedy:  p.duplicateRemedy(d),
	}
	switch d.Effect {
	case kinds.Identical:
		f.Severity = diag.Warning
		f.Message += "; the copies are identical"
	case kinds.DeleteAndCreate:
		f.Message += "; one copy deletes what the other creates, so they overwrite each other on every pass of an update"
	default:
		f.Message += fmt.Sprintf("; the copies differ in %s; %s", phrase.Few(d.Fields, 8), consequences[d.Effect])
	}
	return f
}

func (p *pass) duplicateRemedy(d *duplicate) string {
	if d.Effect == kinds.DeleteAndCreate {
		return "drop the deletion marker or the object, or annotate them so that no cluster gets both"
	}
	var alone *payload.Target
	if p.originals[d.again] != d.first {
		alone = p.whole.Find(p.Gets(d.again), p.Lacks(d.first))
	}
	if alone != nil {
		return fmt.Sprintf("the later copy cannot simply be dropped, as some clusters get only that one (%s); keep one copy that covers both, or annotate them so that no cluster gets both",
			strings.Join(configspace.Witness(*alone).Flags(), " "))
	}
	drop := "drop the later copy, " + d.again.Pos.String()
	if !d.FirstCovers {
		drop = "move what only the later copy has into the earlier, then " + drop
	} else if d.Conflicts() {
		drop = "put the right values in the earlier copy, then " + drop
	}
	switch update := p.order().update; {
	case !update.Before(d.first, d.again) || update.Separators(d.first, d.again) != nil && d.first.Own == d.again.Own:
	case d.first.Level == d.again.Level && d.first.Component == d.again.Component:
		return drop + ": the earlier one of the same component is always there first"
	default:
		return fmt.Sprintf("%s: the copy at the earlier run level %s is always there first", drop, d.first.Level)
	}
	return "keep one copy, at a lower run level than its users: the two share a level and run in parallel, so neither is sure to be there first"
}
