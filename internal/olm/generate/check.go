package generate

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/project"
	"github.com/purser/purser/internal/rule"
	"github.com/purser/purser/internal/text/phrase"
)

var (
	drift = diag.Rule{ID: "catalog-drift", Severity: diag.Error,
		Doc: "With `--check`, a committed file is not what its template gives."}
	noUpgradeInNext = diag.Rule{ID: "no-upgrade-in-next-catalog", Severity: diag.Warning,
		Doc: "A bundle is not in the catalog of the next OpenShift version, and has no upgrade there. A cluster that " +
			"updates OpenShift while it has that bundle gets no more upgrades of the operator."}
	substitutionSkipped = diag.Rule{ID: "substitution-skipped", Severity: diag.Warning,
		Doc: "The base of a substitution is not in the catalog, so its re-release is left out. It is a note if the base is " +
			"outside the range of versions, or below every version of the template."}
	stagedImage = diag.Rule{ID: "staged-image", Severity: diag.Warning,
		Doc: "A bundle uses an image in a staging location. Only the bundle's own image is rewritten, because clusters " +
			"take the others from the manifests in that image."}
	unmappedCatalog = diag.Rule{ID: "unmapped-catalog", Severity: diag.Warning,
		Doc: "A catalog of the repository has a directory for the operator, and `ci.yaml` maps no template to it. It gets " +
			"no new bundles, and the pipeline's `make catalogs` deletes it."}
)

// Rules returns the rules that generate has beside those of [catalog.Rules].
func Rules() []diag.Rule {
	return []diag.Rule{drift, noUpgradeInNext, substitutionSkipped, stagedImage, unmappedCatalog}
}

// validate checks the target's blobs together with the files of its directory that stay.
func (j *job) validate() error {
	kept, err := j.keptBlobs()
	if err != nil {
		return err
	}
	all := slices.Concat(j.blobs, kept)
	j.found = append(j.found, catalog.Check(all)...)
	j.checkStagedImages()
	if diag.Count(j.found, diag.Error) == 0 {
		j.model, err = catalog.New(all)
	}
	return err
}

func (j *job) checkStagedImages() {
	if len(j.Images) == 0 {
		return
	}
	for _, blob := range ofSchema(j.blobs, fbc.SchemaBundle) {
		b, _ := fbc.DecodeAs[fbc.Bundle](blob.JSON)
		var staged []string
		for _, related := range b.RelatedImages {
			if j.Images.Published(related.Image) != related.Image {
				staged = append(staged, related.Image)
			}
		}
		if len(staged) > 0 {
			j.found.Add(stagedImage, blob.Pos, blob.Package+"/"+blob.Name,
				fmt.Sprintf("bundle %q uses the staged image %s", blob.Name, phrase.Few(slices.Compact(staged), 3)),
				"build the bundle with the published references in its ClusterServiceVersion")
		}
	}
}

// checkNextVersions follows each package into the catalogs of the lowest higher OpenShift version that has it.
func checkNextVersions(jobs []*job) []diag.Finding {
	versioned := slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return j.OpenShift.Major == 0 })
	slices.SortStableFunc(versioned, func(a, b *job) int { return a.OpenShift.Compare(b.OpenShift) })
	var found rule.Findings
	for i, j := range versioned {
		for _, pkg := range j.model.Packages {
			later := slices.DeleteFunc(slices.Clone(versioned[i+1:]), func(next *job) bool {
				return next.OpenShift.Compare(j.OpenShift) == 0 || next.model.Package(pkg.Name) == nil
			})
			for _, next := range later {
				if next.OpenShift.Compare(later[0].OpenShift) == 0 {
					reportDeadEnds(&found, j, next, pkg)
				}
			}
		}
	}
	return found
}

func reportDeadEnds(found *rule.Findings, from, to *job, pkg *catalog.Package) {
	next := to.model.Package(pkg.Name)
	ends := deadEnds(pkg, next)
	if len(ends) == 0 {
		return
	}
	var objects []string
	for _, name := range ends {
		objects = append(objects, fmt.Sprintf("%s/%s/%s", pkg.Name, to.OpenShift, name))
	}
	verb := map[bool]string{true: "has", false: "have"}[len(ends) == 1]
	f := found.Add(noUpgradeInNext, to.Pos, objects[0],
		fmt.Sprintf("%s of OpenShift %s %s no upgrade in the catalog of %s",
			phrase.Few(phrase.Quoted(ends), 8), from.OpenShift, verb, to.OpenShift),
		fmt.Sprintf("in %s, keep those versions or lead from them with skips or a skipRange; "+
			"otherwise users must upgrade the operator before OpenShift", to.Template))
	if len(objects) > 1 {
		f.Objects = objects
	}
}

// deadEnds names, in ascending order, the bundles of pkg that next neither has nor upgrades from.
// A cluster stays in its channel if next has that, and may otherwise switch to any.
func deadEnds(pkg, next *catalog.Package) []string {
	type channel struct {
		*catalog.Graph
		members map[string]bool
	}
	var all []channel
	byName := map[string]channel{}
	for _, c := range next.Channels {
		members := map[string]bool{}
		for _, e := range c.Entries {
			members[e.Name] = true
		}
		byName[c.Name] = channel{c.Graph(), members}
		all = append(all, byName[c.Name])
	}
	stuck := map[string]bool{}
	for _, c := range pkg.Channels {
		choices := all
		if same, ok := byName[c.Name]; ok {
			choices = []channel{same}
		}
		for _, e := range c.Entries {
			serves := func(c channel) bool {
				return c.members[e.Name] || c.Next(catalog.OLMv0, e.Bundle) != nil && c.Next(catalog.OLMv1, e.Bundle) != nil
			}
			stuck[e.Name] = stuck[e.Name] || !slices.ContainsFunc(choices, serves)
		}
	}
	var names []string
	for _, b := range pkg.Bundles {
		if stuck[b.Name] {
			names = append(names, b.Name)
		}
	}
	return names
}

func checkUnmapped(p *project.Project) []diag.Finding {
	var found rule.Findings
	for _, dir := range p.Unmapped() {
		name := filepath.Base(filepath.Dir(dir))
		found.Add(unmappedCatalog, p.Targets[0].Pos, name, fmt.Sprintf("no template is mapped to %s, so it is not generated", dir),
			fmt.Sprintf("add %s to the catalog_names of a template, or remove the directory", name))
	}
	return found
}

// merge lists once what several targets have in common. Where only some targets of a
// template have an item, label gets it with their directories.
func merge[T any](jobs []*job, items func(*job) []T, key func(T) string, label func(item T, where string) T) []T {
	type identity struct{ template, key string }
	var order []identity
	first, dirs, targets := map[identity]T{}, map[identity][]string{}, map[string]int{}
	for _, j := range jobs {
		targets[j.Template]++
		for _, item := range items(j) {
			id := identity{j.Template, key(item)}
			if dirs[id] == nil {
				order, first[id] = append(order, id), item
			}
			if !slices.Contains(dirs[id], j.Directory) {
				dirs[id] = append(dirs[id], j.Directory)
			}
		}
	}
	merged := make([]T, len(order))
	for i, id := range order {
		if merged[i] = first[id]; len(dirs[id]) < targets[id.template] {
			merged[i] = label(first[id], strings.Join(dirs[id], ", "))
		}
	}
	return merged
}

func mergeFindings(jobs []*job) []diag.Finding {
	return merge(jobs, func(j *job) []diag.Finding { return j.found }, diag.Finding.String,
		func(f diag.Finding, where string) diag.Finding {
			f.Message += " (in " + where + ")"
			return f
		})
}

func mergeNotes(jobs []*job) []string {
	return merge(jobs, func(j *job) []string { return j.notes }, func(note string) string { return note },
		func(note, where string) string { return where + ": " + note })
}
