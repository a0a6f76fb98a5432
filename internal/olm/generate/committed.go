package generate

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/project"
)

// committed is what a target's directory holds now. It may have been damaged by hand or by a merge,
// so whatever can be read counts.
type committed struct {
	listing  *fbc.Listing
	files    []committedFile
	bundles  compose.Pool
	packages []catalog.Blob
	// edges holds the names that entries replace or skip, with their package.
	edges map[string]string
}

type committedFile struct {
	name  string // within the directory
	blobs []catalog.Blob
	// damage is the first reason why a part of the file is not among blobs.
	damage *diag.PosError
}

type scannedBlob struct {
	blob    catalog.Blob
	channel *fbc.Channel
	damage  *diag.PosError
}

func readCommitted(t project.Target) (*committed, error) {
	c := &committed{listing: &fbc.Listing{}, edges: map[string]string{}}
	if info, err := os.Stat(t.Directory); errors.Is(err, fs.ErrNotExist) {
		return c, nil
	} else if err == nil && !info.IsDir() {
		return nil, diag.Errorf(t.Pos, "%s is not a directory", t.Directory)
	}
	fsys := os.DirFS(t.Directory)
	var err error
	if c.listing, err = fbc.List(fsys); err != nil {
		return nil, diag.Errorf(t.Pos, "read %s: %w", t.Directory, err)
	}
	relocate := func(pos *diag.Pos) { pos.File = filepath.Join(t.Directory, pos.File) }
	if links := c.listing.Unreadable; len(links) > 0 {
		relocate(&links[0].Pos)
		return nil, links[0]
	}
	for _, scanned := range fbc.Scan(fsys, c.listing.Files, scanBlob) {
		file, damage := committedFile{name: scanned.Name}, scanned.Unreadable
		for _, s := range scanned.Values {
			if s.damage != nil {
				damage = append(damage, s.damage)
				continue
			}
			s.blob.Pos.File = filepath.Join(t.Directory, scanned.Name)
			file.blobs = append(file.blobs, s.blob)
			c.addEdges(s.channel)
		}
		if len(damage) > 0 {
			file.damage = damage[0]
			relocate(&file.damage.Pos)
		}
		c.files, c.packages = append(c.files, file), append(c.packages, ofSchema(file.blobs, fbc.SchemaPackage)...)
		c.bundles.Add(published(file.blobs, t.Images))
	}
	return c, nil
}

func scanBlob(b *fbc.Blob) scannedBlob {
	if i := slices.IndexFunc(b.Problems, fbc.Problem.Refused); i >= 0 {
		return scannedBlob{damage: &diag.PosError{Pos: b.Locate(b.Problems[i].Path...), Err: errors.New(b.Problems[i].Message)}}
	}
	data, err := b.Canonical()
	if err != nil {
		return scannedBlob{damage: &diag.PosError{Pos: b.Locate(), Err: err}}
	}
	blob := catalog.Blob{Pos: b.Locate(), Schema: b.Schema, Package: b.PackageName, Name: b.Name, JSON: data}
	if b.Bundle != nil && (b.Name == "" || b.PackageName == "" || len(b.Bundle.Properties) == 0) {
		return scannedBlob{damage: &diag.PosError{Pos: blob.Pos, Err: errors.New("the bundle is incomplete")}}
	}
	return scannedBlob{blob: blob, channel: b.Channel}
}

func (c *committed) addEdges(channel *fbc.Channel) {
	if channel == nil {
		return
	}
	for _, e := range channel.Entries {
		for _, name := range slices.Concat([]string{e.Replaces}, e.Skips) {
			c.edges[name] = channel.Package
		}
	}
}

// isGenerated reports whether a file is generate's to replace or remove: one with the
// name that a layout gives, or with the channels or bundles of one of the packages.
func (f committedFile) isGenerated(packages map[string]bool) bool {
	for _, pattern := range []string{"catalog", "package", "channels/channel-*", "bundles/bundle-*"} {
		for _, format := range []catalog.Format{catalog.YAML, catalog.JSON} {
			if matches, _ := path.Match(pattern+"."+string(format), f.name); matches {
				return true
			}
		}
	}
	return slices.ContainsFunc(f.blobs, func(b catalog.Blob) bool {
		return packages[b.Package] &&
			(b.Schema == fbc.SchemaPackage || b.Schema == fbc.SchemaChannel || b.Schema == fbc.SchemaBundle)
	})
}
