package opencl

import (
	"cmp"
	"slices"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
)

// NewUnguarded returns a backend whose kernels work on copies of exactly their
// arrays' size. Oclgrind takes an access to a guard for a valid one.
func NewUnguarded() kernel.Backend { return unguardedBackend{New()} }

type unguardedBackend struct{ kernel.Backend }

func (b unguardedBackend) Open(described core.Device) (kernel.Device, error) {
	opened, err := b.Backend.Open(described)
	if err != nil {
		return nil, err
	}
	return unguardedDevice{opened.(*device)}, nil
}

type unguardedDevice struct{ *device }

func (d unguardedDevice) Load(binary kernel.Binary, launch kernel.Launch, args []kernel.Argument) (_ kernel.Kernel, err error) {
	k := unguardedKernel{copies: map[*buffer]handle{}}
	args = slices.Clone(args)
	for i, arg := range args {
		if arg.Array {
			var result status
			exact := cl.CreateBuffer(d.context, clMemReadWrite, uintptr(arg.Length), nil, &result)
			if result != clSuccess {
				return nil, result.while("allocating a copy")
			}
			k.copies[arg.Buffer.(*buffer)], args[i].Buffer = exact, &buffer{inner: exact}
		}
	}
	k.Kernel, err = d.device.Load(binary, launch, args)
	return k, err
}

type unguardedKernel struct {
	kernel.Kernel
	copies map[*buffer]handle
}

func (k unguardedKernel) Run(options kernel.RunOptions) (kernel.Timing, error) {
	var failed error
	transfer := func(b *buffer, from, to handle) {
		failed = cmp.Or(failed, b.finish("copying", cl.EnqueueCopyBuffer(b.queue, from, to, 0, 0, uintptr(b.size), 0, nil, nil)))
	}
	for b, exact := range k.copies {
		transfer(b, b.inner, exact)
	}
	timing, err := k.Kernel.Run(options)
	for b, exact := range k.copies {
		transfer(b, exact, b.inner)
	}
	return timing, cmp.Or(err, failed)
}

// Flushed runs a kernel as if its device were a GPU, and returns the buffer that a
// flush overwrites, with its size.
func Flushed(k kernel.Kernel) (kernel.Buffer, int64, error) {
	d := k.(*loaded).device
	gpu := *d.hardware
	gpu.Host, d.hardware = false, &gpu
	_, err := k.Run(kernel.RunOptions{Timed: true, FlushL2: true})
	return d.flush, gpu.flushSize, err
}
