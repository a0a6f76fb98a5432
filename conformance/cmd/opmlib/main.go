// Opmlib is "opm validate DIR" and "opm render DIR", to be timed as a process.
package main

import (
	"context"
	"log"
	"os"

	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/purser/purser/conformance/internal/opm"
)

func main() {
	if err := run(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, command, dir string) error {
	if command == "validate" {
		return opm.Validate(ctx, os.DirFS(dir))
	}
	cfg, err := opm.Render(ctx, os.DirFS(dir))
	if err != nil {
		return err
	}
	return declcfg.WriteJSON(*cfg, os.Stdout)
}
