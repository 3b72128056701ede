// Command executor is the cpu executor as a program of its own.
package main

import (
	"github.com/tunerd/tunerd/backends/cpu"
	"github.com/tunerd/tunerd/backends/kernel"
)

func main() { kernel.Serve(cpu.Backend{}, cpu.Backend{}) }
