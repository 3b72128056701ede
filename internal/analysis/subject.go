package analysis

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/core"
)

// The bottlenecks, beside [Memory] and [Compute].
const (
	// Cache is the L1 or L2 cache. Shared memory is part of the former.
	Cache = "cache"
	// Latency is for a kernel whose counters show every unit mostly idle.
	Latency = "latency"
	// Neither is for a kernel far under both roofs, with no counters to say why.
	Neither = "neither"
)

const (
	// busyFrom is the utilization from which a unit counts as the bottleneck.
	busyFrom = 0.6
	// saturated leaves no doubt of that, whatever is unknown of other units.
	saturated = 0.8
	// attainable is the share of a hardware limit that the best kernels reach.
	attainable = 0.95
	// aboveRoof is more than the noise in a peak.
	aboveRoof = 1.05

	dram = "DRAM"
)

// subject is one launch of a kernel. A figure that it lacks is NaN, which no comparison accepts.
type subject struct {
	name string
	core.Profile
}

func subjectOf(name string, profile *core.Profile) subject {
	if profile == nil {
		return subject{name: name}
	}
	return subject{name, *profile}
}

func (s subject) get(name string) float64 {
	if value, ok := s.Metrics[name]; ok {
		return value
	}
	return math.NaN()
}

// or returns x, or the fallback if x is not a finite number.
func or(x, fallback float64) float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return fallback
	}
	return x
}

// load is how busy each unit is, or 0 where that is unknown.
type load struct{ memory, compute, cache float64 }

func (s subject) load() load {
	l := load{cache: s.Metrics[core.MetricCacheUtilization]}
	if r := RooflineOf(&s.Profile); r != nil {
		l.memory, l.compute = ratio(r.Bandwidth, r.PeakBandwidth), ratio(r.Gflops, r.PeakGflops)
	}
	l.memory, l.compute = or(s.get(core.MetricDRAMUtilization), l.memory), or(s.get(core.MetricSMUtilization), l.compute)
	return l
}

func (s subject) counted() bool {
	return s.get(core.MetricDRAMUtilization) >= 0 && s.get(core.MetricSMUtilization) >= 0
}

func (s subject) guessesLoad() bool {
	r := RooflineOf(&s.Profile)
	return r != nil && r.Estimated && !s.counted()
}

func (s subject) bottleneck() (name, verdict string) {
	l, r := s.load(), RooflineOf(&s.Profile)
	switch top := max(l.memory, l.compute, l.cache); {
	case s.counted():
		verdict = "DRAM is at " + percent(l.memory) + " of its limit and the SMs at " + percent(l.compute)
		if l.cache > 0 {
			verdict += ", with the busier cache at " + percent(l.cache)
		}
		if l.cache == 0 && top < saturated && s.get(core.MetricBankConflicts) > s.get(core.MetricSharedWavefronts)/2 {
			return Cache, verdict + ", and most of shared memory's work is for bank conflicts"
		} else if top < busyFrom {
			return Latency, verdict + ", so the kernel mostly waits"
		}
		return [...]string{Memory, Compute, Cache}[slices.Index([]float64{l.memory, l.compute, l.cache}, top)], verdict
	case r == nil || r.Roof == "":
		return "", "it takes counters, or both a rate and the device's peak, to tell"
	}
	verdict = fmt.Sprintf("the kernel reaches %s of the %s roof", percent(r.Share), r.Roof)
	if r.Estimated && r.Roof == Memory {
		verdict += ", by the size of its arguments"
	}
	switch {
	case r.Share > aboveRoof && r.Roof == Compute:
		return Compute, verdict + ", so it uses faster units, or does fewer flops than stated, or the peak was measured on a busy machine"
	case r.Share > aboveRoof:
		return Cache, verdict + ", so its data must stay in a cache or it moves less than that"
	case r.Share >= busyFrom:
		return r.Roof, verdict
	case r.Gflops == 0:
		return "", verdict + "; state flops in [kernel] to see how near it is to the compute roof"
	}
	return Neither, verdict + "; latency, caches, scalar code or idle cores hold it back"
}

// capped sets a finding's gain to what the fault itself costs, or to less if that would take
// another unit past its limit. The load is that which remains once the fault is mended.
func (f Finding) capped(cost float64, method string, remaining load) *Finding {
	unit, busiest := dram, remaining.memory
	if remaining.compute > busiest {
		unit, busiest = "the arithmetic units", remaining.compute
	}
	if remaining.cache > busiest {
		unit, busiest = "the busier cache", remaining.cache
	}
	f.Gain, f.Method = min(max(0, cost), 1), method
	if room := max(0, 1-busiest/attainable); room < f.Gain {
		f.Gain = room
		f.Method = fmt.Sprintf("%s, which is %s; but with a load of %s on %s, only %s can go before that is at %s",
			method, percent(cost), percent(busiest), unit, percent(room), percent(attainable))
	} else if busiest == 0 {
		f.Method += ", with no figure of utilization to bound it"
	}
	return &f
}

func (s subject) findings() (found []Finding) {
	for _, rule := range []func() *Finding{
		s.partialWave, s.partialWarp, s.lowOccupancy, s.spills, s.divergence, s.doubles, s.wastedSectors, s.bankConflicts,
	} {
		if f := rule(); f != nil {
			if f.Kernel = s.name; s.guessesLoad() && strings.Contains(f.Method, dram) {
				f.Method += "; that load is itself an estimate, from the arguments' sizes"
			}
			found = append(found, *f)
		}
	}
	return found
}
