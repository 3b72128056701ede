package kernel

import (
	"slices"

	"github.com/tunerd/tunerd/core"
)

// bound is one of the user's limits on a build's metric.
type bound struct {
	key, metric string
	limit       *float64
	least       bool
}

func (l LimitsSpec) bounds() []bound {
	return []bound{
		{"limits.max_registers", MetricRegisters, l.MaxRegisters, false},
		{"limits.max_spill_bytes", MetricSpillBytes, l.MaxSpillBytes, false},
		{"limits.max_shared_memory", MetricSharedMemory, l.MaxSharedMemory, false},
		{"limits.min_occupancy", MetricOccupancy, l.MinOccupancy, true},
	}
}

// checkKnown refuses a limit that the platform could never check.
func (l LimitsSpec) checkKnown(platform Platform) error {
	for _, b := range l.bounds() {
		if b.limit != nil && !slices.Contains(platform.Metrics, b.metric) {
			return core.BadInput(b.key, "the %s executor cannot know this kernel's %s", platform.Name, b.metric)
		}
	}
	return nil
}

// broken returns an over_limit failure for the first limit that a build breaks.
func (l LimitsSpec) broken(metrics map[string]float64) *core.Failure {
	for _, b := range l.bounds() {
		value, known := metrics[b.metric]
		if b.limit != nil && known && (b.least && value < *b.limit || !b.least && value > *b.limit) {
			return core.Fail(core.StatusOverLimit, "%s is %g, against %s = %g", b.metric, value, b.key, *b.limit)
		}
	}
	return nil
}
