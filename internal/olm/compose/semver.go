package compose

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/release"
)

type semverSpec struct {
	Schema     string   `json:"schema"`
	Major      bool     `json:"generateMajorChannels"`
	Minor      bool     `json:"generateMinorChannels"`
	Preference string   `json:"defaultChannelTypePreference"`
	Candidate  tierSpec `json:"candidate"`
	Fast       tierSpec `json:"fast"`
	Stable     tierSpec `json:"stable"`
}

type tierSpec struct {
	Bundles []struct {
		Image string `json:"image"`
	} `json:"bundles"`
}

// Tier is one level of stability of a semver template, and the images listed for it.
type Tier struct {
	Name   string // in lower case
	Images []ImageRef
}

func (t *Template) readSemver(data []byte) error {
	spec, problems := fbc.DecodeAs[semverSpec](data)
	for i, f := range problems {
		if f.Kind == fbc.Unknown {
			problems[i].Kind, problems[i].Message = fbc.Malformed, fmt.Sprintf("unknown field %q", f.Path[len(f.Path)-1])
		}
	}
	if err := errors.Join(fbc.Refusals(problems, t.locate)...); err != nil {
		return err
	}
	spec.Minor = spec.Minor || !spec.Major
	generated := map[string]bool{"": true, "major": spec.Major, "minor": spec.Minor}
	if !generated[spec.Preference] {
		return diag.Errorf(t.locate("defaultChannelTypePreference"),
			`defaultChannelTypePreference is %q; it must be "major" or "minor", and those channels must be generated`,
			spec.Preference)
	}
	t.semver, t.Tiers = spec, []Tier{{Name: "candidate"}, {Name: "fast"}, {Name: "stable"}}
	for i, listed := range []tierSpec{spec.Candidate, spec.Fast, spec.Stable} {
		tier := &t.Tiers[i]
		for j, b := range listed.Bundles {
			pos := t.locate(tier.Name, "bundles", strconv.Itoa(j))
			if b.Image == "" {
				return diag.Errorf(pos, "a bundle listed under %s has no image", tier.Name)
			}
			tier.Images = append(tier.Images, ImageRef{b.Image, pos})
		}
	}
	return nil
}

func (x *Expansion) expandSemver() error {
	var blobs []catalog.Blob
	for _, ref := range x.Template.Images() {
		blobs = append(blobs, x.bundleAt(ref))
	}
	if len(blobs) == 0 {
		return diag.Errorf(x.Template.locate(), "the template lists no bundles")
	}
	bundles, err := x.addBundles(blobs)
	if err != nil {
		return err
	}
	var main *fbc.Channel
	for _, tier := range x.Template.Tiers {
		listed := bundles[:len(tier.Images)]
		bundles = bundles[len(listed):]
		if len(listed) == 0 {
			continue
		}
		main, err = x.addTier(tier, listed)
		if err != nil {
			return err
		}
	}
	// The package's icon is in the manifests, so those are migrated last.
	if err := x.addPackage(main); err != nil || x.bundles.Form != CSVMetadata {
		return err
	}
	return Migrate(x.Blobs)
}

// addBundles adds each distinct blob once, and returns the model of every one.
func (x *Expansion) addBundles(blobs []catalog.Blob) ([]*catalog.Bundle, error) {
	var bundles []*catalog.Bundle
	added := map[string]*catalog.Bundle{}
	for _, blob := range blobs {
		b, err := ModelOf(blob)
		switch first := added[blob.Name]; {
		case err != nil:
			return nil, err
		case b.Package != blobs[0].Package:
			return nil, diag.Errorf(blob.Pos, "bundle %q belongs to package %q, but the first bundle belongs to %q",
				b.Name, b.Package, blobs[0].Package)
		case first == nil:
			added[b.Name], x.Blobs = b, append(x.Blobs, blob)
		case first.Image != b.Image:
			return nil, diag.Errorf(blob.Pos,
				"the images %s and %s both contain a bundle named %q; give the newer one a spec.release",
				first.Image, b.Image, b.Name)
		}
		bundles = append(bundles, b)
	}
	return bundles, nil
}

// bundleNamed returns the blob of a bundle that is known to be in blobs.
func bundleNamed(blobs []catalog.Blob, name string) catalog.Blob {
	i := slices.IndexFunc(blobs, func(b catalog.Blob) bool { return b.Schema == fbc.SchemaBundle && b.Name == name })
	return blobs[i]
}

// ModelOf reads the name, version and release of a bundle's blob.
func ModelOf(blob catalog.Blob) (*catalog.Bundle, error) {
	c, err := catalog.New([]catalog.Blob{blob})
	if err != nil {
		return nil, err
	}
	if len(c.Packages) == 0 || len(c.Packages[0].Bundles) == 0 {
		return nil, diag.Errorf(blob.Pos, "bundle %q has no package", blob.Name)
	}
	b := c.Packages[0].Bundles[0]
	if b.Err != nil {
		return nil, diag.Errorf(blob.Pos, "bundle %q: %w", b.Name, b.Err)
	}
	return b, nil
}

// addTier adds a tier's channels, and returns the one that would be the default:
// the one whose lowest version is highest.
func (x *Expansion) addTier(tier Tier, bundles []*catalog.Bundle) (*fbc.Channel, error) {
	release.Sort(bundles, func(b *catalog.Bundle) (release.Version, string) { return b.Version, b.Name })
	for i, b := range bundles[1:] {
		if below := bundles[i]; below.Name == b.Name {
			return nil, diag.Errorf(b.Pos, "%s lists bundle %q twice", tier.Name, b.Name)
		} else if below.Version.Compare(b.Version) == 0 {
			return nil, diag.Errorf(b.Pos,
				"bundles %q and %q under %s both have version %s and cannot be ordered; give the newer one a spec.release",
				below.Name, b.Name, tier.Name, b.Version)
		}
	}
	channels := map[string]*fbc.Channel{}
	listedAt := map[string][]diag.Pos{} // of each entry of a channel
	var main *fbc.Channel
	for i, entry := range semverEntries(bundles) {
		for _, name := range x.Template.ChannelNames(tier.Name, bundles[i].Version) {
			if channels[name] == nil {
				main = &fbc.Channel{Schema: fbc.SchemaChannel, Name: name, Package: bundles[i].Package}
				channels[name] = main
			}
			channels[name].Entries = append(channels[name].Entries, entry)
			listedAt[name] = append(listedAt[name], bundles[i].Pos)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(channels)) {
		c := channels[name]
		blob := catalog.Blob{Pos: listedAt[name][0], Schema: c.Schema, Package: c.Package, Name: name}
		blob.Locate = locateEntries(listedAt[name])
		if err := x.add(blob, c); err != nil {
			return nil, err
		}
	}
	return main, nil
}

// locateEntries locates each entry of a generated channel where its image is listed.
func locateEntries(listedAt []diag.Pos) fbc.Locator {
	return func(path ...string) diag.Pos {
		if len(path) > 1 {
			if i, err := strconv.Atoi(path[1]); err == nil && i >= 0 && i < len(listedAt) {
				return listedAt[i]
			}
		}
		return listedAt[0]
	}
}

// ChannelNames lists the channels in which a semver template puts a version, the preferred one last.
func (t *Template) ChannelNames(tier string, v release.Version) []string {
	s := t.semver
	var names []string
	if s.Major {
		names = append(names, fmt.Sprintf("%s-v%d", tier, v.Semver.Major))
	}
	if s.Minor {
		names = append(names, fmt.Sprintf("%s-v%d.%d", tier, v.Semver.Major, v.Semver.Minor))
	}
	if s.Preference == "major" {
		slices.Reverse(names)
	}
	return names
}

// semverEntries gives each of the ascending bundles its edges. The highest of a
// minor version replaces the highest of the previous one, and skips everything else
// below it in its major version. A re-release skips the earlier releases of its
// version, so that a cluster pinned to that version gets it.
func semverEntries(bundles []*catalog.Bundle) []fbc.Entry {
	entries := make([]fbc.Entry, len(bundles))
	var previousMinor string
	majorStart, versionStart := 0, 0
	for i, b := range bundles {
		v := b.Version.Semver
		if v.Major != bundles[majorStart].Version.Semver.Major {
			majorStart, previousMinor = i, ""
		}
		if v.NE(bundles[versionStart].Version.Semver) {
			versionStart = i
		}
		e, skipped := fbc.Entry{Name: b.Name}, bundles[versionStart:i]
		rest := bundles[i+1:]
		if len(rest) == 0 || rest[0].Version.Semver.Major != v.Major || rest[0].Version.Semver.Minor != v.Minor {
			e.Replaces, previousMinor, skipped = previousMinor, b.Name, bundles[majorStart:i]
		}
		for _, lower := range skipped {
			if lower.Name != e.Replaces {
				e.Skips = append(e.Skips, lower.Name)
			}
		}
		slices.Sort(e.Skips)
		entries[i] = e
	}
	return entries
}

// addPackage describes the package as the default channel's last bundle does.
func (x *Expansion) addPackage(main *fbc.Channel) error {
	pkg := fbc.Package{Schema: fbc.SchemaPackage, Name: main.Package, DefaultChannel: main.Name}
	last := main.Entries[len(main.Entries)-1].Name
	blob := bundleNamed(x.Blobs, last)
	decoded := bundleOf(blob)
	csv, err := decoded.CSV()
	if err != nil {
		return diag.Errorf(blob.Pos, "bundle %q: %w", last, err)
	}
	if csv != nil {
		var icons []fbc.Icon
		if json.Unmarshal(csv.Spec.Icon, &icons, fbc.Loose) == nil && len(icons) > 0 {
			pkg.Icon = &icons[0]
		}
		pkg.Description = csv.Spec.Description
	} else {
		x.describeFromReuse(&pkg, decoded)
	}
	return x.add(catalog.Blob{Pos: x.Template.locate(), Schema: pkg.Schema, Package: pkg.Name, Name: pkg.Name}, pkg)
}

// describeFromReuse is for a bundle that has only a summary of its CSV. That
// lacks the icon, which the reused catalog's package has.
func (x *Expansion) describeFromReuse(pkg *fbc.Package, b *fbc.Bundle) {
	for _, blob := range x.bundles.Reuse {
		if blob.Schema == fbc.SchemaPackage && blob.Name == pkg.Name {
			reused, _ := fbc.DecodeAs[fbc.Package](blob.JSON)
			pkg.Icon, pkg.Description = reused.Icon, reused.Description
		}
	}
	for _, p := range b.Properties {
		if p.Type == fbc.TypeCSVMetadata {
			summary, _ := fbc.DecodeAs[fbc.CSVMetadata](p.Value)
			pkg.Description = cmp.Or(summary.Description, pkg.Description)
		}
	}
}

func (x *Expansion) add(blob catalog.Blob, value any) (err error) {
	blob.JSON, err = fbc.Marshal(value)
	x.Blobs = append(x.Blobs, blob)
	return err
}
