package opencl

import (
	"unsafe"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
)

// device runs everything on one queue, in order.
type device struct {
	hardware       *hardware
	context, queue handle
	// flush is overwritten to empty a GPU's cache. It is nil until first needed.
	flush kernel.Buffer
}

func (b *backend) Open(described core.Device) (kernel.Device, error) {
	h, err := b.find(described)
	if err != nil {
		return nil, err
	}
	d := &device{hardware: h}
	if d.context, err = h.context(); err != nil {
		return nil, err
	}
	var result status
	d.queue = cl.CreateCommandQueue(d.context, h.id, clQueueProfilingEnable, &result)
	return d, result.while("creating a queue")
}

// Contended is false because OpenCL cannot tell.
func (*device) Contended() bool { return false }

func (d *device) Load(binary kernel.Binary, launch kernel.Launch, args []kernel.Argument) (kernel.Kernel, error) {
	n, err := readNote(binary)
	if err != nil {
		return nil, err
	}
	defer keepSignalHandlers()()
	p, err := d.hardware.fromBinary(binary.Code)
	if err != nil {
		return nil, err
	}
	k := &loaded{device: d, program: p, global: workItems(launch)}
	for axis, size := range launch.Block {
		k.local[axis] = uintptr(size)
	}
	if err = p.build(options{text: n.Options}, n.Name); err == nil {
		err = bind(p.kernel, args, n.LocalParam, launch.SharedMemory)
	}
	if err != nil {
		p.release()
		return nil, err
	}
	return k, nil
}

func bind(entry handle, args []kernel.Argument, localParam int, localSize int64) error {
	for index, arg := range args {
		if localParam >= 0 && index >= localParam {
			index++
		}
		size, value := uintptr(len(arg.Bytes)), unsafe.Pointer(unsafe.SliceData(arg.Bytes))
		if arg.Array {
			inner := &arg.Buffer.(*buffer).inner
			size, value = unsafe.Sizeof(*inner), unsafe.Pointer(inner)
		}
		if err := cl.SetKernelArg(entry, uint32(index), size, value).while("passing " + arg.Name); err != nil {
			return err
		}
	}
	if localParam < 0 {
		return nil
	}
	return cl.SetKernelArg(entry, uint32(localParam), uintptr(localSize), nil).while("reserving local memory")
}

func (d *device) flushCache() (err error) {
	if d.flush == nil {
		if d.flush, err = d.Alloc(d.hardware.flushSize); err != nil {
			return err
		}
	}
	return d.flush.Fill(0, d.hardware.flushSize, 0)
}

type loaded struct {
	device        *device
	program       *program
	global, local [3]uintptr
}

// Run times the kernel by the device's own clock, which leaves out the time to
// queue and submit it.
func (k *loaded) Run(options kernel.RunOptions) (kernel.Timing, error) {
	if options.FlushL2 && !k.device.hardware.Host {
		if err := k.device.flushCache(); err != nil {
			return kernel.Timing{}, err
		}
	}
	var event handle
	switch result := cl.EnqueueNDRangeKernel(k.device.queue, k.program.kernel, 3, nil, &k.global[0], &k.local[0], 0, nil, &event); result {
	case clSuccess:
	case clOutOfResources, clInvalidWorkGroupSize, clInvalidWorkItemSize, clInvalidGlobalWorkSize:
		return kernel.Timing{}, core.Fail(core.StatusOverLimit, "the device refuses the launch: %s", result)
	default:
		return kernel.Timing{}, result.while("launching the kernel")
	}
	defer cl.ReleaseEvent(event)
	if err := cl.WaitForEvents(1, &event).while("running the kernel"); err != nil {
		return kernel.Timing{}, err
	}
	q := inquire("the run", cl.GetEventProfilingInfo, event)
	nanoseconds := answer[int64](q, clProfilingCommandEnd) - answer[int64](q, clProfilingCommandStart)
	return kernel.Timing{Milliseconds: float64(nanoseconds) / 1e6}, q.err
}

func (k *loaded) Unload() { k.program.release() }
