package cuda

import (
	"strings"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
)

const (
	// registerUnit is how many registers a warp is given at a time.
	registerUnit = 256
	// partitions is how many parts a multiprocessor's registers are split into.
	partitions = 4
)

// Residency is how much of a kernel one multiprocessor holds at once.
type Residency struct {
	Blocks int64
	// Occupancy is the share of the multiprocessor's warps that those have.
	Occupancy float64
	// Limiter is as in [core.FactOccupancyLimiter].
	Limiter string
}

// Reside works out the residency of a block on a device, or returns an over_limit
// failure if not even one fits.
func Reside(device core.Device, threads, registers, shared int64) (Residency, error) {
	limits := device.Limits
	warpSize := limits[limitWarpSize]
	warps := roundUp(threads, warpSize) / warpSize
	maxWarps := limits[limitSMThreads] / warpSize
	warpRegisters := roundUp(max(registers, 1)*warpSize, registerUnit)
	if need := warpRegisters * roundUp(warps, partitions); need > limits[limitRegisters] {
		return Residency{}, core.Fail(core.StatusOverLimit, "%d threads of %d registers need %d, and a block has at most %d",
			threads, registers, need, limits[limitRegisters])
	}
	if most := limits[kernel.LimitSharedMemory]; shared > most {
		return Residency{}, core.Fail(core.StatusOverLimit, "the kernel needs %d bytes of shared memory, and a block has at most %d", shared, most)
	}
	sharedUnit := int64(128)
	if limits[limitMajor] < 8 {
		sharedUnit = 256
	}
	bounds := []struct {
		name   string
		blocks int64
	}{
		{core.LimiterWarps, maxWarps / warps},
		{core.MetricRegisters, limits[limitSMRegisters] / partitions / warpRegisters * partitions / warps},
		{core.MetricSharedMemory, limits[limitSMShared] / max(roundUp(shared+limits[limitReservedShared], sharedUnit), 1)},
		{core.LimiterBlocks, limits[limitSMBlocks]},
	}
	blocks := min(bounds[0].blocks, bounds[1].blocks, bounds[2].blocks, bounds[3].blocks)
	var limiters []string
	for _, bound := range bounds {
		if bound.blocks == blocks {
			limiters = append(limiters, bound.name)
		}
	}
	return Residency{Blocks: blocks, Occupancy: float64(blocks*warps) / float64(maxWarps), Limiter: strings.Join(limiters, ",")}, nil
}

func roundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }
