package cuda

import (
	"runtime"

	"github.com/tunerd/tunerd/backends/cuda/driver"
	"github.com/tunerd/tunerd/backends/cuda/internal/nvml"
	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
)

// device puts all its work on the default stream, so calls take effect in order.
type device struct {
	api         *driver.API
	monitor     *nvml.Monitor
	gate        gate
	start, stop driver.Event
	// eviction is written to push everything else out of the L2 cache.
	eviction     driver.Address
	evictionSize uint64
}

// Open uses the primary context, which a host function's CUDA runtime shares.
func (b *backend) Open(wanted core.Device) (kernel.Device, error) {
	nvml.Preload()
	api, err := b.driver()
	if err != nil {
		return nil, err
	}
	g, err := findGPU(api, wanted)
	if err != nil {
		return nil, err
	}
	// Twice the size, since the cache does not evict strictly in order of age.
	d := &device{api: api, evictionSize: 2 * uint64(wanted.Limits[limitL2Size])}
	var context driver.Context
	if err := d.check("creating a context on "+wanted.Label, api.RetainPrimary(&context, g.handle)); err != nil {
		return nil, err
	}
	if err := d.check("entering the context", api.SetCurrent(context)); err != nil {
		return nil, err
	}
	for _, event := range []*driver.Event{&d.start, &d.stop} {
		if err := d.check("creating an event", api.CreateEvent(event, 0)); err != nil {
			return nil, err
		}
	}
	// Go panics if it collects a pin that was never released.
	runtime.SetFinalizer(d, func(d *device) { d.gate.pins.Unpin() })
	if err := d.gate.load(d); err != nil {
		return nil, err
	}
	d.monitor = nvml.Watch(g.uuid)
	return d, nil
}

func (d *device) Contended() bool { return d.monitor.Contended() }

func (d *device) Energy() (float64, error) { return d.monitor.Energy() }

func (d *device) Clocks() (sm, memory float64, err error) { return d.monitor.Clocks() }

// check turns a result into an error. Memory may be free another time.
func (d *device) check(doing string, result driver.Result) error {
	err := d.api.Check(doing, result)
	if result == driver.OutOfMemory {
		return kernel.OutOfMemory("%v", err)
	}
	return err
}

func (d *device) Load(binary kernel.Binary, launch kernel.Launch, args []kernel.Argument) (kernel.Kernel, error) {
	n, err := noteOf(binary)
	if err != nil {
		return nil, err
	}
	if n.Host {
		return d.loadHost(binary.Code, n, args)
	}
	return d.loadKernel(binary.Code, n, launch, args)
}

func (d *device) flushL2() error {
	if d.eviction == 0 {
		if err := d.check("allocating memory to flush L2", d.api.Alloc(&d.eviction, d.evictionSize)); err != nil {
			return err
		}
	}
	return d.check("flushing L2", d.api.Fill(d.eviction, 0, d.evictionSize))
}
