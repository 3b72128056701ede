package cuda

import (
	_ "embed"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/tunerd/tunerd/backends/cuda/driver"
	"github.com/tunerd/tunerd/backends/kernel"
)

//go:embed gate.ptx
var gateSource string

// gateTimeout is far longer than it takes to queue a sample on a busy host.
const gateTimeout = 250 * time.Millisecond

// gate holds the GPU back while a sample is queued. The GPU then runs start
// event, kernel and stop event back to back, without the host's launch latency.
type gate struct {
	function
	// flags is host memory that the GPU reads and writes.
	flags *gateFlags
}

type gateFlags struct{ opened, timedOut atomic.Uint32 }

func (g *gate) load(d *device) error {
	if err := g.function.load(d, []byte(gateSource+"\x00"), "tunerd_gate"); err != nil {
		return err
	}
	var memory unsafe.Pointer
	if err := d.check("allocating pinned memory", d.api.HostAlloc(&memory, uint64(unsafe.Sizeof(gateFlags{})), driver.MapToDevice)); err != nil {
		return err
	}
	var address driver.Address
	if err := d.check("mapping pinned memory", d.api.HostAddress(&address, memory, 0)); err != nil {
		return err
	}
	g.flags = (*gateFlags)(memory)
	g.launch = kernel.Launch{Grid: [3]int64{1, 1, 1}, Block: [3]int64{1, 1, 1}}
	g.passWord(uint64(address))
	g.passWord(uint64(gateTimeout.Nanoseconds()))
	return nil
}

func (g *gate) close(d *device) error {
	g.flags.opened.Store(0)
	g.flags.timedOut.Store(0)
	return d.check("holding the stream", g.queue(d.api))
}

func (g *gate) open() { g.flags.opened.Store(1) }

func (g *gate) timedOut() bool { return g.flags.timedOut.Load() != 0 }
