package analysis

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/tunerd/tunerd/core"
)

const (
	warpSize = 32
	// enoughOccupancy hides the latency of most kernels.
	enoughOccupancy = 0.5
	// noticeable is the least waste that is a finding.
	noticeable = 0.1
)

func (s subject) partialWave() *Finding {
	waves := s.get(core.MetricWaves)
	idle := 1 - waves/math.Ceil(waves)
	if !(idle >= noticeable) {
		return nil
	}
	f := Finding{
		Kind: "partial_wave", Effort: Low,
		Evidence: fmt.Sprintf("the grid makes %.2f waves, so the last fills %s of the device", waves, percent(waves-math.Floor(waves))),
		Action:   "Choose the block size or the work of a block so that the grid is a whole number of waves, or many",
	}
	if waves < 1 {
		f.Evidence = fmt.Sprintf("the grid fills only %s of the blocks that the device can hold", percent(waves))
		f.Action = "Spread the work over more blocks, or run other kernels beside this one"
	}
	return f.capped(idle, "the share of block slots that stand empty", s.load())
}

func (s subject) partialWarp() *Finding {
	threads := s.get(core.MetricBlockThreads)
	idle := 1 - threads/(warpSize*math.Ceil(threads/warpSize))
	// Only CUDA has registers in its profile, and warps of a known size.
	if !(idle >= noticeable && (s.counted() || s.get(core.MetricRegisters) > 0)) {
		return nil
	}
	return Finding{
		Kind: "partial_warp", Effort: Low,
		Evidence: fmt.Sprintf("a block of %g threads leaves %s of its warps' lanes empty", threads, percent(idle)),
		Action:   "Make the threads of a block a multiple of 32",
	}.capped(idle, "the share of empty lanes", load{memory: s.load().memory})
}

var occupancyActions = map[string]string{
	core.MetricRegisters:    "Use fewer registers: give each thread less work, or set __launch_bounds__",
	core.MetricSharedMemory: "Use less shared memory in a block, as with smaller tiles",
	core.LimiterBlocks:      "Use larger blocks: a multiprocessor holds only so many",
	core.LimiterWarps:       "Choose a block size that divides a multiprocessor's threads",
}

func (s subject) lowOccupancy() *Finding {
	possible, achieved := s.get(core.MetricOccupancy), s.get(core.MetricAchievedOccupancy)
	f, occupancy := Finding{Kind: "occupancy", Effort: Medium}, possible
	switch {
	case possible < enoughOccupancy:
		f.Evidence = "theoretical occupancy is " + percent(possible)
		limiters := strings.Split(s.Facts[core.FactOccupancyLimiter], ",")
		if limiters[0] != "" {
			f.Evidence += ", limited by " + limiterText(s.Facts[core.FactOccupancyLimiter])
		}
		if limiters[0] == core.LimiterBlocks {
			f.Effort = Low
		}
		f.Action = cmp.Or(occupancyActions[limiters[0]], "Use fewer registers or less shared memory, or larger blocks")
	// A small grid explains it too, and has its own finding.
	case achieved < enoughOccupancy*(1-noticeable) && !(s.get(core.MetricWaves) < 1):
		occupancy, f.Evidence = achieved, "achieved occupancy is "+percent(achieved)
		if possible > 0 {
			f.Evidence += ", of a possible " + percent(possible)
		}
		f.Action = "Even out the work of blocks and warps, and launch enough of them to fill the device"
	default:
		return nil
	}
	return f.capped(1-occupancy/enoughOccupancy, "the time saved if speed rose with resident warps up to 50% occupancy", s.load())
}

func limiterText(limiter string) string {
	return strings.NewReplacer("_", " ", ",", " and ").Replace(limiter)
}

func (s subject) spills() *Finding {
	spilled, share := s.get(core.MetricSpillBytes), s.get(core.MetricLocalShare)
	f := Finding{
		Kind: "spills", Effort: Medium,
		Evidence: fmt.Sprintf("the compiler spills registers, with %g bytes of stores and loads in a thread's code", spilled),
		Action:   "Unroll less or give each thread less work, or lift the cap of __launch_bounds__ or --maxrregcount",
	}
	method := "local memory's share of the sectors moved"
	switch {
	case spilled > 0 && math.IsNaN(share):
		traffic := spilled * s.get(core.MetricBlocks) * s.get(core.MetricBlockThreads)
		share = or(traffic/(traffic+or(s.get(core.MetricBytes), s.get(core.MetricEstimatedBytes))), 0)
		method = "the spills' share of the bytes moved, if each thread runs that code once"
	case spilled > 0:
	case share >= noticeable:
		f.Kind, f.Evidence = "local_memory", percent(share)+" of the sectors moved are of local memory, which holds spills and indexed arrays"
		f.Action = "Index a thread's arrays only by constants, and keep fewer values alive at once"
	default:
		return nil
	}
	l := s.load()
	return f.capped(share, method, load{memory: l.memory * (1 - or(s.get(core.MetricLocalShare), 0)), compute: l.compute})
}

func (s subject) divergence() *Finding {
	threads := or(s.get(core.MetricBlockThreads), warpSize)
	efficiency := s.get(core.MetricWarpEfficiency)
	// Lanes that the block leaves empty have their own finding.
	idle := 1 - efficiency*warpSize*math.Ceil(threads/warpSize)/threads
	if !(idle >= 2*noticeable) {
		return nil
	}
	return Finding{
		Kind: "divergence", Effort: High,
		Evidence: fmt.Sprintf("an instruction has %.1f of a warp's 32 threads active", efficiency*warpSize),
		Action:   "Have the threads of a warp take the same branches, as by sorting or regrouping their work",
	}.capped(idle, "the share of lanes that branches switch off", load{memory: s.load().memory})
}

func (s subject) doubles() *Finding {
	bottleneck, _ := s.bottleneck()
	if bottleneck != Compute || s.Facts[core.FactPrecision] != "float64" {
		return nil
	}
	l := s.load()
	return Finding{
		Kind: "precision", Effort: Medium,
		Evidence: "the arithmetic units are at " + percent(l.compute) + ", and the work is mostly in float64",
		Action:   "Use float32 where its accuracy will do; a literal such as 1.0 makes an expression a double",
	}.capped(0.5, "half of the time, as float32 has at least twice the rate", load{memory: l.memory, cache: l.cache})
}
