package opencl

import (
	"bytes"
	"cmp"
	"fmt"
	"unsafe"

	"github.com/tunerd/tunerd/backends/kernel"
)

// buffer is an array between its two guards. OpenCL leaves it undefined to use a
// buffer and its sub-buffer at once, so each command is over before the next starts.
type buffer struct {
	queue handle
	// whole serves transfers. Kernels get inner, a sub-buffer without the guards.
	whole, inner handle
	size         int64
}

func (d *device) Alloc(size int64) (kernel.Buffer, error) {
	doing := fmt.Sprintf("allocating %d bytes", size)
	b := &buffer{queue: d.queue, size: size}
	var result status
	b.whole = cl.CreateBuffer(d.context, clMemReadWrite, uintptr(size+2*kernel.GuardSize), nil, &result)
	if err := result.while(doing); err != nil {
		return nil, err
	}
	// Drivers put off allocating until a buffer's first use.
	err := b.Fill(-kernel.GuardSize, kernel.GuardSize, 0)
	if err == nil {
		// A sub-buffer cannot be empty.
		region := [2]uintptr{kernel.GuardSize, uintptr(max(size, 1))}
		b.inner = cl.CreateSubBuffer(b.whole, clMemReadWrite, clBufferCreateTypeRegion, unsafe.Pointer(&region), &result)
		err = result.while(doing)
	}
	if err != nil {
		cl.ReleaseMemObject(b.whole)
		return nil, err
	}
	return b, nil
}

func inWhole(offset int64) uintptr { return uintptr(offset + kernel.GuardSize) }

func (b *buffer) Read(offset int64, into []byte) error {
	if len(into) == 0 {
		return nil
	}
	return cl.EnqueueReadBuffer(b.queue, b.whole, clTrue, inWhole(offset), uintptr(len(into)), unsafe.Pointer(&into[0]), 0, nil, nil).while("reading a buffer")
}

func (b *buffer) Write(offset int64, from []byte) error {
	if len(from) == 0 {
		return nil
	}
	return b.finish("writing a buffer", cl.EnqueueWriteBuffer(b.queue, b.whole, clTrue, inWhole(offset), uintptr(len(from)), unsafe.Pointer(&from[0]), 0, nil, nil))
}

func (b *buffer) Fill(offset, size int64, value byte) error {
	if size == 0 {
		return nil
	}
	// Drivers store one pattern at a time, so use the widest that divides the range.
	ends := inWhole(offset) | uintptr(size) | widestPattern
	pattern := bytes.Repeat([]byte{value}, int(ends&-ends))
	return b.finish("filling a buffer", cl.EnqueueFillBuffer(b.queue, b.whole, unsafe.Pointer(&pattern[0]), uintptr(len(pattern)), inWhole(offset), uintptr(size), 0, nil, nil))
}

// widestPattern is the size of a long16.
const widestPattern = 128

func (b *buffer) CopyFrom(source kernel.Buffer) error {
	if b.size == 0 {
		return nil
	}
	return b.finish("copying a buffer", cl.EnqueueCopyBuffer(b.queue, source.(*buffer).whole, b.whole, inWhole(0), inWhole(0), uintptr(b.size), 0, nil, nil))
}

// finish waits for a command that was just queued.
func (b *buffer) finish(doing string, queued status) error {
	return cmp.Or(queued, cl.Finish(b.queue)).while(doing)
}

func (b *buffer) Free() {
	cl.ReleaseMemObject(b.inner)
	cl.ReleaseMemObject(b.whole)
}
