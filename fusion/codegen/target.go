package codegen

import (
	"cmp"
	"runtime"
	"slices"

	"github.com/tunerd/tunerd/backends/cpu"
	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/fusion/graph"
)

var dialects = map[Dialect]struct{ template, extension, long string }{
	CUDA:   {"cuda", ".cu", "unsigned long long"},
	OpenCL: {"opencl", ".cl", "ulong"},
	C:      {"c", ".c", "unsigned long long"},
}

const (
	warp = 32
	// gpuRegisters is the most 32-bit registers that a GPU gives one thread.
	gpuRegisters = 255
	// gpuVectorBytes is the widest load of a GPU's thread.
	gpuVectorBytes = 16
	// staticShared is what CUDA allows a block without a call at run time.
	staticShared = 48 << 10
	// stackBytes bounds a CPU thread's tiles and rows, well within a default stack.
	stackBytes = 768 << 10
)

// A target is what the choice of parameters depends on.
type target struct {
	dialect Dialect
	// cpu is set for C, and for OpenCL on a processor.
	cpu bool
	// real is the type that the kernel computes in: the widest that any operator needs.
	real kernel.Type
	// threads and sharedBytes are the most for a block.
	threads, sharedBytes int
	// blockRegisters is what a GPU block's threads have between them.
	blockRegisters int
	// units counts the cores or multiprocessors.
	units int
}

func targetOf(group *graph.Group, dialect Dialect, device core.Device) target {
	limit := func(key string) int { return int(device.Limits[key]) }
	t := target{
		dialect: dialect, cpu: dialect == C || device.Host, real: kernel.Float32,
		threads:        min(cmp.Or(limit(kernel.LimitThreads), 1024), cmp.Or(limit(kernel.LimitBlock+"x"), 1024), 1024),
		sharedBytes:    min(cmp.Or(limit(kernel.LimitSharedMemory), stackBytes), stackBytes),
		blockRegisters: cmp.Or(limit("max_registers_per_block"), 64<<10),
		units:          cmp.Or(limit("multiprocessors"), limit("compute_units"), limit("cores"), 1),
	}
	switch {
	case dialect == C:
		t.threads = 1
	case dialect == CUDA || !t.cpu && limit(kernel.LimitSharedMemory) == 0:
		t.sharedBytes = min(t.sharedBytes, staticShared)
	}
	if slices.ContainsFunc(group.Ops, func(op *graph.Op) bool { return op.Compute() == kernel.Float64 }) {
		t.real = kernel.Float64
	}
	return t
}

// words counts the 32-bit registers that hold one value.
func (t target) words() int { return t.real.Size() / 4 }

// leastThreads is the smallest block that leaves no part of the hardware idle.
func (t target) leastThreads() int {
	if t.cpu {
		return 1
	}
	return min(warp, t.threads)
}

// widths lists the lanes that a vector may have, narrowest first, for memory that
// holds elements of a size.
func (t target) widths(elementSize int) []int {
	if !t.cpu {
		return powers(1, gpuVectorBytes/elementSize)
	}
	widest := int(cpu.VectorBytes())
	return powers(max(16, widest/2)/t.real.Size(), widest/t.real.Size())
}

func nativeFlag() string {
	if runtime.GOARCH == "arm64" {
		return "-mcpu=native"
	}
	return "-march=native"
}
