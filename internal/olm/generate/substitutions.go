package generate

import (
	"context"
	"fmt"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/fbc"
)

// keepLiveSubstitutions gives the template those of its substitutions whose base the target has, and fetches their
// bundles. The others are never fetched.
func (r *rendering) keepLiveSubstitutions(ctx context.Context, all []compose.Substitution) error {
	if len(all) == 0 {
		return nil
	}
	originals, err := r.originals()
	if err != nil {
		return err
	}
	kept := slices.DeleteFunc(slices.Clone(originals), func(b *catalog.Bundle) bool { return r.job.Keep.Place(b.Version) != 0 })
	lookUp := func(images []compose.ImageRef) ([]string, error) {
		if err := r.fetch(ctx, images); err != nil {
			return nil, err
		}
		bundles, err := r.modelsOf(images)
		return namesOf(bundles), err
	}
	if r.template.Substitutions, err = compose.LiveSubstitutions(all, namesOf(kept), lookUp); err != nil {
		return err
	}
	live := map[string]bool{} // by base
	for _, s := range r.template.Substitutions {
		live[s.Base] = true
	}
	r.rereleased = map[string]bool{}
	for _, s := range all {
		if !live[s.Base] {
			r.rereleased[s.Base] = true
			r.reportSkipped(s, originals)
		}
	}
	return nil
}

func namesOf(bundles []*catalog.Bundle) []string {
	names := make([]string, len(bundles))
	for i, b := range bundles {
		names[i] = b.Name
	}
	return names
}

// originals returns the bundles among the template's entries.
func (r *rendering) originals() ([]*catalog.Bundle, error) {
	bundles, err := r.modelsOf(r.template.Images())
	if err != nil {
		return nil, err
	}
	for _, e := range r.template.Entries {
		if e.Image == "" && e.Schema == fbc.SchemaBundle {
			b, err := compose.ModelOf(e.Blob)
			if err != nil {
				return nil, err
			}
			bundles = append(bundles, b)
		}
	}
	return bundles, nil
}

func (r *rendering) modelsOf(images []compose.ImageRef) ([]*catalog.Bundle, error) {
	bundles := make([]*catalog.Bundle, len(images))
	for i, ref := range images {
		var err error
		if bundles[i], err = r.modelOf(ref); err != nil {
			return nil, err
		}
	}
	return bundles, nil
}

// reportSkipped tells a base that was pruned, by the range or from the template, from one that may be misspelt.
func (r *rendering) reportSkipped(s compose.Substitution, originals []*catalog.Bundle) {
	v, _, known := compose.VersionInName(s.Base)
	if i := slices.IndexFunc(originals, func(b *catalog.Bundle) bool { return b.Name == s.Base }); i >= 0 {
		v, known = originals[i].Version, true
	}
	notAbove := func(b *catalog.Bundle) bool { return b.Version.Semver.LE(v.Semver) }
	if known && (r.job.Keep.Place(v) != 0 || !slices.ContainsFunc(originals, notAbove)) {
		r.job.found.Add(substitutionSkipped, s.Pos, s.Base,
			fmt.Sprintf("the substitution is skipped, because its base %q is pruned", s.Base),
			"remove it once no catalog has that version").Severity = diag.Note
		return
	}
	r.job.found.Add(substitutionSkipped, s.Pos, s.Base,
		fmt.Sprintf("the substitution is skipped, because the template has no bundle %q", s.Base),
		"correct the name of its base or, if that was removed, remove the substitution")
}
