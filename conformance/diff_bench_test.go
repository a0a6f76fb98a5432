package conformance

import (
	"fmt"
	"path/filepath"
	"testing"
)

// BenchmarkDiffScale compares payloads of ConfigMaps, which a function gives a name, a gate and a value.
func BenchmarkDiffScale(b *testing.B) {
	type configMap func(i int) (name, gate, value string)
	write := func(b *testing.B, n int, object configMap) string {
		dir := b.TempDir()
		for i := range n {
			name, gate, value := object(i)
			writeFile(b, filepath.Join(dir, fmt.Sprintf("0000_50_c_%d.json", i)), fmt.Appendf(nil,
				`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": %q, "namespace": "default", "annotations": {
				"include.release.openshift.io/self-managed-high-availability": "true",
				"release.openshift.io/feature-gate": %q}}, "data": {"key": %q}}`, name, gate, value))
		}
		return dir
	}
	named := func(format string) configMap {
		return func(i int) (string, string, string) { return fmt.Sprintf(format, i), "-Gate", fmt.Sprint(i) }
	}
	gated := func(objects int, value string) configMap {
		return func(i int) (string, string, string) {
			return fmt.Sprint("object-", i%objects), fmt.Sprintf("-G%d,-H%[1]d", i/objects), value
		}
	}
	single := func(int) (string, string, string) { return "only", "-Gate", "" }
	for name, sides := range map[string][2]configMap{
		"removed":      {named("old-%d"), single},
		"renamed":      {named("old-%d"), named("new-%d")},
		"gated-copies": {gated(100, "old"), gated(100, "new")},
		"one-object":   {gated(1, "old"), gated(1, "new")},
	} {
		b.Run(name, func(b *testing.B) {
			diff := func(n int) process { return purser(b, "payload", "diff", write(b, n, sides[0]), write(b, n, sides[1])) }
			scale(b, diff(500), diff(5000))
		})
	}
}
