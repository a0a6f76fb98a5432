// Purser tells OpenShift engineers what lands on which cluster, and puts it there safely.
package main

import (
	"os"

	"github.com/purser/purser/internal/cli"
)

func main() { os.Exit(cli.Main()) }
