package core

// The names of built-in figures. A [Profile] has them under these names always. So does
// a trial, unless the job has a parameter, constant or metric of the same name.
const (
	// MetricTime is one run's, in milliseconds.
	MetricTime = timeMetric

	// MetricRegisters counts those of one thread.
	MetricRegisters  = "registers"
	MetricSpillBytes = "spill_bytes"
	// MetricSharedMemory counts a block's static and dynamic bytes.
	MetricSharedMemory = "shared_memory"
	// MetricOccupancy is the share of a multiprocessor's warps that can be resident.
	MetricOccupancy = "occupancy"

	// MetricBytes and MetricFlops are what [Work] states of one run. Expressions can use
	// them, but a trial keeps only their rates.
	MetricBytes = "bytes"
	MetricFlops = "flops"
	// MetricBandwidth is in GB/s.
	MetricBandwidth = "bandwidth"
	MetricGflops    = "gflops"
	// MetricEstimatedBytes is the size of the arguments, which an artifact may give to stand
	// in for MetricBytes.
	MetricEstimatedBytes     = "estimated_bytes"
	MetricEstimatedBandwidth = "estimated_bandwidth"

	// MetricEnergy is one run's, in millijoules, and MetricPower is in watts.
	MetricEnergy = "energy"
	MetricPower  = "power"
	// MetricSMClock and MetricMemoryClock are in MHz.
	MetricSMClock     = "sm_clock"
	MetricMemoryClock = "memory_clock"
)

// The names of figures that only a [Profile] has. Shares are from 0 to 1.
const (
	// MetricPeakBandwidth and MetricPeakGflops are the device's, as measured.
	MetricPeakBandwidth = "peak_bandwidth"
	MetricPeakGflops    = "peak_gflops"

	// MetricBlocks counts the grid's, and MetricBlockThreads one block's threads.
	MetricBlocks       = "blocks"
	MetricBlockThreads = "block_threads"
	// MetricWaves is the blocks of the grid over those that the device holds at once.
	MetricWaves = "waves"

	// MetricSMUtilization and MetricDRAMUtilization are shares of the hardware's limit.
	MetricSMUtilization   = "sm_utilization"
	MetricDRAMUtilization = "dram_utilization"
	// MetricCacheUtilization is that of the busier of the L1 and L2 caches.
	MetricCacheUtilization  = "cache_utilization"
	MetricAchievedOccupancy = "achieved_occupancy"
	// MetricDRAMBandwidth is in GB/s.
	MetricDRAMBandwidth = "dram_bandwidth"
	// MetricDRAMRead and MetricDRAMWritten count bytes.
	MetricDRAMRead    = "dram_read_bytes"
	MetricDRAMWritten = "dram_written_bytes"
	// MetricCountedGflops is from the instructions that ran, less those of tensor cores.
	MetricCountedGflops = "counted_gflops"
	// MetricLocalShare is local memory's among the sectors of local and global memory.
	MetricLocalShare = "local_memory_share"
	MetricL1HitRate  = "l1_hit_rate"
	MetricL2HitRate  = "l2_hit_rate"
	// MetricLoadSectors and MetricStoreSectors count 32-byte sectors of global memory.
	MetricLoadSectors  = "sectors_per_load"
	MetricStoreSectors = "sectors_per_store"
	// MetricLoadEfficiency and MetricStoreEfficiency are the share of those sectors' bytes
	// that threads asked for.
	MetricLoadEfficiency  = "load_efficiency"
	MetricStoreEfficiency = "store_efficiency"
	// MetricBankConflicts counts the extra passes among MetricSharedWavefronts.
	MetricBankConflicts    = "bank_conflicts"
	MetricSharedWavefronts = "shared_wavefronts"
	// MetricWarpEfficiency is the share of a warp's threads that an instruction has active.
	MetricWarpEfficiency = "warp_efficiency"
	// MetricMix is followed by a class of instruction, such as "fp32", and is its share.
	MetricMix = "mix_"
)

// The keys of [Profile.Facts].
const (
	// FactOccupancyLimiter lists what keeps more blocks from being resident: "registers",
	// "shared_memory", "warps" or "blocks", with commas between.
	FactOccupancyLimiter = "occupancy_limiter"
	// FactPrecision is the type that MetricPeakGflops is for: "float32" or "float64".
	FactPrecision = "precision"
)

// The limiters of occupancy, beside [MetricRegisters] and [MetricSharedMemory].
const (
	LimiterWarps  = "warps"
	LimiterBlocks = "blocks"
)
