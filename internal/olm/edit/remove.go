package edit

import (
	"context"
	"fmt"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/text/suggest"
)

// RemoveOptions configure [Remove].
type RemoveOptions struct {
	// AllowHead removes the head of a channel too, although nothing follows it.
	AllowHead bool
}

// Remove plans taking the named bundle out of each target that has it. Those who installed it keep an edge onward.
func Remove(ctx context.Context, name string, bundles *compose.Bundles, targets []Target, opts RemoveOptions) (*Plan, error) {
	p := newPlanner(bundles)
	p.plan.Bundle, p.allowHead = name, opts.AllowHead
	return p.run(ctx, targets, removal{name, opts})
}

type removal struct {
	name string
	RemoveOptions
}

// packageIn tells a bundle that has been removed from a misspelt name by the edge that is left.
// A head leaves no edge, so with AllowHead any name counts as removed.
func (r removal) packageIn(blobs []catalog.Blob) (string, error) {
	var holders, mentions, known []string
	for _, b := range blobs {
		switch b.Schema {
		case fbc.SchemaBundle:
			if known = append(known, b.Name); b.Name == r.name {
				holders = append(holders, b.Package)
			}
		case fbc.SchemaChannel:
			c, _ := fbc.DecodeAs[fbc.Channel](b.JSON)
			if slices.ContainsFunc(c.Entries, func(e fbc.Entry) bool {
				return e.Name == r.name || e.Replaces == r.name || slices.Contains(e.Skips, r.name)
			}) {
				mentions = append(mentions, b.Package)
			}
		}
	}
	slices.Sort(holders)
	switch holders = slices.Compact(holders); {
	case len(holders) > 1:
		return "", fmt.Errorf("packages %q and %q both have a bundle %q; name the directory of one", holders[0], holders[1], r.name)
	case len(holders) == 1:
		return holders[0], nil
	case len(mentions) > 0 && r.name != "":
		return mentions[0], nil
	case r.AllowHead:
		return "", errNothingToDo
	}
	return "", &compose.AbsentError{Message: suggest.Unknown("bundle", r.name, known).Error()}
}

func (r removal) change(_ Target, blobs []catalog.Blob) (*compose.Change, error) {
	return compose.Remove(blobs, r.name, r.AllowHead)
}

// editSemver can add no edge, so all but the removal of a head is refused when the result is judged.
func (r removal) editSemver(f *templateFile) error {
	if _, err := r.change(f.Target, ofPackage(f.Blobs, f.pkg)); err != nil {
		return err
	}
	if len(f.ByImage) == 1 {
		return fmt.Errorf("%q is the template's only bundle", r.name)
	}
	growth := map[string]int{}
	for _, tier := range f.Template.Tiers {
		if i := f.indexIn(tier, r.name); i >= 0 {
			if err := f.doc.Remove([]string{tier.Name, "bundles"}, i); err != nil {
				return err
			}
			growth[tier.Name] = -1
			f.Steps = append(f.Steps, compose.Step{Channel: f.spell(tier.Name), Text: r.name + " is removed"})
		}
	}
	f.expectGrowth(growth)
	return nil
}

func (r removal) editSubstitutes(f *templateFile) error {
	own, later := f.substitutionOf(r.name), f.substitutionFor(r.name)
	if own < 0 && later >= 0 {
		return fmt.Errorf("a substitutes template cannot express this, since %q is the base of the substitution at %s; "+
			"deprecate the bundle instead", r.name, f.Template.Substitutions[later].Pos)
	}
	if own < 0 {
		return f.editEntries(r, f.Target)
	}
	rendered, err := r.change(f.Target, ofPackage(f.Blobs, f.pkg))
	if err != nil {
		return err
	}
	change, err := compose.Unsubstitute(ofPackage(f.Entries, f.pkg), r.name, f.originalOf(r.name), later >= 0)
	if err != nil {
		return err
	}
	if later >= 0 {
		if err := f.doc.Set(item(substitutionsPath, later), "base", f.Template.Substitutions[own].Base); err != nil {
			return err
		}
	}
	if err := f.doc.Remove(substitutionsPath, own); err != nil {
		return err
	}
	f.Steps = rendered.Steps
	return f.setEntries(change)
}
