package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/catalogtest"
	"github.com/purser/purser/internal/testenv"
)

func BenchmarkCatalog(b *testing.B) {
	mixed := testenv.Shared(b, "catalogs/mixed")
	against := func(b *testing.B, command, dir string) {
		race(b, purser(b, "catalog", command, dir), process{args: []string{build(b, "conformance/cmd/opmlib"), command, dir}})
	}
	b.Run("validate", func(b *testing.B) { against(b, "validate", mixed) })
	b.Run("validate-json", func(b *testing.B) { against(b, "validate", asOneFile(b, mixed)) })
	b.Run("validate-10x", func(b *testing.B) { against(b, "validate", tenfold(b, mixed)) })
	b.Run("render", func(b *testing.B) { against(b, "render", mixed) })
}

func BenchmarkCatalogScale(b *testing.B) {
	validate := func(b *testing.B, usual, large string) {
		scale(b, purser(b, "catalog", "validate", usual), purser(b, "catalog", "validate", large))
	}
	b.Run("packages", func(b *testing.B) {
		mixed := testenv.Shared(b, "catalogs/mixed")
		validate(b, mixed, tenfold(b, mixed))
	})
	b.Run("packages-json", func(b *testing.B) {
		mixed := testenv.Shared(b, "catalogs/mixed")
		validate(b, asOneFile(b, mixed), asOneFile(b, tenfold(b, mixed)))
	})
	b.Run("render", func(b *testing.B) {
		mixed := testenv.Shared(b, "catalogs/mixed")
		scale(b, purser(b, "catalog", "render", mixed), purser(b, "catalog", "render", tenfold(b, mixed)))
	})
	b.Run("diff", func(b *testing.B) {
		mixed := testenv.Shared(b, "catalogs/mixed")
		large := tenfold(b, mixed)
		scale(b, purser(b, "catalog", "diff", mixed, mixed), purser(b, "catalog", "diff", large, large))
	})
	b.Run("bundles", func(b *testing.B) { validate(b, chain(b, 500), chain(b, 5000)) })
}

func BenchmarkSubstitutionsScale(b *testing.B) {
	b.Run("versions", func(b *testing.B) { scale(b, substitutions(b, 500, 1), substitutions(b, 5000, 1)) })
	b.Run("releases", func(b *testing.B) { scale(b, substitutions(b, 2, 250), substitutions(b, 2, 2500)) })
}

// substitutions renders a template that re-releases each of its versions several times.
func substitutions(b *testing.B, versions, releases int) process {
	type substitution struct {
		Name string `json:"name"`
		Base string `json:"base"`
	}
	template := struct {
		Schema        string            `json:"schema"`
		Entries       []json.RawMessage `json:"entries"`
		Substitutions []substitution    `json:"substitutions"`
	}{Schema: "olm.template.substitutes"}
	original, rereleased := catalogtest.Chain(versions), catalogtest.Chain(1)
	for _, blob := range original.Blobs() {
		template.Entries = append(template.Entries, blob)
	}
	for _, base := range original.Bundles {
		version := strings.TrimPrefix(base.Name, catalogtest.Name("", ""))
		for release := range releases {
			next := catalogtest.Bundle(version, strconv.Itoa(release+1))
			template.Substitutions = append(template.Substitutions, substitution{next.Image, base.Name})
			rereleased.Bundles, base = append(rereleased.Bundles, next), next
		}
	}
	text, err := json.Marshal(template)
	if err != nil {
		b.Fatal(err)
	}
	file, reuse := filepath.Join(b.TempDir(), "template.json"), filepath.Join(b.TempDir(), "catalog.json")
	writeFile(b, file, text)
	writeFile(b, reuse, rereleased.FS("json")["catalog.json"].Data)
	return purser(b, "catalog", "template", file, "--reuse", reuse)
}

// asOneFile renders a catalog to one JSON file in a new directory.
func asOneFile(b *testing.B, from string) string {
	blobs, _, err := catalog.Read(os.DirFS(from))
	var text bytes.Buffer
	if err == nil {
		err = catalog.Write(&text, blobs, catalog.JSON)
	}
	if err != nil {
		b.Fatal(err)
	}
	dir := b.TempDir()
	writeFile(b, filepath.Join(dir, "catalog.json"), text.Bytes())
	return dir
}

// tenfold copies each package of a catalog, which has one file for each, under ten names.
func tenfold(b *testing.B, from string) string {
	c, err := catalog.Load(os.DirFS(from))
	if err != nil {
		b.Fatal(err)
	}
	dir := b.TempDir()
	for _, pkg := range c.Packages {
		text, err := os.ReadFile(filepath.Join(from, pkg.Pos.File))
		if err != nil {
			b.Fatal(err)
		}
		for i := range 10 {
			renamed := text
			for _, form := range []string{"name: %s\n", "package: %s\n", "packageName: %s\n", `"%s"`} {
				renamed = bytes.ReplaceAll(renamed, fmt.Appendf(nil, form, pkg.Name), fmt.Appendf(nil, form, fmt.Sprint(pkg.Name, i)))
			}
			writeFile(b, filepath.Join(dir, fmt.Sprint(i), pkg.Pos.File), renamed)
		}
	}
	return dir
}

// chain writes one package of n bundles.
func chain(b *testing.B, n int) string {
	dir := b.TempDir()
	if err := os.CopyFS(dir, catalogtest.Chain(n).FS("yaml")); err != nil {
		b.Fatal(err)
	}
	return dir
}
