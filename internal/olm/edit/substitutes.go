package edit

import (
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/fbc"
)

var substitutionsPath = []string{"substitutions"}

// substitutionOf returns the index of the substitution that makes the named bundle, or -1.
func (f *templateFile) substitutionOf(name string) int {
	return slices.IndexFunc(f.Template.Substitutions, func(s compose.Substitution) bool {
		b := f.ByImage[s.Image]
		return b.Package == f.pkg && b.Name == name
	})
}

// substitutionFor returns the index of the substitution that supersedes the named bundle, or -1.
func (f *templateFile) substitutionFor(base string) int {
	return slices.IndexFunc(f.Template.Substitutions, func(s compose.Substitution) bool {
		return f.ByImage[s.Image].Package == f.pkg && s.Base == base
	})
}

// originalOf follows substitutions back to a bundle of the entries. A template that renders has no cycle.
func (f *templateFile) originalOf(name string) string {
	for i := f.substitutionOf(name); i >= 0; i = f.substitutionOf(name) {
		name = f.Template.Substitutions[i].Base
	}
	return name
}

// channelsWith returns the sorted names of the channels that list a bundle.
func channelsWith(blobs []catalog.Blob, pkg, name string) []string {
	var channels []string
	for _, b := range blobs {
		if b.Schema != fbc.SchemaChannel || b.Package != pkg {
			continue
		}
		c, _ := fbc.DecodeAs[fbc.Channel](b.JSON)
		if slices.ContainsFunc(c.Entries, func(e fbc.Entry) bool { return e.Name == name }) {
			channels = append(channels, b.Name)
		}
	}
	slices.Sort(channels)
	return channels
}

func hasBundle(blobs []catalog.Blob, pkg, name string) bool {
	return slices.ContainsFunc(blobs, func(b catalog.Blob) bool { return identify(b) == identity{fbc.SchemaBundle, pkg, name} })
}
