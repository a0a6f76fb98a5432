package edit

import (
	"path"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/fbc"
)

// identity tells the blobs of a valid catalog apart, except for custom ones.
type identity struct{ schema, pkg, name string }

func identify(b catalog.Blob) identity { return identity{b.Schema, b.Package, b.Name} }

// fileBeside names a file for blob after that of sibling, which is alone in its file:
// "bundle-v1.1.0.yaml" beside "bundle-v1.0.0.yaml". It returns "" if the name would not be a file's.
func fileBeside(sibling, blob catalog.Blob) string {
	dir, file := path.Split(sibling.Pos.File)
	ext := path.Ext(file)
	stem, name := strings.TrimSuffix(file, ext), blob.Name
	if prefix, ok := strings.CutSuffix(stem, sibling.Name); ok {
		name = prefix + blob.Name
	} else if blob.Schema == fbc.SchemaBundle && sibling.Schema == fbc.SchemaBundle {
		if prefix, ok := strings.CutSuffix(stem, versionOf(sibling)); ok && prefix != "" && versionOf(blob) != "" {
			name = prefix + versionOf(blob)
		}
	}
	if name == "" || strings.ContainsAny(name, `/\`) {
		return ""
	}
	return dir + name + ext
}

func versionOf(blob catalog.Blob) string {
	b, err := compose.ModelOf(blob)
	if err != nil {
		return ""
	}
	return b.Version.String()
}
