package gate

import (
	"fmt"
	"sync"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/bundle"
	"github.com/purser/purser/internal/olm/bundle/check"
	"github.com/purser/purser/internal/olm/edge"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/manifest"
)

// EmbeddedRules returns the rules of [Embedded].
func EmbeddedRules() []diag.Rule {
	return []diag.Rule{check.As(diag.Warning, invalidCRD), check.As(diag.Warning, invalidObject)}
}

// Embedded warns of what the API server refuses among the manifests that a catalog embeds. Validating the catalog
// has checked their kinds and each CSV; the rest takes too long to be done every time.
func Embedded(c edge.Catalog) []diag.Finding {
	var mu sync.Mutex
	var found []diag.Finding
	c.EachBlob(func(blob *fbc.Blob) {
		ofBlob := checkEmbedded(blob)
		mu.Lock()
		defer mu.Unlock()
		found = append(found, ofBlob...)
	})
	diag.Sort(found)
	return found
}

func checkEmbedded(blob *fbc.Blob) []diag.Finding {
	if blob.Bundle == nil {
		return nil
	}
	b, _ := bundle.Embedded(blob.Bundle) // validating the catalog reports what cannot be read
	if b == nil {
		return nil
	}
	var found []diag.Finding
	for _, m := range b.Manifests {
		if check.Kind(m.ID.Kind) != nil {
			continue
		}
		g := gate{Bundle: b}
		g.checkObject(m)
		for _, f := range g.found {
			found = append(found, inBlob(blob, m, f))
		}
	}
	return found
}

func inBlob(blob *fbc.Blob, m *manifest.Manifest, f diag.Finding) diag.Finding {
	f.Severity, f.Pos = diag.Warning, blob.Locate()
	f.Object = blob.PackageName + "/" + f.Object + " in " + m.ID.Kind + " " + m.ID.Name
	f.Message = fmt.Sprintf("bundle %q: %s", blob.Name, f.Message)
	return f
}
