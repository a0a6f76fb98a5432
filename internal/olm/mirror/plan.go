package mirror

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"unique"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
)

// Plan is what a mirror keeps of its source. Give every blob of the source to [Plan.Copy], and then call [Plan.Finish] once.
type Plan struct {
	// Catalog shares its bundles with the source.
	Catalog *catalog.Catalog

	counts Counts // of the source
	// newHeads are the channels whose head is not the source's, by package.
	newHeads map[string][]newHead
	bundles  map[[2]string]*catalog.Bundle // by package and name
	reasons  map[*catalog.Bundle][]string
	found    []diag.Finding
	// predicted is set if the plan is oc-mirror's.
	predicted *check

	mu       sync.Mutex
	outlines map[string][]catalog.Blob // by package: the kept blobs without their bulk
	contents map[*catalog.Bundle]content
}

type newHead struct {
	channel string
	head    *catalog.Bundle
	was     string
}

// content is what the model of a catalog leaves out of a bundle.
type content struct {
	related  []unique.Handle[string] // bundles share many
	metadata bool
}

// newPlan does not hold on to the source, so that the memory of what is not kept is free for copying.
func newPlan(source, kept *catalog.Catalog) *Plan {
	p := &Plan{
		Catalog: kept, counts: Counts{SourcePackages: len(source.Packages)}, newHeads: map[string][]newHead{},
		bundles:  map[[2]string]*catalog.Bundle{},
		reasons:  map[*catalog.Bundle][]string{},
		outlines: map[string][]catalog.Blob{}, contents: map[*catalog.Bundle]content{},
	}
	for _, pkg := range kept.Packages {
		for _, b := range pkg.Bundles {
			p.bundles[[2]string{pkg.Name, b.Name}] = b
		}
		for _, c := range pkg.Channels {
			head, was := c.Graph().Head(), source.Package(pkg.Name).Channel(c.Name).Graph().Head()
			if head != nil && head.Bundle != nil && was != nil && was.Name != head.Name {
				p.newHeads[pkg.Name] = append(p.newHeads[pkg.Name], newHead{c.Name, head.Bundle, was.Name})
			}
		}
	}
	for _, pkg := range source.Packages {
		p.counts.SourceBundles += len(pkg.Bundles)
	}
	return p
}

func (p *Plan) addReason(b *catalog.Bundle, text string) {
	if !slices.Contains(p.reasons[b], text) {
		p.reasons[b] = append(p.reasons[b], text)
	}
}

var knownSchemas = []string{fbc.SchemaPackage, fbc.SchemaChannel, fbc.SchemaBundle, fbc.SchemaDeprecations}

// Copy returns what a blob of the source becomes in the mirror, and whether it is kept. Blobs of unknown schemas
// stay with their package, or if they have none. It is safe for concurrent use.
func (p *Plan) Copy(blob catalog.Blob) (_ catalog.Blob, kept bool, err error) {
	pkg := p.Catalog.Package(blob.Package)
	if pkg == nil {
		return blob, blob.Package == "" && !slices.Contains(knownSchemas, blob.Schema), nil
	}
	bundle := p.bundles[[2]string{pkg.Name, blob.Name}]
	if blob.Schema == fbc.SchemaBundle && bundle == nil || blob.Schema == fbc.SchemaChannel && pkg.Channel(blob.Name) == nil {
		return blob, false, nil
	}
	decoded := fbc.Decode(blob.JSON, func(...string) diag.Pos { return blob.Pos })
	switch {
	case decoded.Bundle != nil:
		return blob, true, p.recordBundle(blob, bundle, decoded.Bundle)
	case decoded.Package != nil:
		decoded.Package.DefaultChannel = pkg.DefaultChannel
	case decoded.Channel != nil:
		decoded.Channel.Entries = nil
		for _, e := range pkg.Channel(blob.Name).Entries {
			decoded.Channel.Entries = append(decoded.Channel.Entries,
				fbc.Entry{Name: e.Name, Replaces: e.Replaces, Skips: e.Skips, SkipRange: e.SkipRange})
		}
	case decoded.Deprecations != nil:
		d := decoded.Deprecations
		if d.Entries = slices.DeleteFunc(d.Entries, func(e fbc.Deprecation) bool { return !p.has(pkg, e.Reference) }); len(d.Entries) == 0 {
			return blob, false, nil
		}
	default:
		return blob, true, nil
	}
	if blob.JSON, err = decoded.Canonical(); err != nil {
		return blob, false, &diag.PosError{Pos: blob.Pos, Err: err}
	}
	outline := blob
	if decoded.Package != nil {
		decoded.Package.Icon, decoded.Package.Description = nil, ""
		outline.JSON, err = decoded.Canonical()
	}
	p.record(outline)
	return blob, true, err
}

// has reports whether a deprecation still has its subject.
func (p *Plan) has(pkg *catalog.Package, ref fbc.Reference) bool {
	switch ref.Schema {
	case fbc.SchemaBundle:
		return p.bundles[[2]string{pkg.Name, ref.Name}] != nil
	case fbc.SchemaChannel:
		return pkg.Channel(ref.Name) != nil || p.predicted != nil && slices.Contains(p.predicted.packages[pkg.Name].Emptied, ref.Name)
	}
	return true
}

func (p *Plan) record(outline catalog.Blob) {
	outline.Locate = nil // it may hold on to the blob's text
	p.mu.Lock()
	defer p.mu.Unlock()
	p.outlines[outline.Package] = append(p.outlines[outline.Package], outline)
}

// recordBundle keeps enough of a bundle to validate it. Its bulk stays only if something is wrong with it.
func (p *Plan) recordBundle(blob catalog.Blob, bundle *catalog.Bundle, decoded *fbc.Bundle) (err error) {
	var c content
	for _, related := range decoded.RelatedImages {
		c.related = append(c.related, unique.Make(related.Image))
	}
	sound := !slices.ContainsFunc(decoded.Facts().Problems, fbc.Problem.Refused)
	var small []fbc.Property
	for _, property := range decoded.Properties {
		bulk := property.Type == fbc.TypeObject || property.Type == fbc.TypeCSVMetadata
		if bulk && sound {
			property.Value = []byte("{}")
		}
		if !sound || bulk && !c.metadata || property.Type == fbc.TypePackage {
			small = append(small, property)
		}
		c.metadata = c.metadata || bulk
	}
	if decoded.Image != "" { // without one, it is the manifests that make it valid
		decoded.Properties = small
	}
	decoded.RelatedImages = slices.DeleteFunc(decoded.RelatedImages, func(r fbc.RelatedImage) bool { return fbc.CheckImage(r.Image) == nil })
	if blob.JSON, err = fbc.Marshal(decoded); err != nil {
		return &diag.PosError{Pos: blob.Pos, Err: err}
	}
	p.record(blob)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.contents[bundle] = c
	return nil
}

// Finish validates what was copied, and returns its summary and all findings. For a plan of [Filter], it fails if
// what is kept of the source is invalid.
func (p *Plan) Finish() (*Summary, []diag.Finding, error) {
	found := slices.Clone(p.found)
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(p.outlines)) {
		blobs := p.outlines[name]
		delete(p.outlines, name)
		slices.SortFunc(blobs, func(a, b catalog.Blob) int {
			return cmp.Or(cmp.Compare(a.Pos.File, b.Pos.File), cmp.Compare(a.Pos.Line, b.Pos.Line))
		})
		refusals := slices.DeleteFunc(catalog.Check(blobs), func(f diag.Finding) bool { return f.Severity != diag.Error })
		if p.predicted != nil {
			found = append(found, p.predicted.invalid(name, refusals)...)
			continue
		}
		for _, f := range refusals {
			errs = append(errs, diag.Errorf(f.Pos, "%s; %s", f.Message, f.Remedy))
		}
	}
	if len(errs) > 0 {
		return nil, nil, fmt.Errorf("what is needed of the catalog is invalid:\n%w", errors.Join(errs...))
	}
	for _, pkg := range p.Catalog.Packages {
		found = append(found, p.checkContent(pkg)...)
	}
	return p.summary(), found, nil
}
