package nsight

import (
	"slices"

	"github.com/tunerd/tunerd/core"
)

// The counters that figures are made of.
const (
	ofPeak = ".avg.pct_of_peak_sustained_elapsed"

	duration          = "gpu__time_duration.sum"
	smThroughput      = "sm__throughput" + ofPeak
	dramThroughput    = "gpu__dram_throughput" + ofPeak
	l1Throughput      = "l1tex__throughput.avg.pct_of_peak_sustained_active"
	l2Throughput      = "lts__throughput" + ofPeak
	activeWarps       = "sm__warps_active.avg.pct_of_peak_sustained_active"
	dramRate          = "dram__bytes.sum.per_second"
	dramRead          = "dram__bytes_read.sum"
	dramWritten       = "dram__bytes_write.sum"
	l1Hits            = "l1tex__t_sector_hit_rate.pct"
	l2Hits            = "lts__t_sector_hit_rate.pct"
	loadRequests      = "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"
	storeRequests     = "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum"
	loadSectors       = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"
	storeSectors      = "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"
	localLoadSectors  = "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum"
	localStoreSectors = "l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum"
	loadSectorBytes   = "smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.ratio"
	storeSectorBytes  = "smsp__sass_average_data_bytes_per_sector_mem_global_op_st.ratio"
	loadConflicts     = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum"
	storeConflicts    = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_st.sum"
	sharedWavefronts  = "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum"
	activeThreads     = "smsp__thread_inst_executed_per_inst_executed.ratio"
	allInstructions   = "smsp__sass_thread_inst_executed_pred_on.sum"
	smClock           = "smsp__cycles_elapsed.avg.per_second"

	// These are read from exports. tunerd knows them of its own kernels.
	registers     = "launch__registers_per_thread"
	staticShared  = "launch__shared_mem_per_block_static"
	dynamicShared = "launch__shared_mem_per_block_dynamic"
	waves         = "launch__waves_per_multiprocessor"
	occupancy     = "sm__maximum_warps_per_active_cycle_pct"
	blockSize     = "launch__block_size"
	gridSize      = "launch__grid_size"
	blockLimit    = "launch__occupancy_limit_"
	idealSectors  = "memory_l2_theoretical_sectors_global_ideal"
	allSectors    = "memory_l2_theoretical_sectors_global"
)

// classes are those of the instruction mix.
var classes = []string{"fp16", "fp32", "fp64", "integer", "conversion", "memory", "control"}

func instructions(class string) string {
	return "smsp__sass_thread_inst_executed_op_" + class + "_pred_on.sum"
}

// perCycle takes an operation such as "ffma", or "dadd" for doubles.
func perCycle(operation string) string { return instructions(operation) + ".per_cycle_elapsed" }

func peakPerCycle(operation string) string {
	return "sm__sass_thread_inst_executed_op_" + operation + "_pred_on.sum.peak_sustained"
}

// limiters pairs the end of each counter of blockLimit with its name in a profile.
var limiters = [][2]string{
	{"warps", core.LimiterWarps}, {"registers", core.MetricRegisters}, {"shared_mem", core.MetricSharedMemory}, {"blocks", core.LimiterBlocks},
}

// Counters returns the ones to ask for, to have all the [Figures].
func Counters() []string {
	names := []string{
		duration, smThroughput, dramThroughput, l1Throughput, l2Throughput, activeWarps, dramRate, dramRead, dramWritten,
		l1Hits, l2Hits, loadRequests, storeRequests, loadSectors, storeSectors, localLoadSectors, localStoreSectors,
		loadSectorBytes, storeSectorBytes, loadConflicts, storeConflicts, sharedWavefronts, activeThreads, allInstructions, smClock,
	}
	for _, class := range classes {
		names = append(names, instructions(class))
	}
	for _, operation := range []string{"fadd", "fmul", "ffma", "dadd", "dmul", "dfma"} {
		names = append(names, perCycle(operation))
	}
	return names
}

// Figures names what only counters can tell of a kernel.
var Figures = func() []string {
	names := []string{
		core.MetricSMUtilization, core.MetricAchievedOccupancy, core.MetricDRAMUtilization, core.MetricCacheUtilization,
		core.MetricDRAMBandwidth, core.MetricDRAMRead, core.MetricDRAMWritten, core.MetricCountedGflops,
		core.MetricL1HitRate, core.MetricL2HitRate, core.MetricLoadSectors, core.MetricStoreSectors,
		core.MetricLoadEfficiency, core.MetricStoreEfficiency, core.MetricLocalShare,
		core.MetricBankConflicts, core.MetricSharedWavefronts, core.MetricWarpEfficiency,
	}
	for _, class := range classes {
		names = append(names, core.MetricMix+class)
	}
	return names
}()

var wanted = func() map[string]bool {
	names := slices.Concat(Counters(), []string{
		registers, staticShared, dynamicShared, waves, occupancy, blockSize, gridSize, idealSectors, allSectors,
		peakPerCycle("ffma"), peakPerCycle("dfma"),
	})
	for _, limiter := range limiters {
		names = append(names, blockLimit+limiter[0])
	}
	set := map[string]bool{}
	for _, name := range names {
		set[name] = true
	}
	return set
}()

// labels maps those of the details page, with the unit where that is needed, to counters.
var labels = map[string]string{
	"Duration": duration, "Compute (SM) Throughput": smThroughput, "DRAM Throughput": dramThroughput,
	"L1/TEX Cache Throughput": l1Throughput, "L2 Cache Throughput": l2Throughput,
	"Memory Throughput": dramRate, "Memory Throughput %": "gpu__compute_memory_throughput" + ofPeak,
	"L1/TEX Hit Rate": l1Hits, "L2 Hit Rate": l2Hits, "Avg. Active Threads Per Warp": activeThreads,
	"Achieved Occupancy": activeWarps, "Theoretical Occupancy": occupancy, "Waves Per SM": waves,
	"Block Size": blockSize, "Grid Size": gridSize, "Registers Per Thread": registers,
	"Static Shared Memory Per Block": staticShared, "Dynamic Shared Memory Per Block": dynamicShared,
	"Block Limit Warps": blockLimit + "warps", "Block Limit Registers": blockLimit + "registers",
	"Block Limit Shared Mem": blockLimit + "shared_mem", "Block Limit SM": blockLimit + "blocks",
}
