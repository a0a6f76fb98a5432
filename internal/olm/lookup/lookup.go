// Package lookup finds and names the parts of a catalog's model, for the packages that work on one.
// A name that is not found gives an error that suggests the nearest.
package lookup

import (
	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/text/suggest"
)

// Package returns the package of that name.
func Package(c *catalog.Catalog, name string) (*catalog.Package, error) {
	if pkg := c.Package(name); pkg != nil {
		return pkg, nil
	}
	return nil, suggest.Unknown("package", name, PackageNames(c))
}

// Channels returns the named channels, or all if none is named.
func Channels(pkg *catalog.Package, names []string) ([]*catalog.Channel, error) {
	if len(names) == 0 {
		return pkg.Channels, nil
	}
	channels := make([]*catalog.Channel, len(names))
	for i, name := range names {
		channels[i] = pkg.Channel(name)
		if channels[i] == nil {
			return nil, suggest.Unknown("channel", name, ChannelNames(pkg))
		}
	}
	return channels, nil
}

// Entry returns the entry of b in the channel, or nil if it has none.
func Entry(c *catalog.Channel, b *catalog.Bundle) *catalog.Entry {
	for _, e := range c.Entries {
		if e.Bundle == b {
			return e
		}
	}
	return nil
}

// ChannelsWith returns the names of the channels that list b, in the package's order.
func ChannelsWith(pkg *catalog.Package, b *catalog.Bundle) []string {
	var names []string
	for _, c := range pkg.Channels {
		if Entry(c, b) != nil {
			names = append(names, c.Name)
		}
	}
	return names
}

// PackageNames returns the names of a catalog's packages, in its order.
func PackageNames(c *catalog.Catalog) []string {
	return namesOf(c.Packages, func(pkg *catalog.Package) string { return pkg.Name })
}

// ChannelNames returns the names of a package's channels, in its order.
func ChannelNames(pkg *catalog.Package) []string {
	return namesOf(pkg.Channels, func(c *catalog.Channel) string { return c.Name })
}

// BundleNames returns the name of each bundle.
func BundleNames(bundles []*catalog.Bundle) []string {
	return namesOf(bundles, func(b *catalog.Bundle) string { return b.Name })
}

func namesOf[T any](items []T, name func(T) string) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return names
}
