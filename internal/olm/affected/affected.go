// Package affected says which bundles of a catalog carry an image, and who is still on one of them after all upgrades.
//
// A bundle carries an image that is its own, is among its related images, or is named by an embedded manifest
// outside of its annotations and descriptions. Start with [InCatalog] or [InBlobs], and gather the results in a [Report].
package affected

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/imageref"
	"github.com/purser/purser/internal/parallel"
	"github.com/purser/purser/internal/text/phrase"
)

// Catalog is the answer for one catalog.
type Catalog struct {
	Source string `json:"source"`
	// Bundles carry the image. They are in order of package and release.
	Bundles []Bundle `json:"bundles"`
	// Remaining says who ends on one of them. OLMv1 has the feature gate BundleReleaseSupport on.
	Remaining []Remaining `json:"remaining"`
	// WithoutReleaseSupport says who else does with that gate off.
	WithoutReleaseSupport []Remaining `json:"withoutReleaseSupport"`
	// Notes say what could not be judged, or was left out.
	Notes []string `json:"notes"`

	// undecided says that a bundle may carry the image without showing it.
	undecided bool
}

// Bundle is a bundle that carries the image.
type Bundle struct {
	Package  string   `json:"package"`
	Name     string   `json:"name"`
	Channels []string `json:"channels"`
	// Images are the references by which it names the image.
	Images []string `json:"images"`
}

// InCatalog examines the catalog under the root of fsys. It holds few manifests in memory at a time.
func InCatalog(image imageref.Ref, fsys fs.FS) (*Catalog, error) {
	model, err := catalog.Load(fsys)
	if err != nil {
		return nil, err
	}
	listing, err := fbc.List(fsys)
	if err != nil {
		return nil, err
	}
	var found []*evidence
	for _, file := range fbc.Scan(fsys, listing.Files, func(b *fbc.Blob) *evidence { return examine(image, b) }) {
		if len(file.Unreadable) > 0 {
			return nil, file.Unreadable[0]
		}
		found = append(found, file.Values...)
	}
	return judge(model, found)
}

// InBlobs is [InCatalog] for blobs that are in memory.
func InBlobs(image imageref.Ref, blobs []catalog.Blob) (*Catalog, error) {
	model, err := catalog.New(blobs)
	if err != nil {
		return nil, err
	}
	return judge(model, parallel.Map(blobs, func(b catalog.Blob) *evidence {
		return examine(image, fbc.Decode(b.JSON, func(...string) diag.Pos { return b.Pos }))
	}))
}

func judge(model *catalog.Catalog, found []*evidence) (*Catalog, error) {
	byIdentity, err := index(found)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(model.Packages, func(p *catalog.Package) bool { return len(p.Bundles) > 0 }) {
		return nil, errors.New("it has no bundles")
	}
	c := &Catalog{Bundles: []Bundle{}, Remaining: []Remaining{}, WithoutReleaseSupport: []Remaining{}, Notes: []string{}}
	var others []*evidence
	for _, pkg := range model.Packages {
		carriers, channels := map[*catalog.Bundle]bool{}, channelsByBundle(pkg)
		for _, b := range pkg.Bundles {
			e := byIdentity[identity{fbc.SchemaBundle, pkg.Name, b.Name}]
			if e == nil {
				return nil, errors.New("it changed while it was read")
			}
			if len(e.images) == 0 {
				others = append(others, e)
				continue
			}
			carriers[b] = true
			c.Bundles = append(c.Bundles, Bundle{pkg.Name, b.Name, append([]string{}, channels[b]...), e.images})
		}
		c.noteMissingBundles(pkg)
		if err := c.follow(pkg, carriers, channels); err != nil {
			return nil, err
		}
	}
	c.noteDoubts(others)
	return c, nil
}

// index refuses a repeated channel or bundle, since the model would have only one of the two.
func index(found []*evidence) (map[identity]*evidence, error) {
	byIdentity := map[identity]*evidence{}
	for _, e := range found {
		if e.err != nil {
			return nil, e.err
		}
		if e.schema != fbc.SchemaBundle && e.schema != fbc.SchemaChannel {
			continue
		}
		if e.pkg == "" {
			return nil, diag.Errorf(e.pos, "the %s has no package", e.schema)
		}
		if first := byIdentity[e.identity]; first != nil {
			return nil, diag.Errorf(e.pos, "%s %q is also at %s; if these are separate catalogs, name each of them",
				e.schema, e.name, first.pos)
		}
		byIdentity[e.identity] = e
	}
	return byIdentity, nil
}

func channelsByBundle(pkg *catalog.Package) map[*catalog.Bundle][]string {
	channels := map[*catalog.Bundle][]string{}
	for _, c := range pkg.Channels {
		for _, b := range membersOf(c) {
			channels[b] = append(channels[b], c.Name)
		}
	}
	return channels
}

func (c *Catalog) notef(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

func few(names []string) string { return phrase.Few(names, 4) }

func (c *Catalog) noteMissingBundles(pkg *catalog.Package) {
	var missing []string
	for _, channel := range pkg.Channels {
		for _, e := range channel.Entries {
			if e.Bundle == nil {
				missing = append(missing, e.Name)
			}
		}
	}
	if slices.Sort(missing); len(missing) > 0 {
		c.undecided = true
		c.notef("not examined, since a channel lists a bundle that the catalog lacks: %s", few(slices.Compact(missing)))
	}
}

// noteDoubts says what keeps the answer from being certain for the bundles that do not carry the image.
func (c *Catalog) noteDoubts(others []*evidence) {
	var possible, references, mentioned, silent []string
	for _, e := range others {
		if len(e.possible) > 0 {
			possible, references = append(possible, e.name), append(references, e.possible...)
		}
		if len(e.mentions) > 0 {
			mentioned = append(mentioned, e.name)
		}
		if e.silent {
			silent = append(silent, e.name)
		}
	}
	c.undecided = c.undecided || len(possible)+len(silent) > 0
	if slices.Sort(references); len(possible) > 0 {
		c.notef("only a registry can compare a tag with a digest, so %s may carry the image as %s; "+
			"ask for it as REPOSITORY:TAG@DIGEST", few(possible), phrase.Few(slices.Compact(references), 2))
	}
	if len(mentioned) > 0 {
		c.notef("not counted, since only an annotation or a description names the image: %s", few(mentioned))
	}
	if len(silent) > 0 {
		c.notef("only the bundle's own image was compared, since the catalog has no related images or manifests for %s",
			few(silent))
	}
}
