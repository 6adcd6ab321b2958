// Crawlrun runs crawlers that are written as YAML specs.
package main

import (
	"os"
	_ "time/tzdata" // zones must work on a machine that has none installed

	"crawlrun/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
