package document

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/purser/purser/internal/testenv/seeded"
)

func drawValue(t *rapid.T, depth int) any {
	part := rapid.Custom(func(t *rapid.T) [1]any { return [1]any{drawValue(t, depth-1)} })
	switch kind := rapid.IntRange(0, min(depth*2, 3)).Draw(t, "kind"); kind {
	case 0:
		return rapid.SampledFrom([]any{nil, 1.0, "a", "{", true}).Draw(t, "scalar")
	case 1:
		list := []any{}
		for _, item := range rapid.SliceOfN(part, 0, 2).Draw(t, "list") {
			list = append(list, item[0])
		}
		return list
	}
	object := map[string]any{}
	for key, value := range rapid.MapOf(rapid.SampledFrom([]string{"a", `b"`}), part).Draw(t, "object") {
		object[key] = value[0]
	}
	return object
}

func TestUnsharedPartsHaveAllTheDifferences(t *testing.T) {
	paths := func(a, b any) (found []string) {
		for _, d := range Differences(a, b, ByIndex) {
			found = append(found, fmt.Sprint(d.Path, d.InA, d.InB))
		}
		return found
	}
	seeded.Check(t, 500, func(t *rapid.T) {
		a, b := drawValue(t, 3), drawValue(t, 3)
		compact, _ := json.Marshal(a)
		other, _ := json.Marshal(b)
		if rapid.Bool().Draw(t, "indented") {
			other, _ = json.MarshalIndent(b, " ", " ")
		}
		if got, want := paths(Unshared(NewTree(compact), NewTree(other))), paths(a, b); !slices.Equal(got, want) {
			t.Fatalf("%s and %s: got %q, want %q", compact, other, got, want)
		}
	})
}
