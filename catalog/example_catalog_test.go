package catalog_test

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"testing/fstest"

	"github.com/purser/purser/catalog"
)

func ExampleLoad() {
	c, err := catalog.Load(os.DirFS("../examples/catalog"))
	if err != nil {
		log.Fatal(err)
	}
	for _, b := range c.Package("lighthouse").Bundles {
		fmt.Println(b.Version, b.Image)
	}
	// Output:
	// 1.0.0 registry.example/lighthouse/bundle:1.0.0
	// 1.1.0 registry.example/lighthouse/bundle:1.1.0
	// 1.2.0 registry.example/lighthouse/bundle:1.2.0
}

func ExampleChannel_Graph() {
	c, err := catalog.Load(os.DirFS("../examples/catalog-stranded"))
	if err != nil {
		log.Fatal(err)
	}
	pkg := c.Package("lighthouse")
	graph, installed := pkg.Channel("stable").Graph(), pkg.Bundle("lighthouse.v1.0.0")

	fmt.Println(graph.End(catalog.OLMv1, installed).Name)
	for _, olm := range graph.StrandedUnder(installed) {
		if edge, ok := graph.Mend(olm, installed); ok {
			fmt.Printf("%s: %s\n", olm, edge)
		}
	}
	// Output:
	// lighthouse.v1.2.0
	// OLMv0: add "lighthouse.v1.0.0" to the skips of "lighthouse.v1.2.0"
}

func ExampleValidate() {
	findings, err := catalog.Validate(os.DirFS("../examples/catalog-stranded"))
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range findings {
		fmt.Println(f.Pos, f.Severity, f.Rule)
	}
	// Output: catalog.yaml:10 warning stranded
}

func ExampleNewBlob() {
	var blobs []catalog.Blob
	for _, object := range []any{
		map[string]string{"schema": "olm.package", "name": "demo", "defaultChannel": "stable"},
		json.RawMessage(`{"schema": "olm.channel", "package": "demo", "name": "stable", "entries": [{"name": "demo.v1.0.0"}]}`),
		json.RawMessage(`{"schema": "olm.bundle", "package": "demo", "name": "demo.v1.0.0", "image": "registry.example/demo:1",
			"properties": [{"type": "olm.package", "value": {"packageName": "demo", "version": "1.0.0"}}]}`),
	} {
		blob, err := catalog.NewBlob("generated", object)
		if err != nil {
			log.Fatal(err)
		}
		blobs = append(blobs, blob)
	}
	c, err := catalog.New(blobs)
	if err != nil {
		log.Fatal(err)
	}
	resolved, err := catalog.Resolve(catalog.Request{OLM: catalog.OLMv1, Package: "demo"}, catalog.Source{Catalog: c})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(resolved.Next.Name, "with", len(catalog.Check(blobs)), "findings")
	// Output: demo.v1.0.0 with 0 findings
}

func ExampleFiles() {
	blobs, _, err := catalog.Read(os.DirFS("../examples/catalog"))
	if err != nil {
		log.Fatal(err)
	}
	files, err := catalog.Files(blobs, catalog.YAML)
	if err != nil {
		log.Fatal(err)
	}
	for name := range files {
		fmt.Println(name)
	}
	// Output: lighthouse/catalog.yaml
}

func ExampleWrite() {
	blobs, _, err := catalog.Read(fstest.MapFS{
		"demo.json": {Data: []byte(`{"schema": "example.com/build", "id": 9007199254740993} {"schema": "olm.package", "name": "demo", "defaultChannel": "stable"}`)},
	})
	if err != nil {
		log.Fatal(err)
	}
	if err := catalog.Write(os.Stdout, blobs, catalog.YAML); err != nil {
		log.Fatal(err)
	}
	// Output:
	// ---
	// defaultChannel: stable
	// name: demo
	// schema: olm.package
	// ---
	// id: 9007199254740993
	// schema: example.com/build
}
