package compose

import (
	"cmp"
	"context"
	"fmt"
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

// tier is one level of stability, and the images listed for it.
type tier struct {
	name   string
	images []imageRequest
}

func (t *template) readSemver() (*semverSpec, []tier, error) {
	spec, problems := fbc.DecodeAs[semverSpec](t.data)
	for i, f := range problems {
		if f.Kind == fbc.Unknown {
			problems[i].Kind, problems[i].Message = fbc.Malformed, fmt.Sprintf("unknown field %q", f.Path[len(f.Path)-1])
		}
	}
	if err := t.refuse(problems, t.locate); err != nil {
		return nil, nil, err
	}
	spec.Minor = spec.Minor || !spec.Major
	generated := map[string]bool{"": true, "major": spec.Major, "minor": spec.Minor}
	if !generated[spec.Preference] {
		return nil, nil, diag.Errorf(t.locate("defaultChannelTypePreference"),
			`defaultChannelTypePreference is %q; it must be "major" or "minor", and those channels must be generated`,
			spec.Preference)
	}
	tiers := []tier{{name: "candidate"}, {name: "fast"}, {name: "stable"}}
	for i, listed := range []tierSpec{spec.Candidate, spec.Fast, spec.Stable} {
		for j, b := range listed.Bundles {
			pos := t.locate(tiers[i].name, "bundles", strconv.Itoa(j))
			if b.Image == "" {
				return nil, nil, diag.Errorf(pos, "a bundle listed under %s has no image", tiers[i].name)
			}
			tiers[i].images = append(tiers[i].images, imageRequest{b.Image, pos})
		}
	}
	return spec, tiers, nil
}

func (t *template) renderSemver(ctx context.Context) error {
	spec, tiers, err := t.readSemver()
	if err != nil {
		return err
	}
	images := slices.Concat(tiers[0].images, tiers[1].images, tiers[2].images)
	if len(images) == 0 {
		return diag.Errorf(t.locate(), "the template lists no bundles")
	}
	blobs, notes, err := t.bundles.render(ctx, images)
	if err != nil {
		return err
	}
	t.Notes = append(t.Notes, notes...)
	bundles, err := t.addBundles(blobs)
	if err != nil {
		return err
	}
	var main *fbc.Channel
	for _, tier := range tiers {
		listed := bundles[:len(tier.images)]
		bundles = bundles[len(listed):]
		if len(listed) == 0 {
			continue
		}
		main, err = t.addTier(spec, tier, listed)
		if err != nil {
			return err
		}
	}
	if err := t.addPackage(main); err != nil {
		return err
	}
	if t.bundles.Migrate {
		if err := Migrate(t.Blobs); err != nil {
			return err
		}
	}
	return requireValid(t.Blobs)
}

// addBundles adds each distinct blob once, and returns the model of every one.
func (t *template) addBundles(blobs []catalog.Blob) ([]*catalog.Bundle, error) {
	var bundles []*catalog.Bundle
	added := map[string]*catalog.Bundle{}
	for _, blob := range blobs {
		b, err := modelOf(blob)
		switch first := added[blob.Name]; {
		case err != nil:
			return nil, err
		case b.Package != blobs[0].Package:
			return nil, diag.Errorf(blob.Pos, "bundle %q belongs to package %q, but the first bundle belongs to %q",
				b.Name, b.Package, blobs[0].Package)
		case first == nil:
			added[b.Name], t.Blobs = b, append(t.Blobs, blob)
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

// modelOf reads the name, version and release of a bundle's blob.
func modelOf(blob catalog.Blob) (*catalog.Bundle, error) {
	c, err := catalog.New([]catalog.Blob{blob})
	if err != nil {
		return nil, err
	}
	if len(c.Packages) == 0 {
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
func (t *template) addTier(spec *semverSpec, tier tier, bundles []*catalog.Bundle) (*fbc.Channel, error) {
	release.Sort(bundles, func(b *catalog.Bundle) (release.Version, string) { return b.Version, b.Name })
	for i, b := range bundles[1:] {
		if below := bundles[i]; below.Name == b.Name {
			return nil, diag.Errorf(b.Pos, "%s lists bundle %q twice", tier.name, b.Name)
		} else if below.Version.Compare(b.Version) == 0 {
			return nil, diag.Errorf(b.Pos,
				"bundles %q and %q under %s both have version %s and cannot be ordered; give the newer one a spec.release",
				below.Name, b.Name, tier.name, b.Version)
		}
	}
	channels := map[string]*fbc.Channel{}
	var main *fbc.Channel
	for i, entry := range semverEntries(bundles) {
		for _, name := range spec.channelNames(tier.name, bundles[i].Version) {
			if channels[name] == nil {
				main = &fbc.Channel{Schema: fbc.SchemaChannel, Name: name, Package: bundles[i].Package}
				channels[name] = main
			}
			channels[name].Entries = append(channels[name].Entries, entry)
		}
	}
	for _, c := range channels {
		if err := t.add(c, c.Schema, c.Package, c.Name); err != nil {
			return nil, err
		}
	}
	return main, nil
}

// channelNames lists the channels of a version, the preferred one last.
func (s *semverSpec) channelNames(tier string, v release.Version) []string {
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
func (t *template) addPackage(main *fbc.Channel) error {
	pkg := fbc.Package{Schema: fbc.SchemaPackage, Name: main.Package, DefaultChannel: main.Name}
	last := main.Entries[len(main.Entries)-1].Name
	blob := bundleNamed(t.Blobs, last)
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
		t.describeFromReuse(&pkg, decoded)
	}
	return t.add(pkg, pkg.Schema, pkg.Name, pkg.Name)
}

// describeFromReuse is for a bundle that has only a summary of its CSV. That
// lacks the icon, which the reused catalog's package has.
func (t *template) describeFromReuse(pkg *fbc.Package, b *fbc.Bundle) {
	for _, blob := range t.bundles.Reuse {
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

func (t *template) add(value any, schema, pkg, name string) error {
	data, err := fbc.Marshal(value)
	t.Blobs = append(t.Blobs, catalog.Blob{Pos: t.locate(), Schema: schema, Package: pkg, Name: name, JSON: data})
	return err
}
