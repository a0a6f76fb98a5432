package oci

import (
	"path"
	"slices"
	"strings"
)

// Kind is a type of content that an image can hold.
type Kind string

// The kinds of content.
const (
	Payload Kind = "release payload"
	Catalog Kind = "catalog"
	Bundle  Kind = "bundle"
)

var allKinds = []Kind{Payload, Catalog, Bundle}

// The labels by which an image tells its kind.
const (
	ReleaseLabel = "io.openshift.release"
	ConfigsLabel = "operators.operatorframework.io.index.configs.v1"
	PackageLabel = "operators.operatorframework.io.bundle.package.v1"

	databaseLabel = "operators.operatorframework.io.index.database.v1"
)

// layout says where in an image its content is. Paths have no leading slash.
type layout struct {
	kind Kind
	root string   // becomes the root of Image.FS
	dirs []string // are unpacked
}

// layoutOf picks one of the accepted kinds. Only a catalog cannot do without its label, so an image with no label at
// all is taken for the first other kind that is accepted.
func layoutOf(labels map[string]string, accepted []Kind) (layout, error) {
	candidates := labelledKinds(labels)
	if len(candidates) == 0 {
		candidates = slices.DeleteFunc(slices.Clone(accepted), func(k Kind) bool { return k == Catalog })
	}
	i := slices.IndexFunc(candidates, func(k Kind) bool { return slices.Contains(accepted, k) })
	switch {
	case labels[databaseLabel] != "" && labels[ConfigsLabel] == "":
		return layout{}, contentErrorf("the image is a SQLite index; turn it into a file-based catalog with `opm migrate`")
	case len(candidates) == 0:
		return layout{}, contentErrorf("the image is not a catalog: it lacks the label %s", ConfigsLabel)
	case i < 0:
		return layout{}, contentErrorf("the image holds a %s, not a %s", candidates[0], accepted[0])
	}
	switch kind := candidates[i]; kind {
	case Catalog:
		dir := rooted(labels[ConfigsLabel])
		return layout{kind, dir, []string{dir}}, nil
	case Bundle:
		return layout{kind, ".", []string{"manifests", "metadata"}}, nil
	default:
		return layout{kind, ".", []string{"manifests", "release-manifests"}}, nil
	}
}

func labelledKinds(labels map[string]string) []Kind {
	var kinds []Kind
	if labels[ConfigsLabel] != "" {
		kinds = append(kinds, Catalog)
	}
	if labels[PackageLabel] != "" {
		kinds = append(kinds, Bundle)
	}
	if labels[ReleaseLabel] != "" {
		kinds = append(kinds, Payload)
	}
	return kinds
}

// smallLayer is the compressed size up to which reading a layer costs less than the risk of guessing what it holds.
const smallLayer = 1 << 20

// payloadLandmarks come from each step by which a release image gets its manifests: the release layer, the CVO's
// install files, and its vendored CRDs.
var payloadLandmarks = []string{
	"release-manifests/release-metadata",
	"release-manifests/image-references",
	"manifests/*cluster-version-operator*_namespace.yaml",
	"manifests/*cluster-version-operator*_deployment.yaml",
	"manifests/*cluster-version-operator*_clusterversion[s.]*",
}

// needs reports whether the next layer down, of the given size, can add to what the layers above it hold in dirs.
//
// Any layer may add to any directory, and nothing in a manifest says which do, so the answer is yes unless whiteouts
// hide it all. The exception is the operating system beneath the CVO, which is most of a release image.
func (l layout) needs(above []*layer, dirs []string, size int64) bool {
	has := func(match func(entry) bool) bool {
		return slices.ContainsFunc(above, func(l *layer) bool { return slices.ContainsFunc(l.Entries, match) })
	}
	open := func(dir string) bool {
		return !has(func(e entry) bool { return (e.Type == whiteout || e.Type == opaque) && within(dir, e.Path) })
	}
	if !slices.ContainsFunc(dirs, open) {
		return false
	}
	if l.kind != Payload || size <= smallLayer || len(dirs) > len(l.dirs) {
		return true
	}
	return slices.ContainsFunc(payloadLandmarks, func(pattern string) bool {
		return !has(func(e entry) bool {
			matched, _ := path.Match(pattern, e.Path)
			return matched && e.Type != whiteout
		})
	})
}

// rooted cleans a path of the image, where ".." at the root stays at the root.
func rooted(name string) string {
	return path.Join(".", path.Clean("/"+name))
}

// within reports whether name is dir or is under it.
func within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return dir == "." || ok && (rest == "" || rest[0] == '/')
}

func withinAny(name string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(name, dir) })
}
