package catalogtest

import (
	"bytes"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/purser/purser/internal/olm/fbc"
)

// Market returns a catalog of several packages. Each argument is one channel, and a package's first is its default:
//
//	anvil/stable: 1.0.0 max=4.20; 1.1.0+2 api=Forge needs=bellows@<2.0.0 needs-api=Fuel; 2.0.0 replaces= range=<2.0.0
//
// An entry replaces the one before it, unless it says otherwise. It may also have skips=VERSION, label=NAME,
// needs-label=NAME, and TYPE:=JSON for any other property. A bundle has the properties of its first mention.
func Market(channels ...string) fstest.MapFS {
	var text bytes.Buffer
	write := func(blob any) { text.Write(append(must(fbc.Marshal(blob)), '\n')) }
	var written []string
	once := func(name string, blob any) {
		if !slices.Contains(written, name) {
			written = append(written, name)
			write(blob)
		}
	}
	for _, sketch := range channels {
		head, entries, _ := strings.Cut(sketch, ":")
		pkg, name, _ := strings.Cut(head, "/")
		once(pkg, fbc.Package{Schema: fbc.SchemaPackage, Name: pkg, DefaultChannel: name})
		channel, previous := fbc.Channel{Schema: fbc.SchemaChannel, Package: pkg, Name: name}, ""
		for entry := range strings.SplitSeq(entries, ";") {
			e, b := MarketEntry(pkg, entry, previous)
			once(b.Name, b)
			channel.Entries, previous = append(channel.Entries, e), e.Name
		}
		write(channel)
	}
	return fstest.MapFS{"catalog.json": {Data: text.Bytes()}}
}

// MarketEntry reads one entry of a [Market].
func MarketEntry(pkg, sketch, previous string) (fbc.Entry, fbc.Bundle) {
	nameOf := func(word string) string {
		if word == "" {
			return ""
		}
		version, release, _ := strings.Cut(word, "+")
		return pkg + strings.TrimPrefix(Name(version, release), Package)
	}
	words := strings.Fields(sketch)
	e := fbc.Entry{Name: nameOf(words[0]), Replaces: previous}
	b := fbc.Bundle{Schema: fbc.SchemaBundle, Name: e.Name, Package: pkg, Image: Image(e.Name)}
	add := func(propertyType string, value any) {
		b.Properties = append(b.Properties, must(fbc.NewProperty(propertyType, value)))
	}
	identity := fbc.Identity{PackageName: pkg, Version: words[0]}
	if version, release, ok := strings.Cut(words[0], "+"); ok {
		identity.Version, identity.Release = version, &release
	}
	add(fbc.TypePackage, identity)
	for _, word := range words[1:] {
		key, value, _ := strings.Cut(word, "=")
		api := fbc.GVK{Group: "example.com", Version: "v1", Kind: value}
		switch key {
		case "replaces":
			e.Replaces = nameOf(value)
		case "skips":
			e.Skips = append(e.Skips, nameOf(value))
		case "range":
			e.SkipRange = value
		case "max":
			add("olm.maxOpenShiftVersion", value)
		case "api":
			add(fbc.TypeGVK, api)
		case "needs-api":
			add(fbc.TypeGVKRequired, api)
		case "label":
			add(fbc.TypeLabel, map[string]string{"label": value})
		case "needs-label":
			add(fbc.TypeLabelRequired, map[string]string{"label": value})
		case "needs":
			name, versions, _ := strings.Cut(value, "@")
			add(fbc.TypePackageRequired, fbc.PackageRequired{PackageName: name, VersionRange: versions})
		default:
			propertyType, ok := strings.CutSuffix(key, ":")
			if !ok {
				panic("unknown word in a market: " + word)
			}
			add(propertyType, jsontext.Value(value))
		}
	}
	return e, b
}
