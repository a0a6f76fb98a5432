package fbc

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// Loose makes a decoder read as encoding/json does, and so as opm does.
var Loose = json.JoinOptions(lenient, json.MatchCaseInsensitiveNames(true), jsonv1.MatchCaseSensitiveDelimiter(true),
	jsonv1.ParseBytesWithLooseRFC4648(true))

// Arrange puts the bundle in the order that opm renders: manifests and CSV
// metadata after the other properties, and related images by image.
func (b *Bundle) Arrange() {
	bulk := func(p Property) int {
		if p.Type == TypeObject || p.Type == TypeCSVMetadata {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(b.Properties, func(x, y Property) int { return bulk(x) - bulk(y) })
	// Not a stable sort, since opm's is not: an image often appears twice under
	// two names, and the same algorithm leaves the two in the same order.
	slices.SortFunc(b.RelatedImages, func(x, y RelatedImage) int { return strings.Compare(x.Image, y.Image) })
}

// Has reports whether the bundle has a property of that type.
func (b *Bundle) Has(propertyType string) bool {
	return slices.ContainsFunc(b.Properties, func(p Property) bool { return p.Type == propertyType })
}

// CSV returns the first embedded ClusterServiceVersion, or nil if there is none.
func (b *Bundle) CSV() (*CSV, error) {
	for _, p := range b.Properties {
		if p.Type != TypeObject {
			continue
		}
		var object Object
		if err := json.Unmarshal(p.Value, &object, Loose); err != nil {
			return nil, fmt.Errorf("read an embedded manifest: %w", err)
		}
		data, err := ManifestJSON(object.Data)
		var head struct {
			Kind string `json:"kind"`
		}
		if err != nil || !bytes.Contains(data, []byte(KindCSV)) || json.Unmarshal(data, &head, lenient) != nil || head.Kind != KindCSV {
			continue
		}
		csv := new(CSV)
		if err := json.Unmarshal(data, csv, Loose); err != nil {
			return nil, fmt.Errorf("read the embedded %s: %w", KindCSV, err)
		}
		return csv, nil
	}
	return nil, nil
}

// Migrate replaces the embedded manifests by a summary of the CSV, which is what
// catalogs hold from OpenShift 4.17 on. It leaves alone a bundle that has no
// image to get the manifests from, no embedded CSV, or a summary already.
func (b *Bundle) Migrate() error {
	if b.Image == "" || b.Has(TypeCSVMetadata) {
		return nil
	}
	csv, err := b.CSV()
	if csv == nil {
		return err
	}
	summary, err := NewProperty(TypeCSVMetadata, csv.Summary())
	if err != nil {
		return err
	}
	b.Properties = append(slices.DeleteFunc(b.Properties, func(p Property) bool { return p.Type == TypeObject }), summary)
	return nil
}
