// Command module is the random strategy as a WebAssembly module.
package main

import (
	"github.com/tunerd/tunerd/sdk/strategy"
	"github.com/tunerd/tunerd/strategies/random"
)

func init() { strategy.Register(random.New) }

func main() {}
