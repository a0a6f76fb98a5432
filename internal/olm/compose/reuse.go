package compose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/fbc"
)

// rendered is a bundle of a catalog that is reused.
type rendered struct {
	blob     catalog.Blob
	image    string
	migrated bool
}

// reusable holds rendered bundles by [contentKey], in order of preference.
type reusable map[string][]rendered

func newReusable(blobs []catalog.Blob) reusable {
	r := reusable{}
	for _, blob := range blobs {
		if blob.Schema != fbc.SchemaBundle {
			continue
		}
		// The values of properties are nearly all of a bundle, and are not copied.
		var b struct {
			Image      string `json:"image"`
			Properties []struct {
				Type string `json:"type"`
			} `json:"properties"`
		}
		if json.Unmarshal(blob.JSON, &b, fbc.Loose) != nil || b.Image == "" {
			continue
		}
		found := rendered{blob: blob, image: b.Image}
		found.blob.Locate = nil
		for _, p := range b.Properties {
			found.migrated = found.migrated || p.Type == fbc.TypeCSVMetadata
		}
		r[contentKey(b.Image)] = append(r[contentKey(b.Image)], found)
	}
	return r
}

// contentKey is the same for two images that are known to have the same content.
func contentKey(image string) string {
	if _, digest, pinned := strings.Cut(image, "@"); pinned {
		return "@" + digest
	}
	return image
}

// sameContent reports whether two references are equal, or have the same digest.
func sameContent(a, b string) bool { return contentKey(a) == contentKey(b) }

// find prefers the image itself to a copy elsewhere. A summary cannot be turned back into manifests.
func (r reusable) find(image string, form Form) (best rendered, ok bool) {
	for _, c := range r[contentKey(image)] {
		switch {
		case c.migrated && form == Objects:
		case c.image == image:
			return c, true
		case !ok:
			best, ok = c, true
		}
	}
	return best, ok
}

// as returns the bundle as rendering it from image gives it.
func (r rendered) as(image string, keepHost bool) (fetched, error) {
	if r.image == image {
		return fetched{blob: r.blob}, nil
	}
	if keepHost && withoutHost(r.image) == withoutHost(image) {
		note := fmt.Sprintf("%q keeps the image %s of the reused catalog", r.blob.Name, r.image)
		return fetched{blob: r.blob, notes: []string{note}}, nil
	}
	blob, err := WithImage(r.blob, image)
	return fetched{blob: blob}, err
}

func withoutHost(image string) string {
	_, rest, _ := strings.Cut(image, "/")
	return rest
}

// WithImage returns a bundle as it is rendered when its content is published as image.
func WithImage(blob catalog.Blob, image string) (catalog.Blob, error) {
	b := bundleOf(blob)
	isOwn := func(r fbc.RelatedImage) bool { return r.Image == b.Image }
	if slices.ContainsFunc(b.RelatedImages, isOwn) {
		// An item with a name comes from the ClusterServiceVersion, which does not change.
		b.RelatedImages = slices.DeleteFunc(b.RelatedImages, func(r fbc.RelatedImage) bool { return isOwn(r) && r.Name == "" })
		if !slices.ContainsFunc(b.RelatedImages, func(r fbc.RelatedImage) bool { return r.Image == image }) {
			b.RelatedImages = append(b.RelatedImages, fbc.RelatedImage{Image: image})
		}
	}
	b.Image = image
	b.Arrange()
	var err error
	blob.JSON, err = fbc.Marshal(b)
	return blob, err
}
