// Package profiler is the built-in [core.Profiler], for CUDA, OpenCL and CPU kernels.
package profiler

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/tunerd/tunerd/backends/cuda"
	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/nsight"
	"github.com/tunerd/tunerd/sdk/executor"
)

// PluginName is the profiler's among the built-in plugins.
const PluginName = "profiler"

// What each step is expected to take: a fixed time, and a number of the kernel's runs.
var (
	// The peaks count for less than their second or so, being measured seldom.
	peaksCost    = cost{fixed: 500 * time.Millisecond}
	sensorsCost  = cost{1500 * time.Millisecond, 3}
	countersCost = cost{6 * time.Second, 50}
)

// Peaks are measured again after a day, or as soon as a kernel passes one, but not for
// both profiles of a job.
const peaksLast, doubtedPeaksLast = 24 * time.Hour, time.Minute

const (
	unaffordable = "left out to keep the run short; `tunerd analyze` measures it"
	// cudaOnly is followed by what is not known.
	cudaOnly = "only CUDA kernels have "
)

type cost struct {
	fixed time.Duration
	runs  float64
}

// Backends makes the built-in backends, by their names.
type Backends map[string]func() kernel.Backend

// Serve is the main function of the profiler's plugin.
func Serve(backends Backends) {
	if len(os.Args) == 3 && os.Args[1] == launchFlag {
		os.Exit(launch(backends, os.Args[2]))
	}
	executor.ServeProfiler(backends)
}

// session is the making of one profile.
type session struct {
	core.ProfileRequest
	core.Profile
	backend  kernel.Backend
	language kernel.Language
	probe    *kernel.Probe
}

func (b Backends) open(request core.ProfileRequest) (*session, error) {
	name, _, _ := strings.Cut(request.Device.Label, "/")
	if b[name] == nil {
		return nil, fmt.Errorf("the built-in profiler does not know the device %s", request.Device.Label)
	}
	s := &session{
		ProfileRequest: request, backend: b[name](),
		Profile:  core.Profile{Metrics: map[string]float64{}, Facts: map[string]string{}},
		language: map[string]kernel.Language{"cuda": kernel.CUDA, "opencl": kernel.OpenCL, "cpu": kernel.C}[name],
	}
	var err error
	s.probe, err = kernel.NewProbe(s.backend, request)
	return s, err
}

// Profile implements [core.Profiler].
func (b Backends) Profile(ctx context.Context, request core.ProfileRequest) (core.Profile, error) {
	s, err := b.open(request)
	if err != nil {
		return core.Profile{}, err
	}
	s.addBuild()
	// Counters come first: a GPU in exclusive mode serves one process at a time.
	s.step(countersCost, nsight.Figures, s.whyNoCounters(), func() error { return s.addCounters(ctx) })
	s.addPeaks(ctx)
	s.step(sensorsCost, kernel.SensorMetrics, s.whyNoSensors(), func() error { return s.addSensors(ctx) })
	return s.Profile, nil
}

// step gathers some figures if nothing hinders that, and else says why they are missing.
func (s *session) step(c cost, names []string, hindrance string, gather func() error) {
	expected := c.fixed.Seconds() + c.runs*s.Measured[core.MetricTime]/1e3
	switch {
	case hindrance != "":
		s.Lacks(hindrance, names...)
	case s.Budget > 0 && expected > s.Budget.Seconds():
		s.Lacks(unaffordable, names...)
	default:
		if err := gather(); err != nil {
			s.Lacks(err.Error(), names...)
		}
	}
}

// addBuild adds what follows from the binary and its launch.
func (s *session) addBuild() {
	launch, built := s.probe.Launch, s.Candidate.Artifact.Metrics
	blocks := float64(launch.Grid[0]) * float64(launch.Grid[1]) * float64(launch.Grid[2])
	host := s.probe.Spec.Entry == kernel.EntryHost
	if s.language != kernel.C && !host {
		s.Metrics[core.MetricBlocks], s.Metrics[core.MetricBlockThreads] = blocks, float64(launch.Threads())
	}
	names := append([]string{core.MetricWaves}, kernel.BuildMetrics...)
	if s.language != kernel.CUDA {
		s.Lacks(cudaOnly+"a compiler that reports it", names...)
		return
	} else if host {
		s.Lacks(launchesItself, names...)
		return
	}
	resident, err := cuda.Reside(s.Device, launch.Threads(), int64(built[core.MetricRegisters]), int64(built[core.MetricSharedMemory]))
	if err != nil {
		s.Lacks(err.Error(), core.MetricWaves)
		return
	}
	s.Facts[core.FactOccupancyLimiter] = resident.Limiter
	if held := resident.Blocks * s.Device.Limits[cuda.LimitMultiprocessors]; held > 0 {
		s.Metrics[core.MetricWaves] = blocks / float64(held)
	} else {
		s.Lacks(noGPU, core.MetricWaves)
	}
}

const noGPU = "the kernel was only built, for no GPU in particular"

// whyNoDevice is the hindrance to all that needs the device.
func (s *session) whyNoDevice() string {
	if s.language == kernel.CUDA && s.Device.Limits[cuda.LimitMultiprocessors] == 0 {
		return noGPU
	}
	return ""
}

// addPeaks keeps the best that was ever measured, since a busy machine can only lower a peak.
func (s *session) addPeaks(ctx context.Context) {
	precision := string(kernel.Float32)
	if s.probe.Float64 {
		precision = string(kernel.Float64)
	}
	// Counters know better: a literal can make the arithmetic on floats double.
	precision = cmp.Or(s.Facts[core.FactPrecision], precision)
	file := peaksFileOf(s.Device)
	peaks, found := file.read()
	if age := file.age(); !found || age > peaksLast || age > doubtedPeaksLast && s.passes(peaks, precision) {
		hindrance := s.whyNoDevice()
		if file == "" && s.Budget > 0 && hindrance == "" {
			// Every run would pay for them again.
			hindrance = unaffordable
		}
		s.step(peaksCost, []string{core.MetricPeakBandwidth, core.MetricPeakGflops}, hindrance, func() error {
			fresh, err := measurePeaks(ctx, s.backend, s.language, s.Device)
			if err != nil {
				return err
			}
			for name, earlier := range peaks.Metrics {
				fresh.Metrics[name] = max(fresh.Metrics[name], earlier)
			}
			if peaks, found = fresh, true; file != "" {
				_ = file.write(s.Device, peaks) // else they are measured again next time
			}
			return nil
		})
	}
	if !found {
		return
	}
	s.Metrics[core.MetricPeakBandwidth], s.Facts[core.FactPrecision] = peaks.Metrics[core.MetricPeakBandwidth], precision
	if rate, ok := peaks.Metrics[precision]; ok {
		s.Metrics[core.MetricPeakGflops] = rate
	} else {
		s.Lacks(peaks.Missing[precision], core.MetricPeakGflops)
	}
}

// passes reports whether the kernel stands above one of the roofs.
func (s *session) passes(peaks core.Profile, precision string) bool {
	bandwidth := max(s.Measured[core.MetricBandwidth], s.Measured[core.MetricEstimatedBandwidth], s.Metrics[core.MetricDRAMBandwidth])
	gflops := max(s.Measured[core.MetricGflops], s.Metrics[core.MetricCountedGflops])
	return bandwidth > peaks.Metrics[core.MetricPeakBandwidth] || gflops > peaks.Metrics[precision]
}

func (s *session) whyNoSensors() string {
	if s.language != kernel.CUDA {
		return cudaOnly + "NVML's sensors"
	}
	return s.whyNoDevice()
}

func (s *session) addSensors(ctx context.Context) error {
	if len(s.probe.Spec.Sensors) == len(kernel.SensorMetrics) {
		return nil // The finals measured them, and more often.
	}
	sample, err := s.probe.Sense(ctx)
	if err != nil {
		return err
	}
	for _, name := range kernel.SensorMetrics {
		s.Metrics[name] = sample[name]
	}
	// The finals' time is surer than that of this one sample.
	s.Metrics[core.MetricEnergy] = sample[core.MetricPower] * s.Measured[core.MetricTime]
	return nil
}
