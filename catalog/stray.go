package catalog

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/purser/purser/internal/olm/fbc"
)

const strayMessage = "the file is not catalog data, and opm reads every file whatever its name"

func strayRemedy(name string) string {
	return fmt.Sprintf("move it out of the catalog, or add the line %q to an %s file in the same directory", path.Base(name),
		fbc.IgnoreFile)
}

// isStray reports whether a file is something else altogether, such as a
// README, rather than catalog data with a mistake in it.
func isStray[T any](file fbc.File[T], isBlob func(T) bool) bool {
	if slices.ContainsFunc(file.Values, isBlob) {
		return false
	}
	return !hasDataExtension(file.Name) && len(file.Values)+len(file.Unreadable) > 0
}

func hasDataExtension(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json", ".jsonl"}, strings.ToLower(path.Ext(name)))
}
