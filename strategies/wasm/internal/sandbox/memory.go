package sandbox

import (
	"context"
	"fmt"

	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sys/unix"
)

// mapping is a guest's memory, which costs only what the guest touches. On Go's heap
// it would grow by copies or, if reserved whole, sometimes be zeroed whole.
type mapping []byte

func (m mapping) Reallocate(size uint64) []byte { return m[:size:size] }

// Free leaves the mapping to the end of the process.
func (mapping) Free() {}

// withMemory returns a context in which one module can be instantiated.
func withMemory(ctx context.Context) (context.Context, error) {
	memory, err := unix.Mmap(-1, 0, memoryLimit, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, fmt.Errorf("cannot reserve its memory: %w", err)
	}
	allocate := func(_, _ uint64) experimental.LinearMemory { return mapping(memory) }
	return experimental.WithMemoryAllocator(ctx, experimental.MemoryAllocatorFunc(allocate)), nil
}
