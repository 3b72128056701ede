package cuda

import (
	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
)

func (b *backend) Inspect(binary kernel.Binary, launch kernel.Launch, device core.Device) (map[string]float64, error) {
	n, err := noteOf(binary)
	if err != nil || n.Host {
		return nil, err
	}
	threads := launch.Threads()
	shared := n.Usage.StaticShared + launch.SharedMemory
	if n.MaxThreads > 0 && threads > n.MaxThreads {
		return nil, core.Fail(core.StatusOverLimit, "a block of %d threads is over the kernel's __launch_bounds__ of %d", threads, n.MaxThreads)
	}
	resident, err := Reside(device, threads, n.Usage.Registers, shared)
	if err != nil {
		return nil, err
	}
	return map[string]float64{
		kernel.MetricRegisters:    float64(n.Usage.Registers),
		kernel.MetricSpillBytes:   float64(n.Usage.SpillBytes),
		kernel.MetricSharedMemory: float64(shared),
		kernel.MetricOccupancy:    resident.Occupancy,
	}, nil
}
