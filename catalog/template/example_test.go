package template_test

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"os"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/catalog/template"
)

func ExampleRender() {
	const text = `
schema: olm.semver
stable:
  bundles:
  - image: registry.example/lighthouse/bundle:1.1.0
`
	// To pull images instead, set Bundles.Open.
	bundles := template.Bundles{Dirs: map[string]fs.FS{
		"registry.example/lighthouse/bundle:1.1.0": os.DirFS("../../examples/bundle"),
	}}
	result, err := template.Render(context.Background(), strings.NewReader(text), template.RenderOptions{Bundles: bundles})
	if err != nil {
		log.Fatal(err)
	}
	for _, blob := range result.Blobs {
		fmt.Println(blob.Schema, blob.Name)
	}
	// Unordered output:
	// olm.package lighthouse
	// olm.channel stable-v1.1
	// olm.bundle lighthouse.v1.1.0
}

func ExampleRerelease() {
	const image = "registry.example/lighthouse/bundle:1.1.0-1"
	opts := template.RereleaseOptions{Bundles: template.Bundles{
		Dirs: map[string]fs.FS{image: os.DirFS("../../examples/bundle-rereleased")},
	}}
	plan, err := template.Rerelease(context.Background(), os.DirFS("../../examples/catalog"), image, opts)
	if err != nil {
		log.Fatal(err)
	}
	// plan.Write(dir) would make these changes.
	for _, change := range plan.Files {
		fmt.Println("add", plan.Bundle, "to", change.Name)
	}
	// Output: add lighthouse-v1.1.0-1 to lighthouse/catalog.yaml
}

func ExampleConvert() {
	blobs, _, err := catalog.Read(os.DirFS("../../examples/catalog-freshmaker"))
	if err != nil {
		log.Fatal(err)
	}
	result, err := template.Convert(blobs, template.ConvertOptions{})
	if err != nil {
		log.Fatal(err)
	}
	converted, err := catalog.New(result.Blobs)
	if err != nil {
		log.Fatal(err)
	}
	head := converted.Package("lighthouse").Channel("stable").Graph().Head()
	fmt.Println(head.Name, "replaces", head.Replaces)
	// Output: lighthouse.v1.2.0 replaces lighthouse.v1.1.0-0.1718225063.p
}
