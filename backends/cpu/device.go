package cpu

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/backends/native"
)

// returnsTime is the note of a binary whose function times itself.
const returnsTime = "returns time"

// fenceSize is the unmapped space around a buffer. An overrun that jumps the guard
// zone then crashes, rather than damage another buffer.
const fenceSize = 64 << 20

type device struct{}

func (device) Contended() bool { return false }

func (device) Alloc(size int64) (kernel.Buffer, error) {
	page := int64(os.Getpagesize())
	usable := (size + 2*kernel.GuardSize + page - 1) / page * page
	mapping, err := unix.Mmap(-1, 0, int(usable+2*fenceSize), unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err == nil {
		b := &buffer{mapping: mapping, memory: mapping[fenceSize : fenceSize+usable], size: size}
		if err = unix.Mprotect(b.memory, unix.PROT_READ|unix.PROT_WRITE); err == nil {
			return b, nil
		}
		b.Free()
	}
	return nil, kernel.OutOfMemory("allocating %d bytes: %v", size, err)
}

func (device) Load(binary kernel.Binary, _ kernel.Launch, args []kernel.Argument) (kernel.Kernel, error) {
	library, err := native.Open(binary.Code)
	if err != nil {
		return nil, err
	}
	f := &function{library: library, args: args, arrays: make([]uintptr, len(args)), timesItself: string(binary.Note) == returnsTime}
	for i, a := range args {
		if a.Array {
			f.arrays[i] = uintptr(unsafe.Pointer(&a.Buffer.(*buffer).from(0)[0]))
		}
	}
	return f, nil
}

type buffer struct {
	mapping, memory []byte
	size            int64
}

func (b *buffer) from(offset int64) []byte { return b.memory[kernel.GuardSize+offset:] }

func (b *buffer) Read(offset int64, into []byte) error {
	copy(into, b.from(offset))
	return nil
}

func (b *buffer) Write(offset int64, from []byte) error {
	copy(b.from(offset), from)
	return nil
}

func (b *buffer) Fill(offset, size int64, value byte) error {
	part := b.from(offset)[:size]
	part[0] = value
	// Doubling up to a block that stays in the cache, from which the rest is copied.
	for done := 1; done < len(part); {
		done += copy(part[done:], part[:min(done, 16<<10)])
	}
	return nil
}

func (b *buffer) CopyFrom(source kernel.Buffer) error { return source.Read(0, b.from(0)[:b.size]) }

func (b *buffer) Free() { _ = unix.Munmap(b.mapping) }

type function struct {
	library     *native.Library
	args        []kernel.Argument
	arrays      []uintptr
	timesItself bool
}

func (f *function) Run(kernel.RunOptions) (kernel.Timing, error) {
	elapsed, returned := f.library.Call(f.args, f.arrays)
	if f.timesItself {
		elapsed = returned
	}
	return kernel.Timing{Milliseconds: elapsed}, nil
}

func (f *function) Unload() { f.library.Close() }
