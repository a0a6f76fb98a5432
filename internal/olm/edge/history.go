package edge

import (
	"context"
	"slices"

	"github.com/purser/purser/internal/olm/fbc"
)

// storedKey asks whether a cluster that has a bundle can have a version in a CRD's status.storedVersions.
type storedKey struct{ bundle, crd, version string }

// storedBy returns the name of a bundle that stores the version, and from which a cluster can have come to
// key.bundle with the version still in the CRD. It returns "" if there is none.
func (w *walk) storedBy(ctx context.Context, key storedKey) string {
	if name, seen := w.stored[key]; seen || w.model(key.bundle) == nil {
		return name
	}
	w.stored[key] = "" // so that a loop ends
	if w.known[key.bundle] == nil {
		w.load(ctx, key.bundle)
	}
	switch c := w.known[key.bundle].crds[key.crd]; {
	case c == nil || len(c.versions) == 0: // OLMv0 leaves the CRD as it was
	case c.storage == key.version:
		w.stored[key] = key.bundle
		return key.bundle
	case !slices.Contains(c.versions, key.version): // no cluster that had stored the version got here
		return ""
	}
	for _, earlier := range w.earlier[key.bundle] {
		if name := w.storedBy(ctx, storedKey{earlier, key.crd, key.version}); name != "" {
			w.stored[key] = name
			break
		}
	}
	return w.stored[key]
}

// everStored returns the versions of each CRD that the package's bundles show without being pulled. They matter
// when a CRD comes back after a bundle that did not ship it.
func (w *walk) everStored() map[string][]string {
	plurals, versions := map[[2]string]string{}, map[string][]string{}
	for _, b := range w.known {
		for _, c := range b.crds {
			plurals[c.groupKind()] = c.name
		}
	}
	for _, blob := range w.blobs {
		for _, p := range blob.Properties {
			if p.Type != fbc.TypeGVK {
				continue
			}
			gvk, _ := fbc.DecodeAs[fbc.GVK](p.Value)
			if name := plurals[[2]string{gvk.Group, gvk.Kind}]; name != "" && !slices.Contains(versions[name], gvk.Version) {
				versions[name] = append(versions[name], gvk.Version)
			}
		}
	}
	return versions
}
