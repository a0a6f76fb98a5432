package listing

import (
	"io"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/report"
)

// packageManifest is the part of the package server's view that a catalog's graph decides.
type packageManifest struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Status struct {
		PackageName    string           `json:"packageName"`
		DefaultChannel string           `json:"defaultChannel"`
		Deprecation    deprecation      `json:"deprecation,omitzero"`
		Channels       []packageChannel `json:"channels"`
	} `json:"status"`
}

type packageChannel struct {
	Name        string         `json:"name"`
	CurrentCSV  string         `json:"currentCSV"`
	Deprecation deprecation    `json:"deprecation,omitzero"`
	Entries     []packageEntry `json:"entries"`
}

type packageEntry struct {
	Name        string      `json:"name"`
	Version     string      `json:"version,omitempty"`
	Release     string      `json:"release,omitempty"`
	Deprecation deprecation `json:"deprecation,omitzero"`
}

type deprecation struct {
	Message string `json:"message"`
}

// WritePackageManifests prints as kubectl would: one object if the package was named, and otherwise a List.
func WritePackageManifests(w io.Writer, packages []*catalog.Package, named, headsOnly bool) error {
	items := make([]packageManifest, len(packages))
	for i, pkg := range packages {
		m := &items[i]
		m.APIVersion, m.Kind, m.Metadata.Name = "packages.operators.coreos.com/v1", "PackageManifest", pkg.Name
		m.Status.PackageName, m.Status.DefaultChannel = pkg.Name, pkg.DefaultChannel
		m.Status.Deprecation = deprecation{pkg.Deprecation}
		for _, c := range pkg.Channels {
			m.Status.Channels = append(m.Status.Channels, newPackageChannel(c, headsOnly))
		}
	}
	if named {
		return report.JSON(w, items[0])
	}
	return report.JSON(w, struct {
		APIVersion string            `json:"apiVersion"`
		Kind       string            `json:"kind"`
		Items      []packageManifest `json:"items"`
	}{"v1", "List", items})
}

func newPackageChannel(c *catalog.Channel, headsOnly bool) packageChannel {
	channel := packageChannel{Name: c.Name, Deprecation: deprecation{c.Deprecation}, Entries: []packageEntry{}}
	if head := c.Graph().Head(); head != nil {
		channel.CurrentCSV = head.Name
	}
	for _, e := range c.NewestFirst() {
		entry := packageEntry{Name: e.Name}
		if b := e.Bundle; b != nil && b.Err == nil {
			entry.Version, entry.Release = b.Version.Semver.String(), b.Version.Release.String()
			entry.Deprecation = deprecation{b.Deprecation}
		}
		if !headsOnly || e.Name == channel.CurrentCSV {
			channel.Entries = append(channel.Entries, entry)
		}
	}
	return channel
}
