package check

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/openshift"
	"github.com/purser/purser/internal/olm/requirement"
)

// Blob checks one olm.bundle of a catalog. It is an [fbc.Inspector], and the zero value is ready for use.
// The paths of its problems lead into the blob.
type Blob struct {
	problems []Problem
	hasCSV   bool
	// csv is the embedded one, at csvPath.
	csv     *CSV
	csvPath []string
	shipped Shipped
	removed []removedUse
}

type removedUse struct {
	Removal
	path  []string
	kinds []string
}

func (b *Blob) add(p *Problem, path ...string) {
	if p != nil && !slices.ContainsFunc(b.problems, func(q Problem) bool { return q.Message == p.Message }) {
		p.Path = path
		b.problems = append(b.problems, *p)
	}
}

// Summary checks an olm.csv.metadata.
func (b *Blob) Summary(csv *fbc.CSVMetadata, path []string) {
	b.hasCSV = true
	for _, p := range shownBy(csv) {
		b.add(&p, slices.Concat(path, p.Path[1:])...)
	}
}

// shownBy is [Summary] for a catalog, which may leave out the install modes: OLM reads them from the image.
func shownBy(csv *fbc.CSVMetadata) []Problem {
	return slices.DeleteFunc(Summary(csv), func(p Problem) bool { return p.Rule == InstallModes && csv.InstallModes == nil })
}

// Manifest checks the kind of an embedded manifest, and the whole of the CSV.
func (b *Blob) Manifest(apiVersion, kind string, data []byte, path []string) {
	if p := Kind(kind); p != nil {
		b.add(p, path...)
		return
	}
	if removal, is := Removed(apiVersion); is {
		i := slices.IndexFunc(b.removed, func(use removedUse) bool { return use.Removal == removal })
		if i < 0 {
			i, b.removed = len(b.removed), append(b.removed, removedUse{Removal: removal, path: path})
		}
		if name := "a " + kind; !slices.Contains(b.removed[i].kinds, name) {
			b.removed[i].kinds = append(b.removed[i].kinds, name)
		}
	}
	b.shipped.Add(kind, data)
	if kind != fbc.KindCSV || b.hasCSV {
		return
	}
	b.hasCSV = true
	var csv CSV
	if err := document.Unmarshal(data, &csv, func(...string) diag.Pos { return diag.Pos{} }, fbc.Loose); err != nil {
		b.add(&Problem{Rule: InvalidCSV, Key: "type", Remedy: "correct the value in the bundle",
			Message: fmt.Sprintf("OLMv0 cannot decode the %s: %v", fbc.KindCSV, errors.Unwrap(err))}, path...)
		return
	}
	b.csv, b.csvPath = &csv, path
}

// Problems returns all the problems of the blob that b has inspected. An image that does not parse is not among
// them, since opm refuses that too.
func (b *Blob) Problems(blob *fbc.Bundle) []Problem {
	if b.csv != nil {
		for _, p := range slices.Concat(shownBy(b.csv.Summary()), b.csv.Runtime(&b.shipped)) {
			b.add(&p, b.csvPath...)
		}
	}
	for _, use := range b.removed {
		b.add(new(use.Problem(use.kinds)), use.path...)
	}
	for i, related := range blob.RelatedImages {
		if related.Image == "" {
			b.add(Image(fmt.Sprintf("the related image %q", related.Name), ""), "relatedImages", strconv.Itoa(i))
		}
	}
	if i := slices.IndexFunc(blob.Properties, func(p fbc.Property) bool { return p.Type == openshift.MaxProperty }); i >= 0 {
		b.add(MaxVersion(requirement.Properties(blob.Properties)), "properties", strconv.Itoa(i))
	}
	return b.problems
}
