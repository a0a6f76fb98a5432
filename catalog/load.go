package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"unique"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/requirement"
	"github.com/purser/purser/release"
)

// Load reads the catalog under the root of fsys: every file at any depth, except
// for those that an .indexignore excludes. It does not validate. It reads untidy
// files that opm would refuse, and of two blobs with one name keeps the first.
//
// It fails if a document is not a blob or does not fit its schema; the error
// then joins one [*diag.PosError] for each.
func Load(fsys fs.FS) (*Catalog, error) {
	records, err := scan(fsys, newRecord)
	if err != nil {
		return nil, err
	}
	return link(records), nil
}

// New is [Load] for blobs that are already in memory; see [NewBlob]. It reads only their JSON and Pos.
func New(blobs []Blob) (*Catalog, error) {
	var errs []error
	records := make([]*record, len(blobs))
	for i, b := range blobs {
		decoded := b.decode()
		errs = append(errs, fbc.Refusals(decoded.Problems, decoded.Locate)...)
		records[i] = newRecord(decoded)
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return link(records), nil
}

// scan returns what keep makes of each blob, if all of them can be read.
func scan[T any](fsys fs.FS, keep func(*fbc.Blob) T) ([]T, error) {
	listing, err := fbc.List(fsys)
	if err != nil {
		return nil, err
	}
	type result struct {
		kept   T
		isBlob bool
		errs   []error
	}
	files := fbc.Scan(fsys, listing.Files, func(b *fbc.Blob) result {
		return result{keep(b), b.Schema != "", fbc.Refusals(b.Problems, b.Locate)}
	})
	var kept []T
	var errs []error
	for _, link := range listing.Unreadable {
		errs = append(errs, link)
	}
	for _, file := range files {
		if isStray(file, func(r result) bool { return r.isBlob }) {
			errs = append(errs, diag.Errorf(diag.Pos{File: file.Name}, "%s; %s", strayMessage, strayRemedy(file.Name)))
			continue
		}
		for _, unreadable := range file.Unreadable {
			errs = append(errs, unreadable)
		}
		for _, r := range file.Values {
			kept, errs = append(kept, r.kept), append(errs, r.errs...)
		}
	}
	return kept, errors.Join(errs...)
}

// record is the little that is kept of a blob.
type record struct {
	schema, pkg, name string
	pos               diag.Pos

	defaultChannel string
	channel        *fbc.Channel
	locate         fbc.Locator // of a channel
	bundle         *Bundle
	facts          fbc.Facts           // of a bundle
	declared       *requirement.Bundle // of a bundle, in validation only
	deprecations   []fbc.Deprecation
}

// newRecord leaves out what only validation needs, which is as large as the rest.
func newRecord(b *fbc.Blob) *record {
	r := inspectRecord(b, nil)
	r.facts, r.locate = fbc.Facts{}, nil
	return r
}

func inspectRecord(b *fbc.Blob, inspector fbc.Inspector) *record {
	r := &record{schema: b.Schema, pkg: b.PackageName, name: b.Name, pos: b.Locate()}
	switch {
	case b.Package != nil:
		r.defaultChannel = b.Package.DefaultChannel
	case b.Channel != nil:
		r.channel, r.locate = b.Channel, b.Locate
	case b.Deprecations != nil:
		r.deprecations = b.Deprecations.Entries
	case b.Bundle != nil:
		r.facts = b.Bundle.Inspect(inspector)
		r.bundle = &Bundle{Name: r.name, Package: r.pkg, Image: b.Bundle.Image, Requires: r.facts.Requires,
			SubstitutesFor: r.facts.SubstitutesFor, MinKubeVersion: r.facts.MinKubeVersion, Pos: r.pos}
		r.bundle.Version, r.bundle.Err = version(r.facts)
		r.bundle.properties = smallProperties(b.Bundle.Properties)
	}
	return r
}

// smallProperties leaves out the manifests and their metadata, which are nearly all of a catalog's size.
func smallProperties(all []fbc.Property) []unique.Handle[property] {
	var small []unique.Handle[property]
	for _, p := range all {
		if p.Type != fbc.TypeObject && p.Type != fbc.TypeCSVMetadata {
			small = append(small, unique.Make(property{p.Type, string(p.Value)}))
		}
	}
	return small
}

func version(f fbc.Facts) (release.Version, error) {
	switch {
	case f.Identities != 1:
		return release.Version{}, fmt.Errorf("it has %d %s properties, and must have one", f.Identities, fbc.TypePackage)
	case f.InvalidIdentity:
		return release.Version{}, errors.New(f.Problems[slices.IndexFunc(f.Problems, fbc.Problem.Refused)].Message)
	}
	v, err := release.ParseVersion(f.Identity.Version)
	if err != nil || f.Identity.Release == nil {
		return v, err
	}
	r, err := release.Parse(*f.Identity.Release)
	return v.WithRelease(r), err
}

// byPackage groups the records of known schemas, in order of package name.
func byPackage(records []*record) [][]*record {
	groups := map[string][]*record{}
	for _, r := range records {
		if r.pkg != "" && slices.Contains(knownSchemas, r.schema) {
			groups[r.pkg] = append(groups[r.pkg], r)
		}
	}
	var sorted [][]*record
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		sorted = append(sorted, groups[name])
	}
	return sorted
}

var knownSchemas = []string{fbc.SchemaPackage, fbc.SchemaChannel, fbc.SchemaBundle, fbc.SchemaDeprecations}

func link(records []*record) *Catalog {
	c := &Catalog{}
	for _, group := range byPackage(records) {
		c.Packages = append(c.Packages, linkPackage(group))
	}
	return c
}

// linkPackage makes one package of its records.
func linkPackage(records []*record) *Package {
	p := &Package{Name: records[0].pkg, Pos: records[0].pos}
	bundles, channels := map[string]*Bundle{}, map[string]*fbc.Channel{}
	for _, r := range slices.Backward(records) {
		switch r.schema {
		case fbc.SchemaPackage:
			p.DefaultChannel, p.Pos = r.defaultChannel, r.pos
		case fbc.SchemaBundle:
			bundles[r.name] = r.bundle
		case fbc.SchemaChannel:
			channels[r.name] = r.channel
		}
	}
	p.Bundles = slices.Collect(maps.Values(bundles))
	sortBundles(p.Bundles)
	for _, r := range records {
		if r.channel != nil && channels[r.name] == r.channel {
			p.Channels = append(p.Channels, linkChannel(r, bundles))
		}
	}
	slices.SortFunc(p.Channels, func(a, b *Channel) int { return cmp.Compare(a.Name, b.Name) })
	for _, r := range records {
		for _, d := range r.deprecations {
			p.deprecate(d, bundles)
		}
	}
	return p
}

func linkChannel(r *record, bundles map[string]*Bundle) *Channel {
	c := &Channel{Name: r.name, Pos: r.pos, Entries: make([]*Entry, len(r.channel.Entries))}
	for i, e := range r.channel.Entries {
		c.Entries[i] = &Entry{Name: e.Name, Replaces: e.Replaces, Skips: e.Skips, SkipRange: e.SkipRange, Bundle: bundles[e.Name]}
	}
	return c
}

func (p *Package) deprecate(d fbc.Deprecation, bundles map[string]*Bundle) {
	message := cmp.Or(d.Message, "deprecated")
	switch d.Reference.Schema {
	case fbc.SchemaPackage:
		p.Deprecation = message
	case fbc.SchemaChannel:
		if c := p.Channel(d.Reference.Name); c != nil {
			c.Deprecation = message
		}
	case fbc.SchemaBundle:
		if b := bundles[d.Reference.Name]; b != nil {
			b.Deprecation = message
		}
	}
}
