// Command module is the genetic strategy as a WebAssembly module.
package main

import (
	"github.com/tunerd/tunerd/sdk/strategy"
	"github.com/tunerd/tunerd/strategies/genetic"
)

func init() { strategy.Register(genetic.New) }

func main() {}
