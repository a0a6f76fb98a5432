package generate

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/project"
	"github.com/purser/purser/internal/parallel"
)

// readTemplates parses each template once, and returns them by path.
func readTemplates(p *project.Project) (map[string]*compose.Template, error) {
	groups := p.ByTemplate()
	parsed, errs := parallel.TryMap(groups, func(group []project.Target) (*compose.Template, error) {
		return readTemplate(group[0])
	})
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	templates := map[string]*compose.Template{}
	for i, group := range groups {
		templates[group[0].Template] = parsed[i]
	}
	return templates, nil
}

func readTemplate(target project.Target) (*compose.Template, error) {
	if info, err := os.Stat(target.Template); errors.Is(err, fs.ErrNotExist) {
		return nil, diag.Errorf(target.Pos, "the template %s does not exist", target.Template)
	} else if err == nil && !info.Mode().IsRegular() {
		return nil, diag.Errorf(target.Pos, "the template %s is not a file", target.Template)
	}
	file, err := os.Open(target.Template)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	t, err := compose.Parse(target.Template, file)
	if err == nil && target.Schema != "" && t.Schema != target.Schema {
		err = diag.Errorf(target.Pos, "%s is mapped with the type %s, but its schema is %s",
			target.Template, target.Schema, t.Schema)
	}
	return t, err
}

// prepare finds all that expanding the target's template needs. Targets share the store, so they take turns.
func (j *job) prepare(ctx context.Context, shared *compose.Template, store *store) error {
	src := store.sourceFor(j)
	r := &rendering{source: src, template: src.adopt(shared), standIns: map[string]catalog.Blob{}}
	if err := r.gather(ctx); err != nil {
		return err
	}
	packages := src.packages()
	j.template, j.rereleased, j.bundles = r.template, r.rereleased, compose.Bundles{Form: j.Form(), Reuse: packages}
	for _, ref := range r.template.Images() {
		blob, ok := r.standIns[ref.Image]
		if !ok {
			blob, _ = src.find(ref.Image, j.Form())
		}
		j.bundles.Reuse = append(j.bundles.Reuse, blob)
	}
	if shared.Schema == fbc.SchemaSemver && len(packages) == 0 && j.Form() == compose.CSVMetadata && store.count().Reused > 0 {
		j.notes = append(j.notes, "no catalog has the olm.package, so any icon is lost; --pull takes it from the bundle")
	}
	return nil
}

// render makes the blobs of a target that is prepared.
func (j *job) render(ctx context.Context) error {
	x, err := j.template.Expand(ctx, &j.bundles)
	if err != nil {
		return err
	}
	j.blobs, j.notes, j.found = x.Blobs, append(j.notes, x.Notes...), append(j.found, j.template.FieldFindings()...)
	if !slices.ContainsFunc(j.blobs, func(b catalog.Blob) bool { return b.Schema == fbc.SchemaBundle }) {
		return diag.Errorf(diag.Pos{File: j.Template}, "the template has no bundles, so %s would be emptied", j.Directory)
	}
	if j.Keep.IsZero() && j.DefaultChannel == "" {
		return nil
	}
	pruning := compose.Pruning{Place: j.Keep.Place, DefaultChannel: j.DefaultChannel, Rereleased: j.rereleased}
	pruned, err := compose.Prune(j.blobs, pruning)
	if err != nil {
		return j.errorf("%w", err)
	}
	j.blobs, j.notes = pruned.Blobs, append(j.notes, pruned.Notes...)
	return nil
}

// adopt returns a copy of a template that names published images.
func (s *source) adopt(shared *compose.Template) *compose.Template {
	t := *shared
	t.Entries, t.Substitutions, t.Tiers = slices.Clone(t.Entries), slices.Clone(t.Substitutions), slices.Clone(t.Tiers)
	for i := range t.Entries {
		if e := &t.Entries[i]; e.Image != "" {
			s.publish(&e.Image)
		} else {
			e.Blob = published([]catalog.Blob{e.Blob}, s.job.Images)[0]
		}
	}
	for i := range t.Substitutions {
		s.publish(&t.Substitutions[i].Image)
	}
	for i := range t.Tiers {
		images := slices.Clone(t.Tiers[i].Images)
		for k := range images {
			s.publish(&images[k].Image)
		}
		t.Tiers[i].Images = images
	}
	return &t
}

// rendering finds the bundles of one target's template.
type rendering struct {
	*source
	template *compose.Template
	// standIns holds, by image, the little that pruning needs of the bundles outside the range.
	standIns   map[string]catalog.Blob
	rereleased map[string]bool
}

// gather fetches the bundles that the target keeps, and takes out of the template what must not be expanded.
func (r *rendering) gather(ctx context.Context) error {
	substitutions := r.template.Substitutions
	r.template.Substitutions = nil
	images := r.template.Images()
	if !r.job.Keep.IsZero() {
		if err := r.standInForPruned(ctx, images); err != nil {
			return err
		}
	}
	isPruned := func(ref compose.ImageRef) bool { return r.standIns[ref.Image].JSON != nil }
	if err := r.fetch(ctx, slices.DeleteFunc(images, isPruned)); err != nil {
		return err
	}
	if r.template.Schema == fbc.SchemaSemver && !r.job.Keep.IsZero() {
		return r.dropAboveRange()
	}
	return r.keepLiveSubstitutions(ctx, substitutions)
}

// modelOf returns the name and version of a bundle that has been gathered.
func (r *rendering) modelOf(ref compose.ImageRef) (*catalog.Bundle, error) {
	blob, ok := r.standIns[ref.Image]
	if !ok {
		blob, _ = r.find(ref.Image, compose.AnyForm)
	}
	if b := r.models[string(blob.JSON)]; b != nil {
		return b, nil
	}
	blob.Pos = ref.Pos
	b, err := compose.ModelOf(blob)
	r.models[string(blob.JSON)] = b
	return b, err
}

// dropAboveRange gives a semver template the heads and the description that it had before the later versions existed.
func (r *rendering) dropAboveRange() error {
	for i, tier := range r.template.Tiers {
		var kept []compose.ImageRef
		for _, ref := range tier.Images {
			b, err := r.modelOf(ref)
			if err != nil {
				return err
			}
			if r.job.Keep.Place(b.Version) <= 0 {
				kept = append(kept, ref)
			}
		}
		r.template.Tiers[i].Images = kept
	}
	if len(r.template.Images()) == 0 {
		return r.job.errorf("the range of versions keeps no bundle")
	}
	return nil
}
