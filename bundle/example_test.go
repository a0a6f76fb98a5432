package bundle_test

import (
	"fmt"
	"log"
	"os"

	"github.com/purser/purser/bundle"
)

func ExampleRender() {
	b, err := bundle.Load(os.DirFS("../examples/bundle"))
	if err != nil {
		log.Fatal(err)
	}
	blob, err := bundle.Render(b, bundle.RenderOptions{Image: "registry.example/lighthouse/bundle:" + b.Version})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(blob.Schema, blob.Name)
	// Output: olm.bundle lighthouse.v1.1.0
}

func ExampleValidate() {
	// A catalog is not a bundle.
	findings, err := bundle.Validate(os.DirFS("../examples/catalog"), bundle.ValidateOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range findings {
		fmt.Println(f.Pos, f.Rule)
	}
	// Output:
	// manifests malformed-bundle
	// metadata malformed-bundle
}

func ExampleRerelease() {
	next, err := bundle.Rerelease(os.DirFS("../examples/bundle"), bundle.RereleaseOptions{})
	if err != nil {
		log.Fatal(err)
	}
	// next.Write(dir) would store it.
	fmt.Println(next.Name, "supersedes", next.Base)
	// Output: lighthouse-v1.1.0-1 supersedes lighthouse.v1.1.0
}
