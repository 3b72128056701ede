package cuda

import (
	"encoding/binary"
	"runtime"
	"slices"
	"unsafe"

	"github.com/tunerd/tunerd/backends/cuda/driver"
	"github.com/tunerd/tunerd/backends/kernel"
)

// function is a loaded kernel with its geometry and parameters.
type function struct {
	module driver.Module
	handle driver.Function
	launch kernel.Launch
	// params points at each parameter's bytes, which are pinned for C to read.
	params []unsafe.Pointer
	pins   runtime.Pinner
}

// load gets the function too, which the driver would else load at its first launch.
func (f *function) load(d *device, image []byte, name string) error {
	if err := d.check("loading the module", d.api.LoadModule(&f.module, image)); err != nil {
		return err
	}
	return d.check("loading the kernel", d.api.Function(&f.handle, f.module, name))
}

func (f *function) pass(value []byte) {
	data := dataOf(slices.Clone(value))
	f.pins.Pin(data)
	f.params = append(f.params, data)
}

func (f *function) passWord(value uint64) { f.pass(binary.NativeEndian.AppendUint64(nil, value)) }

func (f *function) queue(api *driver.API) driver.Result {
	grid, block := f.launch.Grid, f.launch.Block
	return api.Launch(f.handle, uint32(grid[0]), uint32(grid[1]), uint32(grid[2]),
		uint32(block[0]), uint32(block[1]), uint32(block[2]), uint32(f.launch.SharedMemory), 0, unsafe.SliceData(f.params), nil)
}

// defaultSharedMemory is what a block may have without asking for more.
const defaultSharedMemory = 48 << 10

type loadedKernel struct {
	function
	device *device
	// warm is set once a launch has sized the driver's local memory and printf
	// buffer. Until then a launch may wait for the GPU, and so for the gate.
	warm bool
	// stalls is set when a launch outlasted the gate all the same.
	stalls bool
}

func (d *device) loadKernel(code []byte, n note, launch kernel.Launch, args []kernel.Argument) (kernel.Kernel, error) {
	k := &loadedKernel{device: d, function: function{launch: launch}}
	if err := k.prepare(code, n, args); err != nil {
		k.Unload()
		return nil, err
	}
	return k, nil
}

func (k *loadedKernel) prepare(code []byte, n note, args []kernel.Argument) error {
	d := k.device
	if err := k.load(d, code, n.Entry); err != nil {
		return err
	}
	if dynamic := k.launch.SharedMemory; n.Usage.StaticShared+dynamic > defaultSharedMemory {
		if err := d.check("asking for more shared memory", d.api.SetAttribute(k.handle, driver.MaxDynamicShared, int32(dynamic))); err != nil {
			return err
		}
	}
	for i, arg := range args {
		if arg.Symbol != "" {
			if err := k.fillSymbol(n.Symbols[arg.Symbol], i, arg); err != nil {
				return err
			}
		}
		switch {
		case arg.Symbol != "" && !n.TakesSymbols:
		case arg.Array:
			k.passWord(uint64(addressOf(arg.Buffer)))
		default:
			k.pass(arg.Bytes)
		}
	}
	return nil
}

func (k *loadedKernel) fillSymbol(mangled string, index int, arg kernel.Argument) error {
	d, doing := k.device, "filling "+arg.Symbol
	var address driver.Address
	var room uint64
	if err := d.check(doing, d.api.Global(&address, &room, k.module, mangled)); err != nil {
		return err
	}
	size := uint64(arg.Length)
	if size > room {
		return kernel.Mismatch(index, "argument %s has %d bytes, and its symbol %s holds only %d", arg.Name, size, arg.Symbol, room)
	}
	return d.check(doing, d.api.Copy(address, addressOf(arg.Buffer), size))
}

func (k *loadedKernel) Run(options kernel.RunOptions) (kernel.Timing, error) {
	d := k.device
	if options.FlushL2 {
		if err := d.flushL2(); err != nil {
			return kernel.Timing{}, err
		}
	}
	gated := options.Timed && k.warm && !k.stalls
	if err := k.queueBetweenEvents(gated); err != nil {
		return kernel.Timing{}, err
	}
	if err := d.check("running the kernel", d.api.AwaitEvent(d.stop)); err != nil {
		return kernel.Timing{}, err
	}
	k.warm, k.stalls = true, k.stalls || gated && d.gate.timedOut()
	var milliseconds float32
	if err := d.check("reading the timer", d.api.Elapsed(&milliseconds, d.start, d.stop)); err != nil {
		return kernel.Timing{}, err
	}
	return kernel.Timing{Milliseconds: float64(milliseconds), Throttled: options.Timed && d.monitor.Throttled()}, nil
}

func (k *loadedKernel) queueBetweenEvents(gated bool) error {
	d := k.device
	if gated {
		defer d.gate.open()
		if err := d.gate.close(d); err != nil {
			return err
		}
	}
	if err := d.check("starting the timer", d.api.RecordEvent(d.start, 0)); err != nil {
		return err
	}
	if err := d.check("launching the kernel", k.queue(d.api)); err != nil {
		return err
	}
	return d.check("running the kernel", d.api.RecordEvent(d.stop, 0))
}

func (k *loadedKernel) Unload() {
	k.pins.Unpin()
	if k.module != 0 {
		k.device.api.UnloadModule(k.module)
	}
}
