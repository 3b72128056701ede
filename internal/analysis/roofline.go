// Package analysis explains a kernel's speed from its profile and its trials.
package analysis

import (
	"cmp"

	"github.com/tunerd/tunerd/core"
)

// Roofline is a kernel's place under its device's peaks. A figure that is not known is 0.
type Roofline struct {
	// Bandwidth and PeakBandwidth are in GB/s.
	Bandwidth     float64 `json:"bandwidth,omitempty"`
	PeakBandwidth float64 `json:"peak_bandwidth,omitempty"`
	Gflops        float64 `json:"gflops,omitempty"`
	PeakGflops    float64 `json:"peak_gflops,omitempty"`
	// Intensity is in FLOP a byte, and Ridge is the intensity at which the roofs meet.
	Intensity float64 `json:"intensity,omitempty"`
	Ridge     float64 `json:"ridge,omitempty"`
	// Estimated is set when the arguments' sizes stand in for the bytes moved.
	Estimated bool `json:"estimated,omitempty"`
	// Roof is the one above the kernel, "memory" or "compute", and Share is how much of
	// it the kernel reaches. Data that stays in a cache can take that above 1.
	Roof  string  `json:"roof,omitempty"`
	Share float64 `json:"share,omitempty"`
}

// The roofs, which are also bottlenecks.
const (
	Memory  = "memory"
	Compute = "compute"
)

// RooflineOf returns nil for a profile that is nil or has neither bandwidth nor FLOP/s.
func RooflineOf(profile *core.Profile) *Roofline {
	if profile == nil {
		return nil
	}
	m := profile.Metrics
	r := &Roofline{Gflops: cmp.Or(m[core.MetricGflops], m[core.MetricCountedGflops]), PeakBandwidth: m[core.MetricPeakBandwidth], PeakGflops: m[core.MetricPeakGflops]}
	// What the pipeline states comes first, since its other figures are by that too.
	for _, name := range []string{core.MetricBandwidth, core.MetricDRAMBandwidth, core.MetricEstimatedBandwidth} {
		if r.Bandwidth == 0 && m[name] > 0 {
			r.Bandwidth, r.Estimated = m[name], name == core.MetricEstimatedBandwidth
		}
	}
	if r.Bandwidth == 0 && r.Gflops == 0 {
		return nil
	}
	r.Intensity, r.Ridge = ratio(r.Gflops, r.Bandwidth), ratio(r.PeakGflops, r.PeakBandwidth)
	memory, compute := ratio(r.Bandwidth, r.PeakBandwidth), ratio(r.Gflops, r.PeakGflops)
	if r.Share = max(memory, compute); compute > memory {
		r.Roof = Compute
	} else if memory > 0 {
		r.Roof = Memory
	}
	return r
}

// ratio is 0 where either figure is unknown.
func ratio(a, b float64) float64 {
	if a <= 0 || b <= 0 {
		return 0
	}
	return a / b
}
