// Command module is the bayesian strategy as a WebAssembly module.
package main

import (
	"github.com/tunerd/tunerd/sdk/strategy"
	"github.com/tunerd/tunerd/strategies/bayesian"
)

func init() { strategy.Register(bayesian.New) }

func main() {}
