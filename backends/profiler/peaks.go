package profiler

import (
	"context"
	_ "embed" // for the kernels' source
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"runtime"
	"time"

	"github.com/tunerd/tunerd/backends/cpu"
	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
)

//go:embed peaks.cl
var peaksSource string

const (
	// gpuStreamBytes is several times the last cache of today's GPUs.
	gpuStreamBytes = 512 << 20
	// On a CPU it is four times the last cache, within these bounds.
	leastStreamBytes, mostStreamBytes = 128 << 20, 1 << 30

	// chains covers the latency of two multiply-add units, and fits in 16 registers.
	chains = 12
	// gpuItems gives every multiprocessor many waves, and hostItems every core many items.
	gpuItems, hostItems = 1 << 21, 1 << 12
	// The rounds of multiply-adds grow until a run is this long.
	longEnoughMS = 5
	mostRounds   = 1 << 20

	// A kernel is repeated while clocks rise, and its fastest run counts.
	repeatFor           = 150 * time.Millisecond
	leastRuns, mostRuns = 3, 100
)

var peaksParam = kernel.Param{Name: "data", Type: kernel.Float32, Array: true}

// gauge measures one device's peaks.
type gauge struct {
	backend  kernel.Backend
	language kernel.Language
	info     core.Device
	device   kernel.Device
	data     kernel.Buffer
	size     int64
}

// measurePeaks gives bandwidth, and the arithmetic rate by precision.
func measurePeaks(ctx context.Context, backend kernel.Backend, language kernel.Language, info core.Device) (peaks core.Profile, err error) {
	// A GPU's context belongs to a thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	g := &gauge{backend: backend, language: language, info: info, size: gpuStreamBytes}
	if info.Host {
		g.size = min(max(4*cpu.CacheBytes(), leastStreamBytes), mostStreamBytes) >> 20 << 20
	}
	if g.device, err = backend.Open(info); err != nil {
		return peaks, err
	}
	if g.data, err = g.device.Alloc(g.size); err != nil {
		return peaks, err
	}
	defer g.data.Free()
	peaks.Metrics = map[string]float64{}
	if peaks.Metrics[core.MetricPeakBandwidth], err = g.bandwidth(ctx); err != nil {
		return peaks, err
	}
	if peaks.Metrics[string(kernel.Float32)], err = g.gflops(ctx, kernel.Float32); err != nil {
		return peaks, err
	}
	// Not every OpenCL device has doubles.
	if rate, err := g.gflops(ctx, kernel.Float64); err == nil {
		peaks.Metrics[string(kernel.Float64)] = rate
	} else {
		peaks.Lacks(err.Error(), string(kernel.Float64))
	}
	if g.device.Contended() {
		return peaks, fmt.Errorf("another process is using %s", info.Label)
	}
	return peaks, ctx.Err()
}

// lanes is how many values of a type one item works on at once.
func (g *gauge) lanes(of kernel.Type) int64 {
	if g.info.Host {
		return cpu.VectorBytes() / int64(of.Size())
	}
	return 1
}

func (g *gauge) bandwidth(ctx context.Context) (float64, error) {
	piece := 4 * max(4, g.lanes(kernel.Float32))
	k, err := g.load(ctx, "tunerd_stream", kernel.Float32, g.size/piece)
	if err != nil {
		return 0, err
	}
	defer k.Unload()
	ms, err := fastest(k)
	return 2 * float64(g.size) / ms / 1e6, err
}

func (g *gauge) gflops(ctx context.Context, of kernel.Type) (float64, error) {
	items := int64(gpuItems)
	if g.info.Host {
		items = hostItems
	}
	k, err := g.load(ctx, "tunerd_multiply", of, items)
	if err != nil {
		return 0, err
	}
	defer k.Unload()
	for rounds := 4.0; ; rounds *= 4 {
		if err := g.data.Write(0, binary.NativeEndian.AppendUint32(nil, math.Float32bits(float32(rounds)))); err != nil {
			return 0, err
		}
		// The lesser of two, since a kernel's first run also pays for loading it.
		first, _ := k.Run(kernel.RunOptions{})
		second, err := k.Run(kernel.RunOptions{})
		if err != nil {
			return 0, err
		}
		if min(first.Milliseconds, second.Milliseconds) >= longEnoughMS || rounds >= mostRounds {
			ms, err := fastest(k)
			return float64(items*g.lanes(of)) * chains * 4 * 2 * rounds / ms / 1e6, err
		}
	}
}

func (g *gauge) load(ctx context.Context, name string, of kernel.Type, items int64) (kernel.Kernel, error) {
	scratch, err := os.MkdirTemp("", "peaks-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	spelling := map[kernel.Type]string{kernel.Float32: "float", kernel.Float64: "double"}[of]
	unit := kernel.Unit{
		Language: g.language, Name: name, Dir: scratch, Scratch: scratch, Params: []kernel.Param{peaksParam},
		Source: fmt.Sprintf("#define REAL %s\n#define LANES %d\n#define CHAINS %d\n#define ITEMS %d\n%s", spelling, g.lanes(of), chains, items, peaksSource),
	}
	threads := int64(1)
	if g.language == kernel.C {
		unit.OpenMP, unit.Flags = true, []string{"-march=native", "-ffp-contract=fast"}
	} else {
		for threads < 256 && 2*threads <= g.info.Limits[kernel.LimitThreads] {
			threads *= 2
		}
	}
	unit.Launch = kernel.Launch{Block: [3]int64{threads, 1, 1}, Grid: [3]int64{items / threads, 1, 1}}
	built, err := g.backend.Compile(ctx, unit, g.info)
	if err != nil {
		return nil, fmt.Errorf("building the %s kernel that measures them: %w", of, err)
	}
	return g.device.Load(built, unit.Launch, []kernel.Argument{{Param: peaksParam, Buffer: g.data, Length: g.size}})
}

func fastest(k kernel.Kernel) (ms float64, err error) {
	_, err = k.Run(kernel.RunOptions{})
	ms, start := math.Inf(1), time.Now()
	for runs := 0; err == nil && (runs < leastRuns || runs < mostRuns && time.Since(start) < repeatFor); runs++ {
		var timing kernel.Timing
		timing, err = k.Run(kernel.RunOptions{Timed: true})
		ms = min(ms, timing.Milliseconds)
	}
	return ms, err
}
