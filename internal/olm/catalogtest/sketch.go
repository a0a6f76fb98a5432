package catalogtest

import (
	"slices"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/fbc"
)

// Sketch returns the catalog that has the given channels, each written as in
//
//	stable: 1.0.0 deprecated; 1.1.0+1 replaces=1.0.0 skips=1.1.0,0.9.0 range=<1.1.0
//
// "+1" is a release field. "+0.1.p", with that ending, is freshmaker's build metadata.
func Sketch(channels ...string) *Catalog {
	c := &Catalog{}
	for _, text := range channels {
		name, entries, _ := strings.Cut(text, ":")
		channel := Channel(name)
		for entry := range strings.SplitSeq(entries, ";") {
			channel.Entries = append(channel.Entries, c.sketchEntry(strings.Fields(entry)))
		}
		c.Channels = append(c.Channels, channel)
	}
	return c
}

// Sketched returns the blob of the bundle that a word of a [Sketch] stands for.
func Sketched(word string) fbc.Bundle {
	if strings.HasSuffix(word, ".p") {
		b := Bundle(word, "")
		b.Name = strings.Replace(b.Name, "+", "-", 1)
		b.Image = Image(b.Name)
		return b
	}
	version, release, _ := strings.Cut(word, "+")
	return Bundle(version, release)
}

func (c *Catalog) sketchEntry(words []string) fbc.Entry {
	b := Sketched(words[0])
	if !slices.ContainsFunc(c.Bundles, func(other fbc.Bundle) bool { return other.Name == b.Name }) {
		c.Bundles = append(c.Bundles, b)
	}
	e := fbc.Entry{Name: b.Name}
	for _, word := range words[1:] {
		switch key, value, _ := strings.Cut(word, "="); key {
		case "replaces":
			e.Replaces = Sketched(value).Name
		case "skips":
			for skipped := range strings.SplitSeq(value, ",") {
				e.Skips = append(e.Skips, Sketched(skipped).Name)
			}
		case "range":
			e.SkipRange = value
		case "deprecated":
			c.Deprecations = append(c.Deprecations, fbc.Deprecation{Reference: fbc.Reference{Schema: fbc.SchemaBundle, Name: b.Name}, Message: b.Name + " is old"})
		case "olm.deprecated":
			c.AddProperty(words[0], fbc.TypeDeprecated, "{}")
		default:
			panic("unknown word in a sketch: " + word)
		}
	}
	return e
}

// AddProperty gives a property, with a value in JSON, to the bundle that a word of a [Sketch] stands for.
func (c *Catalog) AddProperty(word, propertyType, value string) {
	b := &c.Bundles[slices.IndexFunc(c.Bundles, func(b fbc.Bundle) bool { return b.Name == Sketched(word).Name })]
	b.Properties = append(b.Properties, fbc.Property{Type: propertyType, Value: []byte(value)})
}

// Model returns the catalog as loaded.
func (c *Catalog) Model() *catalog.Catalog { return must(catalog.Load(c.FS("json"))) }
