// Package explain says why a cluster gets the manifests that match a pattern, or what would include them.
package explain

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/text/suggest"
	"github.com/purser/purser/payload"
)

// Explanation is the decision on one manifest.
type Explanation struct {
	Manifest *payload.Manifest `json:"-"`
	Included bool              `json:"included"`
	Verdicts []payload.Verdict `json:"verdicts"`
	// Change is set if the manifest is excluded and some cluster would get it.
	Change *configspace.Change `json:"change,omitempty"`
}

// Matching explains the manifests whose name, Kind/name, Kind/namespace/name or file matches
// pattern, and fails if there is none. dir is the payload's directory, if it has one.
func Matching(p *payload.Payload, selection *payload.Selection, pattern, dir string) ([]Explanation, error) {
	var explained []Explanation
	var known []string
	cluster := selection.Cluster
	for _, m := range selection.All {
		known = append(known, m.ID.Name, m.ID.Kind+"/"+m.ID.Name, m.File)
		// The shell completes a path from the working directory.
		if !matches(pattern, m) && filepath.Clean(pattern) != filepath.Join(dir, m.Pos.File) {
			continue
		}
		e := Explanation{Manifest: m, Included: cluster.Includes(m), Verdicts: cluster.Explain(m)}
		if !e.Included {
			e.Change = configspace.SmallestChange(p, cluster.Target, m)
		}
		explained = append(explained, e)
	}
	if explained == nil {
		return nil, fmt.Errorf("no manifest matches %q%s", pattern, suggest.Hint(pattern, known))
	}
	return explained, nil
}

func matches(pattern string, m *payload.Manifest) bool {
	id := m.ID
	forms := []string{id.Name, m.File, m.Pos.File, id.Namespace + "/" + id.Name}
	for _, kind := range []string{id.Kind, id.Kind + "." + id.Group} {
		forms = append(forms, kind+"/"+id.Name, kind+"/"+id.Namespace+"/"+id.Name)
	}
	return slices.ContainsFunc(forms, func(form string) bool {
		matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(form))
		return matched || pattern == form
	})
}
