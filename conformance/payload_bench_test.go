package conformance

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/purser/purser/internal/testenv"
)

func BenchmarkVersion(b *testing.B) {
	measure(b, map[string]process{"purser": purser(b, "version")})
}

func BenchmarkPayload(b *testing.B) {
	release := testenv.Shared(b, "payload-2026")
	cvo := process{args: []string{build(b, "conformance/cmd/cvoload"), release}}
	b.Run("select", func(b *testing.B) { race(b, purser(b, "payload", "select", release, "-o", "tsv"), cvo) })
	b.Run("check", func(b *testing.B) { race(b, purser(b, "payload", "check", release), cvo) })
	b.Run("diff", func(b *testing.B) {
		// Every description changes, so that every CRD has to be compared in full.
		next := copyPayload(b, release, func(name string, text []byte) map[string][]byte {
			return map[string][]byte{name: bytes.ReplaceAll(text, []byte(" the "), []byte(" The "))}
		})
		ms := measure(b, map[string]process{"diff": purser(b, "payload", "diff", release, next), "check": purser(b, "payload", "check", release)})
		b.ReportMetric(ms["diff"]/(2*ms["check"]), "times-checking-both")
	})
}

func BenchmarkPayloadScale(b *testing.B) {
	// copies adds nine more copies of each file, whose objects clash with the originals.
	copies := func(b *testing.B, exit int, edit func(i int, text []byte) []byte) {
		release := testenv.Shared(b, "payload-2026")
		large := purser(b, "payload", "check", copyPayload(b, release, func(name string, text []byte) map[string][]byte {
			files := map[string][]byte{name: text}
			for i := 1; i < 10 && strings.HasSuffix(name, ".yaml"); i++ {
				files[fmt.Sprintf("%s-%d.yaml", strings.TrimSuffix(name, ".yaml"), i)] = edit(i, text)
			}
			return files
		}))
		large.exit = exit
		scale(b, purser(b, "payload", "check", release), large)
	}
	b.Run("manifests", func(b *testing.B) { copies(b, 0, func(_ int, text []byte) []byte { return text }) })
	b.Run("near-copies", func(b *testing.B) {
		annotations := regexp.MustCompile(`(?m)^(  annotations:\n)(    \S)`)
		copies(b, 1, func(i int, text []byte) []byte {
			return annotations.ReplaceAll(text, fmt.Appendf(nil, "${1}    example.com/copy%d: x\n${2}", i))
		})
	})
	b.Run("conditions", func(b *testing.B) {
		scale(b, purser(b, "payload", "check", conditionalPayload(b, 4, 20)), purser(b, "payload", "check", conditionalPayload(b, 40, 200)))
	})
}

// copyPayload writes what edit makes of each file of a payload to a new directory.
func copyPayload(b *testing.B, from string, edit func(name string, text []byte) map[string][]byte) string {
	to := b.TempDir()
	files, err := filepath.Glob(filepath.Join(from, "*manifests", "*"))
	if err != nil {
		b.Fatal(err)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			b.Fatal(err)
		}
		for name, text := range edit(strings.TrimPrefix(file, from), text) {
			writeFile(b, filepath.Join(to, name), text)
		}
	}
	return to
}

// conditionalPayload has, for each gate, a Namespace in two variants and users
// of it that depend on further gates and on capabilities.
func conditionalPayload(b *testing.B, capabilities, gates int) string {
	dir := b.TempDir()
	const object = `{"apiVersion": "v1", "kind": %q, "metadata": {"name": %q, "namespace": %q, "annotations": {
		"include.release.openshift.io/self-managed-high-availability": "true",
		"release.openshift.io/feature-gate": %q, "capability.openshift.io/name": %q}}}` + "\n"
	var names []string
	for i := range capabilities {
		names = append(names, fmt.Sprintf(`"Capability%d"`, i))
	}
	writeFile(b, filepath.Join(dir, "0000_00_api_crd.json"), fmt.Appendf(nil, `{"apiVersion": "apiextensions.k8s.io/v1",
		"kind": "CustomResourceDefinition", "metadata": {"name": "clusterversions.config.openshift.io"},
		"spec": {"versions": [{"schema": {"openAPIV3Schema": {"properties": {"spec": {"properties": {"capabilities": {"properties":
		{"additionalEnabledCapabilities": {"items": {"enum": [%s]}}}}}}}}}}]}}`, strings.Join(names, ",")))
	for i := range gates {
		namespace := fmt.Sprintf("space-%d", i)
		for variant, sign := range []string{"", "-"} {
			writeFile(b, filepath.Join(dir, fmt.Sprintf("0000_10_c%d_%d.json", i, variant)),
				fmt.Appendf(nil, object, "Namespace", namespace, "", fmt.Sprintf("%sGate%d", sign, i), ""))
		}
		var users []byte
		for j := range 20 {
			users = fmt.Appendf(users, object, "ConfigMap", fmt.Sprintf("user-%d", j), namespace,
				fmt.Sprintf("Gate%d,-Gate%d", (i+j)%gates, (i+j+1)%gates),
				fmt.Sprintf("Capability%d+Capability%d", i%capabilities, j%capabilities))
		}
		writeFile(b, filepath.Join(dir, fmt.Sprintf("0000_20_c%d_users.json", i)), users)
	}
	return dir
}
