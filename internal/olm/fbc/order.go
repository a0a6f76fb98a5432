package fbc

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"strings"
)

// Key is what decides the place of a blob in a rendered catalog.
type Key struct{ Schema, Package, Name string }

// Compare orders blobs as "opm render" does. Those that it calls equal keep the order in which they were read.
func (k Key) Compare(other Key) int {
	if k.Package == "" || other.Package == "" {
		return cmp.Compare(min(len(other.Package), 1), min(len(k.Package), 1))
	}
	rank, within := k.rank()
	otherRank, otherWithin := other.rank()
	return cmp.Or(cmp.Compare(k.Package, other.Package), cmp.Compare(rank, otherRank), cmp.Compare(within, otherWithin))
}

// rank gives a blob's section within its package, and its key within that.
func (k Key) rank() (int, string) {
	switch k.Schema {
	case SchemaPackage:
		return 0, ""
	case SchemaChannel:
		return 1, k.Name
	case SchemaBundle:
		return 2, k.Name
	case SchemaDeprecations:
		return 4, ""
	}
	return 3, k.Schema
}

// File returns the slash-separated path at which "opm migrate" puts the blob.
func (k Key) File(extension string) (string, error) {
	if k.Package == "." || !filepath.IsLocal(cmp.Or(k.Package, ".")) || strings.ContainsAny(k.Package, `/\`) {
		return "", fmt.Errorf("package %q cannot be the name of a directory", k.Package)
	}
	return path.Join(k.Package, "catalog."+extension), nil
}
