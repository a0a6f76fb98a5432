package bundle

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/manifest"
)

// Blob returns the olm.bundle that "opm render" produces for the bundle when it
// is published as image, which may be empty. [Bundle.LeftOut] says what it omits.
func (b *Bundle) Blob(image string) (catalog.Blob, error) {
	blob := fbc.Bundle{Schema: fbc.SchemaBundle, Name: b.Name, Package: b.Package, Image: image}
	var propertiesErr, imagesErr error
	blob.Properties, propertiesErr = b.catalogProperties()
	blob.RelatedImages, imagesErr = b.relatedImages(image)
	if err := errors.Join(propertiesErr, imagesErr); err != nil {
		return catalog.Blob{}, err
	}
	blob.Arrange()
	data, err := fbc.Marshal(blob)
	return catalog.Blob{Pos: b.CSV.Pos, Schema: blob.Schema, Package: b.Package, Name: b.Name, JSON: data}, err
}

// Embeds reports whether opm puts m in a catalog, which is also whether OLMv0 reads it.
func (b *Bundle) Embeds(m *manifest.Manifest) bool {
	return m == b.CSV || !b.later[m] && m.ID.Kind != fbc.KindCSV
}

// LeftOut lists what is in the manifests directory and not in [Bundle.Blob].
func (b *Bundle) LeftOut() []*diag.PosError {
	leftOut := slices.Clone(b.Unreadable)
	add := func(pos diag.Pos, why string) {
		leftOut = append(leftOut, &diag.PosError{Pos: pos, Err: errors.New(why)})
	}
	for _, m := range b.Manifests {
		switch {
		case b.Embeds(m):
		case m.ID.Kind == fbc.KindCSV:
			add(m.Pos, "opm ignores a second "+fbc.KindCSV+"; the first is at "+b.CSV.Pos.String())
		default:
			add(m.Pos, "opm reads only the first document of a file, so it ignores "+m.ID.String())
		}
	}
	for _, dir := range b.Subdirs {
		add(diag.Pos{File: dir}, "opm ignores subdirectories of manifests")
	}
	return leftOut
}

// objectJSON gives a manifest the exact bytes that opm embeds.
func objectJSON(m *manifest.Manifest) ([]byte, error) {
	var object map[string]any
	if err := kubejson.Unmarshal(m.JSON(), &object); err != nil {
		return nil, &diag.PosError{Pos: m.Pos, Err: err}
	}
	return json.Marshal(object)
}

func (b *Bundle) relatedImages(image string) ([]fbc.RelatedImage, error) {
	type container struct {
		Image string `json:"image"`
	}
	var csv struct {
		Spec struct {
			RelatedImages []fbc.RelatedImage `json:"relatedImages"`
			Install       struct {
				Strategy string `json:"strategy"`
				Spec     struct {
					Deployments []struct {
						Spec struct {
							Template struct {
								Spec struct {
									Containers     []container `json:"containers"`
									InitContainers []container `json:"initContainers"`
								} `json:"spec"`
							} `json:"template"`
						} `json:"spec"`
					} `json:"deployments"`
				} `json:"spec"`
			} `json:"install"`
		} `json:"spec"`
	}
	if err := decode(b.CSV, &csv); err != nil {
		return nil, err
	}
	unlisted := map[string]bool{image: true}
	if install := csv.Spec.Install; install.Strategy == "deployment" {
		for _, d := range install.Spec.Deployments {
			for _, c := range slices.Concat(d.Spec.Template.Spec.Containers, d.Spec.Template.Spec.InitContainers) {
				unlisted[c.Image] = true
			}
		}
	}
	related := csv.Spec.RelatedImages
	for _, listed := range related {
		delete(unlisted, listed.Image)
	}
	if unlisted[image] && image != "" {
		related = append(related, fbc.RelatedImage{Image: image})
	}
	delete(unlisted, image)
	for _, other := range slices.Sorted(maps.Keys(unlisted)) {
		related = append(related, fbc.RelatedImage{Image: other})
	}
	return related, nil
}

func sortProperties(properties []fbc.Property) {
	slices.SortFunc(properties, func(a, b fbc.Property) int {
		return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(string(a.Value), string(b.Value)))
	})
}
