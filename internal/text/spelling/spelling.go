// Package spelling finds misspelled keys in the parts of users' configuration files
// that purser reads. Other unknown keys pass, because each release adds some.
package spelling

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/text/suggest"
)

// Source is a manifest or a document.
type Source interface {
	Decode(v any) error
	Locate(path ...string) diag.Pos
}

// Keys are those that purser reads from one map, or from each map of a list.
type Keys struct {
	// Leaves have no keys below them that matter.
	Leaves   []string
	Branches map[string]Keys
	// Complete says that the map has no other keys, so that a looser likeness is a slip too.
	Complete bool
	// AnyCase says that the file's real reader ignores the case of keys, here and below.
	AnyCase bool
}

// Check returns an error, with the nearest name, for the first misspelled key of source.
func (k Keys) Check(source Source) error {
	var value any
	if err := source.Decode(&value); err != nil {
		return err
	}
	path, meant := k.find(value)
	if path == nil {
		return nil
	}
	return diag.Errorf(source.Locate(path...), "unknown field %q; did you mean %q?", strings.Join(path, "."), meant)
}

func (k Keys) find(value any) (path []string, meant string) {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			if path, meant := k.find(item); path != nil {
				return slices.Insert(path, 0, strconv.Itoa(i)), meant
			}
		}
	case map[string]any:
		return k.findInMap(value)
	}
	return nil, ""
}

func (k Keys) findInMap(fields map[string]any) (path []string, meant string) {
	known := slices.AppendSeq(slices.Clone(k.Leaves), maps.Keys(k.Branches))
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		at := slices.IndexFunc(known, func(name string) bool { return name == key || k.AnyCase && strings.EqualFold(name, key) })
		if at < 0 {
			if meant := k.meantBy(key, known); meant != "" {
				return []string{key}, meant
			}
		} else if below, ok := k.Branches[known[at]]; ok {
			below.AnyCase = k.AnyCase
			if path, meant := below.find(fields[key]); path != nil {
				return slices.Insert(path, 0, key), meant
			}
		}
	}
	return nil, ""
}

// meantBy returns the known key of which key is a misspelling, if any.
func (k Keys) meantBy(key string, known []string) string {
	if nearest, ok := suggest.Nearest(key, known); ok && (k.Complete || suggest.IsTypo(key, known)) {
		return nearest
	}
	// Two swapped letters are too large a part of a short key to count as near.
	for _, name := range known {
		for i := 0; i+1 < len(name); i++ {
			if key == name[:i]+name[i+1:i+2]+name[i:i+1]+name[i+2:] {
				return name
			}
		}
	}
	return ""
}
