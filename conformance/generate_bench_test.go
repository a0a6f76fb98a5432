package conformance

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/testenv"
)

// BenchmarkGenerate checks ten targets, beside one run that validates all their catalogs.
// Each target has its own minVersion, so pruning is part of the work.
func BenchmarkGenerate(b *testing.B) {
	against := func(b *testing.B, source, layout string) {
		dir := tenTargets(b, source, layout)
		ms := measure(b, map[string]process{
			"generate": purser(b, "catalog", "generate", dir, "--check"),
			"validate": purser(b, "catalog", "validate", asOneCatalog(b, dir)),
		})
		b.ReportMetric(ms["generate"]/ms["validate"], "times-as-long")
	}
	gatekeeper := func(b *testing.B) string { return testenv.Shared(b, "operators/pipelines/gatekeeper/catalog-4-20") }
	b.Run("file", func(b *testing.B) { against(b, gatekeeper(b), "file") })
	b.Run("split", func(b *testing.B) { against(b, gatekeeper(b), "split") })
	b.Run("2000-bundles", func(b *testing.B) { against(b, chain(b, 2000), "file") })
}

func BenchmarkGenerateScale(b *testing.B) {
	check := func(bundles int) process {
		return purser(b, "catalog", "generate", tenTargets(b, chain(b, bundles), "file"), "--check")
	}
	scale(b, check(200), check(2000))
}

// tenTargets makes a project of a catalog with one package, and generates it.
func tenTargets(b *testing.B, source, layout string) string {
	c, err := catalog.Load(os.DirFS(source))
	if err != nil {
		b.Fatal(err)
	}
	template, err := exec.Command(build(b, "cmd/purser"), "catalog", "convert", source, "--as-basic-template", "-o", "yaml").Output()
	if err != nil {
		b.Fatal(err)
	}
	var config strings.Builder
	fmt.Fprintf(&config, "version: 1\ndefaults: {template: template.yaml, layout: %s}\ntargets:\n", layout)
	bundles := c.Packages[0].Bundles
	for i := range 10 {
		lowest := bundles[i*len(bundles)/12].Version.Base()
		fmt.Fprintf(&config, "- {openshift: 4.%d, directory: catalog-%[1]d, minVersion: %s}\n", 17+i, lowest)
	}
	dir := b.TempDir()
	writeFile(b, filepath.Join(dir, "template.yaml"), template)
	writeFile(b, filepath.Join(dir, "purser.yaml"), []byte(config.String()))
	purser(b, "catalog", "generate", dir, "--reuse", source).run(b)
	return dir
}

// asOneCatalog copies the catalogs of a project to one directory, each with its own name for the package.
func asOneCatalog(b *testing.B, project string) string {
	c, err := catalog.Load(os.DirFS(filepath.Join(project, "catalog-17")))
	if err != nil {
		b.Fatal(err)
	}
	dir, fsys, pkg := b.TempDir(), os.DirFS(project), c.Packages[0].Name
	err = fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		target, _, inTarget := strings.Cut(name, "/")
		if err != nil || entry.IsDir() || !inTarget {
			return err
		}
		text, err := fs.ReadFile(fsys, name)
		writeFile(b, filepath.Join(dir, name), bytes.ReplaceAll(text, []byte(pkg), []byte(pkg+"-"+target)))
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	return dir
}
