package cuda

import (
	"fmt"
	"unsafe"

	"github.com/tunerd/tunerd/backends/cuda/driver"
	"github.com/tunerd/tunerd/backends/kernel"
)

type buffer struct {
	device *device
	// address is past the first guard, whose size keeps the driver's alignment.
	address driver.Address
	size    int64
}

func (d *device) Alloc(size int64) (kernel.Buffer, error) {
	var base driver.Address
	if err := d.check(fmt.Sprintf("allocating %d bytes", size), d.api.Alloc(&base, uint64(size)+2*kernel.GuardSize)); err != nil {
		return nil, err
	}
	return &buffer{device: d, address: base + kernel.GuardSize, size: size}, nil
}

func addressOf(b kernel.Buffer) driver.Address { return b.(*buffer).address }

func (b *buffer) at(offset int64) driver.Address { return b.address + driver.Address(offset) }

func (b *buffer) Read(offset int64, into []byte) error {
	return b.device.check("copying from the GPU", b.device.api.CopyToHost(dataOf(into), b.at(offset), uint64(len(into))))
}

func (b *buffer) Write(offset int64, from []byte) error {
	return b.device.check("copying to the GPU", b.device.api.CopyToDevice(b.at(offset), dataOf(from), uint64(len(from))))
}

func (b *buffer) Fill(offset, size int64, value byte) error {
	return b.device.check("filling a buffer", b.device.api.Fill(b.at(offset), value, uint64(size)))
}

func (b *buffer) CopyFrom(source kernel.Buffer) error {
	return b.device.check("copying a buffer", b.device.api.Copy(b.address, addressOf(source), uint64(b.size)))
}

// Free fails only after a fault, when the whole process is about to be replaced.
func (b *buffer) Free() { b.device.api.Free(b.at(-kernel.GuardSize)) }

func dataOf(data []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(data)) }
