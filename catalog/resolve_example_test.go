package catalog_test

import (
	"fmt"
	"log"
	"os"

	"github.com/purser/purser/catalog"
)

func ExampleResolve() {
	c, err := catalog.Load(os.DirFS("../examples/pinning/catalog"))
	if err != nil {
		log.Fatal(err)
	}
	req := catalog.Request{OLM: catalog.OLMv1, Package: "tides", Version: "1.1.0", ReleaseSupport: true}
	for _, req.Release = range []*string{nil, new("1"), new("9")} {
		if res, err := catalog.Resolve(req, catalog.Source{Catalog: c}); err != nil {
			fmt.Println(err)
		} else {
			fmt.Println(res.Next.Name)
		}
	}
	// Output:
	// tides-v1.1.0-2
	// tides-v1.1.0-1
	// release "9" of version 1.1.0 of package "tides" does not exist; the releases that exist are "" (the original), "1", "2"
}
