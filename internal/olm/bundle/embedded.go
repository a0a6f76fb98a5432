package bundle

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/manifest"
)

// Embedded returns the bundle that the manifests embedded in a catalog's blob make up, or nil if no CSV is among
// them. It has no metadata directory, and its locations mean nothing.
func Embedded(blob *fbc.Bundle) (*Bundle, error) {
	b := &Bundle{Package: blob.Package}
	for _, p := range blob.Properties {
		if p.Type != fbc.TypeObject {
			continue
		}
		var object fbc.Object
		if err := json.Unmarshal(p.Value, &object, fbc.Loose); err != nil {
			return nil, fmt.Errorf("read an embedded manifest: %w", err)
		}
		file, err := manifest.Read(blob.Name, bytes.NewReader(object.Data))
		if problems := LocatedErrors(blob.Name, err); len(problems) > 0 {
			return nil, fmt.Errorf("read an embedded manifest: %w", problems[0].Err)
		}
		for _, m := range file.Manifests {
			b.Manifests = append(b.Manifests, m)
			if b.CSV == nil && m.ID.Kind == fbc.KindCSV {
				b.CSV = m
			}
		}
	}
	if b.CSV == nil {
		return nil, nil
	}
	if err := b.readIdentity(); err != nil {
		return nil, fmt.Errorf("read the embedded %s: %w", fbc.KindCSV, errors.Unwrap(err))
	}
	return b, nil
}
