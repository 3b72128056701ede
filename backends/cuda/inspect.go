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
	threads := launch.Block[0] * launch.Block[1] * launch.Block[2]
	shared := n.Usage.StaticShared + launch.SharedMemory
	if n.MaxThreads > 0 && threads > n.MaxThreads {
		return nil, core.Fail(core.StatusOverLimit, "a block of %d threads is over the kernel's __launch_bounds__ of %d", threads, n.MaxThreads)
	}
	share, err := occupancy(device.Limits, threads, n.Usage.Registers, shared)
	if err != nil {
		return nil, err
	}
	return map[string]float64{
		kernel.MetricRegisters:    float64(n.Usage.Registers),
		kernel.MetricSpillBytes:   float64(n.Usage.SpillBytes),
		kernel.MetricSharedMemory: float64(shared),
		kernel.MetricOccupancy:    share,
	}, nil
}

const (
	// registerUnit is how many registers a warp is given at a time.
	registerUnit = 256
	// partitions is how many parts a multiprocessor's registers are split into.
	partitions = 4
)

// occupancy returns the share of a multiprocessor's warps that can be resident, or
// an over_limit failure if not even one block fits.
func occupancy(limits map[string]int64, threads, registers, shared int64) (float64, error) {
	warpSize := limits[limitWarpSize]
	warps := roundUp(threads, warpSize) / warpSize
	maxWarps := limits[limitSMThreads] / warpSize
	warpRegisters := roundUp(max(registers, 1)*warpSize, registerUnit)
	if need := warpRegisters * roundUp(warps, partitions); need > limits[limitRegisters] {
		return 0, core.Fail(core.StatusOverLimit, "%d threads of %d registers need %d, and a block has at most %d",
			threads, registers, need, limits[limitRegisters])
	}
	if most := limits[kernel.LimitSharedMemory]; shared > most {
		return 0, core.Fail(core.StatusOverLimit, "the kernel needs %d bytes of shared memory, and a block has at most %d", shared, most)
	}
	sharedUnit := int64(128)
	if limits[limitMajor] < 8 {
		sharedUnit = 256
	}
	blockShared := roundUp(shared+limits[limitReservedShared], sharedUnit)
	blocks := min(
		limits[limitSMBlocks],
		maxWarps/warps,
		limits[limitSMRegisters]/partitions/warpRegisters*partitions/warps,
		limits[limitSMShared]/max(blockShared, 1),
	)
	return float64(blocks*warps) / float64(maxWarps), nil
}

func roundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }
