package core

import (
	"fmt"
	"slices"

	"github.com/tunerd/tunerd/core/expr"
)

// Work states what one run does, as expressions over parameters and constants. It gives
// each trial its rates, and changes nothing that is measured.
type Work struct {
	// Bytes counts those read from and written to the device's main memory.
	Bytes string `json:"bytes,omitempty"`
	Flops string `json:"flops,omitempty"`
}

// rateOf names each amount's rate, which is in billions a second.
var rateOf = map[string]string{
	MetricBytes: MetricBandwidth, MetricFlops: MetricGflops, MetricEstimatedBytes: MetricEstimatedBandwidth,
}

// parsedWork holds the stated amounts by their metrics' names.
type parsedWork map[string]*expr.Expr

func (w Work) parse(known []string) (parsedWork, error) {
	parsed := parsedWork{}
	for _, stated := range [][2]string{{MetricBytes, w.Bytes}, {MetricFlops, w.Flops}} {
		name, source := stated[0], stated[1]
		if source == "" {
			continue
		}
		e, err := expr.Parse(source)
		if err == nil {
			err = e.CheckNames(known)
		}
		if err != nil {
			return nil, BadInput("kernel."+name, "%v", err)
		}
		parsed[name] = e
	}
	return parsed, nil
}

// names returns the metrics that expressions may use. An estimate is not among them.
func (w parsedWork) names() (names []string) {
	for name := range w {
		names = append(names, name, rateOf[name])
	}
	slices.Sort(names)
	return names
}

// amounts returns a configuration's, and why any stated one has no value.
func (w parsedWork) amounts(in metricScope, estimatedBytes float64) (amounts map[string]float64, missing map[string]string) {
	amounts, missing, in.metrics = map[string]float64{}, map[string]string{}, nil
	if w[MetricBytes] == nil && estimatedBytes > 0 {
		amounts[MetricEstimatedBytes] = estimatedBytes
	}
	for name, e := range w {
		switch amount, err := in.number(e); {
		case err != nil:
			missing[rateOf[name]] = fmt.Sprintf("%s in [kernel] has no value: %v", name, err)
		case amount < 0:
			missing[rateOf[name]] = fmt.Sprintf("%s in [kernel] is negative", name)
		default:
			amounts[name] = amount
		}
	}
	return amounts, missing
}

// addRates adds amounts and their rates to the metrics of a run, but none of a taken name.
func addRates(metrics, amounts map[string]float64, taken map[string]bool) {
	for name, amount := range amounts {
		if name != MetricEstimatedBytes && !taken[name] {
			metrics[name] = amount
		}
		if rate := amount / metrics[timeMetric] / 1e6; finite(rate) && !taken[rateOf[name]] {
			metrics[rateOf[name]] = rate
		}
	}
}
