package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/analysis"
)

// Roofline places the winner and the default under the device's peaks.
type Roofline struct {
	Points []RooflinePoint `json:"points"`
	// Missing says why the winner has no place, or only a part of one.
	Missing string `json:"missing,omitempty"`
}

// RooflinePoint is the place of the "winner" or the "default".
type RooflinePoint struct {
	Role string `json:"role"`
	analysis.Roofline
}

func (d *Document) roofline() Roofline {
	r := Roofline{Points: []RooflinePoint{}}
	switch {
	case d.Replayed() || d.State == Imported:
		r.Missing = "nothing ran on this machine"
		return r
	case d.Best == nil || len(d.Finalists) == 0:
		r.Missing = "only the winner of a run's finals is profiled"
		return r
	case d.Best.Profile == nil:
		r.Missing = "the run has no profile"
		return r
	}
	add := func(role string, standing *core.Standing) {
		if place := analysis.RooflineOf(standing.Profile); place != nil {
			r.Points = append(r.Points, RooflinePoint{role, *place})
		}
	}
	if add("winner", &d.Best.Standing); d.Default != nil && d.Default.Config.Key() != d.Best.Config.Key() {
		add("default", d.Default)
	}
	why := d.Best.Profile.Missing
	switch place := cmp.Or(analysis.RooflineOf(d.Best.Profile), &analysis.Roofline{}); {
	case place.Gflops == 0:
		r.Missing = cmp.Or(why[core.MetricGflops], "the pipeline states no flops")
	case place.Bandwidth == 0:
		r.Missing = cmp.Or(why[core.MetricBandwidth], "the pipeline states no bytes")
	case place.Ridge == 0:
		r.Missing = cmp.Or(why[core.MetricPeakBandwidth], why[core.MetricPeakGflops], why[core.WholeProfile], "the device's peaks are unknown")
	}
	return r
}

// Sentences says in words what is known, and why the rest is not.
func (r Roofline) Sentences() []string {
	sentences := []string{}
	for _, p := range r.Points {
		var parts []string
		rate := func(verb string, value, peak float64, unit string) {
			if value > 0 && peak > 0 {
				parts = append(parts, fmt.Sprintf("%s %s of %s %s", verb, figure(value), figure(peak), unit))
			} else if value > 0 {
				parts = append(parts, fmt.Sprintf("%s %s %s", verb, figure(value), unit))
			}
		}
		rate("does", p.Gflops, p.PeakGflops, "GFLOP/s")
		if p.Estimated {
			rate("moves an estimated", p.Bandwidth, p.PeakBandwidth, "GB/s")
		} else {
			rate("moves", p.Bandwidth, p.PeakBandwidth, "GB/s")
		}
		text := "The " + p.Role + " " + strings.Join(parts, " and ")
		if p.Roof != "" {
			text += fmt.Sprintf(": %s of the %s roof", percent(p.Share), p.Roof)
		}
		sentences = append(sentences, text+".")
	}
	if r.Missing != "" {
		sentences = append(sentences, "There is no roofline: "+strings.TrimSuffix(cleanLine(r.Missing), ".")+".")
	}
	return sentences
}
