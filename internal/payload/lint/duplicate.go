package lint

import (
	"fmt"
	"slices"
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
			if len(p.variants[id]) == 1 {
				continue
			}
			earlier := copies{Comparer: kinds.Comparer{}, byClass: map[configspace.Class][]*payload.Manifest{}}
			for _, m := range p.variants[id] {
				if d := p.worstDuplicate(&earlier, m); d != nil {
					p.report(p.duplicateFinding(id, d))
				}
				earlier.add(m, p.ClassOf(m))
			}
		}
	},
}

// copies are the manifests of one object that have been met so far.
type copies struct {
	kinds.Comparer
	classes  []configspace.Class
	byClass  map[configspace.Class][]*payload.Manifest
	overlaid []*payload.Manifest
}

func (c *copies) add(m *payload.Manifest, class configspace.Class) {
	if c.byClass[class] == nil {
		c.classes = append(c.classes, class)
	}
	c.byClass[class] = append(c.byClass[class], m)
	if m.Overlaid && len(c.overlaid) < maxClashes {
		c.overlaid = append(c.overlaid, m)
	}
}

type duplicate struct {
	first, again *payload.Manifest
	kinds.Comparison
	witness *payload.Target
}

// maxClashes bounds the comparisons for one copy, which would else be quadratic.
const maxClashes = 8

// worstDuplicate returns the earlier copy that clashes most with again, or nil.
func (p *pass) worstDuplicate(earlier *copies, again *payload.Manifest) *duplicate {
	var worst *duplicate
	clashes := 0
	// try compares again with manifests of one class.
	try := func(class []*payload.Manifest) {
		witness := p.space.Find(p.Gets(class[0]), p.Gets(again))
		for _, first := range class {
			if witness == nil || clashes == maxClashes {
				return
			}
			if first.Pos.File == again.Pos.File && first.ID == again.ID {
				continue // the loader has reported it
			}
			clashes++
			// Of equal clashes, an overlay's author needs to hear of their own.
			c := earlier.Compare(first, again)
			if worst == nil || c.Effect > worst.Effect || c.Effect == worst.Effect && first.Overlaid {
				worst = &duplicate{first, again, c, witness}
			}
		}
	}
	for i := 0; i < len(earlier.classes) && clashes < maxClashes; i++ {
		try(earlier.byClass[earlier.classes[i]])
	}
	if clashes == maxClashes {
		clashes = 0
		for class := range slices.Chunk(earlier.overlaid, 1) {
			try(class)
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
	if p.ClassOf(d.again) != p.ClassOf(d.first) {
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
