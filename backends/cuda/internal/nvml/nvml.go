// Package nvml reads a GPU's state through NVIDIA's management library, and
// changes nothing. Where the library or an answer is missing, nothing is wrong.
package nvml

import (
	"fmt"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tunerd/tunerd/backends/cuda/internal/dl"
)

// API holds the functions used, each with the parameters it has in nvml.h.
type API struct {
	Init          func() int32                                             `c:"nvmlInit_v2"`
	DriverVersion func(version *byte, size uint32) int32                   `c:"nvmlSystemGetDriverVersion"`
	Device        func(uuid string, device *uintptr) int32                 `c:"nvmlDeviceGetHandleByUUID"`
	Clock         func(device uintptr, kind int32, mhz *uint32) int32      `c:"nvmlDeviceGetClockInfo"`
	MaxClock      func(device uintptr, kind int32, mhz *uint32) int32      `c:"nvmlDeviceGetMaxClockInfo"`
	ClockReasons  func(device uintptr, reasons *uint64) int32              `c:"nvmlDeviceGetCurrentClocksEventReasons,nvmlDeviceGetCurrentClocksThrottleReasons"`
	Energy        func(device uintptr, millijoules *uint64) int32          `c:"nvmlDeviceGetTotalEnergyConsumption"`
	Processes     func(device uintptr, count *uint32, list *process) int32 `c:"nvmlDeviceGetComputeRunningProcesses_v3"`
}

// process has the size of an nvmlProcessInfo_t.
type process [3]uint64

// Each constant is followed by its name in nvml.h, against which a test checks it.
const (
	success          = 0    // NVML_SUCCESS
	notSupported     = 3    // NVML_ERROR_NOT_SUPPORTED
	insufficientSize = 7    // NVML_ERROR_INSUFFICIENT_SIZE
	smClock          = 1    // NVML_CLOCK_SM
	memoryClock      = 2    // NVML_CLOCK_MEM
	versionSize      = 80   // NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE
	powerCap         = 0x04 // nvmlClocksEventReasonSwPowerCap
	hardwareSlowdown = 0x08 // nvmlClocksThrottleReasonHwSlowdown
	softwareThermal  = 0x20 // nvmlClocksEventReasonSwThermalSlowdown
	hardwareThermal  = 0x40 // nvmlClocksThrottleReasonHwThermalSlowdown
	powerBrake       = 0x80 // nvmlClocksThrottleReasonHwPowerBrakeSlowdown
)

const (
	heatOrPower = powerCap | hardwareSlowdown | softwareThermal | hardwareThermal | powerBrake
	// A busy GPU is often at its power cap with most of its clock, which is normal.
	throttledBelow = 0.75
	// A call can outlast many samples, so good news is trusted for this long.
	calmFor = 50 * time.Millisecond
)

var load = sync.OnceValue(func() *API {
	api := new(API)
	if dl.Open("libnvidia-ml.so.1", api) != nil || api.Init() != success {
		return nil
	}
	return api
})

// Preload starts the library's slow initialization in the background.
func Preload() { go load() }

// DriverVersion returns a version such as "580.65.06", or "".
func DriverVersion() string {
	var version [versionSize]byte
	if api := load(); api == nil || api.DriverVersion(&version[0], versionSize) != success {
		return ""
	}
	return unix.ByteSliceToString(version[:])
}

// Monitor watches one GPU. A nil Monitor sees nothing wrong.
type Monitor struct {
	api                *API
	device             uintptr
	maxClock           uint32
	lastCool, lastIdle time.Time
}

// Watch returns the monitor of a GPU, or nil.
func Watch(uuid [16]byte) *Monitor {
	m := &Monitor{api: load()}
	name := fmt.Sprintf("GPU-%x-%x-%x-%x-%x", uuid[:4], uuid[4:6], uuid[6:8], uuid[8:10], uuid[10:])
	if m.api == nil || m.api.Device(name, &m.device) != success {
		return nil
	}
	if m.api.MaxClock(m.device, smClock, &m.maxClock) != success {
		m.maxClock = 0
	}
	return m
}

// Throttled reports whether heat or power holds the clock well below its maximum.
func (m *Monitor) Throttled() bool {
	return m != nil && troubled(&m.lastCool, func() bool {
		var reasons uint64
		var clock uint32
		return m.api.ClockReasons(m.device, &reasons) == success && reasons&heatOrPower != 0 &&
			m.api.Clock(m.device, smClock, &clock) == success && float64(clock) < throttledBelow*float64(m.maxClock)
	})
}

// Contended reports whether a second process has a context on the GPU.
func (m *Monitor) Contended() bool {
	return m != nil && troubled(&m.lastIdle, func() bool { return m.Processes() > 1 })
}

// Processes counts those with a context on the GPU. Their IDs are of no use, since
// inside a container they are the host's.
func (m *Monitor) Processes() int {
	if m == nil {
		return 0
	}
	var list [16]process
	count := uint32(len(list))
	if result := m.api.Processes(m.device, &count, &list[0]); result != success && result != insufficientSize {
		return 0
	}
	return int(count)
}

func troubled(lastCalm *time.Time, ask func() bool) bool {
	if time.Since(*lastCalm) < calmFor {
		return false
	}
	if ask() {
		return true
	}
	*lastCalm = time.Now()
	return false
}
