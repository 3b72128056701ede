//go:build cu

// Command tunerd-cuda-cu is the CUDA executor on the gorgonia.org/cu binding. A
// pipeline selects it with [executor] path.
package main

import (
	"github.com/tunerd/tunerd/backends/cpu"
	"github.com/tunerd/tunerd/backends/cuda"
	"github.com/tunerd/tunerd/backends/cuda/driver/gorgonia"
	"github.com/tunerd/tunerd/backends/kernel"
)

func main() { kernel.Serve(cuda.NewWithBinding(gorgonia.Load), cpu.Backend{}) }
