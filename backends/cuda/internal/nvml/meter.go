package nvml

import (
	"cmp"
	"errors"
	"fmt"
)

var errAbsent = errors.New("NVML (libnvidia-ml.so.1) is missing, or does not know this GPU")

// Energy returns the millijoules that the GPU has used since its driver was loaded.
func (m *Monitor) Energy() (float64, error) {
	if m == nil {
		return 0, errAbsent
	}
	var millijoules uint64
	result := m.api.Energy(m.device, &millijoules)
	if result == notSupported {
		return 0, errors.New("NVML has no energy counter for this GPU")
	}
	return float64(millijoules), failed("energy", result)
}

// Clocks returns those of the multiprocessors and the memory, in MHz.
func (m *Monitor) Clocks() (sm, memory float64, err error) {
	if m == nil {
		return 0, 0, errAbsent
	}
	var mhz [2]uint32
	result := cmp.Or(m.api.Clock(m.device, smClock, &mhz[0]), m.api.Clock(m.device, memoryClock, &mhz[1]))
	return float64(mhz[0]), float64(mhz[1]), failed("clocks", result)
}

func failed(what string, result int32) error {
	if result == success {
		return nil
	}
	return fmt.Errorf("NVML did not give the GPU's %s (error %d)", what, result)
}
