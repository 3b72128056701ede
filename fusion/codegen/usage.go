package codegen

import (
	"fmt"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/fusion/graph"
)

// Usage is an estimate of what a group's leanest configuration needs.
type Usage struct {
	// Registers counts a GPU thread's 32-bit registers, or a CPU's vector registers.
	Registers int
	// SharedBytes is for one block.
	SharedBytes int
}

// Estimate takes time in proportion to the number of operators.
func Estimate(group *graph.Group, dialect Dialect, device core.Device) Usage {
	t := targetOf(group, dialect, device)
	values, elements := mostLive(group), 0
	// The least tiles are a few vectors for each thread.
	tile := (t.leastThreads() + leastRows) * t.widths(t.real.Size())[0] * leastRows
	switch group.Form() {
	case graph.FormRows:
		elements = t.leastThreads()
	case graph.FormProduct:
		values, elements = values+leastRows, 2*tile
	case graph.FormAttention:
		values, elements = values+4*leastRows, 4*tile
	}
	if !t.cpu {
		const forIndices = 24
		values = forIndices + values*t.words()
	}
	return Usage{Registers: values, SharedBytes: elements * t.real.Size()}
}

// Fits says why a group cannot be made into a kernel, or returns nil. A CPU has no
// limit on registers, since what it spills stays in its first cache.
func Fits(group *graph.Group, dialect Dialect, device core.Device) error {
	if _, known := dialects[dialect]; !known {
		return fmt.Errorf("kernels are made in CUDA, OpenCL or C, not %q", dialect)
	}
	t, usage := targetOf(group, dialect, device), Estimate(group, dialect, device)
	if most := min(gpuRegisters, t.blockRegisters/t.leastThreads()); !t.cpu && usage.Registers > most {
		return fmt.Errorf("needs about %d registers a thread, and the device has %d", usage.Registers, most)
	}
	if usage.SharedBytes > t.sharedBytes {
		return fmt.Errorf("needs about %d bytes of shared memory, and the device has %d", usage.SharedBytes, t.sharedBytes)
	}
	return nil
}

// mostLive counts the values that must be held at once. An input is loaded where it
// is first read, and a reduction's result is held to the end.
func mostLive(group *graph.Group) int {
	lastRead := map[*graph.Tensor]int{}
	for i, op := range group.Ops {
		for _, arg := range op.Args {
			lastRead[arg.Tensor] = i
		}
	}
	live, reduced, most := map[*graph.Tensor]bool{}, 0, 0
	for i, op := range group.Ops {
		operands := op.Tensors()
		for _, t := range operands {
			live[t] = true
		}
		most = max(most, len(live)+reduced+1)
		for _, t := range operands {
			if lastRead[t] == i {
				delete(live, t)
			}
		}
		if op.Kind.Reduction() {
			reduced++
		} else if lastRead[op.Out] > i {
			live[op.Out] = true
		}
	}
	return most
}
