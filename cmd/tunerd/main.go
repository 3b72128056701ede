// Command tunerd finds the fastest correct configuration of a kernel, a program or an operator graph.
package main

import (
	"os"

	"github.com/tunerd/tunerd/internal/cli"
	"github.com/tunerd/tunerd/pipeline"
)

func main() {
	pipeline.ServeIfPlugin()
	os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
}
