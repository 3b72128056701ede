// Command module is the grid strategy as a WebAssembly module.
package main

import (
	"github.com/tunerd/tunerd/sdk/strategy"
	"github.com/tunerd/tunerd/strategies/grid"
)

func init() { strategy.Register(grid.New) }

func main() {}
