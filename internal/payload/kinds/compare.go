package kinds

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/payload/annotation"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// Effect is what comes of the CVO applying two manifests of one object.
type Effect int

// The effects, mildest first.
const (
	// Identical copies do no harm.
	Identical Effect = iota
	// Merge leaves the object with what both copies state.
	Merge
	// FirstWins keeps the copy that happens to be applied first.
	FirstWins
	// Overwrite has each copy undo the other on every pass.
	Overwrite
	// DeleteAndCreate has one copy delete what the other creates.
	DeleteAndCreate
)

// Comparison is how two manifests of one object relate.
type Comparison struct {
	Effect Effect
	// Fields describes each difference, those that cause the effect first. It
	// never quotes a value that could be a secret.
	Fields []string
	// FirstCovers reports that the first copy has every field of the second,
	// except for the annotations that select it.
	FirstCovers bool
}

// Conflicts reports that no state of the object satisfies both copies.
func (c Comparison) Conflicts() bool { return c.Effect > Merge }

// Compare compares two manifests of one object. It ignores their API versions
// and namespaces, which their identity has settled.
func Compare(first, second *payload.Manifest) Comparison { return Comparer{}.Compare(first, second) }

// Comparer compares many copies of one object, and decodes only the parts in which two differ.
type Comparer map[*payload.Manifest]*document.Tree

func (c Comparer) differences(first, second *payload.Manifest) []document.Difference {
	for _, m := range []*payload.Manifest{first, second} {
		if c[m] == nil {
			c[m] = document.NewTree(m.JSON())
		}
	}
	a, b := document.Unshared(c[first], c[second])
	onlyFirst, _ := a.(object) // every manifest is a JSON object
	onlySecond, _ := b.(object)
	return document.Differences(applied(first, onlyFirst), applied(second, onlySecond), document.ByIndex)
}

// Compare gives the result of the function [Compare].
func (c Comparer) Compare(first, second *payload.Manifest) Comparison {
	if first.Deletes() != second.Deletes() {
		return Comparison{Effect: DeleteAndCreate}
	}
	result := Comparison{FirstCovers: true}
	if first.Deletes() || bytes.Equal(first.JSON(), second.JSON()) {
		return result
	}
	row := AnyVersion(first.ID.Group, first.ID.Kind)
	if row == nil {
		row = &Kind{}
	}
	found := c.differences(first, second)
	effectOf := func(d document.Difference) Effect { return row.effect(d, first.CreateOnly() || second.CreateOnly()) }
	slices.SortStableFunc(found, func(a, b document.Difference) int { return int(effectOf(b) - effectOf(a)) })
	for _, d := range found {
		result.Effect = max(result.Effect, effectOf(d))
		result.Fields = append(result.Fields, describe(d, first.ID))
		result.FirstCovers = result.FirstCovers && (d.InA || annotation.Selects(d.Path[len(d.Path)-1]))
	}
	return result
}

// applied is o, the fields of m, without what is never applied, and with each map that
// merges by key present, so that a difference names the key.
func applied(m *payload.Manifest, o object) object {
	withoutBlanks(o)
	delete(o, "apiVersion")
	if m.ID.Kind != "ClusterOperator" {
		delete(o, "status")
	}
	written, _ := o["metadata"].(object)
	metadata := object{"labels": object{}, "annotations": object{}}
	for _, key := range []string{"labels", "annotations", "ownerReferences", "finalizers"} {
		if value, ok := written[key]; ok {
			metadata[key] = value
		}
	}
	o["metadata"] = metadata
	for _, key := range []string{"spec", "data", "binaryData"} {
		if o[key] == nil {
			o[key] = object{}
		}
	}
	return o
}

func (k *Kind) effect(d document.Difference, createOnly bool) Effect {
	contested, metadata := d.InA && d.InB, d.Path[0] == "metadata"
	switch {
	case !contested && (metadata || k.CVOTyped && !k.Owns(d.Path.Names())):
		return Merge
	case createOnly, metadata && !k.CVOTyped, d.Path[0] == "status":
		// The generic handler takes no notice of a difference in metadata alone.
		return FirstWins
	}
	return Overwrite
}

func describe(d document.Difference, id manifest.ID) string {
	switch {
	case !d.InB:
		return d.Path.String() + " (only in the earlier copy)"
	case !d.InA:
		return d.Path.String() + " (only in the later copy)"
	}
	a, okA := harmless(d.A, d.Path)
	b, okB := harmless(d.B, d.Path)
	if okA && okB && id.Kind != "Secret" {
		return fmt.Sprintf("%s (%s against %s)", d.Path, a, b)
	}
	return d.Path.String()
}

// harmless renders a value that is short and cannot be a credential.
func harmless(value any, path Path) (string, bool) {
	switch value := value.(type) {
	case bool, float64:
		return fmt.Sprint(value), true
	case string:
		return fmt.Sprintf("%q", value), path[0] == "metadata" && len(value) <= 63
	}
	return "", false
}

// Changed reports whether two manifests of one object state different things.
func Changed(before, after *payload.Manifest) bool {
	return before.APIVersion != after.APIVersion ||
		!bytes.Equal(before.JSON(), after.JSON()) && len(Comparer{}.differences(before, after)) > 0
}

// Content is a digest that is equal for two manifests unless [Changed] holds. The name is no part of it.
func Content(m *payload.Manifest) string {
	data, _ := json.Marshal(applied(m, objectOf(m))) // it was decoded from JSON
	return fmt.Sprintf("%s %x", m.APIVersion, sha256.Sum256(data))
}

// ChangedFields returns the paths, and never the values, for which [Changed] holds.
func ChangedFields(before, after *payload.Manifest) []string {
	var fields []string
	if before.APIVersion != after.APIVersion {
		fields = append(fields, "apiVersion")
	}
	for _, d := range (Comparer{}).differences(before, after) {
		fields = append(fields, d.Path.String())
	}
	return fields
}
